// Package fifo is the one queue consumer. It runs message groups side by side
// and each group in order, hands a handler the item that each message names,
// and acts on the answer.
package fifo

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/semaphore"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/internal/tracing/export"
)

// Config is what a worker brings.
type Config struct {
	Queue resources.Queue
	// Concurrency is how many calls the worker keeps open to its far side. The
	// worker enforces it; the consumer holds just enough to keep them busy.
	Concurrency int
	// Intake records a message that is not a ticket, and returns its item.
	Intake func(ctx context.Context, body []byte) (*store.Item, error)
	// Handle works on a pending item. Its context ends at shutdown, so a call
	// that must finish detaches from it.
	Handle func(ctx context.Context, it *store.Item) error
	// Probe asks the far side, at most ProbeEvery apart, whether it is back.
	Probe      func(ctx context.Context) error
	ProbeEvery time.Duration
	// Stopped is the gauge that says whether the consumer waits for a probe.
	Stopped resources.Metric
}

// Consumer consumes one queue. Run it once.
type Consumer struct {
	cfg   Config
	host  *host.Host
	store *store.Store
	queue *queue.Queue

	tracer      trace.Tracer
	stopTracing func()

	visibility time.Duration
	room       *semaphore.Weighted // messages that may yet be received
	held       *held
	breaker    *breaker
	paused     atomic.Bool
	answered   atomic.Int64 // since the last heartbeat
	groups     sync.WaitGroup
}

// New reads the queue's visibility timeout, from which its own timers derive.
func New(ctx context.Context, h *host.Host, s *store.Store, cfg Config) (*Consumer, error) {
	q, err := queue.New(h, cfg.Queue)
	if err != nil {
		return nil, err
	}
	seconds, err := q.Numbers(ctx, types.QueueAttributeNameVisibilityTimeout)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cfg.Queue.Setting(), err)
	}
	if seconds[0] < 1 {
		return nil, fmt.Errorf("%s: the queue's visibility timeout must be a second or more", cfg.Queue.Setting())
	}
	c := &Consumer{cfg: cfg, host: h, store: s, queue: q, visibility: time.Duration(seconds[0]) * time.Second}
	c.room = semaphore.NewWeighted(int64(cfg.Concurrency + cfg.Concurrency/2 + c.pollers()*queue.MaxBatch))
	c.held = newHeld(q, c.visibility)
	c.breaker = newBreaker(h.Log.With("queue", cfg.Queue), c.probe, cfg.ProbeEvery)
	if err := c.readPause(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", resources.TableSetting, err)
	}
	c.tracer, c.stopTracing, err = export.Start(ctx, h, "achrelay-"+string(cfg.Queue))
	return c, err
}

// pollers is enough to outrun calls that take little longer than a receive.
func (c *Consumer) pollers() int { return 2 + c.cfg.Concurrency/16 }

// Run consumes until ctx ends. It then lets calls and long polls finish, since
// an abandoned poll can still take a message, and releases the rest.
func (c *Consumer) Run(ctx context.Context) {
	release := c.held.keep()
	var loops sync.WaitGroup
	for range c.pollers() {
		loops.Go(func() { c.poll(ctx) })
	}
	loops.Go(func() { c.breaker.run(ctx) })
	loops.Go(func() { c.watch(ctx) })
	loops.Wait()
	c.groups.Wait()
	release()
	c.host.Metrics.Flush()
	c.stopTracing()
}

// Stopped returns why the consumer waits for a probe, or nil.
func (c *Consumer) Stopped() error { return c.breaker.reason() }

func (c *Consumer) probe(ctx context.Context) error {
	if err := c.readPause(ctx); err != nil {
		return err
	}
	return c.cfg.Probe(ctx)
}
