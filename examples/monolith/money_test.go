package monolith

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAmountsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]int64{
		"1,250.00": 1250_00, "$12.5": 12_50, "$ 7": 7_00, ".07": 7, "19.99": 19_99, "5.": 5_00, "99,999,999.99": 9_999_999_999,
	} {
		cents, err := parseAmount(typed)
		assert.NoError(t, err, typed)
		assert.Equal(t, want, cents, typed)
	}
	for _, typed := range []string{"", "$", ".", "0", "-5", "12,50", "0,125", "1.250,00", "1.005", "1e3", "100000000", "999999999999999999999"} {
		_, err := parseAmount(typed)
		assert.ErrorAs(t, err, new(RefusalError), typed)
	}
}

func FuzzParseAmount(f *testing.F) {
	f.Add("$1,250.5")
	f.Fuzz(func(t *testing.T, typed string) {
		cents, err := parseAmount(typed)
		if err != nil {
			require.ErrorAs(t, err, new(RefusalError))
			return
		}
		again, err := parseAmount(dollars(cents))
		require.NoError(t, err)
		require.Equal(t, cents, again)
	})
}
