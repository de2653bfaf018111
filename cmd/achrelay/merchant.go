package main

import (
	"context"
	"math"
	"os"
	"time"

	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/roster"
	"github.com/achrelay/achrelay/internal/table"
)

type merchantCommands struct {
	Add    merchantAddCommand    `cmd:"" help:"Set one merchant up, or change it."`
	Import merchantImportCommand `cmd:"" help:"Set up the merchants in a CSV file."`
	List   merchantListCommand   `cmd:"" help:"List every merchant and how it stands."`
	Check  merchantCheckCommand  `cmd:"" help:"Test merchants' credentials at the processor."`
}

type merchantAddCommand struct {
	Merchant      string    `arg:"" help:"In the processor's terms, such as 700/701."`
	Name          string    `help:"What people call it."`
	Trust         *bool     `negatable:"" help:"It is a trust account, so a fee taken from it is flagged."`
	Secret        string    `placeholder:"NAME|ARN" help:"The secret that holds its own credentials, or \"shared\" for the stage's."`
	ReconcileFrom time.Time `placeholder:"YYYY-MM-DD" help:"Read its reports from the start of this day, in UTC, as far as they reach."`
	operatorFlags
	jsonFlag
}

func (merchantAddCommand) Help() string {
	return `A merchant on the stage's credentials needs no set-up to take payments. An option that you leave out keeps its value.

Examples:

	achrelay merchant add 700/702 --name "Firm A trust" --trust
	achrelay merchant add 710/711 --secret achrelay/prod/merchants/firm-b`
}

func (c merchantAddCommand) Run(ctx context.Context, term terminal) error {
	o, err := c.operator(ctx, term)
	if err != nil {
		return err
	}
	return enrol(ctx, term, o, c.jsonFlag, roster.Entry{ID: c.Merchant, Name: c.Name, Trust: c.Trust, Secret: c.Secret, ReconcileFrom: c.ReconcileFrom})
}

type merchantImportCommand struct {
	File   *os.File `arg:"" help:"The list, or - for standard input."`
	DryRun bool     `help:"Show the list as it was read, and change nothing."`
	table.Dates
	operatorFlags
	jsonFlag
}

func (merchantImportCommand) Help() string {
	return `The columns are merchant (or entity and location), and optionally name, trust, secret and reconcile_from. An empty cell keeps the merchant's value. Nothing is written unless every row passes, and a second import changes nothing.

Examples:

	achrelay merchant import firms.csv --dry-run
	achrelay merchant import firms.csv`
}

func (c merchantImportCommand) Run(ctx context.Context, term terminal) error {
	defer c.File.Close()
	o, err := c.operator(ctx, term)
	if err != nil {
		return err
	}
	entries, err := o.Rules().Read(c.File, c.Dates)
	if err != nil {
		return ops.Refuse("nothing was imported:\n%v", err)
	}
	if !c.DryRun {
		return enrol(ctx, term, o, c.jsonFlag, entries...)
	}
	return c.print(term, map[string]any{"merchants": entries}, func() {
		rows := [][]string{{"MERCHANT", "NAME", "TRUST", "SECRET", "RECONCILE FROM"}}
		for _, e := range entries {
			var trust, from string
			if e.Trust != nil {
				trust = yesOrNo(*e.Trust)
			}
			if !e.ReconcileFrom.IsZero() {
				from = e.ReconcileFrom.Format(time.DateOnly)
			}
			rows = append(rows, []string{e.ID, e.Name, trust, e.Secret, from})
		}
		term.table(rows)
	})
}

func enrol(ctx context.Context, term terminal, o *ops.Operator, format jsonFlag, entries ...roster.Entry) error {
	done, err := o.Enrol(ctx, entries, term.progress("merchants set up"))
	if err != nil {
		return err
	}
	return format.print(term, done, func() {
		term.say("%s: %d added, %d changed, %d unchanged.", ops.Several(len(entries), "merchant"), len(done.Added), len(done.Changed), len(done.Unchanged))
		if n := len(done.BeyondReports); n > 0 {
			term.say("")
			term.say("Reports reach back only to %s UTC, and the date for %s is earlier.", done.LookBack.Format("2006-01-02 15:04"), ops.Several(n, "merchant"))
			term.say("From then on, returns will be found, however old their payments are. Before then,")
			term.say("only payments that the relay already knows are looked up: get any other return")
			term.say("from the processor's portal. The report-gap alarm will ring for this.")
		}
	})
}

type merchantListCommand struct {
	operatorFlags
	jsonFlag
}

func (c merchantListCommand) Run(ctx context.Context, term terminal) error {
	o, err := c.operator(ctx, term)
	if err != nil {
		return err
	}
	page, err := o.Merchants(ctx, "", math.MaxInt)
	if err != nil {
		return err
	}
	type listed struct {
		ID     string    `json:"id"`
		Name   string    `json:"name,omitempty"`
		Trust  bool      `json:"trust"`
		Secret string    `json:"secret,omitempty"`
		State  string    `json:"state"`
		Why    string    `json:"why,omitempty"`
		ReadTo time.Time `json:"reports_read_to"`
	}
	list, rows := []listed{}, [][]string{{"MERCHANT", "NAME", "TRUST", "OWN KEY", "STATE", "REPORTS READ TO", "WHY"}}
	for _, m := range page.Merchants {
		state, why := ops.Standing(m, o.Now())
		list = append(list, listed{m.ID, m.Name, m.Trust, m.Secret, state, why, m.Cursor})
		rows = append(rows, []string{m.ID, m.Name, yesOrNo(m.Trust), yesOrNo(m.Secret != ""), state, ops.Span(o.Now().Sub(m.Cursor)) + " ago", why})
	}
	return c.print(term, map[string]any{"merchants": list}, func() {
		if len(list) == 0 {
			term.say("No merchants yet. Each shows here with its first payment, or with `achrelay merchant add`.")
			return
		}
		term.table(rows)
	})
}

func yesOrNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}
