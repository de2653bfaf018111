// Package wire says what Stripe's objects and events mean. Replies, lookups,
// reports and webhooks are all read here, so they cannot disagree.
//
// It decodes only the fields that it needs, which have outlasted many API
// versions, and it keeps stripe-go out of the webhook Lambda.
package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/monolithapi"
)

const (
	// Name is the processor's name in events, and its webhook source's.
	Name = "stripe"
	// Self is the merchant that owns the API key. Any other is a connected account.
	Self = "self"
	// BankAccount is the payment method type of ACH.
	BankAccount = "us_bank_account"
	// UUIDKey is the metadata key that holds the payment's UUID.
	UUIDKey = "payment_id"
)

// Intent is a PaymentIntent.
type Intent struct {
	ID       string   `json:"id"`
	Amount   int64    `json:"amount"`
	Created  int64    `json:"created"`
	Status   string   `json:"status"`
	Customer Link     `json:"customer"`
	Metadata Metadata `json:"metadata"`
	Charge   Link     `json:"latest_charge"`
	Failure  Failure  `json:"last_payment_error"`

	Types        []string                   `json:"payment_method_types"`
	AllowedTypes []string                   `json:"allowed_payment_method_types"`
	Options      map[string]json.RawMessage `json:"payment_method_options"`
}

// Metadata is what the relay writes on its PaymentIntents and refunds.
type Metadata struct {
	PaymentID string `json:"payment_id"`
}

// UUID is the payment's id in its one spelling, or empty.
func (m Metadata) UUID() string {
	if !monolithapi.IsUUID(m.PaymentID) {
		return ""
	}
	return strings.ToLower(m.PaymentID)
}

// Link is a field that holds another object's id, or that object expanded.
type Link struct {
	ID string
	// Null tells a link to nothing from a field that the API version lacks.
	Null bool
	// Unsent is set on an expanded charge that never reached the bank.
	Unsent bool
}

// UnmarshalJSON takes either form.
func (l *Link) UnmarshalJSON(data []byte) error {
	if l.Null = string(data) == "null"; l.Null || json.Unmarshal(data, &l.ID) == nil {
		return nil
	}
	var expanded struct {
		ID      string
		Outcome struct {
			NetworkStatus string `json:"network_status"`
		}
	}
	err := json.Unmarshal(data, &expanded)
	l.ID, l.Unsent = expanded.ID, expanded.Outcome.NetworkStatus == "not_sent_to_network"
	return err
}

// Failure is why a payment failed.
type Failure struct {
	Code        string `json:"code"`
	DeclineCode string `json:"decline_code"`
	NetworkCode string `json:"network_decline_code"`
	Message     string `json:"message"`
}

// Cause is the most telling of Stripe's two codes.
func (f Failure) Cause() string {
	if f.DeclineCode == "generic_decline" {
		return cmp.Or(word(f.Code), f.DeclineCode)
	}
	return cmp.Or(word(f.DeclineCode), word(f.Code))
}

// IsBank reports whether nothing but a US bank account can pay the intent.
func (in Intent) IsBank() bool {
	types := in.Types
	if len(types) == 0 {
		types = in.AllowedTypes
	}
	if len(types) == 0 {
		types = slices.Collect(maps.Keys(in.Options))
	}
	return !slices.ContainsFunc(types, func(t string) bool { return t != BankAccount })
}

// UUID is empty unless the intent is one of the relay's payments.
func (in Intent) UUID() string {
	if !in.IsBank() {
		return ""
	}
	return in.Metadata.UUID()
}

const statusFailed = "requires_payment_method"

var statuses = map[string]processor.Status{
	"requires_confirmation": processor.Held,
	"requires_action":       processor.Held,
	"processing":            processor.Accepted,
	"succeeded":             processor.Settled,
	"canceled":              processor.Voided,
	statusFailed:            processor.Returned,
}

// Payment reads the intent as the payment with that UUID.
//
// A decline and a return leave an intent in the same status. It was a decline
// if it failed within an API call, or if no charge reached the bank.
func (in Intent) Payment(id, merchant string, withinCall bool) (processor.Payment, error) {
	p := processor.Payment{ID: id, Processor: Name, Merchant: merchant, Ref: in.ID, AmountCents: in.Amount, Status: statuses[in.Status]}
	switch {
	case word(in.ID) == "" || in.Amount < 1 || in.Amount > monolithapi.MaxAmountCents:
		return p, errors.New("the PaymentIntent lacks an id or a possible amount")
	case p.Status == processor.Missing:
		return p, fmt.Errorf("%s has the unknown status %q", in.ID, word(in.Status))
	case in.Status != statusFailed:
	case withinCall || in.Charge.Null || in.Charge.Unsent:
		p.Status, p.Code, p.Reason = processor.Declined, in.Failure.Cause(), in.Failure.Message
	default:
		p.Code, p.Reason = ReturnCode(in.Failure.NetworkCode, in.Failure.Cause()), in.Failure.Message
		returned := p.Event(monolithapi.Returned)
		returned.Sequence = 1 // Stripe does not present a debit again
		p.History = []monolithapi.Event{returned}
	}
	return p, nil
}

// exactCodes are the causes that stand for one return code and no other.
var exactCodes = map[string]string{
	"account_closed": "R02", "bank_account_closed": "R02", "recipient_deceased": "R15",
	"bank_account_frozen": "R16", "bank_account_restricted": "R20",
}

var (
	nachaCode = regexp.MustCompile(`^R\d\d$`)
	oneWord   = regexp.MustCompile(`^[\w-]+$`)
)

// ReturnCode is the bank's code where Stripe reveals it, and else Stripe's own
// word, in the contract's upper case: insufficient_funds may be R01 or R09.
func ReturnCode(network, cause string) string {
	if nachaCode.MatchString(network) {
		return network
	}
	return cmp.Or(exactCodes[cause], strings.ToUpper(word(cause)))
}

// maxWord keeps an id or a code within what an event may carry.
const maxWord = 100

// word is s if that could be one of Stripe's ids or codes, and else empty.
func word(s string) string {
	if len(s) > maxWord || !oneWord.MatchString(s) {
		return ""
	}
	return s
}
