// Package doctor checks a running stage, and says how to mend each fault. It
// can also prove one, by sending a payment through it.
package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/achrelay/achrelay/infra/release"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/redact"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
)

// Options describe a visit.
type Options struct {
	// Prove sends a payment through the stage once all other checks pass. It
	// is from Merchant's Account, which a simulated processor does not need.
	Prove             bool
	Merchant, Account string
	// Wait bounds each check.
	Wait time.Duration
	// Progress, if set, takes each result as it comes.
	Progress func(release.Result)
}

// A check returns what it saw, or the fault.
type check struct {
	name, mend string
	run        func(context.Context) (string, error)
}

type doctor struct {
	Options
	host   *host.Host
	store  *store.Store
	report release.Proof
}

// Run returns an error only if the visit could not be made. Faults are in the report.
func Run(ctx context.Context, h *host.Host, opts Options) (release.Proof, error) {
	d := &doctor{Options: opts, host: h, store: store.New(h)}
	d.report = release.Proof{Stage: h.Stage, Build: h.Env[release.BuildSetting], Processor: h.Env["ACHRELAY_PROCESSOR"], At: h.Now().UTC()}
	var p *proof
	if opts.Prove {
		var err error
		if p, err = newProof(d); err != nil {
			return d.report, err
		}
		defer p.tidy(ctx)
	}
	for _, c := range slices.Concat(d.resourceChecks(), d.secretChecks(), d.partyChecks()) {
		if !resources.IsShadow(h.Stage) || !strings.HasPrefix(c.name, "monolith") { // a shadow has none
			d.examine(ctx, c)
		}
	}
	if opts.Prove {
		for _, step := range p.steps() {
			if d.report.Passed() { // each step rests on all before it
				d.examine(ctx, step)
			}
		}
	}
	return d.report, ctx.Err()
}

func (d *doctor) examine(ctx context.Context, c check) {
	if ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, d.Wait)
	defer cancel()
	seen, err := c.run(ctx)
	result := release.Result{Check: c.name, Passed: err == nil, Detail: seen}
	if err != nil {
		result.Detail, result.Mend = redact.Text(err.Error()), c.mend
	}
	d.report.Results = append(d.report.Results, result)
	if d.Progress != nil {
		d.Progress(result)
	}
}

// deployed tells a stack's stage from a local run.
func (d *doctor) deployed() bool { return d.report.Build != "" }

func (d *doctor) is(setting string) bool { return d.host.Env[setting] == "true" }

// errWaiting marks what may yet come right.
var errWaiting = errors.New("gave up waiting")

// await asks until the answer is other than errWaiting, or time runs out.
func await(ctx context.Context, ask func() error) error {
	for last := errWaiting; ; {
		err := ask()
		if err != nil && ctx.Err() != nil {
			return last // it says more than the call that was cut short
		}
		if last = err; !errors.Is(err, errWaiting) || !host.Sleep(ctx, 250*time.Millisecond) {
			return err
		}
	}
}
