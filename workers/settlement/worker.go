// Package settlement is the worker that delivers events to the monolith, no
// faster than its web tier can bear. It also turns hints into events.
package settlement

import (
	"context"
	"errors"

	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"golang.org/x/sync/semaphore"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/gate"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/adapters"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/source"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// Settings are the worker's own.
type Settings struct {
	MonolithURL host.URL `env:"ACHRELAY_MONOLITH_URL,notEmpty"`
	// MaxConcurrency's default suits a small web tier. The limiter stays below
	// it while the monolith's threads are busy.
	MaxConcurrency int `env:"ACHRELAY_MONOLITH_MAX_CONCURRENCY" envDefault:"8"`
}

// Receiver takes events as a [monolithapi.Client] does.
type Receiver interface {
	Deliver(ctx context.Context, e monolithapi.Event) error
	Ping(ctx context.Context) error
}

// Worker consumes the events queue.
type Worker struct {
	*fifo.Consumer

	host  *host.Host
	store *store.Store
	inbox *inbox.Inbox

	monolith Receiver
	limiter  *limiter

	processor processor.Reader
	gate      gate.Gate
	lookups   *semaphore.Weighted
	// lookupBreaker keeps a processor that hangs from filling the worker with
	// hints, while events wait behind them.
	lookupBreaker circuitbreaker.CircuitBreaker[any]
}

// New checks the settings, the queue and the table.
func New(ctx context.Context, h *host.Host) (*Worker, error) {
	monolith, s, err := Monolith(ctx, h)
	if err != nil {
		return nil, err
	}
	return NewWith(ctx, h, monolith, s.MaxConcurrency)
}

// NewWith is [New] with a given monolith.
func NewWith(ctx context.Context, h *host.Host, monolith Receiver, maxConcurrency int) (*Worker, error) {
	w := &Worker{host: h, store: store.New(h), monolith: monolith, limiter: newLimiter(maxConcurrency)}
	w.gate = gate.Gate{Host: h, Store: w.store}
	var err error
	if w.inbox, err = inbox.New(h, w.store); err != nil {
		return nil, err
	}
	reader, limits, err := adapters.Open(ctx, h)
	if err != nil {
		return nil, err
	}
	w.processor, w.lookups = reader, semaphore.NewWeighted(int64(limits.Concurrency))
	w.lookupBreaker = circuitbreaker.NewBuilder[any]().WithFailureThreshold(5).WithSuccessThreshold(1).WithDelay(h.Backoff).Build()
	w.Consumer, err = fifo.New(ctx, h, w.store, fifo.Config{
		Queue: resources.Events, Concurrency: maxConcurrency, Stopped: resources.SettlementStopped,
		Intake: w.intake, Handle: w.handle, Probe: w.probe, ProbeEvery: h.Glance(),
	})
	return w, err
}

// Monolith returns the client that the settings describe.
func Monolith(ctx context.Context, h *host.Host) (monolithapi.Client, Settings, error) {
	var s Settings
	if err := h.Read(&s); err != nil {
		return monolithapi.Client{}, s, err
	}
	keyring, err := host.ReadSecret(ctx, h, "ACHRELAY_MONOLITH_SECRET", monolithapi.ParseKeyring)
	return monolithapi.Client{BaseURL: string(s.MonolithURL), Keyring: keyring, Transport: h.Transport, Now: h.Now}, s, err
}

func (w *Worker) handle(ctx context.Context, it *store.Item) error {
	switch {
	case it.Event != nil:
		return w.deliver(ctx, it)
	case it.Hint != nil:
		return w.investigate(ctx, it)
	}
	return w.reread(ctx, it)
}

// intake parks a message that did not come through the inbox: no one has
// checked its signature.
func (w *Worker) intake(ctx context.Context, body []byte) (*store.Item, error) {
	return w.inbox.Accept(ctx, w.inbox.Unreadable("events queue", body, errors.New("the message is not one of the relay's tickets")))
}

// reread reads a parked webhook again when an operator retries it, since a
// later release may understand it. Anything else is parked as before.
func (w *Worker) reread(ctx context.Context, it *store.Item) error {
	for _, s := range source.All() {
		if s.Name != it.Source || it.Cause != store.Unreadable {
			continue
		}
		switch read := s.Read(w.inbox, it.Raw); {
		case read == nil:
			return nil
		case read.Key != it.Key:
			_, err := w.inbox.Accept(ctx, read)
			return err
		}
	}
	return fifo.Park{Cause: it.Cause, Detail: it.Detail}
}
