// Package returnrate holds a merchant's returned debits against Nacha's limits.
package returnrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/achrelay/achrelay/internal/store"
)

// Share is a part of a merchant's debits, in hundredths of a percent.
type Share int

const whole Share = 10_000

func (s Share) String() string { return fmt.Sprintf("%d.%02d%%", s/100, s%100) }

// Short leaves out the zeros at the end.
func (s Share) Short() string {
	return strings.TrimSuffix(strings.TrimRight(s.String(), "0%"), ".") + "%"
}

// Limit is the most of a merchant's debits that may come back with some codes.
type Limit struct {
	Name string `json:"name"`
	// Codes is empty for the limit on all returns.
	Codes []string `json:"-"`
	Max   Share    `json:"limit_basis_points"`
}

// Limits are Nacha's three.
var Limits = []Limit{
	{"unauthorized", []string{"R05", "R07", "R10", "R11", "R29", "R51"}, 50},
	{"administrative", []string{"R02", "R03", "R04"}, 300},
	{"overall", nil, 1500},
}

// Warning is four fifths of the limit.
func (l Limit) Warning() Share { return l.Max * 4 / 5 }

// Stripe's words each stand for several codes, nearly all under one limit. They
// count as one of those, since a rate that errs high only warns early.
var countsAs = map[string]string{
	"DEBIT_NOT_AUTHORIZED":         "R10",
	"BANK_ACCOUNT_INVALID_DETAILS": "R03", "INCORRECT_ACCOUNT_DETAILS": "R03", "NO_ACCOUNT": "R03",
}

// Counts reports whether a return with this code counts towards the limit.
func (l Limit) Counts(code string) bool {
	return l.Codes == nil || slices.Contains(l.Codes, cmp.Or(countsAs[code], code))
}

// Level says how a rate stands.
type Level string

const (
	Fine Level = "ok"
	// Few is a high rate that rests on too little to ring an alarm.
	Few  Level = "few"
	Near Level = "near"
	Over Level = "over"
)

// Alarms reports whether the level needs a person.
func (l Level) Alarms() bool { return l == Near || l == Over }

func (l Level) rank() int { return slices.Index([]Level{Fine, Few, Near, Over}, l) }

// Below enoughDebits a single return breaks the strictest limit, so there it
// takes enoughReturns to make a pattern.
const (
	enoughDebits  = 200
	enoughReturns = 3
)

// Rate is a merchant's standing against one limit.
type Rate struct {
	Limit
	Returns int `json:"returns"`
	// Share is rounded down. Returns of older debits can outnumber the debits,
	// and it then stays at 100%.
	Share Share `json:"basis_points"`
	Level Level `json:"level"`
}

// Verdict puts the level in words.
func (r Rate) Verdict() string {
	switch r.Level {
	case Fine:
		return "within limits"
	case Few:
		return "too few to judge"
	default:
		return string(r.Level) + " the " + r.Name + " limit"
	}
}

// Compare orders rates by how much they need a person.
func (r Rate) Compare(other Rate) int {
	if by := r.Level.rank() - other.Level.rank(); by != 0 {
		return by
	}
	return int(r.Share*other.Max - other.Share*r.Max)
}

// Standing is a merchant's standing against all of [Limits], in their order.
type Standing struct {
	Level Level  `json:"level"`
	Rates []Rate `json:"rates"`
}

// Worst is the rate that sets the level.
func (s Standing) Worst() Rate { return slices.MaxFunc(s.Rates, Rate.Compare) }

// Of judges a count.
func Of(count store.Returns) (s Standing) {
	for _, limit := range Limits {
		s.Rates = append(s.Rates, limit.judge(count))
	}
	s.Level = s.Worst().Level
	return s
}

func (l Limit) judge(count store.Returns) Rate {
	r := Rate{Limit: l}
	for code, n := range count.ByCode {
		if l.Counts(code) {
			r.Returns += n
		}
	}
	debits := Share(max(count.Debits, r.Returns, 1))
	returned := Share(r.Returns) * whole
	switch r.Share = returned / debits; {
	case r.Share < l.Warning():
		r.Level = Fine
	case count.Debits < enoughDebits && r.Returns < enoughReturns:
		r.Level = Few
	case returned > l.Max*debits:
		r.Level = Over
	default:
		r.Level = Near
	}
	return r
}
