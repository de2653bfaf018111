package stripe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/stripe/wire"
	"github.com/achrelay/achrelay/monolithapi"
)

// readAftermath adds a settled payment's refunds and disputes. Its intent reads
// "succeeded" through them all.
func (a account) readAftermath(ctx context.Context, p *processor.Payment) error {
	refunds, err := readAll(a.V1Refunds.List(ctx, &sdk.RefundListParams{ListParams: a.paging(), PaymentIntent: &p.Ref}).All(ctx), maxListed)
	if err != nil {
		return err
	}
	disputes, err := readAll(a.V1Disputes.List(ctx, &sdk.DisputeListParams{ListParams: a.paging(), PaymentIntent: &p.Ref}).All(ctx), maxListed)
	if err != nil {
		return err
	}
	addRefunds(p, refunds)
	return addDisputes(p, disputes)
}

func addRefunds(p *processor.Payment, refunds []*sdk.Refund) {
	var paidBack int64
	for _, r := range refunds {
		switch r.Status {
		case sdk.RefundStatusSucceeded:
			paidBack += r.Amount
		case sdk.RefundStatusFailed, sdk.RefundStatusCanceled:
			if r.Metadata[wire.UUIDKey] == p.ID {
				p.RefundFailure = &processor.Refusal{Code: cmp.Or(string(r.FailureReason), string(r.Status)), Reason: "Stripe could not pay the refund"}
			}
		default:
			p.Refunding = true
		}
	}
	p.Refunded = paidBack >= p.AmountCents
}

// addDisputes tells each dispute that took the money as a return, and each that
// gave it back as a recovery.
func addDisputes(p *processor.Payment, newestFirst []*sdk.Dispute) error {
	sequence := 0
	for _, d := range slices.Backward(newestFirst) {
		withdrawn, reinstated := movements(d)
		if !withdrawn {
			continue
		}
		if d.Amount != p.AmountCents || p.Status == processor.Returned {
			return fmt.Errorf("%w: dispute %s is not for the whole payment, or the payment was already taken back", processor.ErrNeedsPerson, d.ID)
		}
		if sequence++; sequence == 1 {
			p.History = append(p.History, p.Event(monolithapi.Settled))
		}
		p.Status, p.Code, p.Reason = processor.Returned, wire.ReturnCode(d.NetworkReasonCode, string(d.Reason)), "disputed: "+string(d.Reason)
		returned := p.Event(monolithapi.Returned)
		returned.Sequence, returned.OccurredAt = sequence, wire.Time(d.Created)
		p.History = append(p.History, returned)
		if reinstated {
			recovered := p.Event(monolithapi.Recovered)
			recovered.Sequence = sequence
			p.Status, p.History = processor.Recovered, append(p.History, recovered)
		}
	}
	return nil
}

// movements is false twice for an inquiry, which only asks for proof.
func movements(d *sdk.Dispute) (withdrawn, reinstated bool) {
	switch d.Status {
	case sdk.DisputeStatusNeedsResponse, sdk.DisputeStatusUnderReview, sdk.DisputeStatusLost:
		withdrawn = true
	case sdk.DisputeStatusWon:
		withdrawn, reinstated = true, true
	default:
	}
	for _, t := range d.BalanceTransactions {
		withdrawn, reinstated = withdrawn || t.Amount < 0, reinstated || t.Amount > 0
	}
	return withdrawn, reinstated
}
