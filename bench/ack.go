package main

import (
	"context"
	"time"
)

// acked is how a webhook Lambda did.
type acked struct {
	cold, warm []time.Duration
	usage      usage   // CPU for each warm ack
	calls      float64 // to AWS, likewise
}

func (b *bench) ack(ctx context.Context) error {
	ours, err := b.measureAcks(ctx, b.binary("webhook", nil))
	if err != nil {
		return err
	}
	peer, err := b.measureAcks(ctx, script("ack", nil))
	if err != nil {
		return err
	}
	table("Ack", "", "achrelay", "Peer", "Better by", "Target")
	compare("Process start to first reply, median", millis, percentile(ours.cold, 50), percentile(peer.cold, 50), lowerBy(10))
	compare("New event, p50", millis, percentile(ours.warm, 50), percentile(peer.warm, 50), lowerBy(2))
	compare("New event, p99", millis, percentile(ours.warm, 99), percentile(peer.warm, 99), lowerBy(2))
	compare("CPU per ack", fineMs, ms(ours.usage.cpu), ms(peer.usage.cpu), lowerBy(3))
	compare("Peak memory", mebibytes, ours.usage.memory, peer.usage.memory, lowerBy(4))
	compare("AWS calls per ack", number, ours.calls, peer.calls, lowerBy(0))
	return nil
}

func (b *bench) measureAcks(ctx context.Context, p program) (acked, error) {
	result, err := staged(ctx, func(s *stage) (acked, error) { return s.warmAcks(p, b.scaled(100), b.scaled(700)) })
	for i := 0; i < b.scaled(11) && err == nil; i++ {
		var cold time.Duration
		cold, err = staged(ctx, func(s *stage) (time.Duration, error) { return s.coldAck(p) })
		result.cold = append(result.cold, cold)
	}
	return result, err
}

func (s *stage) coldAck(p program) (time.Duration, error) {
	l, err := s.startLambda(p)
	if err != nil {
		return 0, err
	}
	first, err := l.ack(newEvent(), 0)
	return first.ended.Sub(l.started), err
}

func (s *stage) warmAcks(p program, warmUp, n int) (result acked, err error) {
	l, err := s.startLambda(p)
	if err != nil {
		return result, err
	}
	if _, err := l.ackNew(warmUp); err != nil {
		return result, err
	}
	before, err := usageOf(l.process)
	if err != nil {
		return result, err
	}
	calls := s.calls()
	acks, err := l.ackNew(n)
	if err != nil {
		return result, err
	}
	result.warm, result.calls = acks.latencies(), float64(s.calls()-calls)/float64(n)
	after, err := usageOf(l.process)
	result.usage = after.per(n, before)
	return result, err
}
