package reconciler

import (
	"context"
	"errors"
	"time"

	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

const fromReport = "report"

// reconcile reads a merchant's report from its cursor on, and moves each of its
// cursors once what lies before it is safe in the inbox.
func (r *Reconciler) reconcile(ctx context.Context, m *store.Merchant) error {
	now := r.host.Now().UTC()
	from, earliest := m.Cursor.Add(-r.host.ReportLag), r.processor.LookBack(now)
	gap := from.Before(earliest)
	if gap {
		from = earliest
	}
	report, err := r.read(ctx, m.ID, from, now)
	if errors.Is(err, processor.ErrIncomplete) {
		gap = true
	} else if err != nil {
		return err
	}
	if err := r.learn(ctx, m.ID, report); err != nil {
		return err
	}
	if gap {
		r.host.Metrics.Add(resources.ReportGaps, 1)
		r.host.Log.Warn("no report covers a window: looking up every payment that could have changed", "merchant", m.ID, "since", m.Cursor)
		if err := r.closeGap(ctx, m, now); err != nil {
			return err
		}
	}
	m.Cursor = now
	return errors.Join(r.watchSilent(ctx, m, now), r.lookLast(ctx, m, now))
}

func (r *Reconciler) read(ctx context.Context, merchant string, from, to time.Time) (report processor.Report, err error) {
	err = r.gate.Report(ctx, merchant, func() error {
		ctx, cancel := context.WithTimeout(ctx, r.settings.Timeout)
		defer cancel()
		report, err = r.processor.Report(ctx, merchant, from, to)
		return err
	})
	return report, err
}

// learn puts a report through the inbox. A row that proves nothing, or that
// contradicts what the monolith was told, becomes a hint: a lookup decides it.
func (r *Reconciler) learn(ctx context.Context, merchant string, report processor.Report) error {
	news, err := r.unknown(ctx, report.Facts)
	if err != nil {
		return err
	}
	doubted, err := r.contradicted(ctx, news)
	if err != nil {
		return err
	}
	var facts []monolithapi.Event
	for _, e := range news {
		if doubted[e.PaymentID] {
			report.Unclear = append(report.Unclear, processor.Mention{PaymentID: e.PaymentID, Row: e.ID()})
			continue
		}
		if e.Type == monolithapi.Settled {
			// That lists a payment which another system sent under its merchant.
			submitted := e
			submitted.Type = monolithapi.Submitted
			facts = append(facts, submitted)
		}
		facts = append(facts, e)
	}
	if err := r.inbox.Learn(ctx, fromReport, facts); err != nil {
		return err
	}
	var hints []*store.Item
	for _, mention := range report.Unclear {
		hints = append(hints, r.inbox.Hint(fromReport, mention.PaymentID, []byte(mention.Row), store.Hint{Merchant: merchant}))
	}
	return r.inbox.AcceptNew(ctx, hints)
}

// contradicted finds the payments that were told as rejected or voided, or
// whose journal has another amount or merchant than the report.
func (r *Reconciler) contradicted(ctx context.Context, facts []monolithapi.Event) (map[string]bool, error) {
	var keys []store.Key
	for _, e := range facts {
		keys = append(keys, store.FactKey(e.PaymentID, monolithapi.Rejected), store.FactKey(e.PaymentID, monolithapi.Voided),
			store.CommandKey(e.PaymentID, monolithapi.Debit))
	}
	known, err := r.store.GetMany(ctx, keys...)
	payments := map[string]bool{}
	for i, e := range facts {
		rejected, voided, journal := known[keys[3*i]], known[keys[3*i+1]], known[keys[3*i+2]]
		if rejected != nil || voided != nil || journal.Disputes(e.Merchant, e.AmountCents) != "" {
			payments[e.PaymentID] = true
		}
	}
	return payments, err
}

// unknown drops the facts that are stored, which with overlapping windows is
// most of them. Returns and recoveries stay, since they have no number yet. So
// does a settlement that a webhook told, since no one has checked it.
func (r *Reconciler) unknown(ctx context.Context, facts []monolithapi.Event) ([]monolithapi.Event, error) {
	keys := make([]store.Key, len(facts))
	for i, e := range facts {
		keys[i] = store.EventKey(e)
	}
	known, err := r.store.GetMany(ctx, keys...)
	if err != nil {
		return nil, err
	}
	var news []monolithapi.Event
	for i, e := range facts {
		it := known[keys[i]]
		if it == nil || e.Type.Sequenced() || inbox.Adds(it.Event, &e) || e.Type == monolithapi.Settled && it.Source == e.Processor {
			news = append(news, e)
		}
	}
	return news, nil
}
