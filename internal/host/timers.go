package host

import (
	"context"
	"math/rand/v2"
	"time"
)

// Timers are the few durations that all others derive from.
type Timers struct {
	// Backoff is the first wait before a retry.
	Backoff time.Duration `env:"ACHRELAY_BACKOFF" envDefault:"30s"`
	// QuietPeriod must be longer than any pause of a worker, skew of a clock
	// or lag of a lookup. Only after it does a lookup's miss count.
	QuietPeriod time.Duration `env:"ACHRELAY_QUIET_PERIOD" envDefault:"15m"`
	// ReportLag is how late a row may show up in a report, so also how far
	// each report overlaps the one before.
	ReportLag time.Duration `env:"ACHRELAY_REPORT_LAG" envDefault:"2h"`
}

// Retry is the wait after some failures: it doubles up to 32 times the base,
// less some jitter so that work which failed together does not return together.
func (t Timers) Retry(failures int) time.Duration {
	wait := t.Backoff << min(failures, 5)
	return wait - rand.N(wait/4+1)
}

// Grace is how long new work may stay unfinished before the sweeper suspects
// that it was never queued.
func (t Timers) Grace() time.Duration { return 16 * t.Backoff }

// Glance is how often a component looks at something cheap: a pause, a ping.
func (t Timers) Glance() time.Duration { return min(2*t.Backoff, 2*time.Second) }

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
