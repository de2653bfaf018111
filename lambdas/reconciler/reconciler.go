// Package reconciler is the scheduled Lambda that reads the processor's own
// record, so that nothing depends on a webhook arriving.
package reconciler

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/gate"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/adapters"
	"github.com/achrelay/achrelay/internal/redact"
	"github.com/achrelay/achrelay/internal/store"
)

// atOnce leaves one of ProfitStars' five concurrent reports to whoever reads
// deposits. It holds for a stage because only one reconciler runs at a time.
const atOnce = 4

// Settings are the reconciler's own.
type Settings struct {
	Interval time.Duration `env:"ACHRELAY_REPORT_INTERVAL" envDefault:"15m"`
	// Timeout's default is the wait that ProfitStars asks of its clients.
	Timeout time.Duration `env:"ACHRELAY_REPORT_TIMEOUT" envDefault:"10m"`
	// SilentDays is how many banking days a payment may go with no outcome.
	SilentDays int `env:"ACHRELAY_SILENT_BANKING_DAYS" envDefault:"5"`
}

// lease covers a report, and the time to store its facts.
func (s Settings) lease() time.Duration { return s.Timeout + s.Timeout/5 }

// Reconciler reads each merchant's report when it is due.
type Reconciler struct {
	host      *host.Host
	settings  Settings
	store     *store.Store
	inbox     *inbox.Inbox
	gate      gate.Gate
	processor processor.Reader
}

// New checks the settings.
func New(ctx context.Context, h *host.Host) (*Reconciler, error) {
	r := &Reconciler{host: h, store: store.New(h)}
	r.gate = gate.Gate{Host: h, Store: r.store}
	err := h.Read(&r.settings)
	if err != nil {
		return nil, err
	}
	if r.inbox, err = inbox.New(h, r.store); err != nil {
		return nil, err
	}
	r.processor, _, err = adapters.Open(ctx, h)
	return r, err
}

// Run reads the reports that are due, longest due first. While a slow one is
// open it goes on with those that fall due, as long as ctx leaves time for one.
// A merchant's failure is kept on its row and is not Run's.
func (r *Reconciler) Run(ctx context.Context) error {
	defer r.host.Metrics.Flush()
	var running sync.WaitGroup
	defer running.Wait()
	slots := semaphore.NewWeighted(atOnce)
	for {
		due, err := r.store.DueMerchants(ctx, r.host.Now())
		if err != nil {
			return err
		}
		for _, id := range due {
			if slots.Acquire(ctx, 1) != nil || !r.timeForReport(ctx) {
				return ctx.Err()
			}
			running.Go(func() {
				defer slots.Release(1)
				if err := r.visit(ctx, id); err != nil {
					r.host.Log.Warn("a report failed", "merchant", id, "error", redact.Text(err.Error()))
				}
			})
		}
		if r.becomesIdle(ctx, slots) || !r.timeForReport(ctx) {
			return nil
		}
	}
}

// timeForReport reports whether Lambda's time limit cannot cut a report short.
func (r *Reconciler) timeForReport(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return ctx.Err() == nil && (!limited || time.Until(deadline) > r.settings.lease())
}

func (r *Reconciler) becomesIdle(ctx context.Context, slots *semaphore.Weighted) bool {
	ctx, cancel := context.WithTimeout(ctx, r.host.Glance())
	defer cancel()
	return slots.Acquire(ctx, atOnce) == nil
}

// visit leases a merchant, reconciles it and moves its cursors.
func (r *Reconciler) visit(ctx context.Context, id string) error {
	var leased bool
	start, err := r.store.ChangeMerchant(ctx, id, func(m *store.Merchant) bool {
		now := r.host.Now().UTC()
		if leased = !m.NextReport().After(now); leased {
			// Set now, so that a request for a report meanwhile is not lost.
			m.LeasedUntil, m.ReportDue = now.Add(r.settings.lease()), now.Add(r.settings.Interval)
		}
		return leased
	})
	if err != nil || !leased {
		return err
	}

	end := *start
	failure := r.reconcile(ctx, &end)
	r.countReturns(ctx, &end)
	_, err = r.store.ChangeMerchant(ctx, id, func(m *store.Merchant) bool {
		if !m.LeasedUntil.Equal(start.LeasedUntil) {
			return false // the lease ran out, and is another's
		}
		m.LeasedUntil, m.Watched, m.Closed, m.Returns = time.Time{}, end.Watched, end.Closed, end.Returns
		if m.Cursor.Equal(start.Cursor) { // else an operator has moved it back
			m.Cursor = end.Cursor
		}
		r.record(m, failure)
		return true
	})
	if _, held := errors.AsType[fifo.Later](failure); held {
		return err
	}
	return errors.Join(failure, err)
}

func (r *Reconciler) record(m *store.Merchant, failure error) {
	if failure == nil {
		m.ReportError, m.ReportFailures = "", 0
		return
	}
	m.ReportError = redact.Text(failure.Error())
	m.ReportDue = r.host.Now().Add(r.host.Retry(m.ReportFailures)).UTC()
	m.ReportFailures++
}
