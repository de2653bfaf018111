package submission

import (
	"context"
	"errors"
	"time"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/gate"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

var goneOut = processor.Refusal{Reason: "the payment has already gone out"}

// void cancels a payment wherever it is: not yet come, waiting, in doubt,
// parked, at the processor, or sent by another system.
func (w *Worker) void(ctx context.Context, it *store.Item) (outcome, error) {
	t, err := w.targetOf(ctx, it)
	if err != nil {
		return nil, err
	}
	if t.neverMoves() {
		return w.fact(&t.command, monolithapi.Voided, processor.Refusal{}), nil
	}
	if !it.Abandon {
		if err := checkAmount(it, t.command.AmountCents); err != nil {
			return nil, err
		}
		if err := w.block(ctx, t); err != nil {
			return nil, err
		}
	}
	events, err := w.withProcessor(ctx, t.command.Merchant, func(ctx context.Context) (outcome, error) {
		return w.cancel(ctx, it, t)
	})
	if err != nil {
		return nil, err
	}
	it.Journal.SendBy = time.Time{}
	return events, w.closeBlocked(context.WithoutCancel(ctx), t, events)
}

// block bars the payment's own journal, so that no retry of it, however late,
// can claim a call. If there is no journal yet it makes one.
func (w *Worker) block(ctx context.Context, t *target) error {
	if t.journal == nil {
		t.journal = w.store.NewItem(resources.Commands, fromMonolith, store.CommandKey(t.command.PaymentID, monolithapi.Debit))
		t.journal.State = store.Done
	}
	if j := &t.journal.Journal; j.Outcome == nil && !j.Blocked {
		j.Blocked = true
		t.journal.Note(store.Entry{At: w.host.Now(), What: "blocked by a void"})
		return w.store.Save(ctx, t.journal)
	}
	return nil
}

// closeBlocked gives a blocked payment its void's outcome, which also takes it
// off the parked list.
func (w *Worker) closeBlocked(ctx context.Context, t *target, events outcome) error {
	if !t.blocked() || t.journal.Journal.Outcome != nil {
		return nil
	}
	t.journal.State, t.journal.Journal.Outcome, t.journal.Journal.SendBy = store.Done, events, time.Time{}
	return w.store.Save(ctx, t.journal)
}

func (w *Worker) cancel(ctx context.Context, it *store.Item, t *target) (outcome, error) {
	p, asked, err := w.lookup(ctx, t.query)
	switch {
	case err != nil:
		return nil, err
	case p.Status == processor.Missing:
		return w.cancelMissing(it, t, asked)
	case !p.Live():
		return outcome{p.Event(monolithapi.Voided)}, nil
	case !p.Voidable():
		// Only a lookup says this. A refusal may be that of a repeat.
		return failed(p, monolithapi.VoidFailed, goneOut), nil
	case it.Abandon:
		return failed(p, monolithapi.VoidFailed, discarded), nil
	}
	if err := checkAmount(it, p.AmountCents); err != nil {
		return nil, err
	}
	// A second void cannot move money, so a doubt need not be waited out.
	err = w.call(ctx, it, func(ctx context.Context) error { return w.processor.Void(ctx, p) })
	switch {
	case errors.Is(err, processor.ErrTooLate):
		return failed(p, monolithapi.VoidFailed, goneOut), nil
	case errors.Is(err, processor.ErrRefused):
		return nil, fifo.Later{Reason: err.Error()} // until a lookup shows it voided or gone out
	}
	return outcome{p.Event(monolithapi.Voided)}, err
}

// cancelMissing decides a void whose payment no lookup shows.
func (w *Worker) cancelMissing(it *store.Item, t *target, asked time.Time) (outcome, error) {
	switch {
	case t.accepted():
		return nil, fifo.Later{Reason: "the processor took the payment, but no lookup shows it", Patience: gate.Patience}
	case !t.blocked(): // discarded before it could block anything
		return w.fact(&t.command, monolithapi.VoidFailed, discarded), nil
	case leftUnfinished(t.journal):
		return nil, unfinished
	}
	sentBy := t.journal.Journal.SendBy
	if t.journal.Command == nil {
		sentBy = it.Created // another system may have sent it, at any time before its void
	}
	if quiet := w.quietAfter(sentBy); asked.Before(quiet) {
		return nil, fifo.Later{Reason: "the payment may be on its way to the processor", Until: quiet}
	}
	return w.fact(&t.command, monolithapi.Voided, processor.Refusal{}), nil
}
