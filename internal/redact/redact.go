// Package redact makes other parties' free text fit to store, log and show.
package redact

import (
	"regexp"
	"strings"
)

const (
	maxBytes   = 500
	uuidLength = 36
)

// A routing number has nine digits, and nearly every account number eight or
// more. A UUID is matched whole so that its own digits are left alone.
var longNumber = regexp.MustCompile(`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|\d{8,}`)

// Text clips s and masks all but the last four digits of any long number.
func Text(s string) string {
	if len(s) > maxBytes {
		// Cut the digits at the edge too: they may be most of a number.
		s = strings.TrimRight(strings.ToValidUTF8(s[:maxBytes], ""), "0123456789") + "…"
	}
	return longNumber.ReplaceAllStringFunc(s, func(match string) string {
		if len(match) == uuidLength && match[8] == '-' {
			return match
		}
		return "…" + match[len(match)-4:]
	})
}
