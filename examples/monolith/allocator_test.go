package monolith

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/monolithapi"
)

func TestAllocation(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		older, newer := o.bill(100), o.bill(200)
		books := func() []int64 {
			return []int64{o.invoice(older).PaidCents, o.invoice(newer).PaidCents, -o.account(clientCredit)}
		}
		first := o.pay(150, newer, older)
		o.hear(first, monolithapi.Settled)
		require.Equal(t, []int64{100, 50, 0}, books(), "the oldest invoice is paid first")

		second := o.pay(170, newer)
		o.hear(second, monolithapi.Settled)
		require.Equal(t, []int64{100, 200, 20}, books(), "an overpayment is a credit")

		o.hear(first, monolithapi.Returned)
		require.Equal(t, []int64{0, 170, 0}, books(), "a return reopens, and the credit fills in")

		o.hear(first, monolithapi.Refunded)
		require.Equal(t, []int64{0, 170, -150}, books(), "paid back twice, the client owes it")
		require.NoError(t, o.Verify(o.ctx))
	})
}

func TestAFailureInsideTheAllocatorLeavesNoTrace(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		invoiceID := o.bill(100)
		id := o.pay(100, invoiceID)

		o.run(`ALTER TABLE invoice_allocations RENAME TO out_of_reach`)
		require.ErrorContains(t, o.Apply(o.ctx, monolithapi.Event{PaymentID: id, Type: monolithapi.Settled}), "invoice_allocations")
		o.run(`ALTER TABLE out_of_reach RENAME TO invoice_allocations`)
		require.Equal(t, hookBalance{Pending, 0}, o.balance(id))
		require.Zero(t, o.rows("payment_events")+o.rows("payment_ledger_entries"))
		require.Equal(t, id, o.invoice(invoiceID).LockedBy)

		o.hear(id, monolithapi.Settled)
		require.EqualValues(t, 100, o.invoice(invoiceID).PaidCents)
	})
}
