package store

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/monolithapi"
)

// StandardSource is the Source of events that a provider pushed. The processor
// knows nothing of those payments.
const StandardSource = "standard"

// listedTypes are enough to find a merchant's payments, count its returns and
// explain its deposits.
var listedTypes = []monolithapi.EventType{
	monolithapi.Submitted, monolithapi.Held, monolithapi.Returned, monolithapi.Voided, monolithapi.Refunded,
}

// CreditSent lists a credit's journal among a merchant's events, since its
// events alone look like a debit's.
const CreditSent monolithapi.EventType = "credit"

// indexEvent adds the index keys that outlast an event's delivery.
func (r row) indexEvent(it *Item) {
	if c := it.Command; c != nil && c.Action == monolithapi.Credit && it.Journal.Calls > 0 {
		r.index(resources.MerchantIndex, c.Merchant, string(CreditSent)+"#"+stamp(it.Created)+"#")
	}
	e := it.Event
	if e == nil {
		return
	}
	if e.ProcessorRef != "" {
		r.index(resources.RefIndex, e.ProcessorRef, e.PaymentID)
	}
	if e.Merchant != "" && it.Source != StandardSource && slices.Contains(listedTypes, e.Type) {
		r.index(resources.MerchantIndex, e.Merchant, string(e.Type)+"#"+stamp(it.Created)+"#"+e.Code)
	}
}

// Listed is an event as the merchant index holds it.
type Listed struct {
	Dated
	Code string
}

// MerchantEvents yields a merchant's events of one of the listed types, by
// when the relay learned them: from one time, and before another.
func (s *Store) MerchantEvents(ctx context.Context, merchant string, t monolithapi.EventType, from, before time.Time) iter.Seq2[Listed, error] {
	in := between(resources.MerchantIndex, merchant, string(t)+"#"+stamp(from), string(t)+"#"+stamp(before))
	return query(ctx, s, in, func(r row) (Listed, error) {
		parts := strings.SplitN(r.text(resources.MerchantIndex.SortKey), "#", 3)
		at, err := time.Parse(stampLayout, parts[1])
		return Listed{Dated{r.key(), at}, parts[2]}, err
	})
}

// PaymentsByRef returns the payments that carry a processor's reference.
func (s *Store) PaymentsByRef(ctx context.Context, ref string) ([]string, error) {
	ids, err := collect(query(ctx, s, between(resources.RefIndex, ref, first, last), func(r row) (string, error) {
		return r.key().Payment, nil
	}))
	return slices.Compact(ids), err
}

// Facts returns a payment's events.
func (s *Store) Facts(ctx context.Context, payment string) ([]monolithapi.Event, error) {
	story, err := s.Story(ctx, payment)
	var facts []monolithapi.Event
	for _, it := range story {
		if it.Event != nil {
			facts = append(facts, *it.Event)
		}
	}
	return facts, err
}
