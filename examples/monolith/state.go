package monolith

import (
	"slices"

	"github.com/achrelay/achrelay/monolithapi"
)

// The states of a payment.
const (
	Pending   = "pending"
	Held      = "held"
	Submitted = "submitted"
	Settled   = "settled"
	Refunded  = "refunded"
	Returned  = "returned"
	Voided    = "voided"
	Rejected  = "rejected"
)

type fact struct {
	Type         monolithapi.EventType
	Sequence     int
	Code, Reason string
	RecordedAt   int64
}

// facts is all that is known about one payment. It is a set: no rule here
// looks at order or time, which is why events may come in any order.
type facts []fact

func (fs facts) has(types ...monolithapi.EventType) bool {
	return slices.ContainsFunc(fs, func(f fact) bool { return slices.Contains(types, f.Type) })
}

// highest returns the fact of that type with the highest sequence, or zero.
func (fs facts) highest(t monolithapi.EventType) (top fact) {
	for _, f := range fs {
		if f.Type == t && f.Sequence > top.Sequence {
			top = f
		}
	}
	return top
}

func (fs facts) state() string {
	switch {
	case fs.has(monolithapi.Rejected):
		return Rejected
	case fs.has(monolithapi.Voided):
		return Voided
	case fs.highest(monolithapi.Returned).Sequence > fs.highest(monolithapi.Recovered).Sequence:
		return Returned
	case fs.has(monolithapi.Refunded):
		return Refunded
	case fs.has(monolithapi.Settled, monolithapi.Recovered):
		return Settled
	case fs.has(monolithapi.Submitted, monolithapi.VoidFailed):
		return Submitted
	case fs.has(monolithapi.Held):
		return Held
	}
	return Pending
}

// netCents is what a debit of this amount has left in the firm's bank account.
// It is negative when the payer got the money back twice, by refund and return.
func (fs facts) netCents(amountCents int64) (net int64) {
	// A refund goes out only for a funded payment, so it proves the funding.
	if state := fs.state(); state == Settled || state == Refunded {
		net += amountCents
	}
	if fs.has(monolithapi.Refunded) {
		net -= amountCents
	}
	return net
}

// returnCode is the code of the return that stands, if one does.
func (fs facts) returnCode() string {
	if fs.state() != Returned {
		return ""
	}
	return fs.highest(monolithapi.Returned).Code
}
