package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/achrelay/achrelay/internal/host"
)

// The web tier of the settlement window. Its pages keep about a quarter of its
// threads busy.
const (
	webThreads     = 8
	pagesPerSecond = 50
)

func pageCost() func() time.Duration  { return logNormal(35*time.Millisecond, 120*time.Millisecond) }
func eventCost() func() time.Duration { return logNormal(7*time.Millisecond, 20*time.Millisecond) }

// settled is a settlement window as the web tier saw it. idle is the very same
// pages, at the same moments, on a twin pool that got no event.
type settled struct {
	name                string
	judged              bool
	events, pages, idle spans
}

func (b *bench) window(ctx context.Context) error {
	n := b.scaled(20_000)
	var windows []settled
	for _, run := range []struct {
		name string
		drainer
		judged bool
	}{
		{"achrelay, default settings", b.worker(nil), true},
		{"achrelay, cap of 64", b.worker(capped(openCalls)), true},
		{"Unthrottled, 64 calls open", peer(1, 24, false), false},
	} {
		w, err := settle(ctx, run.drainer, n)
		if err != nil {
			return err
		}
		w.name, w.judged = run.name, run.judged
		windows = append(windows, w)
	}

	table(fmt.Sprintf("Settlement window: %d events at once, %d threads", n, webThreads),
		"", "Drained in", "Page p99, idle", "Page p99", "Against idle", "Target", "Spare capacity used", "Target")
	for _, w := range windows {
		idle, loaded := percentile(w.idle.latencies(), 99), percentile(w.pages.latencies(), 99)
		used := 100 * w.events.threads() / (webThreads - w.idle.threads())
		var unnoticed, brisk string
		if w.judged {
			unnoticed, brisk = times.atMost(loaded/idle, 1.2), percent.atLeast(used, 60)
		}
		row(w.name, seconds.of(w.events.elapsed().Seconds()), millis.of(idle), millis.of(loaded),
			times.of(loaded/idle), unnoticed, percent.of(used), brisk)
	}
	return plotWindows(b.Plot, windows)
}

func settle(ctx context.Context, d drainer, n int) (settled, error) {
	m, twin := &monolith{threads: make(pool, webThreads), cost: eventCost()}, make(pool, webThreads)
	var pages, idle record
	result, err := drain(ctx, d, n, m, func(ctx context.Context) {
		var open sync.WaitGroup
		defer open.Wait()
		cost, dice := pageCost(), rand.New(rand.NewPCG(1, 1))
		for next := time.Now(); host.Sleep(ctx, time.Until(next)); next = next.Add(time.Duration(dice.ExpFloat64() * float64(time.Second/pagesPerSecond))) {
			cost := cost()
			open.Go(func() { pages.add(m.threads.serve(cost)) })
			open.Go(func() { idle.add(twin.serve(cost)) })
		}
	})
	if err != nil {
		return settled{}, err
	}
	from := result.events.begin()
	to := from.Add(result.events.elapsed())
	w := settled{events: result.events, pages: pages.all().between(from, to), idle: idle.all().between(from, to)}
	if len(w.pages) == 0 || len(w.idle) == 0 {
		return w, fmt.Errorf("%d events were gone before any page came: raise the scale", n)
	}
	return w, nil
}

// between returns those that arrived in an interval.
func (s spans) between(from, to time.Time) spans {
	return slices.DeleteFunc(slices.Clone(s), func(one span) bool { return one.arrived.Before(from) || !one.arrived.Before(to) })
}
