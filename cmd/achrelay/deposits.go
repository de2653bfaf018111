package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/achrelay/achrelay/internal/deposits"
	"github.com/achrelay/achrelay/internal/money"
	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/roster"
	"github.com/achrelay/achrelay/internal/store"
)

type depositsCommand struct {
	Merchant string    `required:"" placeholder:"MERCHANT" help:"Whose account."`
	From     time.Time `required:"" placeholder:"YYYY-MM-DD" help:"The first effective date."`
	To       time.Time `required:"" placeholder:"YYYY-MM-DD" help:"The last effective date."`
	CSV      bool      `xor:"format" help:"Print the result as CSV."`
	JSON     bool      `xor:"format" help:"Print the result as JSON."`
	Check    bool      `help:"Exit 5 if anything is flagged."`
	stageFlags
}

func (depositsCommand) Help() string {
	return `Asks the processor for each settlement batch and its lines, and changes nothing.

Examples:

	achrelay deposits --merchant 700/702 --from 2027-01-01 --to 2027-01-31
	achrelay deposits --merchant 700/702 --from 2027-01-01 --to 2027-01-31 --csv > january.csv`
}

func (c depositsCommand) Run(ctx context.Context, term terminal) error {
	if c.To.Before(c.From) || c.To.After(c.From.AddDate(1, 0, 0)) {
		return ops.Refuse("--to must not be before --from, nor more than a year after it")
	}
	h, err := c.open(ctx, term)
	if err != nil {
		return err
	}
	reader, err := deposits.Open(ctx, h)
	if errors.Is(err, errors.ErrUnsupported) {
		return ops.Refuse("%v", err)
	} else if err != nil {
		return err
	}
	if err := roster.RulesOf(h).CheckID(c.Merchant); err != nil {
		return ops.Refuse("%v", err)
	}
	// A mistyped merchant has no batches, which would pass for a clean month.
	if m, err := store.New(h).Merchant(ctx, c.Merchant); m == nil {
		return cmp.Or(err, fmt.Errorf("merchant %s was %w: check it, or add it with `achrelay merchant add`", c.Merchant, ops.ErrNotFound))
	}
	reader.Progress = term.progress("batches read")
	s, err := reader.Read(ctx, c.Merchant, c.From, c.To)
	switch {
	case err != nil:
	case c.CSV:
		err = s.WriteCSV(term.out)
	case c.JSON:
		err = term.json(s)
	default:
		printStatement(term, s)
	}
	if err == nil && c.Check && s.Flagged > 0 {
		return errNeedsPerson
	}
	return err
}

func printStatement(term terminal, s *deposits.Statement) {
	title := "Merchant " + s.Merchant
	if s.Name != "" {
		title += ", " + s.Name
	}
	if s.Trust {
		title += " (a trust account)"
	}
	term.say("%s, from %s to %s", title, s.From, s.To)
	rows, notes := [][]string{{"", "DATE", "KIND", "AMOUNT", "BATCH OR PAYMENT", "REFERENCE", "NOTE"}}, [][]string{}
	mark := func(d deposits.Deposit, cents int64, flags []deposits.Flag) (mark string) {
		for _, f := range flags {
			mark, notes = "!", append(notes, []string{"!", d.Date, "batch " + d.ID, money.Dollars(cents), f.Detail})
		}
		return mark
	}
	for _, d := range s.Deposits {
		rows = append(rows, []string{mark(d, d.AmountCents, d.Flags), d.Date, "batch", money.Dollars(d.AmountCents), d.ID, "", d.Status})
		for _, l := range d.Lines {
			if l.Inferred {
				l.Reason = "matched by amount and time"
			}
			rows = append(rows, []string{mark(d, l.AmountCents, l.Flags), "", "  " + string(l.Kind), money.Dollars(l.AmountCents), l.PaymentID, l.Ref, l.Reason})
		}
	}
	if len(s.Deposits) > 0 {
		term.say("")
		term.table(alignRight(rows, 3))
	}
	if len(notes) > 0 {
		term.say("")
		term.table(alignRight(notes, 3))
	}
	term.say("")
	term.say("%s in %s, with %s.", money.Dollars(s.TotalCents), ops.Several(len(s.Deposits), "batch"), ops.Several(s.Flagged, "flag"))
}
