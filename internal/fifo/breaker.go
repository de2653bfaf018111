package fifo

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/redact"
)

// breaker stops the consumer from a down answer until a probe passes. Callers
// wait at it rather than fail, and no real work is risked as the probe.
type breaker struct {
	log     *slog.Logger
	probe   func(context.Context) error
	every   time.Duration
	tripped chan struct{}

	mu  sync.Mutex
	why error
	up  chan struct{} // closed while all is well
}

func newBreaker(log *slog.Logger, probe func(context.Context) error, every time.Duration) *breaker {
	b := &breaker{log: log, probe: probe, every: every, tripped: make(chan struct{}, 1), up: make(chan struct{})}
	close(b.up)
	return b
}

func (b *breaker) trip(why error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.why == nil {
		b.log.Warn("stopped until a probe passes", "error", redact.Text(why.Error()))
		b.why, b.up = why, make(chan struct{})
		b.tripped <- struct{}{}
	}
}

func (b *breaker) reason() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.why
}

// wait reports false if ctx has ended.
func (b *breaker) wait(ctx context.Context) bool {
	b.mu.Lock()
	up := b.up
	b.mu.Unlock()
	select {
	case <-up:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (b *breaker) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.tripped:
		}
		for failures := 0; b.probe(ctx) != nil; failures++ {
			if !host.Sleep(ctx, pause(failures, b.every)) {
				return
			}
		}
		b.log.Info("a probe passed: working again")
		b.mu.Lock()
		b.why = nil
		close(b.up)
		b.mu.Unlock()
	}
}
