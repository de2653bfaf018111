package deposits

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/achrelay/achrelay/internal/money"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// proofs are the facts of which one shows that the relay knows a payment.
var proofs = []monolithapi.EventType{monolithapi.Submitted, monolithapi.Returned}

// match flags each line, fees aside, that is for no payment of the merchant's.
func (r Reader) match(ctx context.Context, merchant string, lines []*Line) error {
	var keys []store.Key
	var nameless []*Line
	for _, line := range lines {
		if line.PaymentID != "" {
			for _, t := range proofs {
				keys = append(keys, store.FactKey(line.PaymentID, t))
			}
		} else if line.Kind == processor.RefundLine && !line.Made.IsZero() {
			nameless = append(nameless, line)
		}
	}
	facts, err := r.store.GetMany(ctx, keys...)
	if err != nil {
		return err
	}
	if err := r.inferRefunds(ctx, merchant, nameless); err != nil {
		return err
	}
	for _, line := range lines {
		var fact *store.Item
		for _, t := range proofs {
			fact = cmp.Or(fact, facts[store.FactKey(line.PaymentID, t)])
		}
		switch {
		case line.Kind == processor.FeeLine || line.Inferred:
		case fact == nil:
			line.flag(UnknownLine, "the relay knows no payment for this line")
		case fact.Event.Merchant != merchant:
			line.flag(UnknownLine, "the relay has this payment under merchant "+fact.Event.Merchant)
		case fact.Event.AmountCents != max(line.AmountCents, -line.AmountCents):
			line.flag(AmountDiffers, "the payment was for "+money.Dollars(fact.Event.AmountCents))
		}
	}
	return nil
}

// refundSlack is how far from a refund's own time the relay may have learned of
// it: a report's look-back, over a long weekend.
const refundSlack = 6 * 24 * time.Hour

// inferRefunds names the payments of refund lines. A refund is a transaction of
// its own, and may carry nothing of its original but the amount. So each line
// takes a known refund of that amount, the closest pairs in time first.
func (r Reader) inferRefunds(ctx context.Context, merchant string, lines []*Line) error {
	if len(lines) == 0 {
		return nil
	}
	slices.SortStableFunc(lines, func(a, b *Line) int { return a.Made.Compare(b.Made) })
	from, before := lines[0].Made.Add(-refundSlack), lines[len(lines)-1].Made.Add(refundSlack)
	var keys []store.Key
	for listed, err := range r.store.MerchantEvents(ctx, merchant, monolithapi.Refunded, from, before) {
		if err != nil {
			return err
		}
		keys = append(keys, listed.Key)
	}
	refunds, err := r.store.GetInOrder(ctx, keys)
	if err != nil {
		return err
	}
	type pair struct {
		line    *Line
		payment string
		apart   time.Duration
	}
	var pairs []pair
	for _, line := range lines {
		for _, refund := range refunds {
			if apart := refund.Event.OccurredAt.Sub(line.Made).Abs(); refund.Event.AmountCents == -line.AmountCents && apart <= refundSlack {
				pairs = append(pairs, pair{line, refund.Payment, apart})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.apart, b.apart) })
	taken := map[string]bool{}
	for _, p := range pairs {
		if !p.line.Inferred && !taken[p.payment] {
			p.line.PaymentID, p.line.Inferred, taken[p.payment] = p.payment, true, true
		}
	}
	return nil
}
