// Package profitstars simulates the ProfitStars (Jack Henry EPS) ACH service:
// its three SOAP services, its token endpoint and its webhooks.
//
// It follows the vendor's public pages and an older schema, and has not been
// compared with the live service. What those leave open is a field of
// [Switches], or is called a guess where it is decided.
package profitstars

import (
	"cmp"
	"context"
	"crypto"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/achrelay/achrelay/internal/simulator"
)

const (
	defaultDay = 2 * time.Second
	tick       = 10 * time.Millisecond
	// precision is that of a .NET DateTime.
	precision = 100 * time.Nanosecond
)

// Config sets a simulator up. The zero value works.
type Config struct {
	// Now is the clock, time.Now by default. It may jump forward by any amount.
	Now func() time.Time
	// Day is the length of a banking day, two seconds by default. A payment is
	// voidable for one, and settles or is returned at two. A late return takes
	// two more, and each step of a collection one.
	Day time.Duration

	// StoreID and StoreKey sign in for every entity. With no key, any will do.
	StoreID  int64
	StoreKey string
	// ClientKey, if set, must verify the assertion in a token request.
	ClientKey crypto.PublicKey
	// OnlyVaulted refuses accounts that RegisterAccount has not seen.
	OnlyVaulted bool
	// FeeCents is taken from the deposit for each settled sale.
	FeeCents int64

	// WebhookURL subscribes to events. Those that happen without one are not sent.
	WebhookURL    string
	WebhookSecret string
	// AllWebhooks also sends the events that leave the money's state as it was.
	AllWebhooks bool
	// Transport carries the webhooks.
	Transport http.RoundTripper

	Seed     uint64
	Switches Switches
}

// Stats counts what a simulator has been asked, and what it has sent.
type Stats struct {
	Calls          map[string]int // by operation, refused ones included
	RefusedSignIns int
	TokensIssued   int
	FailedCalls    int // by Switches.Fail
	PeakReports    int // the most Reporting calls open at once
	ClippedReports int // event reports that asked for more than the look-back
	Webhooks       simulator.SenderStats
}

// Simulator is the service. It is an [http.Handler], and safe for concurrent use.
type Simulator struct {
	dice   simulator.Dice
	sender *simulator.Sender

	mu          sync.Mutex
	config      Config
	now         time.Time // the moment the state stands at
	schedule    schedule
	serial      int64 // the latest id given to anything
	stats       Stats
	openReports int
	tokens      map[string]time.Time // to their expiry
	entities    map[int64]*entity
	refuseAll   bool
	payments    map[string]*payment // by transaction number
	batches     map[int64]*batch
}

// New returns a simulator with no transactions.
func New(config Config) *Simulator {
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Day = cmp.Or(config.Day, defaultDay)
	dice := simulator.Dice(config.Seed)
	return &Simulator{
		dice:     dice,
		sender:   simulator.NewSender(config.Transport, dice, 0),
		config:   config,
		stats:    Stats{Calls: map[string]int{}},
		tokens:   map[string]time.Time{},
		entities: map[int64]*entity{},
		payments: map[string]*payment{},
		batches:  map[int64]*batch{},
	}
}

// Run advances payments and sends webhooks until ctx ends. Requests are
// answered correctly without it, since each first catches the state up.
func (s *Simulator) Run(ctx context.Context) {
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() { s.sender.Run(ctx) })
	for ticks := time.Tick(tick); ; {
		select {
		case <-ticks:
			s.lock()()
		case <-ctx.Done():
			return
		}
	}
}

// Idle reports whether every webhook is answered and nothing is scheduled
// within [simulator.Horizon].
func (s *Simulator) Idle() bool {
	defer s.lock()()
	return !s.schedule.dueBy(s.now.Add(simulator.Horizon)) && s.sender.Idle()
}

// Stats returns the counts so far.
func (s *Simulator) Stats() Stats {
	defer s.lock()()
	stats := s.stats
	stats.Calls = maps.Clone(stats.Calls)
	stats.Webhooks = s.sender.Stats()
	return stats
}

// lock takes the lock and catches the state up with the clock, running each
// step that is due as of its own time. Time never goes back, which keeps every
// log sorted.
func (s *Simulator) lock() (unlock func()) {
	s.mu.Lock()
	now := s.config.Now().Truncate(precision)
	for s.schedule.dueBy(now) {
		next := s.schedule.pop()
		s.now = next.at
		next.run()
	}
	if now.After(s.now) {
		s.now = now
	}
	return s.mu.Unlock
}

func (s *Simulator) nextID() int64 {
	s.serial++
	return s.serial
}
