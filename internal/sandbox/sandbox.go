// Package sandbox runs the whole system in one process, on loopback: the
// deployed Lambdas and workers, between a stand-in for AWS, a simulated
// processor and the example monolith.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/achrelay/achrelay/examples/monolith"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/sandbox/localaws"
	"github.com/achrelay/achrelay/internal/simulator/profitstars"
	"github.com/achrelay/achrelay/internal/simulator/stripe"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// Options adjust a sandbox. The zero value is that of achrelay dev.
type Options struct {
	// Env overrides settings. Given the URL of a monolith or a processor, the
	// sandbox starts none of its own.
	Env map[string]string
	// Shadow makes it a shadow stage, which has no monolith and only records.
	Shadow bool
	// Clock, if set, is shared with another sandbox.
	Clock *Clock
	// AWSEndpoint replaces the embedded stand-in with LocalStack or the like.
	AWSEndpoint string
	// AWS adjusts the embedded stand-in.
	AWS localaws.Options
	// Day is the length of the simulator's banking day.
	Day      time.Duration
	Seed     uint64
	Switches profitstars.Switches
	// StripeSwitches apply in place of Switches when the processor is Stripe.
	StripeSwitches stripe.Switches
	// Wire stands between each party and the network.
	Wire func(p Party, next http.RoundTripper) http.RoundTripper
	// Publish stands between the monolith's outbox and the commands queue.
	Publish func(next Publish) Publish
	// Log and Metrics take the parties' log and metric lines.
	Log, Metrics io.Writer
}

// Publish sends one command.
type Publish = func(context.Context, monolithapi.Command) error

// Sandbox is a running system. The webhook Lambda is up from the start, and
// the other parts of the relay once they are launched.
type Sandbox struct {
	// Env holds every setting in use, and what a client needs to join in.
	Env   map[string]string
	Clock *Clock
	// Host and Store see the system as an operator does, past every Wire.
	Host  *host.Host
	Store *store.Store

	// These are nil where the options gave another.
	AWS       *localaws.Server
	Monolith  *monolith.App
	Simulator Simulator
	// Simulator is one of these two, and the other is nil.
	Processor *profitstars.Simulator
	Stripe    *stripe.Simulator

	opts      Options
	aws       aws.Config
	transport http.RoundTripper

	mu      sync.Mutex
	closers []func()
}

// Start returns once the sandbox takes commands and webhooks.
func Start(ctx context.Context, opts Options) (*Sandbox, error) {
	opts.Log, opts.Metrics = cmp.Or(opts.Log, io.Discard), cmp.Or(opts.Metrics, io.Discard)
	s := &Sandbox{Env: defaults(), Clock: cmp.Or(opts.Clock, new(Clock)), opts: opts}
	steps := []func(context.Context) error{s.startAWS, s.startWebhook, s.startProcessor}
	if opts.Shadow {
		delete(s.Env, MonolithSecret)
		s.Env["ACHRELAY_STAGE"] = "shadow"
	} else {
		steps = append(steps, s.startMonolith)
	}
	maps.Copy(s.Env, opts.Env)
	for _, step := range steps {
		if err := step(ctx); err != nil {
			s.Close()
			return nil, err
		}
	}
	maps.Copy(s.Host.Env, s.Env)
	return s, nil
}

// Close stops everything, last started first.
func (s *Sandbox) Close() {
	s.mu.Lock()
	closers := s.closers
	s.closers = nil
	s.mu.Unlock()
	for _, closer := range slices.Backward(closers) {
		closer()
	}
}

func (s *Sandbox) onClose(closer func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closers = append(s.closers, closer)
}

// Go runs a loop until the sandbox closes.
func (s *Sandbox) Go(run func(context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	s.onClose(func() { stop(); running.Wait() })
}

// Serve serves a handler on a free loopback port until the sandbox closes, and
// returns its URL.
func (s *Sandbox) Serve(ctx context.Context, handler http.Handler) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 30 * time.Second}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.Host.Log.Error("a sandbox server stopped", "error", err)
		}
	}()
	s.onClose(func() { _ = server.Close() })
	return "http://" + listener.Addr().String(), nil
}

// Transport is how a party reaches the others.
func (s *Sandbox) Transport(p Party) http.RoundTripper {
	if s.opts.Wire == nil {
		return s.transport
	}
	return s.opts.Wire(p, s.transport)
}

func (s *Sandbox) newHost(transport http.RoundTripper, now func() time.Time) (*host.Host, error) {
	return host.New(host.World{Env: maps.Clone(s.Env), AWS: s.aws, Transport: transport, Now: now, Logs: s.opts.Log, MetricLines: s.opts.Metrics})
}
