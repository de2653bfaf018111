// Package compare holds a shadow stage's record against an export of what the
// old path did, payment by payment.
package compare

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/money"
	"github.com/achrelay/achrelay/internal/store"
)

// Options say what is judged.
type Options struct {
	// From and To bound the span that the export covers whole. The defaults are
	// the time by which both sides had begun, and the export's last row.
	From, To time.Time
	Now      time.Time
	// Grace is how far either side may lag behind the other.
	Grace time.Duration
	// Need is how many of each kind must agree for the verdict [Same].
	Need     map[string]int
	Examples int
}

func byTime(a, b store.Act) int { return a.At.Compare(b.At) }

// ReadRecord returns all of the record that could match an export's rows.
func ReadRecord(ctx context.Context, s *store.Store, old []store.Act, o Options) ([]store.Act, error) {
	from, to := cmp.Or(o.From, slices.MinFunc(old, byTime).At), cmp.Or(o.To, slices.MaxFunc(old, byTime).At)
	return s.Recorded(ctx, from.Add(-o.Grace), to.Add(o.Grace))
}

// Compare judges the old path's acts, of which there must be some, against the shadow's.
func Compare(old, shadow []store.Act, o Options) *Report {
	o.To = cmp.Or(o.To, slices.MaxFunc(old, byTime).At)
	if o.From.IsZero() {
		o.From = slices.MinFunc(old, byTime).At
		if len(shadow) > 0 {
			o.From = slices.MaxFunc([]time.Time{o.From, slices.MinFunc(shadow, byTime).At}, time.Time.Compare)
		}
	}
	payments := map[string]*payment{}
	of := func(a store.Act) *payment {
		if payments[a.Payment] == nil {
			payments[a.Payment] = new(payment)
		}
		return payments[a.Payment]
	}
	for _, a := range old {
		p := of(a)
		p.old = append(p.old, a)
	}
	for _, a := range shadow {
		if p := of(a); a.Receipt {
			p.receipts = append(p.receipts, a)
		} else {
			p.shadow = append(p.shadow, a)
		}
	}
	r := &Report{
		From: o.From, To: o.To, Differences: []Difference{}, Uncompared: []string{},
		Agreed: map[string]int{}, SetAside: map[string]int{}, Lacking: map[string]int{}, compared: map[string]bool{},
	}
	for _, p := range payments {
		r.judge(p, o)
	}
	r.conclude(o)
	return r
}

// payment is what each side did about one.
type payment struct{ old, shadow, receipts acts }

type acts []store.Act

func (list acts) has(kinds ...string) bool {
	return slices.ContainsFunc(list, func(a store.Act) bool { return slices.Contains(kinds, a.Kind) })
}

// find returns the index of the first copy of an act, or -1.
func (list acts) find(a store.Act) int {
	return slices.IndexFunc(list, func(b store.Act) bool {
		switch {
		case a.Kind != b.Kind:
			return false
		case a.Kind == accountChanged:
			return a.Code == b.Code || a.Code == "" || b.Code == ""
		case a.Kind == returned, a.Kind == recovered:
			return max(a.Sequence, 1) == max(b.Sequence, 1)
		}
		return true
	})
}

func (o Options) covers(a store.Act) bool { return !a.At.Before(o.From) && !a.At.After(o.To) }

func (r *Report) judge(p *payment, o Options) {
	slices.SortStableFunc(p.old, byTime)
	slices.SortStableFunc(p.shadow, byTime)
	if slices.ContainsFunc(p.old, o.covers) || slices.ContainsFunc(p.shadow, o.covers) {
		r.Payments++
	}
	for i, a := range p.old {
		match := p.shadow.find(a)
		switch {
		case !o.covers(a) && (match < 0 || !o.covers(p.shadow[match])):
		case p.old.find(a) < i:
			r.SetAside[retry]++
		case match < 0:
			r.oneSided(Missing, a, p.excuseMissing(a, o))
		default:
			r.compareFields(p.old[i:], p.shadow[match])
		}
	}
	for i, a := range p.shadow {
		if o.covers(a) && p.shadow.find(a) == i && p.old.find(a) < 0 {
			r.oneSided(Extra, a, p.excuseExtra(a, o))
		}
	}
}

func (r *Report) oneSided(class Class, a store.Act, excuse string) {
	if excuse != "" {
		r.SetAside[excuse]++
		return
	}
	r.differ(class, a.Kind, "", Example{Payment: a.Payment})
}

// fields are what must be alike, where both sides give a value.
var fields = []struct {
	name  string
	value func(store.Act) string
}{
	{"amount", func(a store.Act) string { return only(a.AmountCents != 0, money.Dollars(a.AmountCents)) }},
	{"merchant", func(a store.Act) string { return a.Merchant }},
	{"account", func(a store.Act) string { return a.Account }},
	{"sec_code", func(a store.Act) string { return a.SECCode }},
	// A decline's code is in the reply, which only the sender saw.
	{"code", func(a store.Act) string { return only(a.Kind == returned || a.Kind == accountChanged, a.Code) }},
}

func only(when bool, value string) string {
	if when {
		return value
	}
	return ""
}

// compareFields checks each of the old path's copies: a retry with another
// amount is no mere retry.
func (r *Report) compareFields(old acts, shadow store.Act) {
	agreed := true
	for _, f := range fields {
		for _, a := range old {
			if (acts{shadow}).find(a) < 0 {
				continue
			}
			theirs, ours := f.value(a), f.value(shadow)
			if theirs == "" || ours == "" {
				continue
			}
			if r.compared[f.name] = true; theirs != ours {
				r.differ(Different, a.Kind, f.name, Example{a.Payment, shown(f.name, theirs), shown(f.name, ours)})
				agreed = false
				break
			}
		}
	}
	if agreed {
		r.Agreed[shadow.Kind]++
	}
}

// shown hides most of an account that is all digits: an export may hold the
// bank's own number there.
func shown(field, value string) string {
	if _, err := strconv.ParseUint(value, 10, 64); field == "account" && err == nil && len(value) > 4 {
		return strings.Repeat("*", len(value)-4) + value[len(value)-4:]
	}
	return value
}
