package returnrate

import (
	"cmp"
	"context"
	"time"

	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// Window is the span that Nacha measures over.
const Window = 60 * 24 * time.Hour

// NoCode stands for the code of a return that only a lookup showed.
const NoCode = "none"

// Count reads a merchant's debits and returns of the last [Window] afresh. Each
// fact is one row however often it was told, so no duplicate can count twice.
func Count(ctx context.Context, s *store.Store, merchant string, now time.Time) (store.Returns, error) {
	from := now.Add(-Window)
	listed := map[monolithapi.EventType][]store.Listed{}
	for t, since := range map[monolithapi.EventType]time.Time{
		monolithapi.Submitted: from, monolithapi.Returned: from, monolithapi.Voided: from,
		store.CreditSent: from.Add(-Window), // an older credit can still come back
	} {
		for e, err := range s.MerchantEvents(ctx, merchant, t, since, now) {
			if err != nil {
				return store.Returns{}, err
			}
			listed[t] = append(listed[t], e)
		}
	}
	// Neither is a debit that reached a bank, and both would thin the rate.
	left := map[string]bool{}
	for _, e := range append(listed[store.CreditSent], listed[monolithapi.Voided]...) {
		left[e.Payment] = true
	}
	count := store.Returns{At: now, ByCode: map[string]int{}}
	for _, e := range listed[monolithapi.Submitted] {
		if !left[e.Payment] {
			count.Debits++
		}
	}
	for _, e := range listed[monolithapi.Returned] {
		if !left[e.Payment] {
			count.ByCode[cmp.Or(e.Code, NoCode)]++
		}
	}
	return count, nil
}
