package monolithapi

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// EventType names a fact about a payment.
type EventType string

const (
	Submitted      EventType = "submitted"       // the processor has it
	Held           EventType = "held"            // the processor has it, but waits for approval
	Rejected       EventType = "rejected"        // it was never taken, and never will be
	Settled        EventType = "settled"         // funded; it can still be returned
	Returned       EventType = "returned"        // the bank took it back; Code is the return code
	Recovered      EventType = "recovered"       // a returned debit was collected after all
	Voided         EventType = "voided"          // cancelled
	VoidFailed     EventType = "void_failed"     // too late to cancel
	Refunded       EventType = "refunded"        // paid back
	RefundFailed   EventType = "refund_failed"   // the refund is refused for good
	AccountChanged EventType = "account_changed" // a notice of change; Code is the C code
	Ping           EventType = "ping"            // no fact: answer it and do nothing
)

// FactTypes lists every event type but [Ping].
func FactTypes() []EventType {
	return []EventType{Submitted, Held, Rejected, Settled, Returned, Recovered, Voided, VoidFailed, Refunded, RefundFailed, AccountChanged}
}

// Event is one fact about a payment. Events come in any order and may repeat.
type Event struct {
	// EventID names the fact, not the delivery. See [Event.ID].
	EventID string    `json:"event_id"`
	Type    EventType `json:"type"`
	// PaymentID is the command's UUID, or the id of a payment that a provider
	// pushed, in which case Account names whom to credit.
	PaymentID   string `json:"payment_id,omitempty"`
	Merchant    string `json:"merchant,omitempty"`
	AmountCents int64  `json:"amount_cents,omitempty"`
	Account     string `json:"account,omitempty"`
	// Sequence numbers returns and recoveries: 1 plus the recoveries before
	// them. The highest decides, and on a tie the recovery.
	Sequence int `json:"sequence,omitempty"`
	// OccurredAt is the processor's time for the fact, or else when the relay
	// learned it. Never order by it.
	OccurredAt   time.Time `json:"occurred_at,omitzero"`
	Processor    string    `json:"processor,omitempty"`
	ProcessorRef string    `json:"processor_ref,omitempty"`
	Code         string    `json:"code,omitempty"`
	Reason       string    `json:"reason,omitempty"`
}

// ID derives the event's id from the fact itself, so that a reply, a webhook
// and a report row about one fact are one event.
func (e Event) ID() string {
	id := e.PaymentID + ":" + string(e.Type)
	switch {
	case e.Type.Sequenced() && e.Sequence > 1:
		return id + ":" + strconv.Itoa(e.Sequence)
	case e.Type == AccountChanged && e.Code != "":
		return id + ":" + e.Code
	}
	return id
}

// Sequenced reports whether events of this type carry a sequence.
func (t EventType) Sequenced() bool { return t == Returned || t == Recovered }

// maxSequence is far above the two re-presentments that Nacha allows.
const maxSequence = 99

// These keep an event's id within the 128 characters of an SQS de-duplication id.
var (
	keySafe    = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	changeCode = regexp.MustCompile(`^[A-Z0-9_-]{1,32}$`)
)

// ParseEvent reads and validates an event that a provider pushed, and gives it
// one spelling and its EventID.
func ParseEvent(body []byte) (Event, error) {
	f, err := readFields(body)
	if err != nil {
		return Event{}, err
	}
	e := Event{Type: EventType(strings.ToLower(f.text("type")))}
	if e.Type == Ping {
		return e, nil
	}
	e.PaymentID = f.text("payment_id")
	e.Merchant = f.text("merchant")
	e.AmountCents = f.count("amount_cents", MaxAmountCents)
	e.Account = f.text("account")
	e.OccurredAt = f.time("occurred_at")
	e.Processor = f.text("processor")
	e.ProcessorRef = f.text("processor_ref")
	e.Code = f.text("code")
	e.Reason = f.text("reason")
	if IsUUID(e.PaymentID) {
		e.PaymentID = strings.ToLower(e.PaymentID)
	}
	if e.Type.Sequenced() {
		e.Sequence = max(1, int(f.count("sequence", maxSequence)))
	}
	if e.Type == Returned || e.Type == AccountChanged {
		e.Code = strings.ToUpper(e.Code)
	}
	e.EventID = e.ID()
	return e, cmp.Or(f.err, e.validate())
}

func (e Event) validate() error {
	switch {
	case !slices.Contains(FactTypes(), e.Type):
		return &FieldError{"type", "is not a known event type"}
	case !keySafe.MatchString(e.PaymentID):
		return &FieldError{"payment_id", "must be a UUID, or 1 to 64 of A-Z a-z 0-9 _ -"}
	case e.Type == Settled && e.AmountCents == 0:
		return &FieldError{"amount_cents", "is required for settled"}
	case e.Type == AccountChanged && e.Code != "" && !changeCode.MatchString(e.Code):
		return &FieldError{"code", "must be 1 to 32 of A-Z 0-9 _ -"}
	}
	return cmp.Or(checkName("merchant", e.Merchant), checkName("account", e.Account), checkName("processor", e.Processor),
		checkName("processor_ref", e.ProcessorRef), checkName("code", e.Code))
}
