package monolith

import (
	"context"
	"fmt"
)

type invoice struct {
	ID, ClientID           string
	Number                 int64
	AmountCents, PaidCents int64
	// LockedBy is the payment in flight, if there is one.
	LockedBy  string
	CreatedAt int64
}

const selectInvoices = `
	SELECT id, client_id, number, amount_cents,
		(SELECT COALESCE(SUM(amount_cents), 0) FROM invoice_allocations WHERE invoice_id = invoices.id),
		COALESCE(locked_by, ''), created_at
	FROM invoices `

func (i *invoice) columns() []any {
	return []any{&i.ID, &i.ClientID, &i.Number, &i.AmountCents, &i.PaidCents, &i.LockedBy, &i.CreatedAt}
}

func (i *invoice) DueCents() int64 { return i.AmountCents - i.PaidCents }

func (i *invoice) Payable() bool { return i.checkPayable() == nil }

func (i *invoice) checkPayable() error {
	switch {
	case i.LockedBy != "":
		return fmt.Errorf("invoice %d: %w", i.Number, ErrInvoiceLocked)
	case i.DueCents() == 0:
		return refuse("invoice %d is already paid", i.Number)
	}
	return nil
}

// AddInvoice bills a client for earned fees, and returns the invoice's id.
func (a *App) AddInvoice(ctx context.Context, clientID string, amountCents int64) (string, error) {
	return a.create(ctx, func(t *tx) (string, error) { return t.addInvoice(clientID, amountCents) })
}

func (t *tx) addInvoice(clientID string, amountCents int64) (string, error) {
	if err := checkAmount(amountCents); err != nil {
		return "", err
	}
	number, err := one(t, column[int64], `
		UPDATE firms SET last_invoice_number = last_invoice_number + 1
		WHERE id = (SELECT firm_id FROM clients WHERE id = $1) RETURNING last_invoice_number`, clientID)
	if err != nil {
		return "", err
	}
	id := newID()
	return id, t.exec(`INSERT INTO invoices (id, client_id, number, amount_cents, created_at) VALUES ($1, $2, $3, $4, $5)`,
		id, clientID, number, amountCents, t.now)
}

func (t *tx) invoice(id string) (invoice, error) {
	return one(t, (*invoice).columns, selectInvoices+`WHERE id = $1`, id)
}

// lockInvoice keeps anyone else from paying the invoice while p is in flight,
// which takes days. The caller holds the client's lock.
func (t *tx) lockInvoice(id string, p *payment) error {
	i, err := t.invoice(id)
	if err != nil {
		return err
	}
	if i.ClientID != p.ClientID {
		return refuse("invoice %d is another client's", i.Number)
	}
	if err := i.checkPayable(); err != nil {
		return err
	}
	if err := t.exec(`UPDATE invoices SET locked_by = $1 WHERE id = $2`, p.ID, id); err != nil {
		return err
	}
	return t.exec(`INSERT INTO payment_invoices (payment_id, invoice_id) VALUES ($1, $2)`, p.ID, id)
}
