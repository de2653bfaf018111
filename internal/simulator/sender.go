package simulator

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"sync"
	"time"
)

const (
	defaultConcurrency = 16
	firstBackoff       = 20 * time.Millisecond
	maxDoublings       = 5
	reorderDelay       = 250 * time.Millisecond
	maxReplyBytes      = 64 << 10
)

// Mishaps are the shares of webhooks, from 0 to 1, that are never sent, are
// sent twice, and are held back so that later ones overtake them.
type Mishaps struct{ Drop, Repeat, Reorder float64 }

// Webhook is one message to deliver.
type Webhook struct {
	// Key names the message for the dice.
	Key     string
	Mishaps Mishaps
	// Request builds each attempt.
	Request func(context.Context) (*http.Request, error)
	// Timeout bounds each attempt.
	Timeout time.Duration
	// GiveUp makes Timeout bound all the attempts together, from the first.
	// Otherwise they go on until one is answered 200.
	GiveUp bool
	// Replied, if set, hears the body of every 200, even one that came too late.
	Replied func(body []byte)
	// Done, if set, hears whether each copy was answered in time.
	Done func(answered bool)
}

// SenderStats counts webhooks.
type SenderStats struct {
	Sent        int // requests made, of every kind
	Repeated    int // second copies made on purpose
	Redelivered int // attempts that followed a failed one
	Dropped     int
}

// Sender delivers webhooks, a bounded number at a time, in real time.
type Sender struct {
	transport   http.RoundTripper
	dice        Dice
	concurrency int
	wake        chan struct{}

	mu      sync.Mutex
	ready   []*delivery
	pending int // ready, in flight or backing off
	stats   SenderStats
}

type delivery struct {
	Webhook
	failures int
	deadline time.Time
}

// NewSender returns a sender that queues webhooks until it is run. A nil
// transport is the default one, and a zero concurrency is 16.
func NewSender(transport http.RoundTripper, dice Dice, concurrency int) *Sender {
	return &Sender{
		transport:   cmp.Or(transport, http.DefaultTransport),
		dice:        dice,
		concurrency: cmp.Or(concurrency, defaultConcurrency),
		wake:        make(chan struct{}, 1),
	}
}

// Send queues a webhook. It never blocks.
func (s *Sender) Send(w Webhook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dice.Chance(w.Mishaps.Drop, "drop", w.Key) {
		s.stats.Dropped++
		return
	}
	copies := 1
	if s.dice.Chance(w.Mishaps.Repeat, "repeat", w.Key) {
		copies++
		s.stats.Repeated++
	}
	s.pending += copies
	for n := range copies {
		if d := (&delivery{Webhook: w}); s.dice.Chance(w.Mishaps.Reorder, "reorder", w.Key, n) {
			s.enqueueAfter(reorderDelay, d)
		} else {
			s.enqueue(d)
		}
	}
}

// Idle reports whether every webhook has been answered or given up.
func (s *Sender) Idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pending == 0
}

// Stats returns the counts so far.
func (s *Sender) Stats() SenderStats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

// Run delivers webhooks until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	var workers sync.WaitGroup
	for range s.concurrency {
		workers.Go(func() {
			for ctx.Err() == nil {
				if d := s.take(); d != nil {
					s.attempt(ctx, d)
					continue
				}
				select {
				case <-s.wake:
				case <-ctx.Done():
				}
			}
		})
	}
	workers.Wait()
}

func (s *Sender) enqueue(d *delivery) {
	s.ready = append(s.ready, d)
	s.wakeWorker()
}

func (s *Sender) enqueueAfter(delay time.Duration, d *delivery) {
	time.AfterFunc(delay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.enqueue(d)
	})
}

func (s *Sender) wakeWorker() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Sender) take() *delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.ready) == 0 {
		return nil
	}
	d := s.ready[0]
	s.ready = s.ready[1:]
	s.wakeWorker() // one signal may stand for many webhooks
	s.stats.Sent++
	if d.failures > 0 {
		s.stats.Redelivered++
	}
	return d
}

func (s *Sender) attempt(ctx context.Context, d *delivery) {
	if d.failures == 0 || !d.GiveUp {
		d.deadline = time.Now().Add(d.Timeout)
	}
	answered := s.post(ctx, d)
	if !answered && (!d.GiveUp || time.Now().Before(d.deadline)) {
		backoff := firstBackoff << min(d.failures, maxDoublings)
		d.failures++
		s.enqueueAfter(backoff, d)
		return
	}
	// Done runs first so that the sender is never idle between a webhook and
	// one that follows from it.
	if d.Done != nil {
		d.Done(answered)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending--
}

func (s *Sender) post(ctx context.Context, d *delivery) (answered bool) {
	ctx, cancel := context.WithDeadline(ctx, d.deadline)
	defer cancel()
	if ctx.Err() != nil {
		return false
	}
	request, err := d.Request(ctx)
	if err != nil {
		return false
	}
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil || response.StatusCode != http.StatusOK {
		return false
	}
	if d.Replied != nil {
		d.Replied(reply)
	}
	return time.Now().Before(d.deadline)
}
