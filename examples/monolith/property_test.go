package monolith

import (
	"flag"
	"slices"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/achrelay/achrelay/monolithapi"
)

// The command line overrides these.
func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "40")
}

// tangle gives a client payments whose fates bear on each other: two that share
// an invoice, a retainer that is partly spent, a payout and a provider's top-up.
func (o *office) tangle(cents []int64) (paymentIDs, invoiceIDs []string) {
	invoiceIDs = []string{o.bill(cents[0]), o.bill(cents[1]), o.bill(cents[2] + 10)}
	deposit := o.retainer(cents[3] + 10)
	require.NoError(o.t, o.PayFromTrust(o.ctx, invoiceIDs[2], 6))
	first := o.pay(cents[4], invoiceIDs[:2]...)
	o.hear(first, monolithapi.Returned)
	return []string{first, o.pay(cents[5], invoiceIDs[1:]...), deposit, o.must(o.payBack(4)), "pushed-" + uuid.NewString()}, invoiceIDs
}

func TestBalancesDependOnlyOnTheSetOfFacts(t *testing.T) {
	type told struct {
		Payment, Sequence int
		Type              monolithapi.EventType
	}
	// Facts that move money come up more often than the rest.
	types := slices.Concat([]monolithapi.EventType{
		monolithapi.Recovered, monolithapi.Settled, monolithapi.Returned, monolithapi.Recovered, monolithapi.Refunded,
	}, monolithapi.FactTypes())
	anyFact := rapid.Custom(func(t *rapid.T) told {
		return told{rapid.IntRange(0, 4).Draw(t, "payment"), rapid.IntRange(1, 3).Draw(t, "sequence"), rapid.SampledFrom(types).Draw(t, "type")}
	})

	onBothDatabases(t, func(t *testing.T, o *office) {
		rapid.Check(t, func(t *rapid.T) {
			cents := rapid.SliceOfN(rapid.Int64Range(1, 100), 6, 6).Draw(t, "cents")
			set := rapid.SliceOfN(anyFact, 8, 16).Draw(t, "facts")
			repeats := rapid.SliceOfN(rapid.SampledFrom(set), 0, 5).Draw(t, "repeats")
			shuffled := rapid.Permutation(slices.Concat(set, repeats)).Draw(t, "order")

			play := func(order []told) (books []any) {
				o := o.newClient(t)
				paymentIDs, invoiceIDs := o.tangle(cents)
				// The tangle's two invoice payments may share a millisecond.
				o.run(`UPDATE payments SET created_at = 0 WHERE id = $1`, paymentIDs[0])
				for _, f := range append([]told{{Payment: 4, Type: monolithapi.Submitted}}, order...) {
					e := monolithapi.Event{PaymentID: paymentIDs[f.Payment], Type: f.Type, Sequence: f.Sequence}
					if f.Payment == 4 {
						e.Account, e.AmountCents = o.clientRef, 7
					}
					require.NoError(t, o.Apply(o.ctx, e))
					require.GreaterOrEqual(t, o.trust().HeldCents, int64(0))
				}
				for _, id := range paymentIDs {
					books = append(books, o.balance(id))
				}
				for _, id := range invoiceIDs {
					books = append(books, o.invoice(id).PaidCents)
				}
				return append(books, o.trust(), o.account(clientCredit), o.account(operatingBank), o.account(trustBank))
			}
			require.Equal(t, play(set), play(shuffled))
			require.NoError(t, o.Verify(o.ctx))
		})
	})
}
