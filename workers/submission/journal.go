package submission

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/redact"
	"github.com/achrelay/achrelay/internal/store"
)

// leftUnfinished reports whether the processor said that it broke down within a
// payment's call, which is the only thing that a payment's Refusal ever holds.
func leftUnfinished(payment *store.Item) bool { return payment.Journal.Refusal != "" }

// unfinished is the answer while no lookup shows such a payment. Only its turning
// up ends that doubt, or an operator who has the processor's word.
var unfinished = fifo.Later{
	Reason:   "in doubt: the processor broke down while taking the payment, and may yet finish it",
	Patience: fifo.Patience{Cause: store.InDoubt, Tries: 10, For: time.Hour},
}

// call makes one writing call under a claim. The claim is a conditional write,
// so of two workers, or a worker and a void, only one gets to act. It leaves the
// item in doubt unless the call surely had no effect; an outcome ends that.
func (w *Worker) call(ctx context.Context, it *store.Item, do func(context.Context) error) error {
	j, now := &it.Journal, w.host.Now().UTC()
	j.Calls++
	j.SendBy = now.Add(w.settings.Timeout)
	it.Note(store.Entry{At: now, What: fmt.Sprintf("call %d claimed", j.Calls)})
	if err := w.store.Save(ctx, it); err != nil {
		return err
	}

	// A slow claim eats into the call's time: nothing may leave after SendBy.
	callCtx, cancel := context.WithTimeout(ctx, j.SendBy.Sub(w.host.Now()))
	defer cancel()
	err := do(callCtx)
	if err == nil || errors.Is(err, processor.ErrPending) {
		return err
	}

	now = w.host.Now().UTC()
	if errors.Is(err, processor.ErrNotSent) || errors.Is(err, processor.ErrDenied) {
		j.Calls, j.SendBy = j.Calls-1, time.Time{}
	} else if now.Before(j.SendBy) {
		j.SendBy = now // the quiet period can start: nothing more will leave
	}
	if errors.Is(err, processor.ErrRefused) || errors.Is(err, processor.ErrUnfinished) {
		j.Refusal = redact.Text(err.Error())
	}
	it.Note(store.Entry{At: now, What: "call failed", Detail: err.Error()})
	if saveErr := w.store.Save(ctx, it); saveErr != nil {
		return saveErr
	}
	return err
}

// lookup asks the processor about a payment, and says when. A miss is only as
// recent as the moment that the question left.
func (w *Worker) lookup(ctx context.Context, q processor.Query) (p processor.Payment, asked time.Time, err error) {
	asked = w.host.Now()
	p, err = w.processor.Lookup(ctx, q)
	if p.Ref == "" {
		p.Ref = q.Ref
	}
	return p, asked, err
}

// quietAfter is when a lookup's miss starts to prove that a request which left
// by t never arrived.
func (w *Worker) quietAfter(t time.Time) time.Time { return t.Add(w.host.QuietPeriod) }
