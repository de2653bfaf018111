package compare

import (
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/achrelay/achrelay/internal/table"
	"github.com/achrelay/achrelay/monolithapi"
)

var (
	ornaments = strings.NewReplacer("$", "", "USD", "", "−", "", "\u00a0", " ", "\u202f", " ", "’", "'")
	// Whole digits, bare or in threes, and then at most two decimals that count.
	figure = regexp.MustCompile(`^([1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+|(?:[ ']\d{3})+)|\d*)(?:([.,])(\d{1,2})0*)?$`)
	// Ruby writes a BigDecimal as 0.12505e4.
	scientific = regexp.MustCompile(`^\d(\.\d{1,20})?[eE][+-]?\d{1,2}$`)
	// 1.250 and 1,250 are each $1.25 in one country and $1,250 in another.
	groupOrDecimals = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
)

// amount returns zero for a row that gives none.
func (f Format) amount(row table.Row) (int64, error) {
	for _, c := range []struct{ column, unit string }{{"amount_cents", "cents"}, {"amount_dollars", "dollars"}, {"amount", f.Unit}} {
		if value := row.Get(c.column); value != "" {
			cents, err := parseCents(value, c.unit)
			if err != nil {
				return 0, row.Fault(c.column, err)
			}
			return cents, nil
		}
	}
	return 0, nil
}

func parseCents(value, unit string) (int64, error) {
	if unit == "" {
		return 0, errors.New("it could be dollars or cents: name the column amount_dollars or amount_cents, or pass --amounts")
	}
	// A ledger writes money going out as -5.00 or (5.00). The kind says that already.
	bare := strings.Trim(ornaments.Replace(value), " +-()")
	if scientific.MatchString(bare) {
		exact, _ := new(big.Rat).SetString(bare)
		bare = exact.FloatString(120) // every digit that it can have
	}
	m := figure.FindStringSubmatch(bare)
	if bare == "" || m == nil || m[2] != "" && strings.Contains(m[1], m[2]) {
		return 0, errors.New("not an amount in whole cents: write $1,250.00 as 1250.00 dollars or 125000 cents")
	}
	whole, decimals := table.Fold(m[1]), (m[3] + "00")[:2]
	grouped := strings.Contains(bare, ",") && (unit == "cents" || strings.HasPrefix(value, "$"))
	switch {
	case groupOrDecimals.MatchString(bare) && !grouped:
		return 0, errors.New("the mark could be for thousands or decimals: write it with no thousands mark, and dollars with two decimals")
	case unit == "dollars":
		whole += decimals
	case decimals != "00" || strings.Contains(value, "$"):
		return 0, errors.New("cents are a whole number: if these are dollars, name the column amount_dollars")
	}
	cents, err := strconv.ParseInt("0"+whole, 10, 64)
	if err != nil || cents > monolithapi.MaxAmountCents {
		return 0, errors.New("more than any ACH payment can be")
	}
	return cents, nil
}
