package inbox

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// atOnce bounds the writes of one long report.
const atOnce = 16

// Learn accepts the facts of a report or a lookup, oldest first. They overlap
// what is known, so it reads before it writes. It also numbers returns and
// recoveries, which needs the payment's past.
func (in *Inbox) Learn(ctx context.Context, source string, facts []monolithapi.Event) error {
	past := map[string][]monolithapi.Event{}
	var items []*store.Item
	for _, e := range facts {
		if e.Type.Sequenced() && e.Sequence == 0 {
			if past[e.PaymentID] == nil {
				var err error
				if past[e.PaymentID], err = in.store.Facts(ctx, e.PaymentID); err != nil {
					return err
				}
			}
			e.Sequence = sequence(e, past[e.PaymentID])
			past[e.PaymentID] = append(past[e.PaymentID], e)
		}
		items = append(items, in.Event(source, e))
	}
	return in.AcceptNew(ctx, items)
}

// sequence is 1 plus the number of recoveries before the event.
func sequence(e monolithapi.Event, known []monolithapi.Event) int {
	n, lastReturn := 1, 1
	for _, k := range known {
		if k.Type == monolithapi.Recovered && k.OccurredAt.Before(e.OccurredAt) {
			n = max(n, k.Sequence+1)
		}
		if k.Type == monolithapi.Returned {
			lastReturn = max(lastReturn, k.Sequence)
		}
	}
	if e.Type == monolithapi.Recovered {
		return min(n, lastReturn) // one recovery told at two times is still one
	}
	return n
}

// Standing returns the type of the return or recovery that decides a payment's
// state, or none.
func Standing(facts []monolithapi.Event) (standing monolithapi.EventType) {
	highest := 0
	for _, e := range facts {
		if e.Type.Sequenced() && (e.Sequence > highest || e.Sequence == highest && e.Type == monolithapi.Recovered) {
			highest, standing = e.Sequence, e.Type
		}
	}
	return standing
}

// Adds reports whether a copy of a stored fact has anything to tell: another
// amount, or the reference that a void or refund needs and no lookup gave.
func Adds(stored, copied *monolithapi.Event) bool {
	return conflicts(stored, copied) || givesRef(stored, copied)
}

func givesRef(stored, copied *monolithapi.Event) bool {
	return stored != nil && copied != nil && stored.ProcessorRef == "" && copied.ProcessorRef != ""
}

// AcceptNew accepts those of the items that are not stored yet, or that add to
// what is. Of two with one key the first counts.
func (in *Inbox) AcceptNew(ctx context.Context, items []*store.Item) error {
	keys := make([]store.Key, len(items))
	for i, it := range items {
		keys[i] = it.Key
	}
	known, err := in.store.GetMany(ctx, keys...)
	if err != nil {
		return err
	}
	byPayment := map[string][]*store.Item{}
	for _, it := range items {
		if original := known[it.Key]; original == nil || Adds(original.Event, it.Event) {
			byPayment[it.Payment] = append(byPayment[it.Payment], it)
			if original == nil {
				known[it.Key] = it
			}
		}
	}
	// One payment's facts go in order, so that a crash never leaves a second
	// return stored without the recovery that its number counts.
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, items := range byPayment {
		group.Go(func() error {
			for _, it := range items {
				if err := in.acceptWithRef(ctx, it); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// acceptWithRef judges by what the write met, not by the read before it: a copy
// with no reference may have been stored in between.
func (in *Inbox) acceptWithRef(ctx context.Context, it *store.Item) error {
	stored, err := in.Accept(ctx, it)
	if err == nil && givesRef(stored.Event, it.Event) {
		_, err = in.store.Change(ctx, it.Key, func(stored *store.Item) bool {
			stored.Event.ProcessorRef = it.Event.ProcessorRef
			return true
		})
	}
	return err
}
