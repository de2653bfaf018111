package reconciler

import (
	"context"
	"slices"
	"time"
	_ "time/tzdata" // Lambda's image promises no zone files

	"github.com/moov-io/base"

	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// Where reports are not enough, the reconciler leaves hints. They are durable,
// so no number of payments can outlast a Lambda's time limit half done.

const (
	// returnWindow is a consumer's 60 days from settlement, with room for
	// settling and for the return to travel.
	returnWindow = 70 * 24 * time.Hour
	// stride is the least that the slow cursors move: each move is a query.
	stride = time.Hour
)

// closeGap looks up every payment that could have changed in an unread window.
func (r *Reconciler) closeGap(ctx context.Context, m *store.Merchant, now time.Time) error {
	payments, err := r.accepted(ctx, m.ID, m.Cursor.Add(-returnWindow), now)
	if err != nil {
		return err
	}
	return r.hint(ctx, "report gap", now.Truncate(stride).String()+m.Cursor.String(), payments, store.Hint{Merchant: m.ID, Unreported: true})
}

// watchSilent looks up the payments that have had no outcome for too long.
func (r *Reconciler) watchSilent(ctx context.Context, m *store.Merchant, now time.Time) error {
	return r.advance(ctx, m.ID, &m.Watched, bankingDaysBefore(now, r.settings.SilentDays), func(payments []string) error {
		outcomes := []monolithapi.EventType{monolithapi.Settled, monolithapi.Returned, monolithapi.Voided, monolithapi.Rejected}
		var keys []store.Key
		for _, id := range payments {
			for _, t := range outcomes {
				keys = append(keys, store.FactKey(id, t))
			}
		}
		known, err := r.store.GetMany(ctx, keys...)
		if err != nil {
			return err
		}
		silent := slices.DeleteFunc(payments, func(id string) bool {
			return slices.ContainsFunc(outcomes, func(t monolithapi.EventType) bool { return known[store.FactKey(id, t)] != nil })
		})
		return r.hint(ctx, "silence", "", silent, store.Hint{Merchant: m.ID, Watch: true})
	})
}

// lookLast looks each payment up once as it leaves the return window. That finds
// a return which no report showed, as when reports filter on a payment's own date.
func (r *Reconciler) lookLast(ctx context.Context, m *store.Merchant, now time.Time) error {
	return r.advance(ctx, m.ID, &m.Closed, now.Add(-returnWindow), func(payments []string) error {
		return r.hint(ctx, "last look", "", payments, store.Hint{Merchant: m.ID, Unreported: true})
	})
}

// advance moves a cursor over the payments accepted before a time.
func (r *Reconciler) advance(ctx context.Context, merchant string, cursor *time.Time, to time.Time, visit func([]string) error) error {
	if to.Before(cursor.Add(stride)) {
		return nil
	}
	payments, err := r.accepted(ctx, merchant, *cursor, to)
	if err == nil {
		err = visit(payments)
	}
	if err == nil {
		*cursor = to.UTC()
	}
	return err
}

// accepted lists the payments that the processor was learned to have in a span.
func (r *Reconciler) accepted(ctx context.Context, merchant string, from, before time.Time) (payments []string, _ error) {
	for _, t := range []monolithapi.EventType{monolithapi.Submitted, monolithapi.Held} {
		for listed, err := range r.store.MerchantEvents(ctx, merchant, t, from, before) {
			if err != nil {
				return nil, err
			}
			payments = append(payments, listed.Payment)
		}
	}
	return payments, nil
}

func (r *Reconciler) hint(ctx context.Context, why, occasion string, payments []string, hint store.Hint) error {
	items := make([]*store.Item, len(payments))
	for i, id := range payments {
		items[i] = r.inbox.Hint(why, id, []byte(why+occasion), hint)
	}
	return r.inbox.AcceptNew(ctx, items)
}

// federalReserve is the zone whose calendar decides a banking day.
var federalReserve, _ = time.LoadLocation("America/New_York")

func bankingDaysBefore(t time.Time, days int) time.Time {
	for t = t.In(federalReserve); days > 0; {
		if t = t.AddDate(0, 0, -1); base.NewTime(t).IsBankingDay() {
			days--
		}
	}
	return t
}
