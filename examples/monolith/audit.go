package monolith

import (
	"context"
	"errors"
	"fmt"
)

// Payment is what the books say about one payment.
type Payment struct {
	ID, Merchant, State string
	AmountCents         int64
	// NetCents is the sum of its entries in the ledger's two bank accounts.
	NetCents int64
	// Facts are the ids of its events.
	Facts []string
	// ReturnCode is set while State is [Returned].
	ReturnCode string
}

const selectNetCents = `
	SELECT COALESCE(SUM(amount_cents), 0) FROM payment_ledger_entries
	WHERE payment_id = payments.id AND account IN ('operating_bank', 'trust_bank')`

// Payments lists every payment, oldest first, as of one moment.
func (a *App) Payments(ctx context.Context) ([]Payment, error) {
	return read(ctx, a, func(t *tx) ([]Payment, error) {
		events, err := all(t, func(e *[2]string) []any { return []any{&e[0], &e[1]} },
			`SELECT payment_id, event_id FROM payment_events ORDER BY payment_id, event_id`)
		if err != nil {
			return nil, err
		}
		eventIDs := map[string][]string{}
		for _, e := range events {
			eventIDs[e[0]] = append(eventIDs[e[0]], e[1])
		}
		payments, err := all(t, func(p *Payment) []any {
			return []any{&p.ID, &p.Merchant, &p.State, &p.AmountCents, &p.ReturnCode, &p.NetCents}
		}, `SELECT id, merchant, state, amount_cents, return_code, (`+selectNetCents+`) FROM payments ORDER BY created_at, id`)
		for i := range payments {
			payments[i].Facts = eventIDs[payments[i].ID]
		}
		return payments, err
	})
}

// invariants each select the ids of whatever breaks them.
var invariants = []struct{ broken, query string }{
	{"a ledger transaction does not balance", `
		SELECT transaction_id FROM payment_ledger_entries GROUP BY transaction_id HAVING SUM(amount_cents) <> 0`},
	{"an invoice's allocations are negative or exceed it", `
		SELECT i.id FROM invoices i JOIN invoice_allocations a ON a.invoice_id = i.id
		GROUP BY i.id HAVING SUM(a.amount_cents) NOT BETWEEN 0 AND i.amount_cents`},
	{"a client's allocations differ from the ledger's income", `
		SELECT client_id FROM (
			SELECT client_id, amount_cents FROM payment_ledger_entries WHERE account = 'income'
			UNION ALL
			SELECT i.client_id, a.amount_cents FROM invoice_allocations a JOIN invoices i ON i.id = a.invoice_id
		) AS sides GROUP BY client_id HAVING SUM(amount_cents) <> 0`},
	{"a client's trust balance is negative", `
		SELECT client_id FROM payment_ledger_entries WHERE account = 'client_trust'
		GROUP BY client_id HAVING SUM(amount_cents) > 0`},
	{"an invoice is locked by a finished payment", `
		SELECT i.id FROM invoices i JOIN payments p ON p.id = i.locked_by
		WHERE p.state NOT IN ('pending', 'held', 'submitted')`},
}

// Verify checks the books against themselves, and names each rule they break.
func (a *App) Verify(ctx context.Context) error {
	faults, err := read(ctx, a, func(t *tx) (faults []error, err error) {
		for _, rule := range invariants {
			ids, err := all(t, column[string], rule.query)
			if err != nil {
				return nil, err
			}
			if len(ids) > 0 {
				faults = append(faults, fmt.Errorf("%s: %s (%d in all)", rule.broken, ids[0], len(ids)))
			}
		}
		return faults, nil
	})
	return errors.Join(append(faults, err)...)
}
