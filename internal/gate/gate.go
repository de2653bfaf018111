// Package gate keeps one merchant's trouble from touching any other's. When the
// processor denies a merchant, its work waits in the table, and one piece of it
// is let through now and then to see whether the fault is mended.
package gate

import (
	"context"
	"errors"
	"time"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/redact"
	"github.com/achrelay/achrelay/internal/store"
)

// Gate stands before every use of the processor. Its state is in the table, so
// all workers share a hold and the vendor sees no loop of bad sign-ins.
type Gate struct {
	Host  *host.Host
	Store *store.Store
}

// Read runs work that only asks the processor, unless the merchant is held.
func (g Gate) Read(ctx context.Context, merchant string, work func() error) error {
	return g.pass(ctx, merchant, false, work)
}

// Write is Read for work that may move money, which a pause stops as well.
func (g Gate) Write(ctx context.Context, merchant string, work func() error) error {
	return g.pass(ctx, merchant, true, work)
}

func (g Gate) pass(ctx context.Context, id string, writes bool, work func() error) error {
	var closed string
	m, err := g.Store.ChangeMerchant(ctx, id, func(m *store.Merchant) bool {
		closed = ""
		switch {
		case writes && m.Paused:
			closed = "is paused by an operator"
		case m.Held() && g.Host.Now().Before(m.Hold.Until):
			closed = "is held: " + m.Hold.Reason
		case m.Held(): // whoever writes this makes the one try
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
		g.hold(ctx, id, err)
	case m.Held() && answered(err):
		g.release(ctx, id)
	}
	return err
}

// answered reports whether work got as far as a verdict of its own.
func answered(err error) bool {
	_, later := errors.AsType[fifo.Later](err)
	_, parked := errors.AsType[fifo.Park](err)
	return err == nil || later || parked
}

// hold and release drop a failed write: the merchant's next call repeats it.
func (g Gate) hold(ctx context.Context, id string, why error) {
	_, _ = g.Store.ChangeMerchant(ctx, id, func(m *store.Merchant) bool {
		if m.Held() {
			return false
		}
		now := g.Host.Now().UTC()
		m.Hold = store.Hold{Since: now, Until: now.Add(g.Host.Retry(0)), Reason: redact.Text(why.Error())}
		g.Host.Log.Warn("holding a merchant", "merchant", id, "reason", m.Hold.Reason)
		return true
	})
}

func (g Gate) release(ctx context.Context, id string) {
	_, _ = g.Store.ChangeMerchant(ctx, id, func(m *store.Merchant) bool {
		held := m.Held()
		m.Hold, m.ReportDue = store.Hold{}, g.Host.Now().UTC()
		return held
	})
}

// Patience is how long calls about one payment may fail while the processor is
// up. It spans a weekend, so a vendor's partial outage needs no person.
var Patience = fifo.Patience{Cause: store.ProcessorFailed, Tries: 10, For: 72 * time.Hour}
