package monolith

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/achrelay/achrelay/monolithapi"
)

// Checkout is a client's payment of invoices, or a deposit into trust.
type Checkout struct {
	ClientID string
	// InvoiceIDs are paid oldest first. What is left over becomes a credit.
	InvoiceIDs  []string
	AmountCents int64
	// Account is the processor's vault reference, never a bank number.
	Account string
	// Trust makes it a retainer, which stays the client's and names no invoice.
	Trust bool
	// PaymentID is an optional UUID. Repeats that carry it make one payment.
	PaymentID string
}

// Checkout records a payment, locks its invoices and writes its command to the
// outbox, in one transaction. It calls nobody, so it works with the relay down.
func (a *App) Checkout(ctx context.Context, c Checkout) (paymentID string, err error) {
	switch {
	case c.Trust && len(c.InvoiceIDs) > 0:
		return "", refuse("a deposit into trust cannot pay an invoice")
	case !c.Trust && len(c.InvoiceIDs) == 0:
		return "", refuse("choose at least one invoice")
	}
	return a.start(ctx, payment{
		ID: c.PaymentID, Action: monolithapi.Debit, ClientID: c.ClientID,
		AmountCents: c.AmountCents, Account: c.Account, Trust: c.Trust,
	}, c.InvoiceIDs)
}

// start makes a debit or a payout, unless this very one has been made.
func (a *App) start(ctx context.Context, p payment, invoiceIDs []string) (string, error) {
	p.ID, p.Account = canonicalID(cmp.Or(p.ID, uuid.NewString())), strings.TrimSpace(p.Account)
	invoiceIDs = slices.Compact(slices.Sorted(slices.Values(invoiceIDs)))
	defer a.wakeOutbox()
	return a.create(ctx, func(t *tx) (string, error) {
		if made, err := t.addPayment(&p, invoiceIDs); err != nil || !made {
			return p.ID, err
		}
		return p.ID, t.enqueue(p.command())
	})
}

func (t *tx) addPayment(p *payment, invoiceIDs []string) (made bool, err error) {
	if err := t.lockClient(p.ClientID); err != nil {
		return false, err
	}
	if err := t.route(p); err != nil {
		return false, err
	}
	if earlier, err := t.payment(p.ID); err == nil {
		return false, t.checkRepeat(&earlier, p, invoiceIDs)
	} else if !errors.Is(err, ErrNotFound) {
		return false, err
	}
	if p.Payout() {
		if err := t.checkTrustCovers(p.ClientID, p.AmountCents); err != nil {
			return false, err
		}
	}
	p.State = Pending
	err = t.exec(`
		INSERT INTO payments (id, client_id, amount_cents, action, merchant, account, trust, reserved_cents, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		p.ID, p.ClientID, p.AmountCents, p.Action, p.Merchant, p.Account, p.Trust, p.reservedCents(nil), t.now)
	if err != nil {
		return false, err
	}
	for _, id := range invoiceIDs {
		if err := t.lockInvoice(id, p); err != nil {
			return false, err
		}
	}
	return true, nil
}

// route fixes the bank account before submission, since trust money must not
// pass through the operating account even briefly. It refuses what the relay would.
func (t *tx) route(p *payment) error {
	firm, err := t.firmOf(p.ClientID)
	if err != nil {
		return err
	}
	p.Merchant = firm.OperatingMerchant
	if p.Trust {
		p.Merchant = firm.TrustMerchant
	}
	if bad, ok := errors.AsType[*monolithapi.FieldError](p.command().Validate()); ok {
		return cmp.Or(checkAmount(p.AmountCents), refuse("the %s %s", bad.Field, bad.Rule))
	}
	return nil
}

// checkRepeat accepts a double submit, but not another payment under its id.
func (t *tx) checkRepeat(earlier, p *payment, invoiceIDs []string) error {
	chosen, err := all(t, column[string], `SELECT invoice_id FROM payment_invoices WHERE payment_id = $1`, p.ID)
	if err != nil {
		return err
	}
	slices.Sort(chosen)
	if earlier.ClientID != p.ClientID || earlier.command() != p.command() || !slices.Equal(chosen, invoiceIDs) {
		return refuse("payment %s was already made, with other details", p.ID)
	}
	return nil
}

func (p *payment) command() monolithapi.Command {
	// WEB is a consumer's online authorisation of a debit. A business cannot
	// use it to pay a consumer.
	secCode := "WEB"
	if p.Payout() {
		secCode = "PPD"
	}
	return monolithapi.Command{
		Action: p.Action, PaymentID: p.ID, Merchant: p.Merchant,
		AmountCents: p.AmountCents, Account: p.Account, SECCode: secCode,
	}
}
