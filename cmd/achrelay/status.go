package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/achrelay/achrelay/internal/ops"
)

type statusCommand struct {
	operatorFlags
	jsonFlag
	Check bool `help:"Exit 5 if anything is stopped, paused, held or parked."`
}

func (statusCommand) Help() string {
	return `Examples:

	achrelay status
	achrelay status --json | jq .parked.count`
}

func (c statusCommand) Run(ctx context.Context, term terminal) error {
	o, err := c.operator(ctx, term)
	if err != nil {
		return err
	}
	s, err := o.Status(ctx)
	if err != nil {
		return err
	}
	if err := c.print(term, s, func() { printStatus(term, s) }); err != nil || !c.Check || len(s.Concerns) == 0 {
		return err
	}
	return errNeedsPerson
}

func printStatus(term terminal, s *ops.Status) {
	term.say("Stage %s at %s UTC", s.Stage, s.At.Format(time.DateTime))
	term.say("")
	rows := [][]string{{"", "STATE", "WORKERS", "IN SQS", "UNFINISHED", "OLDEST", "RATE", "CLEARS IN"}}
	for _, l := range s.Lanes() {
		rows = append(rows, []string{
			l.Worker, l.State, strconv.Itoa(l.Workers), strconv.Itoa(l.Queue.Waiting + l.Queue.InFlight),
			l.Unfinished.String(), l.Age(s.At), fmt.Sprintf("%.1f/s", l.PerSecond), l.Clears(),
		})
	}
	term.table(rows)
	if r := s.Reports; r.Merchants > 0 {
		term.say("")
		term.say("Reconciliation of %s: the latest report was %s ago, and the furthest behind %s ago.",
			ops.Several(r.Merchants, "merchant"), ops.Span(s.At.Sub(r.Latest)), ops.Span(s.At.Sub(r.Oldest)))
	}
	if len(s.Concerns) == 0 {
		term.say("")
		term.say("Nothing needs a person.")
	}
	for _, concern := range s.Concerns {
		term.say("")
		term.say("! %s", concern.What)
		term.say("  %s", concern.Why)
		if concern.Cause != "" {
			term.say("  achrelay parked list --cause %s", concern.Cause)
		}
	}
	if len(s.Actions) > 0 {
		term.say("")
		rows = [][]string{{"WHEN (UTC)", "WHO", "DID", "WHY"}}
		for _, a := range s.Actions {
			rows = append(rows, []string{a.At.Format(time.DateTime), a.By, a.What, a.Detail})
		}
		term.table(rows)
	}
}
