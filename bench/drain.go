package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/procfs"

	"github.com/achrelay/achrelay/internal/resources"
)

const (
	openCalls  = 64
	capSetting = "ACHRELAY_MONOLITH_MAX_CONCURRENCY"
)

// drainer is what empties the events queue, and how its backlog is made.
type drainer struct {
	name     string
	programs []program
	fill     func(s *stage, n int) error
}

// worker is the settlement worker. With no settings it has its default cap.
func (b *bench) worker(env settings) drainer {
	return drainer{"achrelay", []program{b.binary("settlement", env)}, (*stage).fillInbox}
}

func capped(calls int) settings { return settings{capSetting: strconv.Itoa(calls)} }

// peer shares the open calls, and the consumers, among its processes.
func peer(processes, consumers int, idempotent bool) drainer {
	env := capped(openCalls / processes)
	env["CONSUMERS"], env["IDEMPOTENT"] = strconv.Itoa(consumers/processes), strconv.FormatBool(idempotent)
	return drainer{
		fmt.Sprintf("%d × %d", processes, consumers/processes),
		slices.Repeat([]program{script("drain", env)}, processes),
		func(s *stage, n int) error { return s.fillQueue(resources.Events, n, func() any { return newEvent() }) },
	}
}

// on confines a drainer to one core, if one is named.
func (d drainer) on(core string) drainer {
	if core == "" {
		return d
	}
	d.programs = slices.Clone(d.programs)
	for i, p := range d.programs {
		d.programs[i].command = append([]string{"taskset", "--cpu-list", core}, p.command...)
	}
	return d
}

// drained is how a drainer did. CPU and calls are for each event.
type drained struct {
	name     string
	events   spans
	usage    usage
	calls    float64
	standIns time.Duration // the CPU of this process: AWS and the monolith
}

// drain fills the queue and has it emptied into a monolith. Anything in beside
// runs from the drainer's start until its context ends, with the last event.
func drain(ctx context.Context, d drainer, n int, m *monolith, beside ...func(context.Context)) (drained, error) {
	return staged(ctx, func(s *stage) (result drained, err error) {
		if err := errors.Join(s.open(m), d.fill(s, n)); err != nil {
			return result, err
		}
		calls := s.calls()
		processes := make([]procfs.Proc, len(d.programs))
		for i, p := range d.programs {
			if processes[i], err = s.start(p); err != nil {
				return result, err
			}
		}
		for _, run := range beside {
			s.running.Go(func() { run(s.ctx) })
		}
		// Counting from the first delivery leaves start-up out, as the clock does.
		before, standInsBefore, err := s.usageAt(m, 1, processes)
		if err != nil {
			return result, err
		}
		after, standInsAfter, err := s.usageAt(m, n, processes)
		if err != nil {
			return result, err
		}
		err = s.awaitEmpty(resources.Events)
		return drained{
			name: d.name, events: m.served.all(), calls: float64(s.calls()-calls) / float64(n),
			usage: after.per(n, before), standIns: standInsAfter.per(n, standInsBefore).cpu,
		}, err
	})
}

// usageAt waits for the monolith's nth event, and then reads what some
// processes have used, and what this one has.
func (s *stage) usageAt(m *monolith, n int, processes []procfs.Proc) (theirs, own usage, err error) {
	if err := await(s.ctx, func() bool { return len(m.served.all()) >= n }); err != nil {
		return theirs, own, err
	}
	self, err := procfs.Self()
	if err != nil {
		return theirs, own, err
	}
	if theirs, err = usageOf(processes...); err == nil {
		own, err = usageOf(self)
	}
	return theirs, own, err
}

// sweep tries each peer on a short backlog, and returns the fastest. It leaves
// out the start, before Node has compiled its hot code, and the last stragglers.
func (b *bench) sweep(ctx context.Context, newMonolith func() *monolith, peers ...drainer) (best drainer, err error) {
	fastest := 0.0
	for _, p := range peers {
		n := b.scaled(4000)
		result, err := drain(ctx, p, n, newMonolith())
		if err != nil {
			return best, err
		}
		steady := result.events[n/3 : n*19/20]
		rate := float64(len(steady)) / steady[len(steady)-1].ended.Sub(steady[0].ended).Seconds()
		log.Printf("sweep: %s gave %.0f/s", p.name, rate)
		if rate > fastest {
			best, fastest = p, rate
		}
	}
	return best, nil
}
