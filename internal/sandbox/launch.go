package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/shadow"
	"github.com/achrelay/achrelay/lambdas/reconciler"
	"github.com/achrelay/achrelay/lambdas/sweeper"
	"github.com/achrelay/achrelay/workers/settlement"
	"github.com/achrelay/achrelay/workers/submission"
)

// Party is anyone who makes calls.
type Party string

// The relay's parts.
const (
	Webhook    Party = "webhook"
	Submission Party = "submission"
	Settlement Party = "settlement"
	Sweeper    Party = "sweeper"
	Reconciler Party = "reconciler"
)

// The parties outside it.
const (
	Monolith  Party = "monolith"
	Processor Party = "processor"
	Provider  Party = "provider" // pushes payments to the standard source
)

// Process is one running part of the relay.
type Process struct {
	stop context.CancelFunc
	done chan struct{}
}

// Stop is SIGTERM. It returns once the process has shut down.
func (p *Process) Stop() {
	p.stop()
	<-p.done
}

// Launch starts one of each of these parts; with none named, of all four.
func (s *Sandbox) Launch(ctx context.Context, parts ...Party) (map[Party]*Process, error) {
	if len(parts) == 0 {
		parts = []Party{Submission, Settlement, Sweeper, Reconciler}
	}
	started := map[Party]*Process{}
	for _, part := range parts {
		p, err := s.LaunchOn(ctx, part, s.Transport(part), 0)
		if err != nil {
			return nil, err
		}
		started[part] = p
	}
	s.onClose(func() { // all at once, since each waits for its long polls
		for _, p := range started {
			p.stop()
		}
	})
	return started, nil
}

// LaunchOn starts a part on a transport of its own, with its clock off by skew.
func (s *Sandbox) LaunchOn(ctx context.Context, part Party, transport http.RoundTripper, skew time.Duration) (*Process, error) {
	h, err := s.newHost(transport, func() time.Time { return s.Clock.Now().Add(skew) })
	if err != nil {
		return nil, err
	}
	run, err := s.construct(ctx, part, h)
	if err != nil {
		return nil, fmt.Errorf("start the %s: %w", part, err)
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	p := &Process{stop: stop, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		run(ctx)
	}()
	s.onClose(p.Stop)
	return p, nil
}

// construct calls the constructors that the deployed mains call.
func (s *Sandbox) construct(ctx context.Context, part Party, h *host.Host) (func(context.Context), error) {
	newSubmission, newSettlement := submission.New, settlement.New
	if s.opts.Shadow {
		newSubmission, newSettlement = shadow.NewSubmission, shadow.NewSettlement
	}
	switch part {
	case Submission:
		w, err := newSubmission(ctx, h)
		return func(ctx context.Context) { w.Run(ctx) }, err
	case Settlement:
		w, err := newSettlement(ctx, h)
		return func(ctx context.Context) { w.Run(ctx) }, err
	case Sweeper:
		lambda, err := sweeper.New(ctx, h)
		return scheduled(h, lambda.Run), err
	case Reconciler:
		lambda, err := reconciler.New(ctx, h)
		return scheduled(h, lambda.Run), err
	default:
		return nil, fmt.Errorf("%s is not a part that can be launched", part)
	}
}

func scheduled(h *host.Host, invoke func(context.Context) error) func(context.Context) {
	return func(ctx context.Context) {
		for host.Sleep(ctx, tick) {
			if err := invoke(ctx); err != nil && ctx.Err() == nil {
				h.Log.Warn("a scheduled run failed", "error", err)
			}
		}
	}
}
