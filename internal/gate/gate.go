// Package gate keeps one merchant's trouble from touching any other's. When the
// processor denies a merchant, its work waits in the table, and one piece of it
// is let through now and then to see whether the fault is mended.
package gate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/redact"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
)

// Gate stands before every use of the processor. Its state is in the table, so
// all workers share a hold and the vendor sees no loop of bad sign-ins.
type Gate struct {
	Host  *host.Host
	Store *store.Store
}

// The kinds of work. A vendor may deny one and answer another, so the success of
// one kind neither ends a hold on another nor waits for it.
const (
	commands = "commands"
	lookups  = "lookups"
	reports  = "reports"
)

// Read runs work that looks a payment up, unless the merchant is held.
func (g Gate) Read(ctx context.Context, merchant string, work func() error) error {
	return g.pass(ctx, merchant, lookups, work)
}

// Report is Read for a report.
func (g Gate) Report(ctx context.Context, merchant string, work func() error) error {
	return g.pass(ctx, merchant, reports, work)
}

// Write is Read for work that may move money, which a pause stops as well.
func (g Gate) Write(ctx context.Context, merchant string, work func() error) error {
	return g.pass(ctx, merchant, commands, work)
}

func (g Gate) pass(ctx context.Context, id, kind string, work func() error) error {
	var closed string
	m, err := g.Store.ChangeMerchant(ctx, id, func(m *store.Merchant) bool {
		closed = ""
		switch {
		case kind == commands && m.Paused:
			closed = "is paused by an operator"
		case !stops(m, kind):
		case g.Host.Now().Before(m.Hold.Until):
			closed = "is held: " + m.Hold.Reason
		default: // whoever writes this makes the one try
			m.Hold.Tries++
			m.Hold.Until = g.Host.Now().Add(g.Host.Retry(m.Hold.Tries)).UTC()
			return true
		}
		return false
	})
	if err != nil {
		return err
	}
	if closed != "" {
		return fifo.Later{Reason: "merchant " + id + " " + closed, Until: g.Host.Now().Add(g.Host.Retry(2))}
	}
	err = work()
	switch {
	case errors.Is(err, processor.ErrDenied):
		g.hold(ctx, id, kind, err)
	case answered(err) && (stops(m, kind) || m.Held() && g.stale(m.Hold)):
		g.release(ctx, id, kind)
	}
	return err
}

func stops(m *store.Merchant, kind string) bool {
	return m.Held() && (len(m.Hold.Denied) == 0 || slices.Contains(m.Hold.Denied, kind))
}

// stale reports whether a hold has been left alone for four of the longest
// back-offs, about an hour. Work that waited on it would have tried by then.
func (g Gate) stale(h store.Hold) bool { return g.Host.Now().After(h.Until.Add(128 * g.Host.Backoff)) }

// answered reports whether work got as far as a verdict of its own.
func answered(err error) bool {
	_, later := errors.AsType[fifo.Later](err)
	_, parked := errors.AsType[fifo.Park](err)
	return err == nil || later || parked
}

// hold and release drop a failed write: the merchant's next call repeats it.
func (g Gate) hold(ctx context.Context, id, kind string, why error) {
	reason, news := redact.Text(why.Error()), false
	_, _ = g.Store.ChangeMerchant(ctx, id, func(m *store.Merchant) bool {
		now := g.Host.Now().UTC()
		switch news = false; {
		case stops(m, kind):
			changed := m.Hold.Reason != reason
			m.Hold.Reason = reason
			return changed
		case m.Held():
		case g.stale(m.Lifted):
			m.Hold, news = store.Hold{Since: now}, true
		default: // it was lifted too soon, as by a void that needed only a lookup
			m.Hold = store.Hold{Since: m.Lifted.Since, Tries: m.Lifted.Tries}
		}
		m.Hold.Until, m.Hold.Reason = now.Add(g.Host.Retry(m.Hold.Tries)), reason
		m.Hold.Denied = append(m.Hold.Denied, kind)
		return true
	})
	// Told even if the write's reply was lost, since no later call would tell it.
	if news {
		g.Host.Metrics.Add(resources.NewlyHeld, 1)
		g.Host.Log.Warn("holding a merchant", "merchant", id, "reason", reason)
	}
}

func (g Gate) release(ctx context.Context, id, kind string) {
	_, _ = g.Store.ChangeMerchant(ctx, id, func(m *store.Merchant) bool {
		stale := g.stale(m.Hold)
		if !m.Held() || !stops(m, kind) && !stale {
			return false
		}
		// What has mended one kind has likely mended the others, so they try now.
		now := g.Host.Now().UTC()
		m.Hold.Until, m.ReportDue = now, now
		m.Hold.Denied = slices.DeleteFunc(m.Hold.Denied, func(denied string) bool { return denied == kind || stale })
		if len(m.Hold.Denied) == 0 {
			m.Lifted, m.Hold = m.Hold, store.Hold{}
		}
		return true
	})
}

// Patience is how long calls about one payment may fail while the processor is
// up. It spans a weekend, so a vendor's partial outage needs no person.
var Patience = fifo.Patience{Cause: store.ProcessorFailed, Tries: 10, For: 72 * time.Hour}
