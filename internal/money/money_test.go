package money_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/achrelay/achrelay/internal/money"
)

func TestDollars(t *testing.T) {
	for cents, want := range map[int64]string{0: "$0.00", 5: "$0.05", 99999: "$999.99", 125000: "$1,250.00", -9999999999: "-$99,999,999.99"} {
		assert.Equal(t, want, money.Dollars(cents))
	}
}
