package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/achrelay/achrelay/internal/audit"
	"github.com/achrelay/achrelay/internal/money"
	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/sandbox/drill"
)

// simulated picks the processor that a demo or a drill runs against.
type simulated struct {
	Processor string `enum:"profitstars,stripe" default:"profitstars" env:"ACHRELAY_PROCESSOR" help:"The processor to simulate: profitstars or stripe."`
}

type demoCommand struct {
	simulated
	Scenario string `enum:"everyday,void-storm" default:"everyday" help:"everyday, or void-storm: a provider voids the payments that are answered too late."`
	Payments int    `default:"300" help:"How many payments to make."`
	Seed     uint64 `default:"1" help:"Fixes the traffic."`
	JSON     bool   `help:"Print the result as JSON."`
}

func (c demoCommand) Run(ctx context.Context, term terminal) error {
	opts := drill.Options{Scenario: drill.Scenario(c.Scenario), Payments: c.Payments, Seed: c.Seed, ProcessorName: c.Processor}
	return runDrill(ctx, term, opts, c.JSON)
}

type drillCommand struct {
	simulated
	Payments int    `default:"1000" help:"How many payments to make."`
	Seed     uint64 `default:"1" help:"Fixes the traffic, the faults and the vendor's behaviour."`
	Verbose  bool   `help:"Show every party's log."`
	JSON     bool   `help:"Print the result as JSON."`
}

func (drillCommand) Help() string {
	return `Exits 0 if the audit is clean. A failure prints its seed and the payment's story.

Example:

	achrelay drill --seed 7 --payments 2000`
}

func (c drillCommand) Run(ctx context.Context, term terminal) error {
	opts := drill.Options{Scenario: drill.Faults, Payments: c.Payments, Seed: c.Seed, ProcessorName: c.Processor}
	if c.Verbose {
		opts.Log = term.err
	}
	return runDrill(ctx, term, opts, c.JSON)
}

func runDrill(ctx context.Context, term terminal, opts drill.Options, asJSON bool) error {
	var shown time.Time
	opts.Progress = func(p drill.Progress) {
		if time.Since(shown) > 1500*time.Millisecond {
			shown = time.Now()
			fmt.Fprintf(term.err, "%-9s %d of %d payments made, %d webhooks answered, %d events delivered\n",
				p.Phase, p.Started, opts.Payments, p.Webhooks, p.Events)
		}
	}
	result, err := drill.Run(ctx, opts)
	if err != nil {
		return err
	}
	if asJSON {
		err = term.json(result)
	} else {
		err = printResult(term.out, result)
	}
	if !result.Clean() {
		return errors.Join(err, fmt.Errorf("the audit of seed %d has %d findings", result.Seed, len(result.Findings)))
	}
	return err
}

const maxFindings = 20

func printResult(out io.Writer, r *drill.Result) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, story := range r.Stories {
		fmt.Fprintf(w, "\nThe story of payment %s\n", story.PaymentID)
		for _, step := range story.Timeline {
			fmt.Fprintf(w, "  +%.2fs\t%s\t%s\t%s\n", step.At.Sub(story.Timeline[0].At).Seconds(), step.Subject, step.What, ops.Plain(step.Detail))
		}
	}
	if len(r.Faults) > 0 {
		fmt.Fprintln(w, "\nFaults")
		for _, name := range slices.Sorted(maps.Keys(r.Faults)) {
			fmt.Fprintf(w, "  %s\t%d\n", name, r.Faults[name])
		}
	}
	var states []string
	for _, state := range slices.Sorted(maps.Keys(r.States)) {
		states = append(states, fmt.Sprintf("%d %s", r.States[state], state))
	}
	fmt.Fprintf(w, "\nAudit of seed %d, after %.1f s\n", r.Seed, r.Seconds)
	fmt.Fprintf(w, "  Payments\t%d: %s\n", r.Payments, strings.Join(states, ", "))
	fmt.Fprintf(w, "  Webhooks\t%d answered, %d of them duplicates\n", r.Webhooks, r.Duplicates)
	fmt.Fprintf(w, "  Events\t%d delivered, %d payments parked\n", r.Events, r.Parked)
	fmt.Fprintf(w, "  Processor's books\t%s\n  Monolith's ledger\t%s\n", money.Dollars(r.ProcessorCents), money.Dollars(r.LedgerCents))
	fmt.Fprintf(w, "\n%d lost, %d doubled, %d cents adrift.\n", r.Count(audit.Lost), r.Count(audit.Doubled), r.AdriftCents)
	for _, f := range r.Findings[:min(len(r.Findings), maxFindings)] {
		fmt.Fprintf(w, "  %s\t%s\t%s\n", f.Kind, f.Payment, ops.Plain(f.Detail))
	}
	if r.Clean() {
		fmt.Fprintln(w, "The audit is clean.")
	}
	return w.Flush()
}
