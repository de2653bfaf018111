// Package stripe simulates what ACH Direct Debit uses of Stripe: PaymentIntents,
// refunds, disputes, events and webhooks, behind its idempotency rules.
//
// It follows Stripe's public pages and stripe-go's types, and has not been
// compared with the live service.
package stripe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/achrelay/achrelay/internal/simulator"
)

const (
	defaultDay = 2 * time.Second
	tick       = 10 * time.Millisecond
	// self is the account that owns the key.
	self = "self"
)

// Config sets a simulator up. The zero value works.
type Config struct {
	// Now is the clock, time.Now by default. It may jump forward by any amount.
	Now func() time.Time
	// Day is the length of a banking day, two seconds by default. A payment can
	// be cancelled for one, and succeeds or fails at two. A dispute takes two
	// more, and winning it or paying a refund one.
	Day time.Duration
	// Key signs in for every account. With none, any will do.
	Key string

	// WebhookURL subscribes to the events of every account.
	WebhookURL, WebhookSecret string
	// Transport carries the webhooks.
	Transport http.RoundTripper

	Seed     uint64
	Switches Switches
}

// Switches make Stripe as awkward as it can be. Each rate is a share from 0 to 1.
type Switches struct {
	// NeverCancels refuses to cancel a processing payment, as Stripe mostly does.
	NeverCancels bool
	// SearchLag is how long a payment takes to show up in Search.
	SearchLag time.Duration
	// RequestsPerSecond, if set, is each account's limit. The rest get 429.
	RequestsPerSecond int
	// Latency, in real time, is how long a write holds its idempotency key.
	Latency time.Duration

	// FailRate is the share of debits and refunds that take effect and are
	// answered 500. AbandonRate is that of debits which are answered 500 and
	// left undone: for FinishAfter, or with none for ever.
	FailRate, AbandonRate float64
	FinishAfter           time.Duration

	// InquiryRate is the share of settled payments that draw a request for proof.
	InquiryRate float64
	// RefundFailRate is the share of refunds that fail. With FailsLate they do
	// so an hour on, having first succeeded.
	RefundFailRate float64
	FailsLate      bool
	// CardRate is the share of debits beside which the merchant takes a card
	// payment, which is then disputed.
	CardRate float64

	Webhooks simulator.Mishaps
}

// Simulator is the service. It is an [http.Handler], and safe for concurrent use.
type Simulator struct {
	dice   simulator.Dice
	sender *simulator.Sender
	routes *http.ServeMux

	mu       sync.Mutex
	config   Config
	now      time.Time // the moment the state stands at
	steps    []step    // earliest first
	serial   int       // the latest id given to anything
	accounts map[string]*account
	calls    map[string]*calls // by payment id
	mishaps  map[string]int
}

// account is one merchant's objects, oldest first.
type account struct {
	name     string
	intents  []*intent
	byID     map[string]*intent
	refunds  []*refund
	disputes []*dispute
	events   []*event
	keys     map[string]*keyed

	second   int64 // the one that requests counts
	requests int
}

// step is something that will happen to an intent.
type step struct {
	at     time.Time
	intent *intent
	run    func()
}

// New returns a simulator with no payments.
func New(config Config) *Simulator {
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Day = cmp.Or(config.Day, defaultDay)
	dice := simulator.Dice(config.Seed)
	s := &Simulator{
		dice: dice, sender: simulator.NewSender(config.Transport, dice, 0), config: config,
		accounts: map[string]*account{}, calls: map[string]*calls{}, mishaps: map[string]int{},
	}
	s.route()
	return s
}

// Run advances payments and sends webhooks until ctx ends. Requests are
// answered correctly without it, since each first catches the state up.
func (s *Simulator) Run(ctx context.Context) {
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() { s.sender.Run(ctx) })
	for ; ctx.Err() == nil; time.Sleep(tick) {
		s.lock()()
	}
}

// Idle reports whether every webhook is answered and nothing is scheduled
// within [simulator.Horizon].
func (s *Simulator) Idle() bool {
	defer s.lock()()
	return s.dueBy(s.now.Add(simulator.Horizon)) == 0 && s.sender.Idle()
}

// SetSwitches replaces all the switches.
func (s *Simulator) SetSwitches(switches Switches) {
	defer s.lock()()
	s.config.Switches = switches
}

// Mishaps counts what the switches have caused so far.
func (s *Simulator) Mishaps() map[string]int {
	defer s.lock()()
	all, webhooks := maps.Clone(s.mishaps), s.sender.Stats()
	all["webhook never sent"], all["webhook sent twice"] = webhooks.Dropped, webhooks.Repeated
	return all
}

// befalls rolls the dice for one payment's mishap.
func (s *Simulator) befalls(in *intent, rate float64, mishap string) bool {
	struck := s.dice.Chance(rate, mishap, in.paymentID())
	if struck {
		s.mishaps[mishap]++
	}
	return struck
}

// lock takes the lock and runs each step that is due, as of its own time.
func (s *Simulator) lock() (unlock func()) {
	s.mu.Lock()
	now := s.config.Now()
	for s.dueBy(now) > 0 {
		next := s.steps[0]
		s.steps, s.now = s.steps[1:], next.at
		next.run()
	}
	if now.After(s.now) {
		s.now = now
	}
	return s.mu.Unlock
}

// dueBy counts the steps that are due by then.
func (s *Simulator) dueBy(then time.Time) int {
	return sort.Search(len(s.steps), func(i int) bool { return s.steps[i].at.After(then) })
}

func (s *Simulator) after(delay time.Duration, in *intent, run func()) {
	at := s.now.Add(delay)
	s.steps = slices.Insert(s.steps, s.dueBy(at), step{at, in, run})
}

func (s *Simulator) account(name string) *account {
	if s.accounts[name] == nil {
		s.accounts[name] = &account{name: name, byID: map[string]*intent{}, keys: map[string]*keyed{}}
	}
	return s.accounts[name]
}

// newObject gives ids that sort by age.
func (s *Simulator) newObject(kind, prefix string) object {
	s.serial++
	return object{ID: fmt.Sprintf("%s_3Sim%04Xs%04X", prefix, s.serial>>16, s.serial&0xffff), Object: kind, Created: s.now.Unix()}
}
