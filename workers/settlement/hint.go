package settlement

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/gate"
	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

const (
	fromLookup = "lookup"
	// reportChances is how many times its usual lag a report may take to show a
	// return. It is generous because a return told without its code stays so.
	reportChances = 6
)

// A silent payment is looked up daily, and after ten days is not just late.
var watchPatience = fifo.Patience{Cause: store.ProcessorUnclear, Tries: 10}

// investigate looks a hinted payment up, and puts what it finds through the inbox.
func (w *Worker) investigate(ctx context.Context, it *store.Item) error {
	if !monolithapi.IsUUID(it.Payment) && it.Hint.Ref != "" {
		return w.identify(ctx, it)
	}
	known, err := w.store.Known(ctx, it.Payment)
	if err != nil {
		return err
	}
	asked := w.host.Now()
	p, err := w.lookup(ctx, known.Query(), it.Hint)
	if err != nil {
		return err
	}
	if p.Status == processor.Missing {
		return w.missing(it, known, asked)
	}
	it.Note(store.Entry{At: asked, What: "looked up", Detail: "the processor shows it " + string(p.Status)})
	if final := known.Fact(monolithapi.Rejected, monolithapi.Voided); final != nil && p.Live() {
		if quiet := final.Created.Add(w.host.QuietPeriod); asked.Before(quiet) {
			return fifo.Later{Reason: "the lookup may lag behind the void", Until: quiet}
		}
		return fifo.Park{Cause: store.LiveAfterFinal, Detail: fmt.Sprintf(
			"the monolith was told %s, but the processor shows the payment %s", final.Event.Type, p.Status)}
	}
	if dispute := known.Journal.Disputes(p.Merchant, p.AmountCents); dispute != "" {
		if !p.Live() {
			return nil // someone else's payment, and it moved no money
		}
		return fifo.Park{Cause: store.Conflict, Detail: dispute}
	}
	// The sender of a declined payment had its answer, and this may be the twin
	// of one that lives. Only a payment that was waiting can newly be declined.
	waiting := known.Has(monolithapi.Held, monolithapi.Submitted) && !known.Has(monolithapi.Returned)
	if p.Status != processor.Declined || waiting {
		if err := w.inbox.Learn(ctx, fromLookup, p.Facts()); err != nil {
			return err
		}
	}
	if p.RefundFailure != nil && !p.Refunded && known.Has(monolithapi.Refunded) {
		return fifo.Park{Cause: store.ProcessorUnclear, Detail: "the monolith was told refunded, but the refund has since failed: " + p.RefundFailure.Code}
	}
	return w.followUp(ctx, it, known, p, asked)
}

