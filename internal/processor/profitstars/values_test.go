package profitstars

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAmountsAreExact(t *testing.T) {
	for cents, text := range map[int64]string{1: "0.01", 29: "0.29", 100: "1.00", 9_999_999_999: "99999999.99"} {
		assert.Equal(t, text, formatDollars(cents))
	}
	for text, want := range map[string]int64{"0.29": 29, "125.4": 12540, "125.4000": 12540, "125": 12500, "-3.00": 300, "99999999.9900": 9_999_999_999} {
		cents, ok := parseCents(text)
		assert.True(t, ok, text)
		assert.Equal(t, want, cents, text)
	}
	for _, text := range []string{"", "0", "0.0000", "1.005", "1e2", "1,000.00", "100000000.00", "NaN"} {
		_, ok := parseCents(text)
		assert.False(t, ok, text)
	}
}
