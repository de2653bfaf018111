package roster

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/achrelay/achrelay/internal/table"
)

const (
	// MaxRows is far more merchants than one stage's reconciler could keep up with.
	MaxRows = 10_000
	// maxFaults keeps a fault in every row from filling the screen.
	maxFaults = 20
)

var columns = []table.Column{
	// It holds entity/location, or beside a location only the entity.
	{Name: "merchant", Aliases: []string{"merchant id", "entity", "entity id", "entity/location"}, Required: true},
	{Name: "location", Aliases: []string{"location id"}},
	{Name: "name", Aliases: []string{"firm", "firm name", "merchant name"}},
	{Name: "trust", Aliases: []string{"is trust", "trust account", "iolta", "type", "account type"}},
	{Name: "secret", Aliases: []string{"secret name", "secret arn", "credentials"}},
	{Name: "reconcile_from"},
	// Read only to be refused: ignored, it would leave the merchant on the shared key.
	{Name: "store_key", Aliases: []string{"client key", "password", "api key"}},
}

// Read returns a list's merchants, or the faults of its rows by line. A row that
// is repeated counts once.
func (r Rules) Read(list io.Reader, dates table.Dates) ([]Entry, error) {
	rows, err := table.Read(list, columns...)
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, errors.New("the list has no merchant beneath its headings")
	case len(rows) > MaxRows:
		return nil, fmt.Errorf("the list has %d rows, and the most is %d", len(rows), MaxRows)
	}
	dates = dates.Proved(rows, "reconcile_from")
	var (
		entries []Entry
		faults  []string
		lines   = map[string]int{}
		byID    = map[string]Entry{}
	)
	for _, row := range rows {
		e, err := r.entry(row, dates)
		switch first, repeated := byID[e.ID]; {
		case err != nil:
			for fault := range strings.Lines(err.Error()) {
				faults = append(faults, fmt.Sprintf("line %d: %s", row.Line, strings.TrimSpace(fault)))
			}
		case !repeated:
			entries, byID[e.ID], lines[e.ID] = append(entries, e), e, row.Line
		case !reflect.DeepEqual(first, e):
			faults = append(faults, fmt.Sprintf("line %d: merchant %s is also on line %d, with other details", row.Line, e.ID, lines[e.ID]))
		}
	}
	if more := len(faults) - maxFaults; more > 0 {
		faults = append(faults[:maxFaults], fmt.Sprintf("and %d more", more))
	}
	if faults != nil {
		return nil, errors.New(strings.Join(faults, "\n"))
	}
	return entries, nil
}

func (r Rules) entry(row table.Row, dates table.Dates) (Entry, error) {
	e := Entry{Name: strings.Join(strings.Fields(norm.NFC.String(row.Get("name"))), " "), Secret: row.Get("secret")}
	var idErr, trustErr, dayErr, keyErr error
	e.ID, idErr = r.merchantOf(row)
	e.Trust, trustErr = trustOf(row.Get("trust"))
	e.ReconcileFrom, dayErr = dayOf(row.Get("reconcile_from"), dates)
	if row.Get("store_key") != "" {
		keyErr = fmt.Errorf("a list must hold no key: put it in a secret under %s, and that secret's name in a secret column", r.SecretPrefix())
	}
	return e, errors.Join(idErr, checkName(e.Name), trustErr, r.checkSecret(e.Secret), dayErr, r.checkDay(e.ReconcileFrom), keyErr)
}

var (
	// wholeNumber is an id as a spreadsheet may dress it: 0700, 700.00 or 1,700.
	// It leaves out 1.000, which may be one or a thousand.
	wholeNumber = regexp.MustCompile(`^0*(\d+|[1-9]\d{0,2}(?:[,'\pZ]\d{3})+)(?:[.,]00?)?$`)
	notDigit    = regexp.MustCompile(`\D`)
)

func (r Rules) merchantOf(row table.Row) (string, error) {
	// Both '700/701 and ="700/701" are ways to keep a cell as text.
	cell := func(column string) string { return strings.Trim(row.Get(column), `'="`) }
	if r.Stripe {
		return cell("merchant"), r.CheckID(cell("merchant"))
	}
	number := func(s string) string {
		if m := wholeNumber.FindStringSubmatch(strings.TrimSpace(s)); m != nil {
			return notDigit.ReplaceAllString(m[1], "")
		}
		return s
	}
	entity, location, whole := strings.Cut(cell("merchant"), "/")
	if !whole {
		location = cell("location")
	}
	id := number(entity) + "/" + number(location)
	if err := r.CheckID(strings.Trim(id, "/")); err != nil {
		return "", fmt.Errorf("%w; if a spreadsheet changed it, format its cells as text, or give entity and location a column each", err)
	}
	if apart := cell("location"); wholeNumber.MatchString(apart) && number(apart) != number(location) {
		return "", fmt.Errorf("merchant %s: the location column says %s", id, apart)
	}
	return id, nil
}

func trustOf(cell string) (*bool, error) {
	if cell == "" {
		return nil, nil
	}
	switch strings.ToLower(cell) {
	case "yes", "y", "true", "t", "1", "x", "trust", "iolta":
		return new(true), nil
	case "no", "n", "false", "f", "0", "operating":
		return new(false), nil
	}
	return nil, fmt.Errorf("trust %.60q: must be yes or no", cell)
}

func dayOf(cell string, dates table.Dates) (time.Time, error) {
	if cell == "" {
		return time.Time{}, nil
	}
	t, err := dates.Parse(cell)
	if err != nil {
		return time.Time{}, fmt.Errorf("reconcile_from %.60q: %w", cell, err)
	}
	return t.Truncate(24 * time.Hour), nil
}
