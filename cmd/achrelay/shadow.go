package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // for --zone, on a system with no database of its own

	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/shadow/compare"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/internal/table"
)

type shadowCommands struct {
	Report shadowReportCommand `cmd:"" help:"Compare a shadow stage's record with what your old path did."`
}

type shadowReportCommand struct {
	Legacy   string         `required:"" type:"existingfile" placeholder:"FILE" help:"The old path's export, as CSV or JSON Lines."`
	From     string         `placeholder:"TIME" help:"The start of the span. The default is when both sides had begun."`
	To       string         `placeholder:"TIME" help:"Its end. The default is the export's last row."`
	Grace    *time.Duration `placeholder:"DURATION" help:"How far either side may lag. The default is 12 report lags: a day on AWS."`
	Need     map[string]int `mapsep:"," default:"debit=100,settled=100,returned=5" help:"How many of each kind must agree."`
	Examples uint16         `default:"3" help:"The payments to show for each difference."`
	Amounts  string         `enum:",cents,dollars" default:"" placeholder:"cents|dollars" help:"The unit of a column named just amount."`
	Zone     string         `default:"UTC" help:"The zone of times that name none, such as America/Chicago."`
	table.Dates
	stageFlags
	jsonFlag
}

func (shadowReportCommand) Help() string {
	return `The export has a row for each call made and each fact booked, with the columns payment_id, kind, at and amount_cents. docs/adopting.md lists the others.

Exits 0 for the same, 5 for different, 3 for too little evidence, and 4 for an export that cannot be read.

Example:

	achrelay shadow report --stage shadow --legacy old-path.csv`
}

func (c shadowReportCommand) Run(ctx context.Context, term terminal) (err error) {
	if c.Dates.Zone, err = time.LoadLocation(c.Zone); err != nil {
		return ops.Refuse("--zone: %v", err)
	}
	o, err := c.options()
	if err != nil {
		return err
	}
	h, err := c.open(ctx, term)
	if err != nil {
		return err
	}
	if o.Now, o.Grace = h.Now(), 12*h.ReportLag; c.Grace != nil {
		o.Grace = *c.Grace
	}
	file, err := os.Open(c.Legacy)
	if err != nil {
		return err
	}
	defer file.Close()
	old, err := compare.ReadExport(file, compare.Format{Dates: c.Dates, Unit: c.Amounts})
	if err != nil {
		return ops.Refuse("cannot read %s:\n%v", c.Legacy, err)
	}
	record, err := compare.ReadRecord(ctx, store.New(h), old, o)
	if err != nil {
		return fmt.Errorf("read the record: %w", err)
	}
	if len(record) == 0 {
		return fmt.Errorf("%w: stage %s recorded nothing on the export's days. Check the dates, and that it is the shadow stage", ops.ErrNotFound, h.Stage)
	}
	report := compare.Compare(old, record, o)
	if err := c.print(term, report, func() { showComparison(term, report, o.Grace) }); err != nil {
		return err
	}
	return map[compare.Verdict]error{
		compare.Differs:   fmt.Errorf("the two paths differ: %w", errNeedsPerson),
		compare.TooLittle: fmt.Errorf("enough evidence was %w", ops.ErrNotFound),
	}[report.Verdict]
}

func (c shadowReportCommand) options() (o compare.Options, err error) {
	o = compare.Options{Need: c.Need, Examples: int(c.Examples)}
	if o.From, err = c.Parse(c.From); err != nil && c.From != "" {
		return o, ops.Refuse("--from %q: %v", c.From, err)
	}
	if o.To, err = c.Parse(c.To); err != nil && c.To != "" {
		return o, ops.Refuse("--to %q: %v", c.To, err)
	}
	if c.To != "" && !o.From.Before(o.To) {
		return o, ops.Refuse("--from must be before --to")
	}
	if c.Grace != nil && *c.Grace < 0 {
		return o, ops.Refuse("--grace cannot be negative")
	}
	for kind := range c.Need {
		if !slices.Contains(compare.Kinds(), kind) {
			return o, ops.Refuse("--need: %q is not one of %s", kind, strings.Join(compare.Kinds(), ", "))
		}
	}
	return o, nil
}

func showComparison(term terminal, r *compare.Report, grace time.Duration) {
	term.say("%d payments from %s to %s, with %s of grace", r.Payments, r.From.Format(time.RFC3339), r.To.Format(time.RFC3339), grace)
	for _, d := range r.Differences {
		term.say("")
		term.say("%d %s: %s", d.Count, strings.TrimSpace(string(d.Class)+" "+d.Field), d.Kind+map[compare.Class]string{
			compare.Missing: ", by the old path only", compare.Extra: ", by the shadow only",
		}[d.Class])
		for _, e := range d.Examples {
			if d.Field == "" {
				term.say("  %s", e.Payment)
			} else {
				term.say("  %s  old path %s, shadow %s", e.Payment, e.Old, e.Shadow)
			}
		}
	}
	counts := func(title string, names []string, count map[string]int) {
		var rows [][]string
		for _, name := range names {
			if count[name] > 0 {
				rows = append(rows, []string{"  " + name, strconv.Itoa(count[name])})
			}
		}
		if rows != nil {
			term.say("")
			term.say("%s", title)
			term.table(rows)
		}
	}
	counts("Agreed", compare.Kinds(), r.Agreed)
	counts("Set aside", slices.Sorted(maps.Keys(r.SetAside)), r.SetAside)
	counts("Still needed", compare.Kinds(), r.Lacking)
	term.say("")
	if r.TooShort {
		term.say("The span is within twice the grace, so what is missing or extra may not show: export more, or shorten --grace.")
	}
	if len(r.Unproved) > 0 {
		term.say("This proves nothing about: %s", strings.Join(r.Unproved, ", "))
	}
	if len(r.Uncompared) > 0 {
		term.say("Fields never compared: %s", strings.Join(r.Uncompared, ", "))
	}
	term.say("Verdict: %s", strings.ReplaceAll(string(r.Verdict), "_", " "))
}
