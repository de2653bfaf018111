package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	separators = ",;\t|"
	// titleLines is how far down a header is looked for.
	titleLines = 30
)

type header struct {
	line      int
	separator rune
	headings  []string
	places    []int
	// body is the text beneath it.
	body []byte
}

func newReader(text []byte, separator rune) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

// findHeader returns the first line that names every required column, under the
// separator that finds the most columns in it.
func findHeader(text []byte, s schema) (header, error) {
	best, most := header{places: slices.Repeat([]int{-1}, len(s.columns))}, 0
	for number := 1; number <= titleLines && len(text) > 0; number++ {
		var line []byte
		line, text, _ = bytes.Cut(text, []byte("\n"))
		for _, separator := range separators {
			headings, _ := newReader(line, separator).Read() // a title need not be CSV
			places, err := s.locate(headings)
			if err != nil {
				return best, fmt.Errorf("line %d: %w", number, err)
			}
			found := len(slices.DeleteFunc(slices.Clone(places), func(at int) bool { return at < 0 }))
			if found > most || found > 0 && len(s.lacks(places)) < len(s.lacks(best.places)) {
				best, most = header{number, separator, headings, places, text}, found
			}
		}
		if most > 0 && s.lacks(best.places) == nil {
			return best, nil
		}
	}
	lacking := strings.Join(s.lacks(best.places), ", ")
	if most == 0 {
		return best, fmt.Errorf("lines 1 to %d hold no header: add one that names %s", titleLines, lacking)
	}
	return best, fmt.Errorf("line %d: the header has no column for %s: add or rename one", best.line, lacking)
}

func readCSV(text []byte, s schema) ([]Row, error) {
	h, err := findHeader(text, s)
	if err != nil {
		return nil, err
	}
	var rows []Row
	for r := newReader(h.body, h.separator); ; {
		values, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w: quote the whole value, and double each quote within it", h.line+bad.StartLine, bad.Err)
		}
		line, _ := r.FieldPos(0)
		switch {
		case blank(values), slices.Equal(values, h.headings): // joined files repeat their header
		case !blank(values[min(len(values), len(h.headings)):]):
			return nil, fmt.Errorf("line %d: %d values under %d headings: quote any value that holds %q", h.line+line, len(values), len(h.headings), h.separator)
		default:
			rows = append(rows, s.row(h.line+line, h.places, values))
		}
	}
}

func blank(values []string) bool {
	return !slices.ContainsFunc(values, func(v string) bool { return strings.TrimSpace(v) != "" })
}
