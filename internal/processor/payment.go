package processor

import "github.com/achrelay/achrelay/monolithapi"

// Status is where a payment stands at the processor.
type Status string

const (
	Missing   Status = ""          // no match; lookups can lag
	Held      Status = "held"      // waits for approval; can be voided
	Accepted  Status = "accepted"  // waits to go out; can be voided
	Sent      Status = "sent"      // too late to void, and not yet funded
	Settled   Status = "settled"   // funded
	Returned  Status = "returned"  // taken back by the bank
	Recovered Status = "recovered" // returned, then collected
	Declined  Status = "declined"  // never taken
	Voided    Status = "voided"    // cancelled before it went out
)

// Payment is the processor's view of one debit or credit.
type Payment struct {
	ID          string
	Processor   string
	Merchant    string
	Ref         string // empty where the processor did not give it
	AmountCents int64
	Credit      bool
	Status      Status
	// Refunded is set where a lookup can show it. False proves nothing.
	Refunded bool
	// Refunding is set while a refund is on its way, and RefundFailure once the
	// relay's own has been taken and has then failed.
	Refunding     bool
	RefundFailure *Refusal
	// History is set by a lookup that can tell the payment's past itself: that it
	// settled, and each return and recovery with its Sequence, oldest first.
	History []monolithapi.Event
	// Code and Reason explain a decline or a return, where they are known.
	Code, Reason string
}

// Live reports whether the payment has moved money or still may.
func (p Payment) Live() bool {
	return p.Status != Missing && p.Status != Declined && p.Status != Voided
}

// Voidable reports whether a void can still succeed.
func (p Payment) Voidable() bool { return p.Status == Held || p.Status == Accepted }

// Funded reports whether the merchant has the money.
func (p Payment) Funded() bool { return p.Status == Settled || p.Status == Recovered }

// Event states a fact about the payment.
func (p Payment) Event(t monolithapi.EventType) monolithapi.Event {
	e := monolithapi.Event{
		Type: t, PaymentID: p.ID, Merchant: p.Merchant, AmountCents: p.AmountCents,
		Processor: p.Processor, ProcessorRef: p.Ref,
	}
	if t == monolithapi.Rejected || t == monolithapi.Returned {
		e.Code, e.Reason = p.Code, p.Reason
	}
	return e
}

// proves is the one mapping from a status to facts. Returns and recoveries are
// left out: a status has neither their code nor their order. A report has, and
// so has a History.
var proves = map[Status][]monolithapi.EventType{
	Held:      {monolithapi.Held},
	Accepted:  {monolithapi.Submitted},
	Sent:      {monolithapi.Submitted},
	Settled:   {monolithapi.Submitted, monolithapi.Settled},
	Returned:  {monolithapi.Submitted},
	Recovered: {monolithapi.Submitted},
	Declined:  {monolithapi.Rejected},
	Voided:    {monolithapi.Voided},
}

// Facts returns the events that the payment's status and history prove.
func (p Payment) Facts() []monolithapi.Event {
	var facts []monolithapi.Event
	for _, t := range proves[p.Status] {
		facts = append(facts, p.Event(t))
	}
	facts = append(facts, p.History...)
	if p.Refunded {
		facts = append(facts, p.Event(monolithapi.Refunded))
	}
	return facts
}
