package submission

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/money"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// target is what the table knows of the payment that a void or refund names.
type target struct {
	store.Known
	// journal is nil for a payment that the relay has not been asked to send.
	journal *store.Item
	// command is the payment's own if there is one: the UUID decides which
	// merchant to ask, whatever the void or refund says.
	command monolithapi.Command
	query   processor.Query
}

func (w *Worker) targetOf(ctx context.Context, it *store.Item) (*target, error) {
	known, err := w.store.Known(ctx, it.Payment)
	if err != nil {
		return nil, err
	}
	t := &target{Known: known, journal: known.Journal, command: *it.Command, query: known.Query()}
	t.command.AmountCents = 0 // what a void says of it is not a fact
	if t.journal != nil && t.journal.Command != nil {
		t.command = *t.journal.Command
	}
	t.query.Merchant = cmp.Or(t.query.Merchant, it.Command.Merchant)
	t.query.Ref = cmp.Or(t.query.Ref, it.Command.ProcessorRef)
	t.command.Merchant = t.query.Merchant
	return t, nil
}

func (t *target) blocked() bool { return t.journal != nil && t.journal.Journal.Blocked }

func (t *target) endedAs(types ...monolithapi.EventType) bool {
	return t.journal != nil && slices.ContainsFunc(t.journal.Journal.Outcome, func(e monolithapi.Event) bool {
		return slices.Contains(types, e.Type)
	})
}

// neverMoves reports whether the payment has ended with no money moved.
func (t *target) neverMoves() bool { return t.endedAs(monolithapi.Rejected, monolithapi.Voided) }

// accepted reports whether the processor has said that it has the payment.
func (t *target) accepted() bool {
	return t.endedAs(monolithapi.Submitted, monolithapi.Held) || t.Has(monolithapi.Submitted, monolithapi.Held)
}

// checkAmount parks a void or refund that names another amount than the
// payment's. They cover all of it, and the sender meant something else.
func checkAmount(it *store.Item, whole int64) error {
	if named := it.Command.AmountCents; named != 0 && whole != 0 && named != whole {
		return fifo.Park{Cause: store.Conflict, Detail: fmt.Sprintf("the %s names %s, but covers the whole payment of %s: pay part back with a credit",
			it.Command.Action, money.Dollars(named), money.Dollars(whole))}
	}
	return nil
}

// failed ends a void or refund that will not happen. The payment's own facts go
// with it, since another system may have sent it.
func failed(p processor.Payment, t monolithapi.EventType, why processor.Refusal) outcome {
	e := p.Event(t)
	e.Code, e.Reason = why.Code, why.Reason
	return append(p.Facts(), e)
}
