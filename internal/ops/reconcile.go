package ops

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/store"
)

// Reconciliation is a request that the reconciler read some merchants' reports.
type Reconciliation struct {
	Asked time.Time `json:"asked"`
	// Each merchant is in one of these. Failed holds the report's error.
	Waiting []string          `json:"waiting"`
	Read    []string          `json:"read"`
	Failed  map[string]string `json:"failed"`

	// failures are those that each merchant had before, which say nothing of this request.
	failures map[string]int
}

// Reconcile makes a merchant's report due at once; with none named, everyone's.
// If since is set it moves the cursor back to it. No cursor moves forward, since
// that would pass over days unread.
func (o *Operator) Reconcile(ctx context.Context, merchant string, since time.Time) (*Reconciliation, error) {
	r := &Reconciliation{Asked: o.Now(), Read: []string{}, Failed: map[string]string{}, failures: map[string]int{}}
	if since.After(r.Asked) {
		return nil, Refuse("%s has not come yet", since.Format(time.DateOnly))
	}
	ids, err := o.named(ctx, merchant)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	calls, callCtx := errgroup.WithContext(ctx)
	calls.SetLimit(32)
	for _, id := range ids {
		calls.Go(func() error {
			m, err := o.store.ChangeMerchant(callCtx, id, func(m *store.Merchant) bool {
				if m.ReportDue = r.Asked; !since.IsZero() && since.Before(m.Cursor) {
					m.Cursor = since.UTC()
				}
				return true
			})
			mu.Lock()
			defer mu.Unlock()
			r.failures[id] = m.ReportFailures
			return err
		})
	}
	err = calls.Wait()
	if r.Waiting = append([]string{}, slices.Sorted(maps.Keys(r.failures))...); err != nil || len(ids) == 0 {
		return r, err
	}
	what, detail := "asked for the reports of "+Several(len(ids), "merchant"), ""
	if merchant != "" {
		what = "asked for the report of merchant " + merchant
	}
	if !since.IsZero() {
		detail = "since " + since.Format(time.DateOnly)
	}
	return r, o.record(ctx, what, detail)
}

func (o *Operator) named(ctx context.Context, merchant string) ([]string, error) {
	if merchant == "" {
		return o.store.MerchantIDs(ctx)
	}
	_, err := o.Merchant(ctx, merchant)
	return []string{merchant}, err
}

// Await updates r until no merchant is waiting, or ctx ends.
func (o *Operator) Await(ctx context.Context, r *Reconciliation, progress Progress) error {
	for {
		merchants, err := o.store.MerchantsByID(ctx, r.Waiting)
		if err != nil {
			return err
		}
		r.Waiting = r.Waiting[:0]
		for _, m := range merchants {
			switch {
			// A cursor lands on the time at which its report was begun.
			case !m.Cursor.Before(r.Asked):
				r.Read = append(r.Read, m.ID)
			case m.ReportFailures > r.failures[m.ID]:
				r.Failed[m.ID] = m.ReportError
			default:
				r.Waiting, r.failures[m.ID] = append(r.Waiting, m.ID), m.ReportFailures
			}
		}
		progress.tell(len(r.Read)+len(r.Failed), len(r.failures))
		if len(r.Waiting) == 0 || !host.Sleep(ctx, o.host.Glance()) {
			return ctx.Err()
		}
	}
}
