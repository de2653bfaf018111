// Package redact makes other parties' free text fit to store, log and show.
package redact

import (
	"regexp"
	"strings"
)

const maxBytes = 500

// A routing number has nine digits, and nearly every account number as many.
var bankNumber = regexp.MustCompile(`\d{5,}(\d{4})`)

// Text clips s and masks all but the last four digits of any long number.
func Text(s string) string {
	if len(s) > maxBytes {
		// Cut the digits at the edge too: they may be most of a number.
		s = strings.TrimRight(strings.ToValidUTF8(s[:maxBytes], ""), "0123456789") + "…"
	}
	return bankNumber.ReplaceAllString(s, "…$1")
}
