// Package table reads a list as people really save it: CSV with any usual
// separator beneath any title, or JSON Lines, in UTF-8 or UTF-16.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	textencoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the most text that a table may hold.
const MaxBytes = 512 << 20

// Column is one that the caller wants. A heading matches its Name or an alias
// whatever the case, spaces and punctuation. Other headings are ignored.
type Column struct {
	Name    string
	Aliases []string
	// Required columns are what tells the header from a title.
	Required bool
}

// Row is a record that is not blank.
type Row struct {
	// Line is where it starts in the file, from 1.
	Line int

	columns []Column
	cells   []string
}

// Get returns a column's value without the space around it, or "".
func (r Row) Get(column string) string {
	return r.cells[slices.IndexFunc(r.columns, func(c Column) bool { return c.Name == column })]
}

// Fault names the line, the column and the value that a problem is with.
func (r Row) Fault(column string, problem error) error {
	return fmt.Errorf("line %d: %s %.60q: %w", r.Line, column, r.Get(column), problem)
}

// Read returns every row. Its errors name the line.
func Read(r io.Reader, columns ...Column) ([]Row, error) {
	decoded := transform.NewReader(r, textencoding.BOMOverride(textencoding.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, MaxBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > MaxBytes:
		return nil, fmt.Errorf("the file is over %d MiB: split it", MaxBytes>>20)
	case bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("the file is not text that can be read: save it as CSV in UTF-8")
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("the file is empty")
	}
	if start := jsonStart.FindSubmatchIndex(text); start != nil {
		return readJSON(text[start[2]:], 1+bytes.Count(text[:start[2]], []byte("\n")), newSchema(columns))
	}
	return readCSV(text, newSchema(columns))
}

// schema finds the wanted columns among a file's headings.
type schema struct {
	columns []Column
	index   map[string]int
}

func newSchema(columns []Column) schema {
	s := schema{columns, map[string]int{}}
	for i, c := range columns {
		for _, name := range append([]string{c.Name}, c.Aliases...) {
			s.index[Fold(name)] = i
		}
	}
	return s
}

// Fold keeps a word's letters and digits in lower case, so that "Payment ID",
// "paymentId" and "payment_id" are one.
func Fold(word string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, word)
}

// locate gives each column's place among the headings, or -1. A column's own
// name outranks an alias, and two headings of one rank are an error.
func (s schema) locate(headings []string) ([]int, error) {
	places := slices.Repeat([]int{-1}, len(s.columns))
	for _, exact := range []bool{true, false} {
		taken := slices.Clone(places)
		for at, heading := range headings {
			i, wanted := s.index[Fold(heading)]
			if !wanted || taken[i] >= 0 || exact != (Fold(heading) == Fold(s.columns[i].Name)) {
				continue
			}
			if places[i] >= 0 {
				return places, fmt.Errorf("both %q and %q could be the %s column: rename one", headings[places[i]], heading, s.columns[i].Name)
			}
			places[i] = at
		}
	}
	return places, nil
}

// lacks returns the required columns that have no place.
func (s schema) lacks(places []int) (names []string) {
	for i, c := range s.columns {
		if c.Required && places[i] < 0 {
			names = append(names, c.Name)
		}
	}
	return names
}

func (s schema) row(line int, places []int, values []string) Row {
	r := Row{Line: line, columns: s.columns, cells: make([]string, len(places))}
	for i, at := range places {
		if 0 <= at && at < len(values) {
			r.cells[i] = strings.TrimSpace(values[at])
		}
	}
	return r
}
