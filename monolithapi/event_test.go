package monolithapi_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/achrelay/achrelay/monolithapi"
)

var (
	settled  = api.Event{EventID: paymentID + ":settled", Type: api.Settled, PaymentID: paymentID, AmountCents: 125000}
	returned = api.Event{
		EventID: paymentID + ":returned", Type: api.Returned, PaymentID: paymentID, Merchant: "700/701",
		AmountCents: 125000, Account: "acct-42", Sequence: 1, OccurredAt: time.Date(2027, 1, 6, 12, 12, 40, 0, time.UTC),
		Processor: "profitstars", ProcessorRef: "T:4KQ7M2XBA1", Code: "R01", Reason: "Insufficient funds",
	}
)

func TestOneFactHasOneSpelling(t *testing.T) {
	for field, spellings := range map[string][]string{
		"event_id":    {``, `"delivery-7"`},
		"type":        {`"Returned"`},
		"payment_id":  {`"` + strings.ToUpper(paymentID) + `"`},
		"sequence":    {``, `null`},
		"occurred_at": {`"2027-01-06T06:12:40.000-06:00"`},
		"code":        {`"r01"`},
		"added_later": {`[1]`},
	} {
		for _, raw := range spellings {
			got, err := api.ParseEvent(with(t, returned, field, raw))
			require.NoError(t, err, "%s: %s", field, raw)
			assert.Equal(t, returned, got, "%s: %s", field, raw)
		}
	}
}

func TestEventIDNamesTheFact(t *testing.T) {
	for fields, want := range map[string]string{
		`"type":"voided"`:                       "Pay_7:voided",
		`"type":"voided","sequence":2`:          "Pay_7:voided",
		`"type":"returned","code":"R98"`:        "Pay_7:returned",
		`"type":"returned","sequence":2`:        "Pay_7:returned:2",
		`"type":"recovered","sequence":1`:       "Pay_7:recovered",
		`"type":"recovered","sequence":3`:       "Pay_7:recovered:3",
		`"type":"account_changed","code":"c01"`: "Pay_7:account_changed:C01",
	} {
		got, err := api.ParseEvent([]byte(`{"payment_id":"Pay_7",` + fields + `}`))
		require.NoError(t, err, fields)
		assert.Equal(t, want, got.EventID)
	}
}

// badEventFields are refused by the parser and by openapi.yaml alike.
var badEventFields = map[string][]string{
	"type":         {``, `"paid"`},
	"payment_id":   {``, `7`, `"a:b"`, `"` + strings.Repeat("a", 65) + `"`},
	"amount_cents": {``, `0`, `12.5`, `"125000"`, `10000000000`},
	"occurred_at":  {`"yesterday"`},
	"account":      {`"` + strings.Repeat("a", 129) + `"`},
}

func TestBadEventsAreRefusedByName(t *testing.T) {
	for field, values := range badEventFields {
		for _, raw := range values {
			_, err := api.ParseEvent(with(t, settled, field, raw))
			requireRefusedByName(t, err, field, raw)
		}
	}
	for field, raw := range map[string]string{"sequence": `100`, "merchant": `"700\u001b[2J"`} {
		_, err := api.ParseEvent(with(t, returned, field, raw))
		requireRefusedByName(t, err, field, raw)
	}
}

// FuzzParseEvent checks that what is accepted has one spelling, and an id that
// can serve as a header and as SQS's de-duplication id.
func FuzzParseEvent(f *testing.F) {
	f.Add(marshal(f, returned))
	f.Add(marshal(f, settled))
	f.Add([]byte(`{"type":"account_changed","payment_id":"Pay_7","code":"c01"}`))
	f.Add([]byte(`{"type":"account_changed","payment_id":"` + strings.Repeat("p", 64) + `","code":"` + strings.Repeat("C", 64) + `"}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		event, err := api.ParseEvent(body)
		if err != nil || event.Type == api.Ping {
			return
		}
		require.Regexp(t, `^[A-Za-z0-9_:-]{1,128}$`, event.EventID)
		again, err := api.ParseEvent(marshal(t, event))
		require.NoError(t, err)
		require.Equal(t, event, again)
	})
}
