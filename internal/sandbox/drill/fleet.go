package drill

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/simulator"
)

const (
	// maxSkew is each clock's greatest error. Twice it, with a delay and a
	// lookup's lag, is still within the quiet period.
	maxSkew = 300 * time.Millisecond
	// freeze outlasts the visibility timeout, so another worker takes over.
	freeze = 6 * time.Second
	outage = 1200 * time.Millisecond
)

var parts = []sandbox.Party{sandbox.Submission, sandbox.Settlement, sandbox.Sweeper, sandbox.Reconciler}

// fleet is the relay's running processes, and what is done to them.
type fleet struct {
	run      *run
	stopping sync.WaitGroup

	mu       sync.Mutex
	members  map[sandbox.Party][]member
	launched int
	fired    map[string]int
}

type member struct {
	*sandbox.Process
	cord *faults.Cord
}

func launch(ctx context.Context, r *run) (*fleet, error) {
	f := &fleet{run: r, members: map[sandbox.Party][]member{}, fired: map[string]int{}}
	sizes := map[sandbox.Party]int{}
	if r.Scenario == Faults {
		sizes = map[sandbox.Party]int{sandbox.Submission: 3, sandbox.Settlement: 3, sandbox.Sweeper: 2, sandbox.Reconciler: 2}
	}
	for _, part := range parts {
		for range max(1, sizes[part]) {
			if err := f.add(ctx, part); err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}

// add starts a process, again and again if need be, as ECS does.
func (f *fleet) add(ctx context.Context, part sandbox.Party) error {
	var skew time.Duration
	f.mu.Lock()
	if f.launched++; f.run.Scenario == Faults {
		skew = time.Duration(simulator.Dice(f.run.Seed).Roll("skew", f.launched)%uint64(2*maxSkew)) - maxSkew
		f.fired["clock skewed"]++
	}
	f.mu.Unlock()
	for tries := 1; ; tries++ {
		cord := &faults.Cord{Next: f.run.Transport(part)}
		process, err := f.run.LaunchOn(ctx, part, cord, skew)
		if err == nil {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.members[part] = append(f.members[part], member{process, cord})
			return nil
		}
		if tries == 100 || !host.Sleep(ctx, 100*time.Millisecond) {
			return err
		}
	}
}

// replace ends a part's oldest process and starts another.
func (f *fleet) replace(ctx context.Context, part sandbox.Party, kill bool) error {
	f.mu.Lock()
	oldest := f.members[part][0]
	f.members[part] = f.members[part][1:]
	f.mu.Unlock()
	if kill {
		oldest.cord.Cut()
	}
	f.stopping.Go(oldest.Stop)
	return f.add(ctx, part)
}

func (f *fleet) stop() {
	for _, members := range f.members {
		for _, m := range members {
			f.stopping.Go(m.Stop)
		}
	}
	f.stopping.Wait()
}

// disruptions are the faults that strike a whole party.
func (f *fleet) disruptions() map[string]func(context.Context) error {
	all := map[string]func(context.Context) error{}
	for _, link := range faults.Links() {
		all[string(link)+": outage"] = func(ctx context.Context) error {
			defer f.run.network.TakeDown(link)()
			// It lasts until it has been felt.
			felt, name := f.run.network.Fired(), faults.Name(link, faults.Outage)
			for waits := 0; waits < 5 && host.Sleep(ctx, outage) && f.run.network.Fired()[name] == felt[name]; waits++ {
				continue
			}
			return nil
		}
	}
	for _, part := range parts {
		all[string(part)+": killed"] = func(ctx context.Context) error { return f.replace(ctx, part, true) }
		all[string(part)+": frozen"] = func(context.Context) error {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.members[part][len(f.members[part])-1].cord.Freeze(freeze)
			return nil
		}
	}
	for _, part := range parts[:2] {
		all[string(part)+": stopped"] = func(ctx context.Context) error { return f.replace(ctx, part, false) }
	}
	return all
}

// disrupt strikes with each disruption, at times that the seed picks, once in
// every ten seconds of traffic. It returns a function that waits for them.
func (f *fleet) disrupt(ctx context.Context, traffic time.Duration) (wait func() error) {
	var strikes errgroup.Group
	if f.run.Scenario != Faults {
		return strikes.Wait
	}
	rounds := max(1, int(traffic.Seconds()/10))
	span := traffic / time.Duration(rounds)
	for name, strike := range f.disruptions() {
		strikes.Go(func() error {
			began := time.Now()
			for round := range rounds {
				at := time.Duration(round)*span + day + time.Duration(simulator.Dice(f.run.Seed).Roll(name, round)%uint64(span))
				if !host.Sleep(ctx, at-time.Since(began)) {
					return ctx.Err()
				}
				f.mu.Lock()
				f.fired[name]++
				f.mu.Unlock()
				if err := strike(ctx); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return strikes.Wait
}

func (f *fleet) struck() map[string]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.fired)
}
