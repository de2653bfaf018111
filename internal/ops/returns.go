package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/moov-io/ach"

	"github.com/achrelay/achrelay/internal/returnrate"
	"github.com/achrelay/achrelay/internal/store"
)

// Returns is the last 60 days' returned debits, as the reconciler last counted them.
type Returns struct {
	Debits  int `json:"debits"`
	Returns int `json:"returns"`
	// Alarming counts the merchants that are near or over a limit.
	Alarming int `json:"alarming"`
	// Uncounted counts those that the reconciler has yet to visit.
	Uncounted int `json:"uncounted"`
	// Oldest is when the oldest of the counts was made.
	Oldest time.Time `json:"oldest_count,omitzero"`
	// Codes has the commonest first, and Merchants the worst.
	Codes     []ReturnCode      `json:"by_code"`
	Merchants []MerchantReturns `json:"merchants"`
}

// ReturnCode is how often one code came back.
type ReturnCode struct {
	Code   string `json:"code"`
	Reason string `json:"reason"`
	// Limit is the strictest that the code counts towards.
	Limit   string `json:"limit"`
	Returns int    `json:"returns"`
}

// MerchantReturns is one merchant's count, and how it stands.
type MerchantReturns struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	store.Returns
	returnrate.Standing
}

// Returns covers one merchant, or with none named, all. It reads only their rows.
func (o *Operator) Returns(ctx context.Context, merchant string) (*Returns, error) {
	ids, err := o.named(ctx, merchant)
	if err != nil {
		return nil, err
	}
	merchants, err := o.store.MerchantsByID(ctx, ids)
	if err != nil {
		return nil, err
	}
	r, byCode := &Returns{Codes: []ReturnCode{}, Merchants: []MerchantReturns{}}, map[string]int{}
	for _, m := range merchants {
		if m.Returns.At.IsZero() {
			r.Uncounted++
			continue
		}
		standing := returnrate.Of(m.Returns)
		r.Merchants, r.Debits = append(r.Merchants, MerchantReturns{m.ID, m.Name, m.Returns, standing}), r.Debits+m.Returns.Debits
		if standing.Level.Alarms() {
			r.Alarming++
		}
		if r.Oldest.IsZero() || m.Returns.At.Before(r.Oldest) {
			r.Oldest = m.Returns.At
		}
		for code, n := range m.Returns.ByCode {
			byCode[code] += n
		}
	}
	for code, n := range byCode {
		r.Codes, r.Returns = append(r.Codes, explainCode(code, n)), r.Returns+n
	}
	slices.SortFunc(r.Codes, func(a, b ReturnCode) int { return cmp.Or(b.Returns-a.Returns, cmp.Compare(a.Code, b.Code)) })
	slices.SortStableFunc(r.Merchants, func(a, b MerchantReturns) int { return b.Worst().Compare(a.Worst()) })
	return r, nil
}

func explainCode(code string, returns int) ReturnCode {
	strictest := slices.IndexFunc(returnrate.Limits, func(l returnrate.Limit) bool { return l.Counts(code) })
	c := ReturnCode{Code: code, Reason: "An unknown code", Limit: returnrate.Limits[strictest].Name, Returns: returns}
	if known := ach.LookupReturnCode(code); known != nil {
		c.Reason = known.Reason
	} else if code == returnrate.NoCode {
		c.Reason = "No report gave the code"
	} else if strings.Contains(code, "_") {
		c.Reason = "The processor's word, in place of a code"
	}
	return c
}
