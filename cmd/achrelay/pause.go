package main

import (
	"context"

	"github.com/achrelay/achrelay/internal/ops"
)

// switchFlags are those that pause and resume share.
type switchFlags struct {
	Worker   string `arg:"" optional:"" help:"submission or settlement."`
	Merchant string `placeholder:"MERCHANT" help:"One merchant's commands, in place of a worker."`
	Reason   string `help:"Why, for the record."`
	operatorFlags
	jsonFlag
}

type flip func(*ops.Operator, context.Context, ops.Target, string) (bool, error)

func (f switchFlags) run(ctx context.Context, term terminal, do flip, ifChanged, ifNot string) error {
	o, err := f.operator(ctx, term)
	if err != nil {
		return err
	}
	result := struct {
		ops.Target
		Changed bool `json:"changed"`
	}{Target: ops.Target{Worker: f.Worker, Merchant: f.Merchant}}
	if result.Changed, err = do(o, ctx, result.Target, f.Reason); err != nil {
		return err
	}
	words := ifNot
	if result.Changed {
		words = ifChanged
	}
	return f.print(term, result, func() { term.say(words, result.Target) })
}

type pauseCommand struct{ switchFlags }

func (pauseCommand) Help() string {
	return `Webhooks and commands are still accepted, and wait in the table. Workers notice within two seconds, and finish the calls that are open.

Examples:

	achrelay pause settlement --reason "database upgrade"
	achrelay pause --merchant 700/701`
}

func (c pauseCommand) Run(ctx context.Context, term terminal) error {
	return c.run(ctx, term, (*ops.Operator).Pause, "Paused %s.", "No change: %s was already paused.")
}

type resumeCommand struct{ switchFlags }

func (resumeCommand) Help() string {
	return `The sweeper sends the waiting work again.

Examples:

	achrelay resume settlement
	achrelay resume --merchant 700/701`
}

func (c resumeCommand) Run(ctx context.Context, term terminal) error {
	return c.run(ctx, term, (*ops.Operator).Resume, "Resumed %s.", "No change: %s was not paused.")
}
