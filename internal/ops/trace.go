package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// Payment is all that the relay knows of one payment. It has no state: the
// monolith derives that from the facts.
type Payment struct {
	ID           string   `json:"payment_id"`
	Merchant     string   `json:"merchant,omitempty"`
	AmountCents  int64    `json:"amount_cents,omitempty"`
	ProcessorRef string   `json:"processor_ref,omitempty"`
	Facts        []string `json:"facts"`
	Items        []Work   `json:"items"`
	Timeline     Timeline `json:"timeline"`
}

// Trace finds a payment by its id or by the processor's reference.
func (o *Operator) Trace(ctx context.Context, id string) (*Payment, error) {
	items, err := o.story(ctx, id)
	if err != nil {
		return nil, err
	}
	return paymentOf(items), nil
}

func paymentOf(items []*store.Item) *Payment {
	slices.SortStableFunc(items, func(a, b *store.Item) int { return a.Created.Compare(b.Created) })
	p := &Payment{ID: items[0].Payment, Facts: []string{}, Timeline: TimelineOf(items)}
	for _, it := range items {
		w := workOf(it)
		p.Items = append(p.Items, w)
		if it.Event != nil {
			p.Facts, p.ProcessorRef = append(p.Facts, w.Subject), cmp.Or(p.ProcessorRef, it.Event.ProcessorRef)
		}
		// What a void, a refund or a hint says of the payment is not a fact.
		if it.Event != nil || it.Command != nil && it.Command.Action.StartsPayment() {
			p.Merchant, p.AmountCents = cmp.Or(p.Merchant, w.Merchant), cmp.Or(p.AmountCents, w.AmountCents)
		}
	}
	return p
}

// story returns at least one item.
func (o *Operator) story(ctx context.Context, id string) ([]*store.Item, error) {
	id = strings.TrimSpace(id)
	if err := checkWords("the payment's id or reference", id); err != nil {
		return nil, err
	}
	payment := id
	if lower := strings.ToLower(id); monolithapi.IsUUID(lower) {
		payment = lower
	}
	if items, err := o.store.Story(ctx, payment); err != nil || len(items) > 0 {
		return items, err
	}
	ids, err := o.store.PaymentsByRef(ctx, id)
	if err != nil {
		return nil, err
	}
	if len(ids) > 1 {
		return nil, Refuse("several payments carry the reference %q: %s", id, strings.Join(ids, ", "))
	}
	if len(ids) == 1 {
		if items, err := o.store.Story(ctx, ids[0]); err != nil || len(items) > 0 {
			return items, err
		}
	}
	return nil, notFound("no payment has the id or reference %q; a command shows here once a worker has read it", id)
}

// Body returns a message as it came. It may hold a payer's name or bank numbers,
// so the reading is logged first, and the body must not be shown.
func (o *Operator) Body(ctx context.Context, key store.Key) ([]byte, error) {
	it, err := o.store.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	if it == nil || len(it.Raw) == 0 {
		return nil, notFound("%s of %s has no body", key.Name, key.Payment)
	}
	return it.Raw, o.store.RecordAction(ctx, o.entry("read a body of "+key.Payment, ""))
}
