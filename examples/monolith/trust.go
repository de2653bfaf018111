package monolith

import (
	"cmp"
	"context"
	"fmt"

	"github.com/achrelay/achrelay/monolithapi"
)

// PayFromTrust pays an invoice from the client's retainer. It books the
// transfer to the operating account, which the firm then makes at its bank.
func (a *App) PayFromTrust(ctx context.Context, invoiceID string, amountCents int64) error {
	return a.write(ctx, func(t *tx) error {
		clientID, err := one(t, column[string], `SELECT client_id FROM invoices WHERE id = $1`, invoiceID)
		if err != nil {
			return err
		}
		if err := t.lockClient(clientID); err != nil {
			return err
		}
		i, err := t.invoice(invoiceID)
		if err != nil {
			return err
		}
		if err := cmp.Or(checkAmount(amountCents), i.checkPayable()); err != nil {
			return err
		}
		if amountCents > i.DueCents() {
			return refuse("trust money pays only what is earned, and %s is due", dollars(i.DueCents()))
		}
		if err := t.checkTrustCovers(clientID, amountCents); err != nil {
			return err
		}
		if err := t.addAllocation(i.ID, "", amountCents); err != nil {
			return err
		}
		return t.post(clientID, "", fmt.Sprintf("invoice %d paid from trust", i.Number),
			line{clientTrust, amountCents}, line{trustBank, -amountCents},
			line{operatingBank, amountCents}, line{income, -amountCents})
	})
}

// PayBackRetainer pays the unearned part of a retainer out of trust, by a
// credit under its own UUID. paymentID may be empty; see [Checkout].
func (a *App) PayBackRetainer(ctx context.Context, clientID string, amountCents int64, account, paymentID string) (string, error) {
	return a.start(ctx, payment{
		ID: paymentID, Action: monolithapi.Credit, ClientID: clientID,
		AmountCents: amountCents, Account: account, Trust: true,
	}, nil)
}

// reservedCents is trust money on its way out: still in the ledger, but not
// to be spent again.
func (p *payment) reservedCents(known facts) int64 {
	payingOut := p.Payout() && p.InFlight()
	refunding := p.Trust && p.RefundAsked && !known.has(monolithapi.Refunded, monolithapi.RefundFailed)
	if payingOut || refunding {
		return p.AmountCents
	}
	return 0
}

type trustFunds struct{ HeldCents, ReservedCents, ShortfallCents int64 }

func (f trustFunds) AvailableCents() int64 { return max(0, f.HeldCents-f.ReservedCents) }

func (t *tx) trustFunds(clientID string) (trustFunds, error) {
	return one(t, func(f *trustFunds) []any { return []any{&f.HeldCents, &f.ShortfallCents, &f.ReservedCents} }, `
		SELECT
			(SELECT -COALESCE(SUM(amount_cents), 0) FROM payment_ledger_entries WHERE client_id = $1 AND account = $2),
			(SELECT COALESCE(SUM(amount_cents), 0) FROM payment_ledger_entries WHERE client_id = $1 AND account = $3),
			(SELECT COALESCE(SUM(reserved_cents), 0) FROM payments WHERE client_id = $1 AND reserved_cents > 0)`,
		clientID, clientTrust, shortfall)
}

// checkTrustCovers guards every way out of trust. The caller holds the client's lock.
func (t *tx) checkTrustCovers(clientID string, cents int64) error {
	funds, err := t.trustFunds(clientID)
	if err == nil && cents > funds.AvailableCents() {
		return fmt.Errorf("%w (%s)", ErrInsufficientTrust, dollars(funds.AvailableCents()))
	}
	return err
}

// trustLines is the client's side of a change in the trust account. A return
// cannot be refused, and a negative balance would spend other clients' money,
// so what the client no longer holds is a shortfall. Money coming in clears
// the shortfall first.
func (t *tx) trustLines(clientID string, change int64) ([]line, error) {
	funds, err := t.trustFunds(clientID)
	after := funds.HeldCents - funds.ShortfallCents + change
	return []line{
		{clientTrust, funds.HeldCents - max(after, 0)},
		{shortfall, max(-after, 0) - funds.ShortfallCents},
	}, err
}
