package monolith

import "fmt"

// claim is one payment's choice of one invoice.
type claim struct {
	paymentID, invoiceID string
	invoiceNumber        int64
	fundsCents           int64 // what the payment has brought in
	roomCents            int64 // the invoice, less what trust money paid
	allocatedCents       int64 // what this payment has put on this invoice so far
}

// selectClaims finds the claims on a payment's invoices, then on the other
// invoices of those claimants, and so on. That is nearly always one row.
const selectClaims = `
	WITH RECURSIVE linked (invoice_id) AS (
		SELECT invoice_id FROM payment_invoices WHERE payment_id = $1
		UNION
		SELECT other.invoice_id FROM linked
		JOIN payment_invoices rival ON rival.invoice_id = linked.invoice_id
		JOIN payment_invoices other ON other.payment_id = rival.payment_id
	)
	SELECT p.id, i.id, i.number,
		(SELECT COALESCE(SUM(amount_cents), 0) FROM payment_ledger_entries WHERE payment_id = p.id AND ` + movedMoney + `),
		i.amount_cents -
		(SELECT COALESCE(SUM(amount_cents), 0) FROM invoice_allocations WHERE invoice_id = i.id AND payment_id IS NULL),
		(SELECT COALESCE(SUM(amount_cents), 0) FROM invoice_allocations WHERE invoice_id = i.id AND payment_id = p.id)
	FROM payment_invoices c JOIN payments p ON p.id = c.payment_id JOIN invoices i ON i.id = c.invoice_id
	WHERE c.invoice_id IN (SELECT invoice_id FROM linked)
	ORDER BY p.created_at, p.id, i.number`

// allocate works out afresh where p's money belongs, oldest payment and oldest
// invoice first, and writes the difference. What fits nowhere stays a credit.
//
// It includes the payments that share an invoice with p. Otherwise, when a
// returned payment is recovered after the client has paid again, the balances
// would depend on which event came first.
func (t *tx) allocate(p *payment) error {
	claims, err := all(t, func(c *claim) []any {
		return []any{&c.paymentID, &c.invoiceID, &c.invoiceNumber, &c.fundsCents, &c.roomCents, &c.allocatedCents}
	}, selectClaims, p.ID)
	if err != nil {
		return err
	}
	spent, filled := map[string]int64{}, map[string]int64{}
	for _, c := range claims {
		share := max(0, min(c.fundsCents-spent[c.paymentID], c.roomCents-filled[c.invoiceID]))
		spent[c.paymentID] += share
		filled[c.invoiceID] += share
		change := share - c.allocatedCents
		if change == 0 {
			continue
		}
		if err := t.addAllocation(c.invoiceID, c.paymentID, change); err != nil {
			return err
		}
		memo := fmt.Sprint("applied to invoice ", c.invoiceNumber)
		if change < 0 {
			memo = fmt.Sprint("taken off invoice ", c.invoiceNumber)
		}
		if err := t.post(p.ClientID, c.paymentID, memo, line{clientCredit, change}, line{income, -change}); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) addAllocation(invoiceID, paymentID string, cents int64) error {
	return t.exec(`INSERT INTO invoice_allocations (invoice_id, payment_id, amount_cents, created_at) VALUES ($1, NULLIF($2, ''), $3, $4)`,
		invoiceID, paymentID, cents, t.now)
}
