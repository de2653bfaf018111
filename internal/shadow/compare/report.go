package compare

import (
	"cmp"
	"slices"
	"time"

	"github.com/achrelay/achrelay/monolithapi"
)

const (
	debit          = string(monolithapi.Debit)
	credit         = string(monolithapi.Credit)
	void           = string(monolithapi.Void)
	refund         = string(monolithapi.Refund)
	submitted      = string(monolithapi.Submitted)
	held           = string(monolithapi.Held)
	rejected       = string(monolithapi.Rejected)
	returned       = string(monolithapi.Returned)
	recovered      = string(monolithapi.Recovered)
	voided         = string(monolithapi.Voided)
	voidFailed     = string(monolithapi.VoidFailed)
	refundFailed   = string(monolithapi.RefundFailed)
	accountChanged = string(monolithapi.AccountChanged)
)

// Kinds lists the calls, then the facts.
func Kinds() []string {
	kinds := []string{debit, credit, void, refund}
	for _, t := range monolithapi.FactTypes() {
		kinds = append(kinds, string(t))
	}
	return kinds
}

func startsPayment(kind string) bool { return kind == debit || kind == credit }
func isCall(kind string) bool        { return startsPayment(kind) || kind == void || kind == refund }

// Verdict is a comparison's result.
type Verdict string

const (
	Same      Verdict = "same"
	Differs   Verdict = "different"
	TooLittle Verdict = "too_little_evidence"
)

// Class is a way to differ.
type Class string

const (
	Missing   Class = "missing"   // only the old path did it
	Extra     Class = "extra"     // only the relay would have
	Different Class = "different" // both, with another value in a field
)

// Report is what a comparison found, and what that rests on.
type Report struct {
	Verdict Verdict   `json:"verdict"`
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	// Payments counts those with a call or a fact in the span.
	Payments    int          `json:"payments"`
	Differences []Difference `json:"differences"`
	// Agreed counts, by kind, the calls and facts that are alike on both sides.
	Agreed map[string]int `json:"agreed"`
	// SetAside counts what rightly differs, by reason.
	SetAside map[string]int `json:"set_aside"`
	// Unproved lists the kinds that never agreed, and Uncompared the fields that
	// the two sides never both gave.
	Unproved   []string `json:"unproved"`
	Uncompared []string `json:"uncompared"`
	// Lacking is how many more of each kind must agree.
	Lacking map[string]int `json:"lacking"`
	// TooShort says that the whole span is within the grace of one of its ends,
	// where a missing or extra act is excused.
	TooShort bool `json:"span_too_short"`

	compared map[string]bool
}

// Difference is every case of one class, kind and field.
type Difference struct {
	Class    Class     `json:"class"`
	Kind     string    `json:"kind"`
	Field    string    `json:"field,omitempty"`
	Count    int       `json:"count"`
	Examples []Example `json:"examples"`
}

// Example is one payment that differs. Old and Shadow are a field's values.
type Example struct {
	Payment string `json:"payment_id"`
	Old     string `json:"old_path,omitempty"`
	Shadow  string `json:"shadow,omitempty"`
}

func (r *Report) differ(class Class, kind, field string, e Example) {
	i := slices.IndexFunc(r.Differences, func(d Difference) bool { return d.Class == class && d.Kind == kind && d.Field == field })
	if i < 0 {
		i, r.Differences = len(r.Differences), append(r.Differences, Difference{Class: class, Kind: kind, Field: field})
	}
	r.Differences[i].Count++
	r.Differences[i].Examples = append(r.Differences[i].Examples, e)
}

// conclude gives the verdict, and an order that does not depend on the export's.
func (r *Report) conclude(o Options) {
	slices.SortFunc(r.Differences, func(a, b Difference) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Class, b.Class), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Field, b.Field))
	})
	for i, d := range r.Differences {
		slices.SortFunc(d.Examples, func(a, b Example) int { return cmp.Compare(a.Payment, b.Payment) })
		r.Differences[i].Examples = d.Examples[:min(d.Count, o.Examples)]
	}
	r.Unproved = slices.DeleteFunc(Kinds(), func(kind string) bool { return r.Agreed[kind] > 0 })
	for _, f := range fields {
		if !r.compared[f.name] {
			r.Uncompared = append(r.Uncompared, f.name)
		}
	}
	for kind, n := range o.Need {
		if r.Agreed[kind] < n {
			r.Lacking[kind] = n - r.Agreed[kind]
		}
	}
	r.TooShort = o.To.Sub(o.From) <= 2*o.Grace
	switch {
	case len(r.Differences) > 0:
		r.Verdict = Differs
	case len(r.Lacking) > 0, len(r.Agreed) == 0, r.TooShort:
		r.Verdict = TooLittle
	default:
		r.Verdict = Same
	}
}
