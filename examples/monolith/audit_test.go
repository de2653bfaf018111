package monolith

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/monolithapi"
)

func TestPayments(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		fee, deposit := o.pay(100, o.bill(100)), o.retainer(250)
		require.NoError(t, o.Apply(o.ctx, monolithapi.Event{PaymentID: fee, Type: monolithapi.Returned, Sequence: 2, Code: "R01"}))
		payments, err := o.Payments(o.ctx)
		require.NoError(t, err)
		require.ElementsMatch(t, []Payment{
			{ID: fee, Merchant: "700/701", State: Returned, AmountCents: 100, Facts: []string{fee + ":returned:2"}, ReturnCode: "R01"},
			{ID: deposit, Merchant: "700/702", State: Settled, AmountCents: 250, NetCents: 250, Facts: []string{deposit + ":settled"}},
		}, payments)
	})
}

func TestTheLedgerIsAppendOnlyAndAnyLostRowIsNoticed(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		o.retainer(250)
		o.hear(o.pay(100, o.bill(60)), monolithapi.Settled, monolithapi.Returned)
		for _, edit := range []string{`DELETE FROM payment_ledger_entries`, `UPDATE payment_ledger_entries SET amount_cents = 1`} {
			_, err := o.DB().ExecContext(o.ctx, edit)
			require.ErrorContains(t, err, "append-only")
		}

		if o.db.sqlite {
			o.run(`DROP TRIGGER ledger_no_delete`)
		} else {
			o.run(`DROP TRIGGER ledger_no_delete ON payment_ledger_entries`)
		}
		o.run(`CREATE TABLE intact AS SELECT * FROM payment_ledger_entries`)
		entries := look(o, func(t *tx) ([]entryRow, error) { return all(t, (*entryRow).columns, selectEntries) })
		require.Len(t, entries, 10)
		for _, e := range entries {
			const thisRow = ` WHERE transaction_id = $1 AND account = $2`
			require.NoError(t, o.Verify(o.ctx))
			o.run(`DELETE FROM payment_ledger_entries`+thisRow, e.TransactionID, e.Account)
			require.ErrorContains(t, o.Verify(o.ctx), "does not balance: "+e.TransactionID)
			o.run(`INSERT INTO payment_ledger_entries SELECT * FROM intact`+thisRow, e.TransactionID, e.Account)
		}
	})
}

func TestVerifyNamesEachBrokenRule(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		invoiceID := o.bill(100)
		o.pay(100, invoiceID)
		o.run(`UPDATE payments SET state = 'voided'`)
		o.run(`INSERT INTO invoice_allocations VALUES ($1, NULL, 101, 0)`, invoiceID)
		o.run(`INSERT INTO payment_ledger_entries VALUES ('bad', 'client_trust', $1, NULL, 1, '', 0)`, o.clientID)
		for _, rule := range invariants {
			require.ErrorContains(t, o.Verify(o.ctx), rule.broken)
		}
	})
}
