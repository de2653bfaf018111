// Package money writes amounts for people.
package money

import "strconv"

// Dollars writes cents as in $1,250.00.
func Dollars(cents int64) string {
	if cents < 0 {
		return "-" + Dollars(-cents)
	}
	whole := strconv.FormatInt(cents/100, 10)
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	return "$" + whole + "." + strconv.FormatInt(100+cents%100, 10)[1:]
}
