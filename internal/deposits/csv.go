package deposits

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/achrelay/achrelay/internal/money"
)

// WriteCSV writes a row for each batch, and beneath it one for each line. Their
// amounts have a column each, so that either column sums to the statement.
func (s *Statement) WriteCSV(w io.Writer) error {
	rows := [][]string{{"effective_date", "batch_id", "status", "kind", "batch_amount", "line_amount", "payment_id", "inferred", "processor_ref", "description", "flags"}}
	for _, d := range s.Deposits {
		rows = append(rows, []string{d.Date, d.ID, text(d.Status), "batch", decimal(d.AmountCents), "", "", "", "", text(d.Description), codes(d.Flags)})
		for _, l := range d.Lines {
			rows = append(rows, []string{
				d.Date, d.ID, text(d.Status), string(l.Kind), "", decimal(l.AmountCents),
				l.PaymentID, strconv.FormatBool(l.Inferred), text(l.Ref), text(l.Reason), codes(l.Flags),
			})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

var plainNumber = strings.NewReplacer("$", "", ",", "")

func decimal(cents int64) string { return plainNumber.Replace(money.Dollars(cents)) }

// formula also matches after a semicolon, where some locales start a new cell.
var formula = regexp.MustCompile(`(^|;)([\s"]*[=+\-@])`)

// text keeps a spreadsheet from running the processor's words.
func text(s string) string { return formula.ReplaceAllString(s, "$1'$2") }

func codes(flags []Flag) string {
	var list []string
	for _, f := range flags {
		list = append(list, f.Code)
	}
	return strings.Join(list, " ")
}
