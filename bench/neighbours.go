package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/achrelay/achrelay/monolithapi"
)

// noise is awkward traffic: its nth event, and the size of each body.
type noise struct {
	name  string
	event func(n int) monolithapi.Event
	size  int
	// lambdas take it as fast as they can. They share cores with the worker, as
	// on AWS they would not, so they are too few to fill one.
	lambdas int
}

// neighbourly is how noise fared, and the other payments beside it.
type neighbourly struct {
	acks      spans
	delivered float64         // of the noise's events, each second
	others    []time.Duration // from the webhook's arrival to the monolith's answer
}

func (b *bench) neighbours(ctx context.Context) error {
	hot, repeated := newEvent(), newEvent()
	table("Awkward traffic, and other payments beside it, default settings",
		"", "Acked", "Ack p50", "Delivered", "Others, p50", "Others, p99", "p50 against none", "Target")
	var alone float64
	for _, n := range []noise{
		{name: "None"},
		{name: "One hot payment", lambdas: 2, event: func(n int) monolithapi.Event {
			e := hot
			e.Type, e.Code = monolithapi.AccountChanged, fmt.Sprint("C", n)
			return e
		}},
		{name: "256 KiB bodies", lambdas: 1, event: func(int) monolithapi.Event { return newEvent() }, size: monolithapi.MaxMessageBytes},
		{name: "90% duplicates", lambdas: 2, event: func(n int) monolithapi.Event {
			e := repeated
			e.PaymentID = fmt.Sprint("repeated-", n/10)
			e.Account = "acct-42"
			return e
		}},
	} {
		result, err := staged(ctx, func(s *stage) (neighbourly, error) { return b.beside(s, n) })
		if err != nil {
			return fmt.Errorf("%s: %w", n.name, err)
		}
		p50, p99 := percentile(result.others, 50), percentile(result.others, 99)
		if n.event == nil {
			alone = p50
			row(n.name, "", "", "", millis.of(p50), millis.of(p99), "", "")
			continue
		}
		row(n.name, perSecond.of(result.acks.perSecond()), millis.of(percentile(result.acks.latencies(), 50)), perSecond.of(result.delivered),
			millis.of(p50), millis.of(p99), times.of(p50/alone), times.atMost(p50/alone, 1.2))
	}
	return nil
}

// beside runs ordinary payments through one Lambda and the worker, while other
// Lambdas take the noise.
func (b *bench) beside(s *stage, n noise) (result neighbourly, err error) {
	m := &monolith{cost: eventCost()}
	if err := s.open(m); err != nil {
		return result, err
	}
	if _, err := s.start(b.binary("settlement", nil)); err != nil {
		return result, err
	}
	var acks record
	var sent atomic.Int64
	for range n.lambdas {
		l, err := s.startLambda(b.binary("webhook", nil))
		if err != nil {
			return result, err
		}
		s.running.Go(func() {
			for s.ctx.Err() == nil {
				e := n.event(int(sent.Add(1)))
				e.EventID = e.ID()
				took, err := l.ack(e, n.size)
				if err != nil {
					s.end(err)
					return
				}
				acks.add(took)
			}
		})
	}
	if result.others, err = b.ordinary(s, m); err != nil {
		return result, err
	}
	served := m.served.all()
	result.acks, result.delivered = acks.all(), float64(len(served)-warmUp-len(result.others))/served.elapsed().Seconds()
	return result, nil
}

// warmUp is how many ordinary payments go uncounted, while processes start.
const warmUp = 10

func (b *bench) ordinary(s *stage, m *monolith) (latencies []time.Duration, err error) {
	l, err := s.startLambda(b.binary("webhook", nil))
	if err != nil {
		return nil, err
	}
	for range warmUp + b.scaled(150) {
		e := newEvent()
		ack, err := l.ack(e, 0)
		if err != nil {
			return nil, err
		}
		var served any
		if err := await(s.ctx, func() (applied bool) { served, applied = m.applied.Load(e.EventID); return applied }); err != nil {
			return nil, err
		}
		latencies = append(latencies, served.(span).ended.Sub(ack.arrived))
	}
	return latencies[warmUp:], nil
}
