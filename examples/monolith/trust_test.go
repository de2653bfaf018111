package monolith

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/monolithapi"
)

func (o *office) payBack(cents int64) (string, error) {
	return o.PayBackRetainer(o.ctx, o.clientID, cents, "acct-ok", "")
}

func TestAReturnOfSpentTrustMoneyIsAShortfall(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		neighbour := o.newClient(t)
		neighbour.retainer(5000)
		deposit, invoiceID := o.retainer(1000), o.bill(700)
		require.ErrorContains(t, o.PayFromTrust(o.ctx, invoiceID, 701), "only what is earned")
		require.NoError(t, o.PayFromTrust(o.ctx, invoiceID, 700))

		o.hear(deposit, monolithapi.Returned)
		require.Equal(t, trustFunds{ShortfallCents: 700}, o.trust())
		require.Equal(t, trustFunds{HeldCents: 5000}, neighbour.trust())
		require.ErrorIs(t, o.PayFromTrust(o.ctx, o.bill(1), 1), ErrInsufficientTrust)

		o.hear(deposit, monolithapi.Recovered)
		require.Equal(t, trustFunds{HeldCents: 300}, o.trust())
		require.NoError(t, o.Verify(o.ctx))
	})
}

func TestPayoutsInFlightCountAgainstTheTrustBalance(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		o.retainer(1000)
		o.pay(5000) // not yet funded, so not to be spent
		rejected, paid := o.must(o.payBack(400)), o.must(o.payBack(600))
		_, err := o.payBack(1)
		require.ErrorIs(t, err, ErrInsufficientTrust)
		require.Equal(t, paid, o.must(o.PayBackRetainer(o.ctx, o.clientID, 600, "acct-ok", paid)), "a repeat needs no funds")

		o.hear(rejected, monolithapi.Rejected)
		o.hear(paid, monolithapi.Settled)
		require.Equal(t, trustFunds{HeldCents: 400}, o.trust())
		require.Equal(t, hookBalance{Settled, -600}, o.balance(paid))
		require.ErrorContains(t, o.Refund(o.ctx, paid), "payout cannot be refunded")

		o.hear(paid, monolithapi.Returned)
		require.Equal(t, trustFunds{HeldCents: 1000}, o.trust())
	})
}

func TestARefundReservesTrustMoneyUntilItIsAnswered(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		for answer, left := range map[monolithapi.EventType]int64{monolithapi.Refunded: 0, monolithapi.RefundFailed: 1000} {
			o := o.newClient(t)
			deposit := o.retainer(1000)
			require.NoError(t, o.Refund(o.ctx, deposit))
			require.ErrorIs(t, o.PayFromTrust(o.ctx, o.bill(1), 1), ErrInsufficientTrust)
			o.hear(deposit, answer)
			require.Equal(t, trustFunds{HeldCents: left}, o.trust())
		}
	})
}

func TestRacingWaysOutOfTrustSpendItOnce(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		for range 10 {
			o := o.newClient(t)
			deposit, invoiceID := o.retainer(1000), o.bill(5000)
			payBack := func() error { _, err := o.payBack(600); return err }
			ways := []func() error{
				payBack, payBack,
				func() error { return o.Refund(o.ctx, deposit) },
				func() error { return o.PayFromTrust(o.ctx, invoiceID, 600) },
			}
			failures := race(len(ways), func(i int) error { return ways[i]() })
			require.Len(t, failures, len(ways)-1)
			for _, err := range failures {
				require.ErrorIs(t, err, ErrInsufficientTrust)
			}
		}
	})
}
