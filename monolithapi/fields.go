package monolithapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	// MaxAmountCents is the most that an ACH entry's ten digits hold.
	MaxAmountCents = 9_999_999_999
	// MaxMessageBytes bounds a command, an event and a webhook's body.
	MaxMessageBytes = 256 << 10

	maxNameBytes = 128
)

// FieldError names the field that makes a message invalid. It never quotes
// the value, which could be a bank number sent by mistake.
type FieldError struct {
	Field string
	Rule  string
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Rule }

// fields reads a JSON object one field at a time and keeps the first fault,
// so that one bad field does not hide a readable payment id. A null or blank
// field counts as absent.
type fields struct {
	raw map[string]json.RawMessage
	err error
}

func readFields(body []byte) (*fields, error) {
	if len(body) > MaxMessageBytes {
		return nil, fmt.Errorf("the message is over %d KiB", MaxMessageBytes>>10)
	}
	var f fields
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), &f.raw)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("the message is not JSON: it breaks at byte %d", syntax.Offset)
	}
	if err != nil || f.raw == nil {
		return nil, errors.New("the message is not a JSON object")
	}
	return &f, nil
}

func (f *fields) fail(name, rule string) {
	if f.err == nil {
		f.err = &FieldError{name, rule}
	}
}

func (f *fields) text(name string) string {
	var s string
	if raw, ok := f.raw[name]; ok && json.Unmarshal(raw, &s) != nil {
		f.fail(name, "must be a string")
	}
	return strings.TrimSpace(s)
}

// wholeNumber also matches 1250.0, which is exact and is how Ruby writes a
// whole Float.
var wholeNumber = regexp.MustCompile(`^([1-9]\d{0,17})(\.0+)?$`)

// count reads a whole number from 1 to limit, without passing through a float.
func (f *fields) count(name string, limit int64) int64 {
	raw, ok := f.raw[name]
	if !ok || string(raw) == "null" {
		return 0
	}
	if digits := wholeNumber.FindSubmatch(raw); digits != nil {
		if n, _ := strconv.ParseInt(string(digits[1]), 10, 64); n <= limit {
			return n
		}
	}
	f.fail(name, countRule(limit))
	return 0
}

func countRule(limit int64) string {
	most := strconv.FormatInt(limit, 10)
	for i := len(most) - 3; i > 0; i -= 3 { // or it would be masked as a bank number
		most = most[:i] + "," + most[i:]
	}
	return "must be a whole number from 1 to " + most + ", written as a JSON number"
}

// timeLayouts are RFC 3339 and the spellings of Ruby's strftime and Time#to_s.
// All carry a zone: a time without one is ambiguous.
var timeLayouts = []string{
	time.RFC3339,
	"2006-01-02T15:04:05Z0700",
	"2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04:05 -0700",
	"2006-01-02 15:04:05 UTC",
}

func (f *fields) time(name string) time.Time {
	s := strings.ToUpper(f.text(name))
	if s == "" {
		return time.Time{}
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, s); err == nil && t.UTC().Year() >= 1970 && t.UTC().Year() <= 9999 {
			return t.UTC()
		}
	}
	f.fail(name, "must be a time with a zone, like 2027-01-05T00:00:00Z")
	return time.Time{}
}

// checkName bounds the identifiers that travel on as keys and into requests.
func checkName(field, value string) error {
	if len(value) > maxNameBytes || strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return &FieldError{field, fmt.Sprintf("must be at most %d printable characters", maxNameBytes)}
	}
	return nil
}
