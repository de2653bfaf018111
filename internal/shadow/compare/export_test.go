package compare_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/shadow/compare"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

func readAmount(column, value string) ([]store.Act, error) {
	return compare.ReadExport(strings.NewReader(fmt.Sprintf("payment_id\tkind\tat\t%s\n%s\tdebit\t2027-01-04\t%s", column, id(1), value)), compare.Format{})
}

func TestAmounts(t *testing.T) {
	for column, values := range map[string][]string{
		"amount_cents":   {"125050", "125,050", "125 050", "125050.0", "-125050"},
		"amount_dollars": {"1250.5", "$1,250.50", "1.250,50", "1\u00a0250,50", "(1250.50)", "1250.5000", "0.12505e4", "1'250.50 USD"},
	} {
		for _, value := range values {
			acts, err := readAmount(column, value)
			require.NoError(t, err, value)
			assert.EqualValues(t, 125050, acts[0].AmountCents, value)
		}
	}
	for _, c := range [][3]string{
		{"amount", "1250", `line 2: amount "1250": it could be dollars or cents`},
		{"amount_dollars", "1.250", "thousands or decimals"},
		{"amount_dollars", "1,250", "thousands or decimals"},
		{"amount_dollars", "1,250,50", "not an amount"},
		{"amount_dollars", "1250.505", "not an amount in whole cents"},
		{"amount_cents", "1250.50", "if these are dollars"},
		{"amount_cents", "#REF!", "not an amount"},
		{"amount_cents", "99999999999999999999", "more than any ACH payment"},
		{"total", "1250", "line 2: a debit needs an amount"},
	} {
		_, err := readAmount(c[0], c[1])
		assert.ErrorContains(t, err, c[2])
	}
}

func TestBadRowsAreNamed(t *testing.T) {
	_, err := compare.ReadExport(strings.NewReader("uuid,type,date,cents\n4711,debit,2027-01-04,5\np-1,paid,2027-01-04,5\np-1,settled,01/04/2027,5\n"), compare.Format{})
	for _, want := range []string{`line 2: payment_id "4711": must be the UUID`, `line 3: kind "paid": must be one of debit`, `line 4: at "01/04/2027": the day and the month`} {
		assert.ErrorContains(t, err, want)
	}
}

func TestReturnsAreNumberedByTheRecoveriesBeforeThem(t *testing.T) {
	acts, err := compare.ReadExport(strings.NewReader("payment_id,kind,at\np,returned,2027-01-09\np,recovered,2027-01-06\np,recovered,2027-01-07\nq,returned,2027-01-09\np,returned,2027-01-04\nTotal,,\n"), compare.Format{})
	require.NoError(t, err)
	var got []int
	for _, a := range acts {
		got = append(got, a.Sequence)
	}
	assert.Equal(t, []int{2, 1, 1, 1, 1}, got)
}

func FuzzAmount(f *testing.F) {
	f.Add("$1,250.50")
	f.Fuzz(func(t *testing.T, value string) {
		if acts, err := readAmount("amount_dollars", value); err == nil {
			require.Positive(t, acts[0].AmountCents)
			require.LessOrEqual(t, acts[0].AmountCents, int64(monolithapi.MaxAmountCents))
		}
	})
}
