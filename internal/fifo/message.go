package fifo

import (
	"context"
	"errors"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/redact"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/internal/tracing"
)

// message is one received message, and how far its work has got.
type message struct {
	receipt, body string
	trace         string // the publisher's
	key           store.Key
	isTicket      bool

	item     *store.Item
	answered bool // item holds an answer that is not saved yet
}

// finish works on a message until it can be deleted. It reports false if the
// consumer shut down first.
func (c *Consumer) finish(ctx context.Context, m *message) bool {
	for failures := 0; c.breaker.wait(ctx); failures++ {
		err := c.step(ctx, m)
		if err == nil {
			return true
		}
		stale := errors.Is(err, store.ErrStale)
		if stale || !m.answered {
			m.item, m.answered = nil, false
		}
		if !stale && ctx.Err() == nil {
			c.breaker.trip(err)
		}
		host.Sleep(ctx, pause(failures, c.cfg.ProbeEvery))
	}
	return false
}

// step resumes where the last try failed, so that a table which refuses the
// answer does not cost the far side a second call.
func (c *Consumer) step(ctx context.Context, m *message) error {
	if !m.answered {
		if err := c.load(ctx, m); err != nil {
			return err
		}
		if m.item == nil || m.item.State != store.Pending || m.item.Queue != c.cfg.Queue {
			return nil
		}
		if answer := c.handle(ctx, m.item); !c.apply(m.item, answer) {
			return answer
		}
		m.answered = true
	}
	if err := c.store.Save(context.WithoutCancel(ctx), m.item); err != nil {
		return err
	}
	level, attrs := logAnswer(m.item)
	c.host.Log.LogAttrs(ctx, level, "handled", attrs...)
	return nil
}

func (c *Consumer) load(ctx context.Context, m *message) (err error) {
	switch {
	case m.item != nil:
	case m.isTicket:
		m.item, err = c.store.Get(ctx, m.key)
	default:
		if m.item, err = c.cfg.Intake(tracing.Continue(ctx, m.trace), []byte(m.body)); err == nil {
			m.key, m.isTicket = m.item.Key, true
		}
	}
	return err
}

func (c *Consumer) handle(ctx context.Context, it *store.Item) error {
	if c.paused.Load() {
		// Due at once: the sweeper passes over a paused queue.
		return Later{Reason: "paused by an operator", Until: c.host.Now()}
	}
	kind, _, _ := strings.Cut(it.Name, "#")
	ctx, span := c.tracer.Start(tracing.Continue(ctx, it.Trace), "process "+kind, trace.WithSpanKind(trace.SpanKindConsumer),
		trace.WithAttributes(attribute.String("payment_id", it.Payment), attribute.String("item", it.Name)))
	defer span.End()
	answer := c.cfg.Handle(ctx, it)
	if answer != nil {
		span.SetAttributes(attribute.String("answer", redact.Text(answer.Error())))
	}
	return answer
}
