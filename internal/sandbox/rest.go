package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
)

// Rest waits until nothing is left to happen: the processor has finished, its
// reports have been read since, and the relay holds no unfinished work. If ctx
// ends first, the error says what was still going on.
func (s *Sandbox) Rest(ctx context.Context) error {
	var idleSince time.Time
	for busy := ctx.Err(); ; {
		err := s.busy(ctx)
		switch {
		case err != nil:
			idleSince = time.Time{}
		case idleSince.IsZero():
			idleSince, err = s.Clock.Now().Add(s.opts.Switches.EventLag), errors.New("reports are still to be read")
		default:
			if err = s.reportedSince(ctx, idleSince); err == nil {
				if err = s.busy(ctx); err == nil { // a report may have made work
					return nil
				}
			}
		}
		if ctx.Err() == nil {
			busy = err
		}
		if !host.Sleep(ctx, 200*time.Millisecond) {
			return fmt.Errorf("the system did not come to rest: %w", busy)
		}
	}
}

// busy looks in the direction that work flows, so that none slips past it.
func (s *Sandbox) busy(ctx context.Context) error {
	if s.Monolith != nil {
		if n, err := s.Monolith.OutboxDepth(ctx); err != nil || n > 0 {
			return errors.Join(fmt.Errorf("the outbox holds %d commands", n), err)
		}
	}
	if err := s.unfinished(ctx, resources.Commands); err != nil {
		return err
	}
	if s.Simulator != nil && !s.Simulator.Idle() {
		return errors.New("the processor has payments or webhooks under way")
	}
	return s.unfinished(ctx, resources.Events)
}

func (s *Sandbox) unfinished(ctx context.Context, name resources.Queue) error {
	q, err := queue.New(s.Host, name)
	if err != nil {
		return err
	}
	if depth, err := q.Depth(ctx); err != nil || depth != (queue.Depth{}) {
		return errors.Join(fmt.Errorf("the %s queue holds %d messages", name, depth.Waiting+depth.InFlight), err)
	}
	for shard := range store.DueShards {
		for due, err := range s.Store.Due(ctx, name, shard, s.Clock.Now().Add(2*resources.Retention)) {
			return errors.Join(fmt.Errorf("%s of %s is pending", due.Name, due.Payment), err)
		}
	}
	return nil
}

// reportedSince asks for each report that is older than t.
func (s *Sandbox) reportedSince(ctx context.Context, t time.Time) error {
	merchants, err := s.Store.Merchants(ctx)
	for _, m := range merchants {
		if m.Cursor.Before(t) && !m.Held() {
			_, asking := s.Store.RequestReport(ctx, m.ID)
			err = errors.Join(fmt.Errorf("the report of %s has not been read", m.ID), asking)
		}
	}
	return err
}
