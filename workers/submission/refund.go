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

var notFunded = processor.Refusal{Code: processor.CodeNotFunded, Reason: "the payment is not funded, so there is nothing to pay back"}

var refunding = fifo.Later{Reason: "the refund is on its way"}

// refund pays a funded debit back. A refund has no idempotency key that lasts,
// so one in doubt is found or parked, and never repeated.
func (w *Worker) refund(ctx context.Context, it *store.Item) (outcome, error) {
	t, err := w.targetOf(ctx, it)
	switch {
	case err != nil:
		return nil, err
	case t.neverMoves():
		return w.fact(&t.command, monolithapi.RefundFailed, notFunded), nil
	}
	events, err := w.withProcessor(ctx, t.command.Merchant, func(ctx context.Context) (outcome, error) {
		p, asked, err := w.lookup(ctx, t.query)
		switch {
		case err != nil:
			return nil, err
		case p.Refunded:
			return p.Facts(), nil
		case t.Has(monolithapi.Refunded):
			return w.fact(&t.command, monolithapi.Refunded, processor.Refusal{}), nil
		case p.Refunding:
			return nil, refunding
		case p.RefundFailure != nil:
			return failed(p, monolithapi.RefundFailed, *p.RefundFailure), nil
		case it.Journal.InDoubt():
			return w.awaitReport(ctx, it, t)
		case it.Abandon:
			return w.fact(&t.command, monolithapi.RefundFailed, discarded), nil
		case p.Status == processor.Missing:
			return w.refundMissing(it, t, asked)
		}
		return w.payBack(ctx, it, t, p)
	})
	if err == nil {
		it.Journal.SendBy = time.Time{}
	}
	return events, err
}

func (w *Worker) payBack(ctx context.Context, it *store.Item, t *target, p processor.Payment) (outcome, error) {
	if err := checkAmount(it, p.AmountCents); err != nil {
		return nil, err
	}
	switch {
	case p.Credit:
		return failed(p, monolithapi.RefundFailed, processor.Refusal{Code: processor.CodeUnsupported, Reason: "a credit cannot be refunded"}), nil
	case !p.Live(), p.Status == processor.Returned:
		return w.fact(&t.command, monolithapi.RefundFailed, notFunded), nil
	case !p.Funded():
		return nil, fifo.Later{Reason: "waiting for the payment to be funded"}
	case p.Status == processor.Settled && t.Has(monolithapi.Returned):
		return nil, fifo.Later{Reason: "a report shows the payment returned, and a lookup does not yet", Patience: gate.Patience}
	case p.Ref == "":
		return nil, fifo.Later{Reason: "no lookup or report has given the payment's reference", Patience: gate.Patience}
	}
	err := w.call(ctx, it, func(ctx context.Context) error { return w.processor.Refund(ctx, p) })
	switch {
	case errors.Is(err, processor.ErrPending):
		return nil, refunding
	case errors.Is(err, processor.ErrRefused):
		return nil, fifo.Later{Reason: err.Error()}
	}
	return append(p.Facts(), p.Event(monolithapi.Refunded)), err
}

func (w *Worker) refundMissing(it *store.Item, t *target, asked time.Time) (outcome, error) {
	switch quiet := w.quietAfter(it.Created); {
	case t.accepted():
		return nil, fifo.Later{Reason: "the processor took the payment, but no lookup shows it", Patience: gate.Patience}
	case t.journal != nil:
		return nil, fifo.Later{Reason: "waiting for the payment to be sent"}
	case asked.Before(quiet):
		return nil, fifo.Later{Reason: "no lookup shows the payment yet", Until: quiet}
	}
	return w.fact(&t.command, monolithapi.RefundFailed, notFunded), nil
}

// awaitReport settles a doubt that a lookup cannot: the report has a row for
// every refund, and the reconciler turns that into the refunded event.
func (w *Worker) awaitReport(ctx context.Context, it *store.Item, t *target) (outcome, error) {
	m, err := w.store.RequestReport(ctx, t.command.Merchant)
	if err != nil {
		return nil, err
	}
	// Read after the cursor, which moves only once its facts are stored.
	refunded, err := w.store.Get(ctx, store.FactKey(it.Payment, monolithapi.Refunded))
	switch {
	case err != nil:
		return nil, err
	case refunded != nil:
		return outcome{*refunded.Event}, nil
	case m.Cursor.Before(w.quietAfter(it.Journal.SendBy).Add(w.host.ReportLag)):
		return nil, fifo.Later{Reason: "in doubt: waiting for the report to show the refund"}
	case it.Journal.Refusal != "":
		return w.fact(&t.command, monolithapi.RefundFailed, processor.Refusal{Code: "refused", Reason: it.Journal.Refusal}), nil
	}
	return nil, fifo.Park{Cause: store.InDoubt, Detail: "the refund got no answer and no report shows it; a repeat could pay twice"}
}
