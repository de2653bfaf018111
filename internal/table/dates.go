package table

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Order says how to read 01/02/2027.
type Order string

const (
	MonthFirst Order = "mdy"
	DayFirst   Order = "dmy"
)

// Dates reads dates and times. Its tags make it a command's options.
type Dates struct {
	Order Order `name:"date-order" enum:",mdy,dmy" default:"" placeholder:"mdy|dmy" help:"How to read a date such as 01/02/2027."`
	// Zone is that of a time which names none. Nil is UTC.
	Zone *time.Location `kong:"-"`
}

var (
	ErrAmbiguousDate = errors.New("the day and the month could be either way round: pass --date-order mdy or dmy, or write it as 2027-01-31")
	errNotDate       = errors.New("not a date that can be read: write it as 2027-01-31 or 2027-01-31T14:05:00Z")
	errZoneName      = errors.New("a zone's abbreviation can mean several zones: write its offset, such as -05:00")
)

var (
	clockPart = regexp.MustCompile(`^(.+?)(?:T|,? (?:AT )?)(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([AP]M)? ?([A-Z]*) ?([+-]\d\d(?::?\d\d)?)?$`)
	weekday   = regexp.MustCompile(`^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? `)
	unixTime  = regexp.MustCompile(`^(\d{10})(\d{3}|\.\d+)?$`)
	spaced    = strings.NewReplacer("-", " ", "/", " ", ".", " ", ",", " ")

	plainDays   = []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2 Jan 06"}
	orderedDays = map[Order][]string{MonthFirst: {"1 2 2006", "1 2 06"}, DayFirst: {"2 1 2006", "2 1 06"}}
	clocks      = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"}
	offsets     = []string{"-07:00", "-0700", "-07"}
)

// Parse reads a date, with or without a time. It never guesses an order.
func (d Dates) Parse(value string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, value); err == nil {
		return t.UTC(), nil
	}
	if m := unixTime.FindStringSubmatch(value); m != nil {
		seconds, err := strconv.ParseInt(m[1], 10, 64)
		return time.Unix(seconds, 0).UTC(), err
	}
	value = weekday.ReplaceAllString(strings.ToUpper(oneSpace(value)), "")
	m := clockPart.FindStringSubmatch(value)
	if m == nil {
		m = []string{value, value, "0:00", "", "", ""}
	}
	day, err := d.day(oneSpace(spaced.Replace(m[1])))
	if err != nil {
		return day, err
	}
	clock, ok := parseAny(clocks, m[2]+m[3])
	if !ok {
		return clock, errNotDate
	}
	zone, err := d.zone(m[4], m[5])
	return time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), zone).UTC(), err
}

func (d Dates) day(value string) (time.Time, error) {
	if t, ok := parseAny(plainDays, value); ok {
		return t, nil
	}
	monthFirst, isMonthFirst := parseAny(orderedDays[MonthFirst], value)
	dayFirst, isDayFirst := parseAny(orderedDays[DayFirst], value)
	switch {
	case d.Order == "" && isMonthFirst && isDayFirst && !monthFirst.Equal(dayFirst):
		return time.Time{}, ErrAmbiguousDate
	case isMonthFirst && d.Order != DayFirst:
		return monthFirst, nil
	case isDayFirst && d.Order != MonthFirst:
		return dayFirst, nil
	case isMonthFirst || isDayFirst:
		return time.Time{}, errors.New("not in the order " + string(d.Order) + ": write every date the same way")
	}
	return time.Time{}, errNotDate
}

func (d Dates) zone(name, offset string) (*time.Location, error) {
	if t, ok := parseAny(offsets, offset); ok {
		_, seconds := t.Zone()
		return time.FixedZone("", seconds), nil
	}
	switch {
	case offset != "":
		return time.UTC, errNotDate
	case name == "":
		return cmp.Or(d.Zone, time.UTC), nil
	case name == "Z", name == "UTC", name == "GMT":
		return time.UTC, nil
	}
	return time.UTC, errZoneName
}

// Proved returns d with the order that a column proves, by its first date such
// as 31/01/2027. An order that was given stands.
func (d Dates) Proved(rows []Row, column string) Dates {
	for i := 0; d.Order == "" && i < len(rows); i++ {
		_, notMonthFirst := Dates{Order: MonthFirst}.Parse(rows[i].Get(column))
		_, notDayFirst := Dates{Order: DayFirst}.Parse(rows[i].Get(column))
		switch {
		case notMonthFirst == nil && notDayFirst != nil:
			d.Order = MonthFirst
		case notMonthFirst != nil && notDayFirst == nil:
			d.Order = DayFirst
		}
	}
	return d
}

func parseAny(layouts []string, value string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, value); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

func oneSpace(s string) string { return strings.Join(strings.Fields(s), " ") }
