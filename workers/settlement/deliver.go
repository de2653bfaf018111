package settlement

import (
	"context"
	"errors"
	"time"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/internal/tracing"
	"github.com/achrelay/achrelay/monolithapi"
)

var (
	// A payment that is not committed within a day is not going to be.
	notYetPatience = fifo.Patience{Cause: store.MonolithNotYet, For: 24 * time.Hour}
	// An hour outlasts a bad deploy and its rollback.
	failurePatience = fifo.Patience{Cause: store.MonolithFailed, Tries: 10, For: time.Hour}
)

func (w *Worker) deliver(ctx context.Context, it *store.Item) error {
	if err := w.limiter.acquire(ctx); err != nil {
		return err
	}
	defer w.limiter.release()
	if err := w.Stopped(); err != nil { // it went down during the wait
		return err
	}

	start := time.Now()
	call, end := tracing.Call(context.WithoutCancel(ctx), "monolith")
	err := w.monolith.Deliver(call, *it.Event)
	end(err)
	took := time.Since(start)
	w.host.Metrics.Time(resources.MonolithLatency, took)
	// A quick failure says nothing about load, and would pass for good health.
	if err == nil || errors.Is(err, context.DeadlineExceeded) {
		w.host.Metrics.Set(resources.MonolithLimit, float64(w.limiter.observe(took)))
	}

	switch {
	case err == nil:
		w.host.Metrics.Add(resources.EventsDelivered, 1)
		it.Note(store.Entry{At: w.host.Now(), What: "delivered"})
		return nil
	case errors.Is(err, monolithapi.ErrIgnored):
		w.host.Metrics.Add(resources.EventsIgnored, 1)
		it.Note(store.Entry{At: w.host.Now(), What: "delivered", Detail: "the monolith ignored it as not its payment"})
		return nil
	case errors.Is(err, monolithapi.ErrNotYet):
		return fifo.Later{Reason: err.Error(), Patience: notYetPatience}
	case errors.Is(err, monolithapi.ErrRefused):
		return fifo.Park{Cause: store.MonolithRefused, Detail: err.Error()}
	}
	w.host.Metrics.Add(resources.MonolithFailures, 1)
	if w.monolith.Ping(ctx) != nil {
		return err // down or misrouted, and no fault of this event's
	}
	return fifo.Later{Reason: err.Error(), Patience: failurePatience}
}

func (w *Worker) probe(ctx context.Context) error {
	if err := w.limiter.acquire(ctx); err != nil {
		return err
	}
	defer w.limiter.release()
	return w.monolith.Ping(ctx)
}
