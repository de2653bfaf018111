package main

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/achrelay/achrelay/internal/host"
)

// recovery shows that the limiter costs no speed where there is no overload.
// The monolith has a thread for every call.
func (b *bench) recovery(ctx context.Context) error {
	const calls, usual = 16, 20 * time.Millisecond
	n := max(b.scaled(5000), 3000) // enough to outlast the trouble

	var replies atomic.Int64
	spiky, err := drain(ctx, b.worker(capped(calls)), n, &monolith{cost: func() time.Duration {
		if replies.Add(1)%50 == 0 {
			return 10 * usual
		}
		return usual
	}})
	if err != nil {
		return err
	}

	m := &monolith{cost: func() time.Duration { return usual }}
	var mended time.Time
	after, err := drain(ctx, b.worker(capped(calls)), n, m, func(ctx context.Context) {
		if await(ctx, func() bool { return len(m.served.all()) >= n/5 }) != nil {
			return
		}
		m.down.Store(true)
		host.Sleep(ctx, 5*time.Second)
		mended = time.Now()
		m.down.Store(false)
	})
	if err != nil {
		return err
	}
	regained := fullSpeedAfter(after.events, mended, calls)

	table("Slow replies and outages, cap of 16", "", "achrelay", "Target")
	share := 100 * spiky.events.threads() / calls
	row("Share of the cap in use when 1 reply in 50 takes 10 times as long", percent.of(share), percent.atLeast(share, 85))
	row("From the end of a 5 s outage to 90% of the cap", seconds.of(regained), seconds.atMost(regained, 5))
	return nil
}

// fullSpeedAfter is the seconds until a quarter of one had kept nine tenths of
// the calls open.
func fullSpeedAfter(events spans, mended time.Time, calls int) float64 {
	const step = 250 * time.Millisecond
	for from := mended; from.Before(events[len(events)-1].ended); from = from.Add(step) {
		if events.between(from, from.Add(step)).busy() >= step*time.Duration(calls)*9/10 {
			return from.Add(step).Sub(mended).Seconds()
		}
	}
	return math.Inf(1)
}
