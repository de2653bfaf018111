package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/achrelay/achrelay/internal/money"
	"github.com/achrelay/achrelay/internal/ops"
)

type traceCommand struct {
	ID string `arg:"" help:"The payment's id, or the processor's reference."`
	operatorFlags
	jsonFlag
}

func (traceCommand) Help() string {
	return `Exits 3 if there is no such payment.

Examples:

	achrelay trace 0b9e6a52-3c1d-4f7e-9a55-6d2f8c41e7b3
	achrelay trace T:4KQ7M2XBA1 --json`
}

func (c traceCommand) Run(ctx context.Context, term terminal) error {
	o, err := c.operator(ctx, term)
	if err != nil {
		return err
	}
	p, err := o.Trace(ctx, c.ID)
	if err != nil {
		return err
	}
	return c.print(term, p, func() { printPayment(term, p) })
}

func printPayment(term terminal, p *ops.Payment) {
	amount := "unknown"
	if p.AmountCents != 0 {
		amount = money.Dollars(p.AmountCents)
	}
	term.table([][]string{
		{"Payment", p.ID}, {"Amount", amount}, {"Merchant", cmp.Or(p.Merchant, "unknown")},
		{"Reference", cmp.Or(p.ProcessorRef, "none")}, {"Facts", cmp.Or(strings.Join(p.Facts, ", "), "none")},
	})
	term.say("")
	rows := [][]string{{"WHEN (UTC)", "ITEM", "WHAT", "DETAIL"}}
	for _, step := range p.Timeline {
		if step.By != "" {
			step.What += " by " + step.By
		}
		rows = append(rows, []string{step.At.Format("2006-01-02 15:04:05.000"), step.Subject, step.What, step.Detail})
	}
	term.table(rows)
	for _, w := range p.Items {
		if !w.Open() {
			continue
		}
		term.say("")
		term.say("! %s is %s. %s", w.Name, w.State, w.Detail)
		if w.NextStep != "" {
			term.say("  %s", w.NextStep)
		}
	}
}
