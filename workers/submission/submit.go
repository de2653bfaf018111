package submission

import (
	"context"
	"errors"
	"time"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/gate"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// submit carries out a debit or a credit.
func (w *Worker) submit(ctx context.Context, it *store.Item) (outcome, error) {
	if events, over := w.endsUnsent(it); over {
		return events, nil
	}
	return w.withProcessor(ctx, it.Command.Merchant, func(ctx context.Context) (outcome, error) {
		if it.Journal.InDoubt() {
			if events, err := w.resolveDoubt(ctx, it); events != nil || err != nil {
				return events, err
			}
		}
		if events, over := w.endsUnsent(it); over {
			return events, nil
		}
		return w.send(ctx, it)
	})
}

// endsUnsent gives the outcome of a payment that must no longer be sent. That
// can be said only of one that surely has not been.
func (w *Worker) endsUnsent(it *store.Item) (events outcome, over bool) {
	c := it.Command
	switch {
	case it.Journal.InDoubt():
		return nil, false
	case it.Journal.Blocked:
		it.Note(store.Entry{At: w.host.Now(), What: "stopped by its void"})
		return nil, true // the void tells how it ends
	case it.Abandon:
		return w.fact(c, monolithapi.Rejected, discarded), true
	case !c.NotAfter.IsZero() && w.host.Now().After(c.NotAfter):
		expired := processor.Refusal{Code: processor.CodeExpired, Reason: "not_after passed before it could be sent"}
		return w.fact(c, monolithapi.Rejected, expired), true
	}
	return nil, false
}

func (w *Worker) send(ctx context.Context, it *store.Item) (outcome, error) {
	var p processor.Payment
	err := w.call(ctx, it, func(ctx context.Context) (err error) {
		p, err = w.processor.Submit(ctx, *it.Command)
		return err
	})
	if err == nil {
		return taken(it, p)
	}
	if _, unanswered := errors.AsType[*processor.CallError](err); !unanswered || !it.Journal.InDoubt() || errors.Is(err, processor.ErrNeedsPerson) {
		return nil, err
	}
	// Most often only the reply was lost, so look at once.
	events, err := w.resolveDoubt(ctx, it)
	if events == nil && err == nil {
		err = fifo.Later{Reason: "the call never arrived"}
	}
	return events, err
}

// resolveDoubt returns the payment's outcome if the processor has it, and
// nothing at all once it is sure that the processor does not.
func (w *Worker) resolveDoubt(ctx context.Context, it *store.Item) (outcome, error) {
	p, asked, err := w.lookup(ctx, it.Query())
	switch quiet := w.quietAfter(it.Journal.SendBy); {
	case err != nil:
		return nil, err
	case p.Status != processor.Missing:
		return taken(it, p)
	case leftUnfinished(it):
		return nil, unfinished
	case asked.Before(quiet):
		patience := gate.Patience
		patience.Cause = store.InDoubt
		return nil, fifo.Later{Reason: "in doubt: no lookup shows it yet", Until: quiet, Patience: patience}
	}
	it.Journal.SendBy = time.Time{}
	it.Note(store.Entry{At: asked, What: "doubt ended", Detail: "the processor does not have it"})
	return nil, nil
}

// taken gives the outcome of a payment that the processor holds under the
// command's UUID, provided that it is the payment that was asked for.
func taken(it *store.Item, p processor.Payment) (outcome, error) {
	dispute := it.Disputes(p.Merchant, p.AmountCents)
	if p.Credit != (it.Command.Action == monolithapi.Credit) {
		dispute = "the processor holds a payment in the other direction under this UUID"
	}
	if p.Live() && dispute != "" {
		return nil, fifo.Park{Cause: store.Conflict, Detail: dispute}
	}
	it.Journal.SendBy = time.Time{}
	return p.Facts(), nil
}
