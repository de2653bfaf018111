// Package sweeper is the scheduled Lambda that makes the table the truth. It
// queues whatever is due, parks dead letters, and reports what needs a person.
package sweeper

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/returnrate"
	"github.com/achrelay/achrelay/internal/store"
)

// Sweeper is safe to run twice at once, and to cut short.
type Sweeper struct {
	host   *host.Host
	store  *store.Store
	queues []*queue.Queue
}

// New checks that both queues are set.
func New(_ context.Context, h *host.Host) (*Sweeper, error) {
	s := &Sweeper{host: h, store: store.New(h)}
	for _, name := range resources.Queues() {
		q, err := queue.New(h, name)
		if err != nil {
			return nil, err
		}
		s.queues = append(s.queues, q)
	}
	return s, nil
}

// Run makes one pass. A part that fails stops no other.
func (s *Sweeper) Run(ctx context.Context) error {
	defer s.host.Metrics.Flush()
	control, err := s.store.Control(ctx)
	if err != nil {
		return err
	}
	var parts errgroup.Group
	for _, q := range s.queues {
		parts.Go(func() error { return s.parkDeadLetters(ctx, q) })
		if control.IsPaused(q.Name) {
			continue
		}
		for shard := range store.DueShards {
			parts.Go(func() error { return s.sweep(ctx, q, shard) })
		}
	}
	parts.Go(func() error { return errors.Join(s.countParked(ctx), s.measureMerchants(ctx)) })
	return parts.Wait()
}

func (s *Sweeper) sweep(ctx context.Context, q *queue.Queue, shard int) error {
	var batch []store.Dated
	for due, err := range s.store.Due(ctx, q.Name, shard, s.host.Now()) {
		if err != nil {
			return err
		}
		if batch = append(batch, due); len(batch) == queue.MaxBatch {
			if err := s.resend(ctx, q, batch); err != nil {
				return err
			}
			batch = nil
		}
	}
	return s.resend(ctx, q, batch)
}

// resend marks only what SQS confirmed. The rest stays due for the next pass.
func (s *Sweeper) resend(ctx context.Context, q *queue.Queue, batch []store.Dated) error {
	if len(batch) == 0 {
		return nil
	}
	sent, err := q.Resend(ctx, batch)
	s.host.Metrics.Add(resources.Swept, len(sent))
	var marks errgroup.Group
	for _, due := range sent {
		marks.Go(func() error { return s.store.MarkSwept(ctx, due) })
	}
	return errors.Join(err, marks.Wait())
}

func (s *Sweeper) countParked(ctx context.Context) error {
	count, _, err := s.store.CountParked(ctx, "")
	if err == nil {
		s.host.Metrics.Set(resources.Parked, float64(count))
	}
	return err
}

// measureMerchants is here and not in the reconciler, so that a reconciler
// which hangs or never runs still shows as an ageing cursor.
func (s *Sweeper) measureMerchants(ctx context.Context) error {
	merchants, err := s.store.Merchants(ctx)
	if err != nil {
		return err
	}
	var held, oldest, warned float64
	for _, m := range merchants {
		if returnrate.Of(m.Returns).Level.Alarms() {
			warned++
		}
		if m.Held() {
			held++ // and so has an alarm already
			continue
		}
		oldest = max(oldest, s.host.Now().Sub(m.Cursor).Seconds())
	}
	s.host.Metrics.Set(resources.HeldMerchants, held)
	s.host.Metrics.Set(resources.OldestCursor, oldest)
	s.host.Metrics.Set(resources.ReturnRateWarnings, warned)
	return nil
}
