package monolithapi_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/achrelay/achrelay/monolithapi"
)

func ExampleHandler() {
	keyring, err := monolithapi.ParseKeyring("whsec_ZXhhbXBsZSBzZWNyZXQ=")
	if err != nil {
		panic(err)
	}
	mux := http.NewServeMux()
	mux.Handle(monolithapi.EventsPath, monolithapi.Handler{
		Keyring: keyring,
		Apply: func(_ context.Context, e monolithapi.Event) error {
			// In one transaction: lock the payment, record the event, book the difference.
			return fmt.Errorf("%w: no payment %s", monolithapi.ErrNotYet, e.PaymentID)
		},
	})
	monolith := httptest.NewServer(mux)
	defer monolith.Close()

	relay := monolithapi.Client{
		BaseURL:   monolith.URL,
		Keyring:   func(context.Context) (monolithapi.Keyring, error) { return keyring, nil },
		Transport: http.DefaultTransport,
		Now:       time.Now,
	}
	event := monolithapi.Event{Type: monolithapi.Submitted, PaymentID: "0b9e6a52-3c1d-4f7e-9a55-6d2f8c41e7b3"}
	event.EventID = event.ID()
	fmt.Println(relay.Ping(context.Background()))
	fmt.Println(relay.Deliver(context.Background(), event))
	// Output:
	// <nil>
	// not yet: no payment 0b9e6a52-3c1d-4f7e-9a55-6d2f8c41e7b3
}

func ExampleParseCommand() {
	command, err := monolithapi.ParseCommand([]byte(`{"action": "debit", "merchant": "700/701", "account": "acct-42",
		"payment_id": "0B9E6A52-3C1D-4F7E-9A55-6D2F8C41E7B3", "amount_cents": 12.5}`))
	fmt.Println(command.PaymentID)
	fmt.Println(err)
	// Output:
	// 0b9e6a52-3c1d-4f7e-9a55-6d2f8c41e7b3
	// amount_cents: must be a whole number from 1 to 9,999,999,999, written as a JSON number
}

func ExampleEvent_ID() {
	fmt.Println(monolithapi.Event{PaymentID: "pay_7", Type: monolithapi.Returned, Sequence: 1}.ID())
	fmt.Println(monolithapi.Event{PaymentID: "pay_7", Type: monolithapi.Returned, Sequence: 2}.ID())
	fmt.Println(monolithapi.Event{PaymentID: "pay_7", Type: monolithapi.AccountChanged, Code: "C01"}.ID())
	// Output:
	// pay_7:returned
	// pay_7:returned:2
	// pay_7:account_changed:C01
}
