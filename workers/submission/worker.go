// Package submission is the worker that carries commands to the processor.
//
// Money moves at most once because every call is first claimed in the journal.
// A claim with no recorded result is a doubt, and only a lookup ends a doubt.
package submission

import (
	"context"
	"errors"

	"golang.org/x/sync/semaphore"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/gate"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/adapters"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// Worker consumes the commands queue.
type Worker struct {
	*fifo.Consumer

	host      *host.Host
	store     *store.Store
	inbox     *inbox.Inbox
	gate      gate.Gate
	processor processor.Processor
	settings  adapters.Settings
	calls     *semaphore.Weighted
}

// outcome is the events that a command ends in.
type outcome = []monolithapi.Event

// Handler works on one pending item, and answers as [fifo] asks.
type Handler = func(context.Context, *store.Item) error

// New checks the settings, the queue and the table.
func New(ctx context.Context, h *host.Host) (*Worker, error) {
	p, settings, err := adapters.Open(ctx, h)
	if err != nil {
		return nil, err
	}
	return NewWith(ctx, h, p, settings, func(handle Handler) Handler { return handle })
}

// NewWith is [New] with a given processor, and a wrapper around the worker's handler.
func NewWith(ctx context.Context, h *host.Host, p processor.Processor, settings adapters.Settings, wrap func(Handler) Handler) (*Worker, error) {
	w := &Worker{host: h, store: store.New(h), processor: p, settings: settings}
	w.gate = gate.Gate{Host: h, Store: w.store}
	var err error
	if w.inbox, err = inbox.New(h, w.store); err != nil {
		return nil, err
	}
	w.calls = semaphore.NewWeighted(int64(w.settings.Concurrency))
	w.Consumer, err = fifo.New(ctx, h, w.store, fifo.Config{
		Queue: resources.Commands, Concurrency: w.settings.Concurrency, Stopped: resources.SubmissionStopped,
		Intake: w.intake, Handle: wrap(w.handle), Probe: w.processor.Ping, ProbeEvery: h.Backoff,
	})
	return w, err
}

func (w *Worker) handle(ctx context.Context, it *store.Item) error {
	if it.Command == nil {
		return w.reread(ctx, it)
	}
	if it.Journal.Outcome == nil {
		events, err := w.decide(ctx, it)
		if err != nil {
			return err
		}
		it.Journal.Outcome = events
		// Journalled before it is told: whoever hears "rejected" may rely on it.
		if err := w.store.Save(context.WithoutCancel(ctx), it); err != nil {
			return err
		}
	}
	for _, e := range it.Journal.Outcome {
		if _, err := w.inbox.Accept(context.WithoutCancel(ctx), w.inbox.Event("submission", e)); err != nil {
			return err
		}
		it.Note(store.Entry{At: w.host.Now(), What: "ended as " + string(e.Type), Detail: e.Reason})
	}
	w.host.Metrics.Add(resources.CommandsDone, 1)
	return nil
}

func (w *Worker) decide(ctx context.Context, it *store.Item) (outcome, error) {
	switch it.Command.Action {
	case monolithapi.Void:
		return w.void(ctx, it)
	case monolithapi.Refund:
		return w.refund(ctx, it)
	default:
		return w.submit(ctx, it)
	}
}

// withProcessor runs the part of a command that needs the processor, once a
// call is free and if the merchant's gate is open. From then on a shutdown
// waits for it.
func (w *Worker) withProcessor(ctx context.Context, merchant string, work func(context.Context) (outcome, error)) (events outcome, err error) {
	if err := w.calls.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer w.calls.Release(1)
	if err := w.Stopped(); err != nil { // it went down during the wait
		return nil, err
	}
	detached := context.WithoutCancel(ctx)
	err = w.gate.Write(detached, merchant, func() error { events, err = work(detached); return err })
	return events, w.answer(ctx, err)
}

// answer is the one place that decides what a processor's error means.
func (w *Worker) answer(ctx context.Context, err error) error {
	_, fromProcessor := errors.AsType[*processor.CallError](err)
	switch {
	case !fromProcessor:
		return err
	case errors.Is(err, processor.ErrNeedsPerson):
		return fifo.Park{Cause: store.ProcessorUnclear, Detail: err.Error()}
	case errors.Is(err, processor.ErrDenied):
		return fifo.Later{Reason: err.Error()}
	case w.processor.Ping(ctx) != nil:
		return err // down
	}
	return fifo.Later{Reason: err.Error(), Patience: gate.Patience}
}

// fact states something about a payment from the command alone.
func (w *Worker) fact(c *monolithapi.Command, t monolithapi.EventType, why processor.Refusal) outcome {
	return outcome{{
		Type: t, PaymentID: c.PaymentID, Merchant: c.Merchant, AmountCents: c.AmountCents,
		Processor: w.settings.Name, Code: why.Code, Reason: why.Reason,
	}}
}

var discarded = processor.Refusal{Code: processor.CodeDiscarded, Reason: "an operator discarded the command"}
