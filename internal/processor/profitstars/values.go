package profitstars

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a Lambda or a scratch image has no zone files
	"unicode"

	"github.com/achrelay/achrelay/monolithapi"
)

// central is the vendor's zone. The embedded database holds it.
var central, _ = time.LoadLocation("America/Chicago")

func formatTime(t time.Time) string { return t.In(central).Format("2006-01-02T15:04:05.999-07:00") }

// parseTime refuses .NET's first and last dates, which stand for "none".
func parseTime(s string) (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, s)
	if err != nil {
		t, err = time.ParseInLocation("2006-01-02T15:04:05", s, central)
	}
	return t.UTC(), err == nil && t.Year() >= 1970 && t.Year() < 9999
}

func formatDollars(cents int64) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

// dollars has room for a batch, which can be larger than any one payment.
var dollars = regexp.MustCompile(`^(-?\d{1,11})(?:\.(\d{1,2})0*)?$`)

// parseSignedCents refuses a fraction of a cent. It never rounds.
func parseSignedCents(s string) (int64, bool) {
	parts := dollars.FindStringSubmatch(s)
	if parts == nil {
		return 0, false
	}
	cents, err := strconv.ParseInt(parts[1]+(parts[2] + "00")[:2], 10, 64)
	return cents, err == nil
}

// parseCents reads one payment's amount. It drops a sign, as a report may put on
// a return or a credit.
func parseCents(s string) (int64, bool) {
	cents, ok := parseSignedCents(s)
	cents = max(cents, -cents)
	return cents, ok && cents > 0 && cents <= monolithapi.MaxAmountCents
}

// parseID gives a transaction number as a payment id, if it is one.
func parseID(number string) (string, bool) {
	return strings.ToLower(number), monolithapi.IsUUID(number)
}

var referenceShape = regexp.MustCompile(`^[!-~]{1,64}$`)

// reference is a row's reference number, if it is fit to be a key.
func reference(e *element) string { return referenceShape.FindString(e.get("ReferenceNumber")) }

// fold makes an enum and its display name equal: Invalid__Closed_Account and
// "Invalid / Closed Account".
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// byName turns lists of the vendor's names into a table keyed by [fold].
func byName[T comparable](names map[T]string) map[string]T {
	table := map[string]T{}
	for meaning, list := range names {
		for name := range strings.FieldsSeq(list) {
			table[fold(name)] = meaning
		}
	}
	return table
}

// firstLine is bounded, so that matching it is quick.
func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line[:min(len(line), 1000)])
}

// bankNumber matches from four digits, the shortest account number.
var bankNumber = regexp.MustCompile(`\d{4,}`)

// clip makes the vendor's words fit for a log or an event.
func clip(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	text = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, firstLine(text))
	return fmt.Sprintf("%.200s", bankNumber.ReplaceAllString(text, "***"))
}
