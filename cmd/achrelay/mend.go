package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/store"
)

// reachFlags choose what a retry or a discard works on.
type reachFlags struct {
	ID string `arg:"" optional:"" help:"One payment, by its id or the processor's reference."`
	itemFlag
	Cause store.Cause `placeholder:"CAUSE" help:"All that is parked for this cause."`
	All   bool        `help:"All that is parked."`
	Yes   bool        `short:"y" help:"Do not ask first."`
}

func (f reachFlags) Validate() error {
	if bulk := f.All || f.Cause != ""; bulk == (f.ID != "") || bulk && f.Item != "" {
		return errors.New("give a payment's id, or else --cause or --all")
	}
	return nil
}

// bulk selects parked work, and states how much before anything is done to it.
func (f reachFlags) bulk(ctx context.Context, term terminal, o *ops.Operator, verb string) (ops.Selection, error) {
	s, err := o.SelectParked(ctx, f.Cause)
	if err != nil || f.Yes || len(s.Keys) == 0 {
		return s, err
	}
	return s, term.confirm(ctx, fmt.Sprintf("%s %s parked in stage %s for %s",
		verb, ops.Several(len(s.Keys), "item"), o.Stage(), cmp.Or(f.Cause, "any cause")))
}

// report prints what was done, even if an error cut it short.
func (f jsonFlag) report(term terminal, did string, r ops.Result, err error) error {
	if err != nil && r.Changed == 0 {
		return err
	}
	printing := f.print(term, r, func() {
		term.say("%s %s.", did, ops.Several(r.Changed, "item"))
		for _, skip := range r.Skipped {
			term.say("Left %s of %s: %s.", skip.Name, skip.Payment, skip.Reason)
		}
	})
	return errors.Join(err, printing)
}

type retryCommand struct {
	reachFlags
	operatorFlags
	jsonFlag
}

func (retryCommand) Help() string {
	return `A retry is always safe: it cannot move money twice or post an event twice.

Examples:

	achrelay parked retry 0b9e6a52-3c1d-4f7e-9a55-6d2f8c41e7b3
	achrelay parked retry --cause monolith_refused
	achrelay parked retry --all --yes`
}

func (c retryCommand) Run(ctx context.Context, term terminal) error {
	o, err := c.operator(ctx, term)
	if err != nil {
		return err
	}
	s, err := c.selection(ctx, term, o)
	if err != nil {
		return err
	}
	result, err := o.Retry(ctx, s, term.progress("retried"))
	return c.report(term, "Retried", result, err)
}

func (c retryCommand) selection(ctx context.Context, term terminal, o *ops.Operator) (s ops.Selection, err error) {
	if c.ID == "" {
		return c.bulk(ctx, term, o, "retry")
	}
	p, err := o.Trace(ctx, c.ID)
	if err != nil {
		return s, err
	}
	for _, w := range p.Items {
		if w.Name == c.Item || c.Item == "" && w.CanRetry {
			s.Keys = append(s.Keys, w.Key)
		}
	}
	if len(s.Keys) == 0 {
		return s, ops.Refuse("payment %s has no parked %s", p.ID, cmp.Or(c.Item, "item"))
	}
	return s, nil
}

type discardCommand struct {
	reachFlags
	operatorFlags
	jsonFlag
	Reason string `required:"" help:"Why, for the record."`
}

func (discardCommand) Help() string {
	return `A discarded event never reaches the monolith. A debit that was never sent ends as rejected, which unlocks its invoice. A command in doubt must be resolved first.

Examples:

	achrelay parked discard 0b9e6a52-… --reason "the client paid by check"
	achrelay parked discard --cause unreadable --reason "the sender's test messages"`
}

func (c discardCommand) Run(ctx context.Context, term terminal) error {
	o, err := c.operator(ctx, term)
	if err != nil {
		return err
	}
	s, err := c.selection(ctx, term, o)
	if err != nil {
		return err
	}
	result, err := o.Discard(ctx, s, c.Reason, term.progress("discarded"))
	return c.report(term, "Discarded", result, err)
}

func (c discardCommand) selection(ctx context.Context, term terminal, o *ops.Operator) (ops.Selection, error) {
	if c.ID == "" {
		return c.bulk(ctx, term, o, "discard")
	}
	// One in doubt is chosen too, so that the refusal says what to do.
	key, err := c.choose(ctx, o, c.ID, "to discard", func(w ops.Work) bool { return w.CanDiscard || w.CanResolve })
	return ops.Only(key), err
}
