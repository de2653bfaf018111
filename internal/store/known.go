package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/achrelay/achrelay/internal/money"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/monolithapi"
)

// Known is the outline of a payment: its journal and its main facts.
type Known struct {
	// Journal is nil unless the relay was asked to send or void the payment.
	Journal *Item

	payment string
	items   map[Key]*Item
}

var outline = []monolithapi.EventType{
	monolithapi.Submitted, monolithapi.Held, monolithapi.Settled, monolithapi.Returned,
	monolithapi.Refunded, monolithapi.Rejected, monolithapi.Voided,
}

// Known reads a payment's outline in one call.
func (s *Store) Known(ctx context.Context, payment string) (Known, error) {
	keys := []Key{CommandKey(payment, monolithapi.Debit)}
	for _, t := range outline {
		keys = append(keys, FactKey(payment, t))
	}
	items, err := s.GetMany(ctx, keys...)
	return Known{Journal: items[keys[0]], payment: payment, items: items}, err
}

// Fact returns the item of the first of these facts that is known, or nil.
func (k Known) Fact(types ...monolithapi.EventType) *Item {
	for _, t := range types {
		if it := k.items[FactKey(k.payment, t)]; it != nil {
			return it
		}
	}
	return nil
}

// Has reports whether any of these facts is known.
func (k Known) Has(types ...monolithapi.EventType) bool { return k.Fact(types...) != nil }

// Query is all that the table can tell a lookup. It has no merchant for a
// payment that the relay has never met.
func (k Known) Query() processor.Query {
	q := processor.Query{PaymentID: k.payment}
	var events []monolithapi.Event
	if k.Journal != nil && k.Journal.Command != nil {
		q, events = k.Journal.Query(), slices.Clone(k.Journal.Journal.Outcome)
	}
	for _, t := range outline {
		if it := k.Fact(t); it != nil && it.Source != StandardSource {
			events = append(events, *it.Event)
		}
	}
	for _, e := range events {
		q.Merchant = cmp.Or(q.Merchant, e.Merchant)
		if e.Type != monolithapi.Refunded && e.Type != monolithapi.Rejected { // those may name another transaction
			q.Ref = cmp.Or(q.Ref, e.ProcessorRef)
		}
	}
	return q
}

// Disputes says how a payment at the processor differs from the journal's, or
// "" if it does not. Nothing may be told of one that does: it is another's.
func (it *Item) Disputes(merchant string, cents int64) string {
	if it == nil || it.Command == nil {
		return ""
	}
	if c := it.Command; cmp.Or(merchant, c.Merchant) == c.Merchant && cmp.Or(cents, c.AmountCents) == c.AmountCents {
		return ""
	}
	return "the processor holds another payment under this UUID: " + money.Dollars(cents) + " for merchant " + merchant
}

// Query names the payment of a debit's or credit's item.
func (it *Item) Query() processor.Query {
	c := it.Command
	return processor.Query{PaymentID: c.PaymentID, Merchant: c.Merchant, Account: c.Account, Since: it.Created}
}