// identify turns a hint that has only a reference into one of its payment, so
// that it becomes part of that payment's story.
func (w *Worker) identify(ctx context.Context, it *store.Item) error {
	p, err := w.lookup(ctx, processor.Query{}, it.Hint)
	if err != nil {
		return err
	}
	payments := []string{p.ID}
	if p.Status == processor.Missing { // it has no UUID, but a void or refund may have given it one
		if payments, err = w.store.PaymentsByRef(ctx, it.Hint.Ref); err != nil {
			return err
		}
	}
	if len(payments) == 0 {
		w.ignore(it, "the payment is not the relay's")
	}
	for _, id := range payments {
		if _, err := w.inbox.Accept(ctx, w.inbox.Hint(it.Source, id, []byte(it.Name), *it.Hint)); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worker) ignore(it *store.Item, why string) {
	w.host.Metrics.Add(resources.EventsIgnored, 1)
	it.Note(store.Entry{At: w.host.Now(), What: "ignored", Detail: why})
}

// lookup never answers down: the processor is not this worker's far side.
func (w *Worker) lookup(ctx context.Context, q processor.Query, hint *store.Hint) (p processor.Payment, err error) {
	if err := w.lookups.Acquire(ctx, 1); err != nil {
		return p, err
	}
	defer w.lookups.Release(1)
	ask := func() error {
		if !w.lookupBreaker.TryAcquirePermit() {
			return &processor.CallError{Call: "lookup", Err: errProcessorDown}
		}
		p, err = w.processor.Lookup(ctx, q)
		if err == nil || errors.Is(err, processor.ErrDenied) || errors.Is(err, processor.ErrNeedsPerson) || w.processor.Ping(ctx) == nil {
			w.lookupBreaker.RecordSuccess()
			return err
		}
		w.lookupBreaker.RecordFailure()
		return fmt.Errorf("%w: %w", errProcessorDown, err)
	}
	q.Ref = cmp.Or(q.Ref, hint.Ref)
	if q.Merchant == "" { // a webhook's word is not enough to enrol a merchant
		q.Merchant = hint.Merchant
		err = ask()
	} else {
		err = w.gate.Read(ctx, q.Merchant, ask)
	}

	_, fromProcessor := errors.AsType[*processor.CallError](err)
	switch {
	case !fromProcessor || ctx.Err() != nil:
		return p, err
	case errors.Is(err, processor.ErrNeedsPerson):
		return p, fifo.Park{Cause: store.ProcessorUnclear, Detail: err.Error()}
	case errors.Is(err, errProcessorDown):
		return p, fifo.Later{Reason: err.Error()}
	}
	return p, fifo.Later{Reason: err.Error(), Patience: gate.Patience}
}

var errProcessorDown = errors.New("the processor is down")

func (w *Worker) missing(it *store.Item, known store.Known, asked time.Time) error {
	switch {
	case asked.Before(it.Created.Add(w.host.QuietPeriod)):
		return fifo.Later{Reason: "no lookup shows the payment yet"}
	case known.Has(monolithapi.Submitted, monolithapi.Held):
		return fifo.Later{Reason: "the processor took the payment, but no lookup shows it", Patience: gate.Patience}
	}
	w.ignore(it, "the processor has no such payment")
	return nil
}

// followUp deals with what a lookup shows but cannot explain.
func (w *Worker) followUp(ctx context.Context, it *store.Item, known store.Known, p processor.Payment, asked time.Time) error {
	merchant := cmp.Or(p.Merchant, known.Query().Merchant)
	// A notice is only in the report. So is the future of a payment that another
	// system sent, whose merchant may be new.
	if it.Hint.Notice || known.Journal == nil {
		if _, err := w.store.RequestReport(ctx, merchant); err != nil {
			return err
		}
	}
	switch {
	case len(p.History) > 0: // the lookup has told it all
	case p.Status == processor.Returned:
		return w.awaitReport(ctx, it, merchant, p.Event(monolithapi.Returned), asked)
	case p.Status == processor.Recovered:
		return w.awaitReport(ctx, it, merchant, p.Event(monolithapi.Recovered), asked)
	case it.Hint.Watch && p.Live() && !p.Funded():
		return fifo.Later{Reason: "still " + string(p.Status) + " at the processor", Until: asked.Add(24 * time.Hour), Patience: watchPatience}
	}
	return nil
}

// awaitReport waits for the report row of a return or recovery, which has its
// code and its order. The lookup stands in only once reports have been read
// well past it and none had the row.
func (w *Worker) awaitReport(ctx context.Context, it *store.Item, merchant string, e monolithapi.Event, asked time.Time) error {
	facts, err := w.store.Facts(ctx, it.Payment)
	if err != nil || inbox.Standing(facts) == e.Type {
		return err
	}
	m, err := w.store.RequestReport(ctx, merchant)
	if err != nil {
		return err
	}
	if it.Hint.Awaits != e.Type {
		it.Hint.ReportAsked, it.Hint.Awaits = asked.UTC(), e.Type
	}
	wait := w.host.QuietPeriod
	if !it.Hint.Unreported {
		wait += reportChances * w.host.ReportLag
	}
	if m.Cursor.Before(it.Hint.ReportAsked.Add(wait)) {
		return fifo.Later{Reason: "waiting for the report to show it " + string(e.Type)}
	}
	// Dated when it was first seen: after it happened, and before whatever a
	// lookup that lags has yet to show.
	e.OccurredAt = it.Hint.ReportAsked
	return w.inbox.Learn(ctx, fromLookup, []monolithapi.Event{e})
}
