// Package rehearsal plays the adoption of the relay in a sandbox: an old path
// with a shadow stage beside it, and a cut-over by percentage and back.
package rehearsal

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/examples/monolith"
	"github.com/achrelay/achrelay/internal/audit"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/simulator/profitstars"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

const (
	day = 700 * time.Millisecond
	// phase is shorter than a late return, so that some span two of them.
	phase    = 2500 * time.Millisecond
	patience = 3 * time.Minute

	operating, trust = "700/701", "700/702"
)

// Options describe a run.
type Options struct {
	// Percents is the relay's share of new payments in each phase. It starts
	// with the first share above zero, and runs on after a rollback.
	Percents []int
	// Payments is the number started in each phase.
	Payments int
	// Shadow, if set, is started beside the old path.
	Shadow *Shadow
	// Rested, if set, is called before the sandbox closes.
	Rested func()
}

// Result is a run's audit, and what it covered.
type Result struct {
	*audit.Report
	// Routes counts commands, such as "relay: void of old path's debit".
	Routes map[string]int
	// BookedByRelay counts, by type, the facts of the old path's payments that
	// reached the ledger while its own settlement job was off.
	BookedByRelay map[string]int
	// Export is what the old path did.
	Export []store.Act
}

type run struct {
	Options
	*sandbox.Sandbox
	old   *oldPath
	users errgroup.Group

	mu       sync.Mutex
	pinned   map[string]payment
	commands map[string][]string
	result   Result
}

// Run returns an error only if the rehearsal could not be held.
func Run(ctx context.Context, opts Options) (_ *Result, err error) {
	r := &run{Options: opts, pinned: map[string]payment{}, commands: map[string][]string{}}
	r.result.Routes, r.result.BookedByRelay = map[string]int{}, map[string]int{}
	o := sandbox.Options{
		Day: day, Publish: r.route, Switches: profitstars.Switches{HookDrop: 0.3, HookRepeat: 0.2, SecondRefundPays: true},
		Env: map[string]string{"ACHRELAY_REPORT_LAG": "1s", "ACHRELAY_REPORT_INTERVAL": "1s", "ACHRELAY_LOG_LEVEL": "error"},
	}
	if r.Shadow != nil {
		o.Wire = r.Shadow.Forward
	}
	if r.Sandbox, err = sandbox.Start(ctx, o); err != nil {
		return nil, err
	}
	defer r.Close()
	r.old = &oldPath{Sandbox: r.Sandbox, debits: map[string]monolithapi.Command{}, booked: map[string]monolithapi.Event{}}
	if r.Shadow != nil {
		if err := r.Shadow.Start(ctx, r.Sandbox); err != nil {
			return nil, err
		}
		if _, err := r.Shadow.Store.RequestReport(ctx, operating); err != nil { // which enrols it
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := r.play(ctx); err != nil {
		return nil, err
	}
	if r.Rested != nil {
		r.Rested()
	}
	return r.judge(ctx)
}

func (r *run) play(ctx context.Context) error {
	firm, err := r.Monolith.AddFirm(ctx, monolith.Firm{Name: "Firm A", OperatingMerchant: operating, TrustMerchant: trust})
	if err != nil {
		return err
	}
	began, live := r.Clock.Now(), false
	for n, percent := range r.Percents {
		next := r.Percents[min(n+1, len(r.Percents)-1)]
		if percent > 0 && !live {
			if err, live = r.goLive(ctx, began), true; err != nil {
				return err
			}
		}
		for i := 0; i < r.Payments && host.Sleep(ctx, phase/time.Duration(r.Payments)); i++ {
			p := r.plan(n*r.Payments+i, percent, next)
			r.users.Go(func() error { return r.pay(ctx, firm, p) })
			// The old job stops just short of 100%, so it surely leaves payments in flight.
			if i%len(roles) == 0 && percent < 100 && (next < 100 || i < r.Payments/2) {
				if err := r.old.settle(ctx); err != nil {
					return err
				}
			}
		}
		if percent == 100 {
			if err := r.awaitRelaysBookings(ctx); err != nil {
				return err
			}
		}
	}
	return r.finish(ctx, live)
}

// goLive takes the steps that come before the first payment on the relay.
func (r *run) goLive(ctx context.Context, since time.Time) error {
	if err := r.old.backfill(ctx); err != nil {
		return err
	}
	if _, err := r.Store.ChangeMerchant(ctx, operating, func(m *store.Merchant) bool { m.Cursor = since; return true }); err != nil {
		return err
	}
	_, err := r.Launch(ctx)
	return err
}

func (r *run) finish(ctx context.Context, live bool) error {
	done := make(chan error, 1)
	go func() { done <- r.users.Wait() }()
	for idle := false; !idle; {
		waiting, err := r.Monolith.OutboxDepth(ctx)
		idle = len(done) > 0 && waiting == 0 && r.Simulator.Idle()
		err = errors.Join(err, r.old.settle(ctx))
		if err != nil || !host.Sleep(ctx, day/2) {
			return errors.Join(err, ctx.Err())
		}
	}
	err := <-done
	if live {
		err = errors.Join(err, r.Rest(ctx))
	}
	if r.Shadow != nil {
		err = errors.Join(err, r.Shadow.Rest(ctx))
	}
	return err
}
