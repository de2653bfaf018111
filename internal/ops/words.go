package ops

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Plain spells out whatever in s could steer a terminal or reorder a line:
// escapes, line breaks and direction marks.
func Plain(s string) string {
	var plain strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			plain.WriteRune(r)
		} else {
			plain.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return plain.String()
}

// Span writes a duration in its two largest units.
func Span(d time.Duration) string {
	switch s := int(max(0, d.Seconds())); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm %ds", s/60, s%60)
	case s < 86400:
		return fmt.Sprintf("%dh %dm", s/3600, s%3600/60)
	default:
		return fmt.Sprintf("%dd %dh", s/86400, s%86400/3600)
	}
}

// Several writes "1 item" or "2,000 items".
func Several(n int, noun string) string { return english.Plural(n, noun, "") }

// Count is a number that may have been cut short, to bound what it costs.
type Count struct {
	N       int  `json:"count"`
	AtLeast bool `json:"at_least,omitempty"`
}

func (c Count) String() string {
	if c.AtLeast {
		return humanize.Comma(int64(c.N)) + "+"
	}
	return humanize.Comma(int64(c.N))
}

// Of writes "1 item" or "7,000+ items".
func (c Count) Of(noun string) string { return c.String() + " " + english.PluralWord(c.N, noun, "") }
