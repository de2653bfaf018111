package monolith

import (
	"fmt"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/monolithapi"
)

func TestEventsThatCannotBeApplied(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		id := o.pay(100)
		require.ErrorIs(t, o.Apply(o.ctx, monolithapi.Event{PaymentID: uuid.NewString(), Type: monolithapi.Settled}), monolithapi.ErrNotYet)
		for _, e := range []monolithapi.Event{
			{PaymentID: id, Type: "teleported"},
			{PaymentID: id, Type: monolithapi.Settled, AmountCents: 101},
			{Type: monolithapi.Voided},
			{PaymentID: "p-1", Type: monolithapi.Settled, AmountCents: 100},
			{PaymentID: "p-1", Type: monolithapi.Settled, AmountCents: 100, Account: "nobody"},
			{PaymentID: "p-1", Type: monolithapi.Settled, AmountCents: -100, Account: o.clientRef},
		} {
			require.ErrorIs(t, o.Apply(o.ctx, e), monolithapi.ErrRefused, e)
		}
		require.Zero(t, o.rows("payment_events"))
		require.EqualValues(t, 1, o.rows("payments"))
	})
}

func TestConcurrentEventsAndTheirCopiesAreBookedOnce(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		types := []monolithapi.EventType{monolithapi.Settled, monolithapi.Returned, monolithapi.Recovered}
		ids := []string{o.pay(100, o.bill(100)), o.pay(100), "pushed-1", "pushed-2"}
		require.Empty(t, race(48, func(i int) error {
			return o.Apply(o.ctx, monolithapi.Event{
				PaymentID: ids[i%4], Type: types[i%3], AmountCents: 100, Account: o.clientRef, Reason: "stray \x00 byte",
			})
		}))
		require.Equal(t, []int64{-100, -300}, []int64{o.account(income), o.account(clientTrust)})
		require.NoError(t, o.Verify(o.ctx))
	})
}

func TestAProvidersPaymentInEveryOrder(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		settled := monolithapi.Event{Type: monolithapi.Settled, AmountCents: 100, Account: o.clientRef}
		operating := settled
		operating.Merchant = "700/701"
		for i, c := range []struct {
			events []monolithapi.Event
			want   hookBalance
		}{
			{[]monolithapi.Event{{Type: monolithapi.Submitted}, settled}, hookBalance{Settled, 100}},
			{[]monolithapi.Event{{Type: monolithapi.Submitted, Account: o.clientRef}, operating}, hookBalance{Settled, 100}},
			{[]monolithapi.Event{{Type: monolithapi.Voided}}, hookBalance{Voided, 0}},
			{[]monolithapi.Event{{Type: monolithapi.Voided}, settled}, hookBalance{Voided, 0}},
			{[]monolithapi.Event{{Type: monolithapi.Refunded}, {Type: monolithapi.Returned}, settled}, hookBalance{Returned, -100}},
		} {
			for j, order := range permutations(c.events) {
				id := fmt.Sprint("Pushed_", i, "_", j)
				for _, e := range order {
					e.PaymentID = id
					require.NoError(t, o.Apply(o.ctx, e))
				}
				require.Equal(t, c.want, o.balance(id), order)
			}
		}
		require.Equal(t, trustFunds{ShortfallCents: 400}, o.trust(), "two top-ups, and six paid back twice")
		require.EqualValues(t, 200, o.account(operatingBank))
		require.ErrorContains(t, o.Void(o.ctx, "Pushed_0_0"), "only its provider")
	})
}

func TestBackfilledFactsAreNotBookedAgain(t *testing.T) {
	settled := monolithapi.Event{Type: monolithapi.Settled}
	onBothDatabases(t, func(t *testing.T, o *office) {
		invoiceID := o.bill(100)
		id := o.pay(100, invoiceID)
		for range 2 {
			require.NoError(t, o.Backfill(o.ctx, id, settled))
			o.hear(id, monolithapi.Submitted, monolithapi.Settled)
		}
		require.Equal(t, hookBalance{Settled, 0}, o.balance(id), "the old path's books have the money")
		require.EqualValues(t, 100, o.invoice(invoiceID).PaidCents)

		o.hear(id, monolithapi.Returned)
		require.Equal(t, hookBalance{Returned, -100}, o.balance(id), "a late return is new, so it is booked")
		require.Zero(t, o.invoice(invoiceID).PaidCents)

		bookedHere := o.pay(50)
		o.run(`INSERT INTO payment_ledger_entries VALUES
			('old', 'trust_bank', $1, $2, 50, 'old path', 0), ('old', 'client_trust', $1, $2, -50, 'old path', 0)`, o.clientID, bookedHere)
		before := o.rows("payment_ledger_entries")
		require.NoError(t, o.Backfill(o.ctx, bookedHere, settled))
		o.hear(bookedHere, monolithapi.Settled)
		require.Equal(t, before, o.rows("payment_ledger_entries"))
		require.Equal(t, hookBalance{Settled, 50}, o.balance(bookedHere))
		require.NoError(t, o.Verify(o.ctx))
	})
}

// BenchmarkPayment is one invoice's whole life on SQLite: four transactions.
func BenchmarkPayment(b *testing.B) {
	o := newOffice(b, sqliteFile(b))
	for b.Loop() {
		o.hear(o.pay(100, o.bill(100)), monolithapi.Submitted, monolithapi.Settled)
	}
}
