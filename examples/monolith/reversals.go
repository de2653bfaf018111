package monolith

import (
	"context"

	"github.com/achrelay/achrelay/monolithapi"
)

// Void asks the processor to cancel a payment. Only the processor knows
// whether it is too late, so nothing else changes until its answer comes.
// Asking again does nothing.
func (a *App) Void(ctx context.Context, paymentID string) error {
	return a.reverse(ctx, paymentID, func(t *tx, p *payment) error {
		if p.VoidAsked {
			return nil
		}
		p.VoidAsked = true
		return t.ask(monolithapi.Void, p)
	})
}

// Refund asks the processor to pay a debit back in full; the relay waits until
// it is funded. Trust money must be there to refund, and is reserved until the
// answer comes. Asking again does nothing.
func (a *App) Refund(ctx context.Context, paymentID string) error {
	return a.reverse(ctx, paymentID, func(t *tx, p *payment) error {
		switch {
		case p.RefundAsked:
			return nil
		case p.Payout():
			return refuse("a payout cannot be refunded")
		case p.State != Settled && (p.Trust || !p.InFlight()):
			return refuse("this payment cannot be refunded, because it is %s", p.State)
		case p.Trust:
			if err := t.checkTrustCovers(p.ClientID, p.AmountCents); err != nil {
				return err
			}
		}
		p.RefundAsked = true
		return t.ask(monolithapi.Refund, p)
	})
}

func (a *App) reverse(ctx context.Context, paymentID string, work func(*tx, *payment) error) error {
	defer a.wakeOutbox()
	return a.write(ctx, func(t *tx) error {
		p, err := t.lockPayment(paymentID)
		if err != nil {
			return err
		}
		if p.FromProvider() {
			return refuse("only its provider can reverse this payment")
		}
		return work(t, p)
	})
}

func (t *tx) ask(action monolithapi.Action, p *payment) error {
	if _, err := t.refresh(p); err != nil {
		return err
	}
	return t.enqueue(monolithapi.Command{Action: action, PaymentID: p.ID, Merchant: p.Merchant})
}
