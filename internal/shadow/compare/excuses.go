package compare

import (
	"slices"

	"github.com/achrelay/achrelay/internal/store"
)

// The reasons for which an act may rightly be on one side only.
const (
	retry      = "the old path's retries"
	inFlight   = "still in flight"
	beforeSpan = "begun before the span"
	step       = "steps that move no money"
	oldFirst   = "voids and refunds that left the shadow no call to make"
	cancelled  = "other routes to the same cancellation"
)

// excuseMissing returns why the shadow may rightly lack an act, or "".
func (p *payment) excuseMissing(a store.Act, o Options) string {
	switch {
	case (a.Kind == void || a.Kind == refund) && p.receipts.has(a.Kind):
		return oldFirst
	case startsPayment(a.Kind) && p.receipts.has(void) && p.bothCancelled(),
		(a.Kind == rejected || a.Kind == voided) && p.bothCancelled():
		return cancelled
	case (a.Kind == submitted || a.Kind == held) && p.shadow.hasFact():
		return step // the shadow's lookup came after it
	case a.At.After(o.Now.Add(-o.Grace)):
		return inFlight
	case p.mayPredate(a, o):
		return beforeSpan
	}
	return ""
}

// excuseExtra returns why the export may rightly lack an act, or "".
func (p *payment) excuseExtra(a store.Act, o Options) string {
	switch {
	case slices.Contains([]string{submitted, held, voidFailed, refundFailed}, a.Kind):
		return step // few old paths book these
	case slices.Contains([]string{debit, credit, void, rejected, voided}, a.Kind) && p.bothCancelled():
		return cancelled
	case a.At.After(o.To.Add(-o.Grace)):
		return inFlight
	case p.mayPredate(a, o):
		return beforeSpan
	}
	return ""
}

// bothCancelled says that no money moved. Which calls that took, and whether it
// is called rejected or voided, depends only on what came first.
func (p *payment) bothCancelled() bool {
	// Of a payment that was never sent, the processor gives the shadow no fact.
	neverSent := p.receipts.has(void) && !p.shadow.hasFact() && !p.old.has(debit, credit)
	return p.old.has(rejected, voided) && (p.shadow.has(rejected, voided) || neverSent)
}

func (list acts) hasFact() bool {
	return slices.ContainsFunc(list, func(a store.Act) bool { return !isCall(a.Kind) })
}

// mayPredate reports whether the other side may have acted before the span.
// It cannot have for a payment whose start both sides saw.
func (p *payment) mayPredate(a store.Act, o Options) bool {
	return a.At.Before(o.From.Add(o.Grace)) && (!p.old.has(debit, credit) || !p.shadow.has(debit, credit))
}
