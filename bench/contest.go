package main

import (
	"context"
	"fmt"
	"time"
)

// contest is one backlog, drained by the worker and by the best peer of a
// sweep, with idempotency and without.
type contest struct {
	events   int
	monolith func() *monolith
	core     string   // if set, the one that every drainer is confined to
	shapes   [][2]int // for the sweep: processes, and consumers in all

	ours, peer, barePeer drained
}

func (b *bench) hold(ctx context.Context, c *contest) (err error) {
	if c.ours, err = drain(ctx, b.worker(capped(openCalls)).on(c.core), c.events, c.monolith()); err != nil {
		return err
	}
	if c.peer, err = b.bestPeer(ctx, c, true); err != nil {
		return err
	}
	c.barePeer, err = b.bestPeer(ctx, c, false)
	return err
}

func (b *bench) bestPeer(ctx context.Context, c *contest, idempotent bool) (drained, error) {
	var peers []drainer
	for _, shape := range c.shapes {
		peers = append(peers, peer(shape[0], shape[1], idempotent).on(c.core))
	}
	best, err := b.sweep(ctx, c.monolith, peers...)
	if err != nil {
		return drained{}, err
	}
	return drain(ctx, best, c.events, c.monolith())
}

func (c *contest) table(heading string) {
	table(heading, "", "achrelay", "Peer", "Better by", "Target", "Peer without idempotency")
	row("Processes × consumers", "1 process", c.peer.name, "", "", c.barePeer.name)
}

func (c *contest) row(name string, u unit, figure func(drained) float64, j judge) {
	compare(name, u, figure(c.ours), figure(c.peer), j, u.of(figure(c.barePeer)))
}

func (d drained) rate() float64       { return d.events.perSecond() }
func (d drained) cpu() float64        { return ms(d.usage.cpu) }
func (d drained) memory() float64     { return d.usage.memory }
func (d drained) standInCPU() float64 { return ms(d.standIns) }

func (b *bench) drain(ctx context.Context) error {
	c := &contest{
		events:   b.scaled(30_000),
		monolith: func() *monolith { return &monolith{cost: logNormal(20*time.Millisecond, 200*time.Millisecond)} },
		shapes:   [][2]int{{1, 32}, {1, 64}, {1, 128}, {2, 48}, {2, 96}},
	}
	if err := b.hold(ctx, c); err != nil {
		return err
	}
	c.table(fmt.Sprintf("Drain of %d events, %d calls open, log-normal monolith", c.events, openCalls))
	c.row("Events", perSecond, drained.rate, higherBy(0))
	c.row("Share of 64 / mean latency", percent, func(d drained) float64 { return 100 * d.events.threads() / openCalls },
		func(ours, peer float64) (string, string) { return times.of(ours / peer), percent.atLeast(ours, 92) })
	c.row("CPU per event", fineMs, drained.cpu, lowerBy(2))
	c.row("Peak memory", mebibytes, drained.memory, lowerBy(5))
	c.row("AWS calls per event", number, func(d drained) float64 { return d.calls },
		func(ours, peer float64) (string, string) { return times.of(peer / ours), number.atMost(ours, 1.4) })
	c.row("Stand-ins' CPU per event", fineMs, drained.standInCPU, unjudged)
	return nil
}

func (b *bench) oneCore(ctx context.Context) error {
	core, restore, err := setCoreAside(ctx)
	if err != nil {
		return err
	}
	defer restore()
	c := &contest{events: b.scaled(15_000), monolith: func() *monolith { return new(monolith) }, core: core, shapes: [][2]int{{1, 16}, {1, 48}, {1, 128}}}
	if err := b.hold(ctx, c); err != nil {
		return err
	}
	c.table(fmt.Sprintf("Drain of %d events on one core, instant monolith", c.events))
	c.row("Events, by the clock", perSecond, drained.rate, higherBy(2))
	c.row("Events, by its own CPU time", perSecond, func(d drained) float64 { return 1000 / d.cpu() }, higherBy(2))
	c.row("Cores that it used", number, func(d drained) float64 { return d.cpu() * d.rate() / 1000 }, unjudged)
	c.row("Cores that the stand-ins used", number, func(d drained) float64 { return d.standInCPU() * d.rate() / 1000 }, unjudged)
	return nil
}
