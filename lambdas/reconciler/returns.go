package reconciler

import (
	"context"
	"time"

	"github.com/achrelay/achrelay/internal/returnrate"
	"github.com/achrelay/achrelay/internal/store"
)

// countReturns renews a merchant's count hourly, or with every fourth report if
// that is sooner. After a failure the old count stands until the next report.
func (r *Reconciler) countReturns(ctx context.Context, m *store.Merchant) {
	now := r.host.Now().UTC()
	if now.Sub(m.Returns.At) < min(time.Hour, 4*r.settings.Interval) {
		return
	}
	counted, err := returnrate.Count(ctx, r.store, m.ID, now)
	if err != nil {
		r.host.Log.Warn("could not count a merchant's returns", "merchant", m.ID, "error", err)
		return
	}
	if was, is := returnrate.Of(m.Returns).Level, returnrate.Of(counted).Level; is.Alarms() && is != was {
		r.host.Log.Warn("a merchant's return rate is high", "merchant", m.ID, "standing", is)
	}
	m.Returns = counted
}
