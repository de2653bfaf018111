package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/internal/roster"
	"github.com/achrelay/achrelay/internal/store"
)

// Enrolment is what became of some entries. Each merchant is in one of the first three lists.
type Enrolment struct {
	Added     []string `json:"added"`
	Changed   []string `json:"changed"`
	Unchanged []string `json:"unchanged"`
	// BeyondReports lists those to be reconciled from before LookBack, which is
	// the earliest time that the processor's reports reach.
	BeyondReports []string  `json:"beyond_reports"`
	LookBack      time.Time `json:"look_back"`
}

// Rules are what the stage accepts of a merchant.
func (o *Operator) Rules() roster.Rules { return roster.RulesOf(o.host) }

// Enrol sets merchants up, once every entry has passed. Run again, as after an
// interruption, it changes only what still differs.
func (o *Operator) Enrol(ctx context.Context, entries []roster.Entry, progress Progress) (*Enrolment, error) {
	rules := o.Rules()
	for _, e := range entries {
		if err := rules.Check(e); err != nil {
			return nil, Refuse("%v", err)
		}
	}
	done := &Enrolment{Added: []string{}, Changed: []string{}, Unchanged: []string{}, BeyondReports: []string{}, LookBack: rules.LookBack()}
	var mu sync.Mutex
	calls, callCtx := errgroup.WithContext(ctx)
	calls.SetLimit(16)
	for _, e := range entries {
		calls.Go(func() error {
			was, is, err := o.enrol(callCtx, e)
			if err != nil {
				return fmt.Errorf("merchant %s: %w", e.ID, err)
			}
			mu.Lock()
			defer mu.Unlock()
			done.note(e.ID, was, is)
			progress.tell(len(done.Added)+len(done.Changed)+len(done.Unchanged), len(entries))
			return nil
		})
	}
	err := calls.Wait()
	for _, ids := range [][]string{done.Added, done.Changed, done.Unchanged, done.BeyondReports} {
		slices.Sort(ids)
	}
	if touched := slices.Concat(done.Added, done.Changed); len(touched) == 1 {
		err = errors.Join(err, o.record(ctx, "set up merchant "+touched[0], ""))
	} else if len(touched) > 1 {
		err = errors.Join(err, o.record(ctx, "set up "+Several(len(touched), "merchant"), ""))
	}
	return done, err
}

func (e *Enrolment) note(id string, was *store.Profile, is store.Profile) {
	switch {
	case was == nil:
		e.Added, was = append(e.Added, id), new(store.Profile)
	case *was != is:
		e.Changed = append(e.Changed, id)
	default:
		e.Unchanged = append(e.Unchanged, id)
	}
	if !is.ReconcileFrom.Equal(was.ReconcileFrom) && is.ReconcileFrom.Before(e.LookBack) {
		e.BeyondReports = append(e.BeyondReports, id)
	}
}

// enrol returns the merchant's profile before, which is nil for a new one, and after.
func (o *Operator) enrol(ctx context.Context, e roster.Entry) (was *store.Profile, is store.Profile, err error) {
	m, err := o.store.Merchant(ctx, e.ID)
	if m != nil {
		was = &m.Profile
	}
	if err == nil && e.Secret != "" && e.Secret != roster.Shared {
		err = o.store.AddSigner(ctx, e.ID)
	}
	if err != nil {
		return nil, is, err
	}
	_, err = o.store.ChangeMerchant(ctx, e.ID, func(m *store.Merchant) bool {
		before := m.Profile
		m.Name, m.Trust = cmp.Or(e.Name, m.Name), *cmp.Or(e.Trust, &m.Trust)
		if m.Secret = cmp.Or(e.Secret, m.Secret); m.Secret == roster.Shared {
			m.Secret = ""
		}
		// The day is kept, so that the same list never sends the cursor back twice.
		if from := e.ReconcileFrom.UTC(); !from.IsZero() && !from.Equal(m.ReconcileFrom) {
			if m.ReconcileFrom = from; from.Before(m.Cursor) {
				m.Cursor, m.ReportDue = from, o.Now()
			}
		}
		is = m.Profile
		return is != before
	})
	return was, is, err
}
