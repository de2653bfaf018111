package monolith

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/achrelay/achrelay/monolithapi"
)

// typedAmount takes commas only between thousands, so that "12,50" is refused
// and not read as $1,250.
var typedAmount = regexp.MustCompile(`^\$? *(\d{0,15}|[1-9]\d{0,2}(?:,\d{3}){1,4})(?:\.(\d{0,2}))?$`)

// parseAmount reads dollars as people type them, and returns cents.
func parseAmount(text string) (int64, error) {
	parts := typedAmount.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, refuse("write the amount in dollars and cents, like 1,250.00")
	}
	cents, err := strconv.ParseInt(strings.ReplaceAll(parts[1], ",", "")+(parts[2] + "00")[:2], 10, 64)
	if err != nil {
		return 0, err
	}
	return cents, checkAmount(cents)
}

func checkAmount(cents int64) error {
	if cents < 1 || cents > monolithapi.MaxAmountCents {
		return refuse("the amount must be from $0.01 to %s", dollars(monolithapi.MaxAmountCents))
	}
	return nil
}

func dollars(cents int64) string {
	if cents < 0 {
		return "−" + dollars(-cents)
	}
	return fmt.Sprintf("$%s.%02d", humanize.Comma(cents/100), cents%100)
}
