package monolith

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/monolithapi"
)

func TestNoQueryOnThePaymentPathScansATable(t *testing.T) {
	o := newOffice(t, sqliteFile(t))
	o.hear(o.pay(100, o.bill(100)), monolithapi.Settled)
	require.NoError(t, o.Refund(o.ctx, o.retainer(100)))
	require.NoError(t, o.Apply(o.ctx, monolithapi.Event{PaymentID: "pushed", Type: monolithapi.Settled, AmountCents: 100, Account: o.clientRef}))
	require.NoError(t, o.PayFromTrust(o.ctx, o.bill(100), 100))
	o.config.Publish = new(queue).publish
	_, err := o.publishDue(o.ctx)
	require.NoError(t, err)

	var queries []string
	for query := range o.db.statements.Range {
		queries = append(queries, query.(string))
	}
	require.Greater(t, len(queries), 20)
	for _, query := range queries {
		steps := look(o, func(t *tx) ([]string, error) {
			return all(t, func(step *string) []any { return []any{new(int), new(int), new(int), step} },
				"EXPLAIN QUERY PLAN "+query, make([]any, strings.Count(query, "$"))...)
		})
		for _, step := range steps {
			if step != "SCAN linked" && step != "SCAN CONSTANT ROW" {
				assert.NotRegexp(t, "SCAN|AUTOMATIC", step, query)
			}
		}
	}
}
