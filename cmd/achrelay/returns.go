package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/returnrate"
)

type returnsCommand struct {
	Merchant string `placeholder:"MERCHANT" help:"Only this merchant."`
	Check    bool   `help:"Exit 5 if a merchant is near or over a limit."`
	operatorFlags
	jsonFlag
}

func (returnsCommand) Help() string {
	return `Covers the debits of the last 60 days, as the reconciler counted them within about the last hour. The table leaves out merchants with no return.

Examples:

	achrelay returns
	achrelay returns --merchant 700/701`
}

func (c returnsCommand) Run(ctx context.Context, term terminal) error {
	o, err := c.operator(ctx, term)
	if err != nil {
		return err
	}
	r, err := o.Returns(ctx, c.Merchant)
	if err != nil {
		return err
	}
	if err := c.print(term, r, func() { printReturns(term, r) }); err != nil || !c.Check || r.Alarming == 0 {
		return err
	}
	return errNeedsPerson
}

func printReturns(term terminal, r *ops.Returns) {
	term.say("%s and %s in the last 60 days, with %s near or over a limit.",
		ops.Several(r.Debits, "debit"), ops.Several(r.Returns, "return"), ops.Several(r.Alarming, "merchant"))
	if r.Uncounted > 0 {
		term.say("The reconciler has yet to count %s.", ops.Several(r.Uncounted, "merchant"))
	}
	if r.Returns == 0 {
		return
	}
	rows := [][]string{{"MERCHANT", "DEBITS"}}
	for _, limit := range returnrate.Limits {
		rows[0] = append(rows[0], strings.ToUpper(limit.Name)+" "+limit.Max.Short())
	}
	rows[0] = append(rows[0], "STANDING", "NAME")
	for _, m := range r.Merchants {
		row := []string{m.ID, strconv.Itoa(m.Debits)}
		for _, rate := range m.Rates {
			row = append(row, fmt.Sprintf("(%d) %7s", rate.Returns, rate.Share))
		}
		if len(m.ByCode) > 0 {
			rows = append(rows, append(row, m.Worst().Verdict(), m.Name))
		}
	}
	term.say("")
	term.table(alignRight(rows, 1, 2, 3, 4))
	rows = [][]string{{"CODE", "RETURNS", "LIMIT", "REASON"}}
	for _, c := range r.Codes {
		rows = append(rows, []string{c.Code, strconv.Itoa(c.Returns), c.Limit, c.Reason})
	}
	term.say("")
	term.table(alignRight(rows, 1))
}

// alignRight pads the cells of columns that hold numbers.
func alignRight(rows [][]string, columns ...int) [][]string {
	for _, c := range columns {
		width := 0
		for _, row := range rows {
			width = max(width, len(row[c]))
		}
		for _, row := range rows {
			row[c] = fmt.Sprintf("%*s", width, row[c])
		}
	}
	return rows
}
