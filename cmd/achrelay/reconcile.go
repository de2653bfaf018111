package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/achrelay/achrelay/internal/ops"
)

type reconcileCommand struct {
	operatorFlags
	jsonFlag
	Merchant string        `placeholder:"MERCHANT" help:"Only this merchant."`
	Since    time.Time     `placeholder:"YYYY-MM-DD" help:"Read again from the start of this day, in UTC."`
	Wait     time.Duration `default:"30m" help:"How long to wait for the reconciler; 0 only asks."`
}

func (reconcileCommand) Help() string {
	return `A fact that is read again has no second effect. Exits 5 if a report fails or is still unread after the wait; the request stands either way.

Examples:

	achrelay reconcile
	achrelay reconcile --merchant 700/701 --since 2027-01-01`
}

func (c reconcileCommand) Run(ctx context.Context, term terminal) error {
	o, err := c.operator(ctx, term)
	if err != nil {
		return err
	}
	r, err := o.Reconcile(ctx, c.Merchant, c.Since)
	if err != nil {
		return err
	}
	if c.Wait <= 0 {
		return c.print(term, r, func() { term.say("Asked for %s.", ops.Several(len(r.Waiting), "report")) })
	}
	waiting, cancel := context.WithTimeout(ctx, c.Wait)
	defer cancel()
	if err := o.Await(waiting, r, term.progress("reports read")); err != nil && waiting.Err() == nil {
		return err
	}
	err = c.print(term, r, func() {
		term.say("Read %s.", ops.Several(len(r.Read), "report"))
		for _, id := range slices.Sorted(maps.Keys(r.Failed)) {
			term.say("The report of merchant %s failed: %s", id, r.Failed[id])
		}
	})
	if err == nil && len(r.Failed)+len(r.Waiting) > 0 {
		err = fmt.Errorf("%w: %d failed and %d unread; the reconciler will keep trying", errNeedsPerson, len(r.Failed), len(r.Waiting))
	}
	return err
}
