// Package drill runs planned traffic through a sandbox, lets it come to rest,
// and audits the result. The demo is a drill with nothing broken.
package drill

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/achrelay/achrelay/internal/audit"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/simulator"
	"github.com/achrelay/achrelay/internal/simulator/profitstars"
	"github.com/achrelay/achrelay/internal/simulator/stripe"
)

// Scenario is the traffic, and what goes wrong with it.
type Scenario string

const (
	// Everyday is payments, returns, voids and refunds, with duplicate webhooks.
	Everyday Scenario = "everyday"
	// VoidStorm slows the replies to a provider until it voids its payments.
	VoidStorm Scenario = "void-storm"
	// Mixed is every kind of payment on a healthy network.
	Mixed Scenario = "mixed"
	// Faults is every kind of payment with every kind of fault.
	Faults Scenario = "faults"
)

const (
	// day is the simulator's banking day.
	day = 700 * time.Millisecond
	// faultRate is the share of calls that suffer a fault.
	faultRate = 0.05
	// deadline stands for a provider's 28 seconds.
	deadline = 1400 * time.Millisecond
)

// Options describe a run.
type Options struct {
	Scenario Scenario
	Seed     uint64
	Payments int
	// ProcessorName picks the simulator. The default is profitstars.
	ProcessorName string
	// Firms each have an operating and a trust merchant. The default is 2.
	Firms int
	// Rate is the payments started each second. The default is 125.
	Rate int
	// Patience is how long the system may take to come to rest once the traffic
	// and the faults have stopped. The default grows with the payments.
	Patience time.Duration
	// Progress, if set, is called a few times a second.
	Progress func(Progress)
	// Log takes the parties' log lines.
	Log io.Writer

	// Adjust, if set, has the last word on the sandbox's options.
	Adjust func(*sandbox.Options)
	// Wire, if set, stands between each party and the faults.
	Wire func(sandbox.Party, http.RoundTripper) http.RoundTripper
	// Started and Rested, if set, are called before the traffic and before the audit.
	Started, Rested func(*sandbox.Sandbox)
}

// Progress is how far a run has got.
type Progress struct {
	Phase                     string
	Started, Events, Webhooks int
}

// Result is a run's audit, and what it was put through.
type Result struct {
	Seed uint64 `json:"seed"`
	*audit.Report
	Faults     map[string]int `json:"faults"`
	Events     int            `json:"events"`
	Webhooks   int            `json:"webhooks"`
	Duplicates int            `json:"duplicate_webhooks"`
	Seconds    float64        `json:"seconds"`
	// Stories tell of the first payments with a finding, or of an eventful one.
	Stories []Story `json:"stories"`
}

// run is the state of one drill.
type run struct {
	Options
	*sandbox.Sandbox
	payments []payment
	network  *faults.Network
	witness  *witness
	traffic  *traffic
	fleet    *fleet
}

// Run returns an error only if the drill could not be held. What it finds is
// in the result.
func Run(ctx context.Context, opts Options) (*Result, error) {
	began := time.Now()
	opts.Firms, opts.Rate = cmp.Or(opts.Firms, 2), cmp.Or(opts.Rate, 125)
	opts.Patience = cmp.Or(opts.Patience, 2*time.Minute+time.Duration(opts.Payments)*100*time.Millisecond)
	roles := map[Scenario][]role{Everyday: everyday, VoidStorm: pushesOnly, Mixed: everything, Faults: everything}[opts.Scenario]
	if roles == nil || opts.Payments < 1 {
		return nil, fmt.Errorf("no drill has %d payments in the scenario %q", opts.Payments, opts.Scenario)
	}
	r := &run{Options: opts, payments: plan(opts.Seed, opts.Payments, opts.Firms, roles), network: faults.NewNetwork(opts.Seed), witness: newWitness()}
	if opts.ProcessorName == "stripe" {
		ownCustomers(r.payments)
	}
	r.traffic = newTraffic(r)

	var err error
	if r.Sandbox, err = sandbox.Start(ctx, r.sandboxOptions()); err != nil {
		return nil, err
	}
	defer r.Close()
	if r.fleet, err = launch(ctx, r); err != nil {
		return nil, err
	}
	defer r.fleet.stop()
	if opts.Started != nil {
		opts.Started(r.Sandbox)
	}
	unrest, err := r.play(ctx)
	if err != nil {
		return nil, err
	}
	if opts.Rested != nil {
		opts.Rested(r.Sandbox)
	}
	result, err := r.judge(ctx, unrest)
	if err == nil {
		result.Seconds = time.Since(began).Seconds()
	}
	return result, err
}

func (r *run) sandboxOptions() sandbox.Options {
	o := sandbox.Options{
		Day: day, Seed: r.Seed, Log: r.Log, Wire: r.wire, Publish: r.traffic.meddle,
		Switches:       profitstars.Switches{HookRepeat: 0.25, HookReorder: 0.1},
		StripeSwitches: stripe.Switches{Webhooks: simulator.Mishaps{Repeat: 0.25, Reorder: 0.1}},
		Env: map[string]string{
			sandbox.ProcessorName: cmp.Or(r.ProcessorName, "profitstars"),
			"ACHRELAY_REPORT_LAG": "2s", "ACHRELAY_REPORT_INTERVAL": "2s", "ACHRELAY_MONOLITH_MAX_CONCURRENCY": "16",
		},
	}
	if r.Log == nil {
		o.Env["ACHRELAY_LOG_LEVEL"] = "error"
	}
	if r.Scenario == Faults {
		o.Switches, o.AWS.FailEntry, o.AWS.KeepAbandonedPolls = vendor(r.Seed), r.network.FailEntry, true
		o.StripeSwitches = awkwardStripe(r.Seed)
		paysTwice := o.Switches.SecondRefundPays && r.ProcessorName != "stripe"
		r.network.Repeatable = func(c faults.Call) bool { return !c.Refunds() || !paysTwice }
		maps.Copy(o.Env, map[string]string{
			"ACHRELAY_PROCESSOR_TIMEOUT": "3s", "ACHRELAY_REPORT_TIMEOUT": "4s", "ACHRELAY_PROFITSTARS_ROW_CAP": strconv.Itoa(rowCap),
		})
	}
	if r.Adjust != nil {
		r.Adjust(&o)
	}
	return o
}

// wire joins a party to the network, with the witness on the party's side.
func (r *run) wire(p sandbox.Party, next http.RoundTripper) http.RoundTripper {
	var wire http.RoundTripper = faults.Tap(func(c faults.Call) (*http.Response, error) {
		resp, err := r.network.Carry(c, next)
		if err == nil {
			err = r.witness.see(c, resp)
		}
		if err != nil {
			return nil, err
		}
		return resp, nil
	})
	if r.Wire != nil {
		wire = r.Wire(p, wire)
	}
	return wire
}

// play runs the traffic under its faults, then waits without them. unrest says
// what was still going on when patience ran out.
func (r *run) play(ctx context.Context) (unrest, err error) {
	phase := r.showProgress()
	phase("paying")
	if r.Scenario == Faults {
		r.network.SetRate(faultRate)
	}
	disrupted := r.fleet.disrupt(ctx, r.traffic.duration())
	err = r.traffic.play(ctx)
	if err = cmp.Or(err, disrupted()); err != nil {
		return nil, err
	}

	phase("settling")
	patient, cancel := context.WithTimeout(ctx, r.Patience)
	defer cancel()
	r.traffic.awaitProcessors(patient)
	r.network.SetRate(0)
	unrest = r.Rest(patient)
	phase("auditing")
	return unrest, ctx.Err()
}
