package monolith

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/monolithapi"
)

func permutations[T any](items []T) [][]T {
	if len(items) <= 1 {
		return [][]T{items}
	}
	var orders [][]T
	for i, first := range items {
		for _, rest := range permutations(slices.Concat(items[:i], items[i+1:])) {
			orders = append(orders, append([]T{first}, rest...))
		}
	}
	return orders
}

func TestVectorsHoldInEveryOrder(t *testing.T) {
	var file struct {
		Vectors []struct {
			Name, State string
			AmountCents int64 `json:"amount_cents"`
			NetCents    int64 `json:"net_cents"`
			Facts       []monolithapi.Event
		}
	}
	text, err := os.ReadFile("../../testdata/facts.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &file))
	require.NotEmpty(t, file.Vectors)

	onBothDatabases(t, func(t *testing.T, o *office) {
		for _, v := range file.Vectors {
			for _, order := range permutations(v.Facts) {
				invoiceID := o.bill(v.AmountCents)
				id := o.pay(v.AmountCents, invoiceID)
				for _, e := range slices.Concat(order, order[:min(1, len(order))]) {
					e.PaymentID, e.AmountCents = id, v.AmountCents
					require.NoError(t, o.Apply(o.ctx, e))
				}
				require.Equal(t, hookBalance{v.State, v.NetCents}, o.balance(id), "%s: %v", v.Name, order)
				require.Equal(t, max(v.NetCents, 0), o.invoice(invoiceID).PaidCents, "%s: %v", v.Name, order)
			}
		}
		require.NoError(t, o.Verify(o.ctx))
	})
}
