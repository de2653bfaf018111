package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// jsonStart finds the first object, beneath any comment lines.
var jsonStart = regexp.MustCompile(`^(?:\s*(?:#|//).*\n)*\s*((?:\[\s*)?\{\s*")`)

// readJSON reads objects one after another, or in one array.
func readJSON(text []byte, line int, s schema) ([]Row, error) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber() // a number stays as it was written
	inArray := text[0] == '['
	if inArray {
		_, _ = d.Token() // the bracket, which has been seen
	}
	var rows []Row
	var keys []string
	var places []int
	counted := 0
	advance := func() {
		next := len(text) - len(bytes.TrimLeft(text[d.InputOffset():], ", \t\n"))
		line, counted = line+bytes.Count(text[counted:next], []byte("\n")), next
	}
	for advance(); d.More(); advance() {
		var object map[string]any
		err := d.Decode(&object)
		if err != nil {
			return nil, fmt.Errorf("line %d: not a JSON object: %w", line, err)
		}
		if these := slices.Sorted(maps.Keys(object)); places == nil || !slices.Equal(these, keys) {
			keys = these
			if places, err = s.locate(keys); err != nil {
				return nil, fmt.Errorf("line %d: %w", line, err)
			}
		}
		if lacking := s.lacks(places); lacking != nil {
			return nil, fmt.Errorf("line %d: the object has no %s", line, strings.Join(lacking, ", "))
		}
		values := make([]string, len(keys))
		for i, key := range keys {
			if v := object[key]; v != nil {
				values[i] = fmt.Sprint(v)
			}
		}
		rows = append(rows, s.row(line, places, values))
	}
	if rest := string(bytes.TrimSpace(text[counted:])); inArray && rest != "]" || !inArray && rest != "" {
		return nil, fmt.Errorf("line %d: the JSON does not end properly", line)
	}
	return rows, nil
}
