package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/store"
)

type parkedCommands struct {
	List    parkedListCommand `cmd:"" help:"List parked work by cause, oldest first."`
	Retry   retryCommand      `cmd:"" help:"Send parked work through every check again."`
	Discard discardCommand    `cmd:"" help:"Close parked work or an unsent command, and keep its record."`
	Resolve resolveCommand    `cmd:"" help:"End a command's doubt with what the vendor says."`
	Body    bodyCommand       `cmd:"" help:"Write a parked message, as it came, to a file."`
}

type parkedListCommand struct {
	operatorFlags
	jsonFlag
	Cause store.Cause `placeholder:"CAUSE" help:"Only this cause, as status names it."`
	Limit int         `default:"100" help:"The size of a page, up to 1000."`
	From  string      `placeholder:"NEXT" help:"Start where the last page ended."`
}

func (parkedListCommand) Help() string {
	return `Examples:

	achrelay parked list --cause monolith_refused
	achrelay parked list --json | jq -r '.items[].payment_id'`
}

func (c parkedListCommand) Run(ctx context.Context, term terminal) error {
	o, err := c.operator(ctx, term)
	if err != nil {
		return err
	}
	page, err := o.Parked(ctx, c.Cause, c.From, c.Limit)
	if err != nil {
		return err
	}
	return c.print(term, page, func() {
		if len(page.Items) == 0 && page.Next == "" {
			term.say("Nothing is parked.")
		}
		var rows [][]string
		for i, w := range page.Items {
			if rows == nil {
				term.say("%s (the %s's side). %s", w.Cause, w.Fault, w.NextStep)
				rows = [][]string{{"PAYMENT", "ITEM", "PARKED", "WHY"}}
			}
			rows = append(rows, []string{w.Payment, w.Name, ops.Span(o.Now().Sub(w.ParkedAt)) + " ago", w.Detail})
			if i+1 == len(page.Items) || page.Items[i+1].Cause != w.Cause {
				term.table(rows)
				term.say("")
				rows = nil
			}
		}
		if page.Next != "" {
			term.say("There is more: add --from %s", page.Next)
		}
	})
}

type itemFlag struct {
	Item string `placeholder:"ITEM" help:"Which of the payment's items, as trace names it, if several could be meant."`
}

// choose returns the one item of a payment that the flag names, or that fits.
func (f itemFlag) choose(ctx context.Context, o *ops.Operator, id, wanted string, fits func(ops.Work) bool) (store.Key, error) {
	p, err := o.Trace(ctx, id)
	if err != nil {
		return store.Key{}, err
	}
	var names []string
	for _, w := range p.Items {
		if w.Name == f.Item || f.Item == "" && fits(w) {
			names = append(names, w.Name)
		}
	}
	switch {
	case names == nil && f.Item != "":
		return store.Key{}, ops.Refuse("payment %s has no item %s", p.ID, f.Item)
	case names == nil:
		return store.Key{}, ops.Refuse("payment %s has nothing %s", p.ID, wanted)
	case len(names) == 1:
		return store.Key{Payment: p.ID, Name: names[0]}, nil
	}
	return store.Key{}, ops.Refuse("payment %s has several items %s: give --item one of %s", p.ID, wanted, strings.Join(names, ", "))
}

type resolveCommand struct {
	ID string `arg:"" help:"The payment's id."`
	itemFlag
	operatorFlags
	jsonFlag
	Arrived      string `xor:"verdict" required:"" placeholder:"REF" help:"The vendor has it, under this reference."`
	NeverArrived bool   `xor:"verdict" required:"" help:"The vendor does not have it. It is sent again."`
	Discard      bool   `help:"With --never-arrived: end it unsent."`
	Note         string `required:"" help:"Who at the vendor said so, and where."`
}

func (resolveCommand) Help() string {
	return `A wrong --never-arrived can pay a refund twice, so get the vendor's answer in writing.

Examples:

	achrelay parked resolve 0b9e6a52-… --arrived T:4KQ7M2XBA1 --note "vendor case 5521"
	achrelay parked resolve 0b9e6a52-… --never-arrived --note "vendor case 5521"`
}

func (c resolveCommand) Run(ctx context.Context, term terminal) error {
	o, err := c.operator(ctx, term)
	if err != nil {
		return err
	}
	key, err := c.choose(ctx, o, c.ID, "in doubt", func(w ops.Work) bool { return w.CanResolve })
	if err != nil {
		return err
	}
	if err := o.Resolve(ctx, key, ops.Verdict{Arrived: !c.NeverArrived, Ref: c.Arrived, Discard: c.Discard, Note: c.Note}); err != nil {
		return err
	}
	return c.print(term, key, func() { term.say("Resolved %s of %s. The submission worker will finish it.", key.Name, key.Payment) })
}

type bodyCommand struct {
	ID string `arg:"" help:"The payment's id, as parked list shows it."`
	itemFlag
	operatorFlags
	Out string `required:"" type:"path" placeholder:"FILE" help:"A new file, which only you can read."`
}

func (bodyCommand) Help() string {
	return `A body may hold a payer's name or bank numbers. It is never printed, and your reading it is logged.

Example:

	achrelay parked body unreadable-5d41402a… --out body.json`
}

func (c bodyCommand) Run(ctx context.Context, term terminal) error {
	o, err := c.operator(ctx, term)
	if err != nil {
		return err
	}
	key, err := c.choose(ctx, o, c.ID, "with a body", func(w ops.Work) bool { return w.BodyBytes > 0 })
	if err != nil {
		return err
	}
	body, err := o.Body(ctx, key)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(c.Out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(body)
	if err = errors.Join(err, file.Close()); err == nil {
		term.say("Wrote %s to %s.", ops.Several(len(body), "byte"), c.Out)
	}
	return err
}
