// Package simulator holds what the simulated payment processors share: the
// fates that account names stand for, the books an auditor reads, and a webhook
// sender.
//
// The simulators import nothing else from this module, so that a mistake about
// a vendor's wire cannot be made once and pass on both sides of it.
package simulator

import "time"

// The values of [Book.Status].
const (
	StatusHeld      = "held"
	StatusAccepted  = "accepted"
	StatusDeclined  = "declined"
	StatusVoided    = "voided"
	StatusSettled   = "settled"
	StatusReturned  = "returned"
	StatusRecovered = "recovered"
)

// Horizon is how far ahead a simulator looks before it calls a payment finished.
const Horizon = time.Minute

// Book is the processor's own account of one payment.
type Book struct {
	PaymentID, Merchant string
	Credit              bool
	AmountCents         int64
	// NetCents is what the merchant holds from it now, summed from money
	// movements: zero until it settles, and negative for a settled credit.
	NetCents int64
	// Live counts the originals taken under this id, voided ones included and
	// declined ones not. Two means charged twice.
	Live    int
	Refunds int
	Status  string
	// ReturnCode is that of the latest return.
	ReturnCode          string
	Returns, Recoveries int
	// Notices holds the C code of each notice of change.
	Notices []string
	// The requests that reached each operation, duplicates included.
	SubmitCalls, VoidCalls, RefundCalls int
	// Finished means that nothing more is scheduled within [Horizon].
	Finished bool
}
