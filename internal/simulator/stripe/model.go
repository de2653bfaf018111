package stripe

import (
	"encoding/json"
	"time"

	"github.com/achrelay/achrelay/internal/simulator"
)

const bankAccount = "us_bank_account"

// An intent's statuses.
const (
	requiresAction = "requires_action"
	processing     = "processing"
	succeeded      = "succeeded"
	failed         = "requires_payment_method"
	canceled       = "canceled"
)

// object is what everything in the API has.
type object struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
}

func (o object) head() object { return o }

type intent struct {
	object
	Amount       int64             `json:"amount"`
	Currency     string            `json:"currency"`
	Customer     string            `json:"customer"`
	Method       string            `json:"payment_method"`
	Types        []string          `json:"payment_method_types"`
	Metadata     map[string]string `json:"metadata"`
	Status       string            `json:"status"`
	Failure      *problem          `json:"last_payment_error"`
	ClientSecret string            `json:"client_secret"`
	// Charge is nil, or the charge's id. A copy may hold the charge itself.
	Charge any `json:"latest_charge"`

	account       *account
	fate          simulator.Fate
	born, sentAt  time.Time
	networkStatus string
	// book holds the money, the returns and the refunds.
	book simulator.Book
}

func (in *intent) paymentID() string { return in.Metadata["payment_id"] }

// view is the intent as a reply shows it.
func (in *intent) view(expandCharge bool) *intent {
	shown := *in
	if expandCharge && in.Charge != nil {
		shown.Charge = map[string]any{"id": in.Charge, "object": "charge", "outcome": map[string]string{"network_status": in.networkStatus}}
	}
	return &shown
}

type refund struct {
	object
	Amount        int64             `json:"amount"`
	Intent        string            `json:"payment_intent"`
	Metadata      map[string]string `json:"metadata"`
	Status        string            `json:"status"`
	FailureReason string            `json:"failure_reason,omitempty"`
}

type dispute struct {
	object
	Amount    int64      `json:"amount"`
	Intent    string     `json:"payment_intent"`
	Reason    string     `json:"reason"`
	Status    string     `json:"status"`
	Movements []movement `json:"balance_transactions"`
}

type movement struct {
	object
	Amount int64 `json:"amount"`
}

type event struct {
	object
	Type       string `json:"type"`
	Account    string `json:"account,omitempty"`
	APIVersion string `json:"api_version"`
	Request    struct {
		ID *string `json:"id"`
	} `json:"request"`
	Data struct {
		Object json.RawMessage `json:"object"`
	} `json:"data"`
}

// problem is an error, in a reply or on an intent.
type problem struct {
	Type    string  `json:"type"`
	Code    string  `json:"code,omitempty"`
	Param   string  `json:"param,omitempty"`
	Message string  `json:"message"`
	Intent  *intent `json:"payment_intent,omitempty"`
}

func encode(v any) []byte {
	data, _ := json.Marshal(v) // plain data, all of it
	return data
}
