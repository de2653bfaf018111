package submission

import (
	"context"
	"fmt"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

const fromMonolith = "monolith"

// intake journals a monolith's message. From here on the table holds it, and
// the queue's retention no longer matters.
func (w *Worker) intake(ctx context.Context, body []byte) (*store.Item, error) {
	c, refusal := w.read(body)
	if rejectable := c.Action.StartsPayment() && monolithapi.IsUUID(c.PaymentID); refusal != nil && !rejectable {
		return w.parkBody(ctx, c.PaymentID, store.Unreadable, body, refusal.Reason)
	}
	it := w.store.NewItem(resources.Commands, fromMonolith, store.CommandKey(c.PaymentID, c.Action))
	it.Command = &c
	if refusal != nil { // told as rejected, so that its invoice unlocks
		it.Journal.Outcome = w.fact(&c, monolithapi.Rejected, *refusal)
	}
	stored, err := w.store.Create(ctx, it)
	switch {
	case err != nil:
		return nil, err
	case stored.Command == nil: // its void came first, and tells how it ends
		stored.Command = &c
		return stored, w.store.Save(ctx, stored)
	case !sameCommand(*stored.Command, c):
		return w.parkBody(ctx, c.PaymentID, store.Conflict, body,
			fmt.Sprintf("this payment already has a %s with other contents", stored.Command.Action))
	}
	return stored, nil
}

// read parses and vets a command. Of a bad one it keeps only what is safe to
// store and to tell.
func (w *Worker) read(body []byte) (monolithapi.Command, *processor.Refusal) {
	c, err := monolithapi.ParseCommand(body)
	if err == nil {
		return c, w.processor.Vet(c)
	}
	kept := monolithapi.Command{Action: monolithapi.Void, PaymentID: c.PaymentID, Merchant: c.Merchant, AmountCents: c.AmountCents}
	if kept.Validate() != nil {
		kept.Merchant = ""
	}
	kept.Action = c.Action
	return kept, &processor.Refusal{Code: processor.CodeInvalid, Reason: err.Error()}
}

func sameCommand(a, b monolithapi.Command) bool {
	sameTime := a.NotAfter.Equal(b.NotAfter)
	a.NotAfter = b.NotAfter
	return sameTime && a == b
}

func (w *Worker) parkBody(ctx context.Context, payment string, cause store.Cause, body []byte, detail string) (*store.Item, error) {
	it := w.store.NewItem(resources.Commands, fromMonolith, store.BodyKey(payment, cause, body))
	it.ParkBody(cause, body, detail)
	w.host.Log.Warn("parking a command", "payment_id", it.Payment, "cause", cause, "detail", it.Detail)
	return w.store.Create(ctx, it)
}

// reread takes a parked body in again, when an operator retries it. If it is
// now a command, that has an item of its own for the sweeper to send.
func (w *Worker) reread(ctx context.Context, it *store.Item) error {
	if len(it.Raw) == 0 {
		return fifo.Park{Cause: store.Unreadable, Detail: "the item holds no command"}
	}
	read, err := w.intake(ctx, it.Raw)
	switch {
	case err != nil:
		return err
	case read.Key == it.Key:
		return fifo.Park{Cause: it.Cause, Detail: it.Detail}
	case it.Abandon: // a dead letter: its command must still end in a true event
		_, err = w.store.Change(ctx, read.Key, func(command *store.Item) bool {
			command.Abandon = command.State == store.Pending
			return command.Abandon
		})
	}
	return err
}
