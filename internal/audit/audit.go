// Package audit compares the processor's books, the calls made, the replies
// given and the monolith's ledger. It shares no code with what it judges.
package audit

import (
	"cmp"
	"fmt"
	"slices"
)

// Evidence is everything that the audit looks at, by payment id.
type Evidence struct {
	Processor map[string]Book
	Ledger    map[string]Entry
	// Commands holds the actions that the monolith published.
	Commands map[string][]string
	// Replies holds the body of every 200 that a fact's deliveries got.
	Replies map[Fact][]string
	// Deliveries counts the times that the monolith accepted each event, and
	// Excuses the faults that can justify one more for a payment.
	Deliveries map[Fact]int
	Excuses    func(payment string) int

	// Parked is what waits for a person. It must hold all of MustPark, and
	// beyond that nothing but MayPark.
	Parked, MustPark, MayPark map[Parking]bool
}

// Book is a payment as its processor sees it.
type Book struct {
	Merchant, Status, ReturnCode string
	AmountCents, NetCents        int64
	Notices                      []string
	// Taken and Refunds count the times that money was set to move, and the
	// Calls the times that the relay asked for it.
	Taken, Refunds           int
	SubmitCalls, RefundCalls int
	// Pushed marks a provider's own payment, which no command asked for.
	Pushed bool
}

// Entry is a payment as the monolith sees it.
type Entry struct {
	Merchant, State, ReturnCode string
	NetCents                    int64
	// Facts are the event ids, less the payment id: "settled", "returned:2".
	Facts []string
}

// Fact names one event.
type Fact struct{ Payment, Name string }

// Parking is one payment's place on the parked list.
type Parking struct{ Payment, Cause string }

// Kind is a way to be wrong.
type Kind string

const (
	Lost    Kind = "lost"    // a command or a fact never reached the ledger
	Doubled Kind = "doubled" // something had a second effect
	Adrift  Kind = "adrift"  // the two sets of books differ
	Untrue  Kind = "untrue"  // the monolith was told what did not happen
	Parked  Kind = "parked"  // the parked list is not as planned
	Unsound Kind = "unsound" // the run itself cannot be trusted
)

// Finding is one fault.
type Finding struct {
	Kind    Kind   `json:"kind"`
	Payment string `json:"payment_id,omitempty"`
	Detail  string `json:"detail"`
}

// Report is the verdict.
type Report struct {
	Payments       int            `json:"payments"`
	States         map[string]int `json:"states"`
	ProcessorCents int64          `json:"processor_cents"`
	LedgerCents    int64          `json:"ledger_cents"`
	// AdriftCents sums each payment's difference, so that two cannot cancel.
	AdriftCents int64     `json:"adrift_cents"`
	Parked      int       `json:"parked"`
	Findings    []Finding `json:"findings"`
}

// Clean reports whether nothing was found.
func (r *Report) Clean() bool { return len(r.Findings) == 0 }

// Count returns the number of findings of a kind.
func (r *Report) Count(kind Kind) (n int) {
	for _, f := range r.Findings {
		if f.Kind == kind {
			n++
		}
	}
	return n
}

// Add records a finding.
func (r *Report) Add(kind Kind, payment, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{kind, payment, fmt.Sprintf(format, args...)})
}

// Check audits a system that has come to rest.
func Check(e Evidence) *Report {
	r := &Report{States: map[string]int{}, Parked: len(e.Parked), Findings: []Finding{}}
	for id := range e.Ledger {
		r.checkPayment(e, id)
	}
	for id := range e.Processor {
		if _, known := e.Ledger[id]; !known {
			r.checkPayment(e, id)
		}
	}
	r.checkDuplicates(e)
	r.checkParked(e)
	slices.SortFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Payment, b.Payment), cmp.Compare(a.Detail, b.Detail))
	})
	return r
}

func (r *Report) checkDuplicates(e Evidence) {
	for fact, replies := range e.Replies {
		if distinct := slices.Compact(slices.Clone(replies)); len(distinct) > 1 {
			r.Add(Doubled, fact.Payment, "copies of %s got different replies: %q and %q", fact.Name, distinct[0], distinct[1])
		}
	}
	for fact, n := range e.Deliveries {
		if excuses := e.Excuses(fact.Payment); n > 1+excuses {
			r.Add(Doubled, fact.Payment, "%s reached the monolith %d times, with %d faults to explain it", fact.Name, n, excuses)
		}
	}
}

func (r *Report) checkParked(e Evidence) {
	for p := range e.Parked {
		if !e.MustPark[p] && !e.MayPark[p] {
			r.Add(Parked, p.Payment, "parked as %s, which was not planned", p.Cause)
		}
	}
	for p := range e.MustPark {
		if !e.Parked[p] {
			r.Add(Parked, p.Payment, "should be parked as %s, and is not", p.Cause)
		}
	}
}
