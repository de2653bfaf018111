// Package pusher simulates a provider that pushes payments to a Standard
// Webhooks endpoint, and voids each one that is not answered in time.
//
// The receiver may well have stored a payment that it answered late. The
// provider cannot tell, so it sends voids until one is answered.
package pusher

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/achrelay/achrelay/internal/simulator"
)

const defaultDeadline = 28 * time.Second

// Config sets a provider up.
type Config struct {
	URL       string // the whole address, ending in /webhooks/standard
	Secret    string // whsec_…
	Transport http.RoundTripper
	// Now dates the signatures. It is time.Now by default.
	Now func() time.Time
	// Deadline is the real time allowed for a 200, 28 seconds by default. A
	// payment is tried again within it, under the same webhook-id.
	Deadline time.Duration
	// Concurrency bounds the open requests, 16 by default.
	Concurrency int

	Seed uint64
	// The shares of [Seeded] payments that go [VoidFirst] and [VoidOnly].
	VoidFirstRate, VoidOnlyRate float64
	// RepeatRate is the share of answered deliveries that are made once more.
	RepeatRate float64
}

// Route is the way that a payment reaches the receiver.
type Route int

// The routes.
const (
	Seeded    Route = iota // one of the others, by the seed and the rates
	Direct                 // it is voided only if it is not answered in time
	VoidFirst              // it is stuck on the way, and arrives after its void
	VoidOnly               // it is lost on the way, and only its void arrives
)

// Payment is one payment to push.
type Payment struct {
	ID          string // the provider's own id, made up if empty
	Account     string
	AmountCents int64
	Route       Route
}

// Stats counts requests, and what came of them.
type Stats struct {
	Deliveries     int // requests of either kind
	VoidDeliveries int // those of them that were voids
	Repeats        int // answered deliveries that were made again
	Voided         int // payments
}

// Provider pushes payments. It is safe for concurrent use.
type Provider struct {
	config Config
	signer *standardwebhooks.Webhook
	dice   simulator.Dice
	sender *simulator.Sender

	mu       sync.Mutex
	payments map[string]*payment
	replies  map[string][]string
	stats    Stats
}

type payment struct {
	Payment
	book simulator.Book
	open int // webhooks not yet finished with
}

// New returns a provider, which sends nothing until it is run.
func New(config Config) (*Provider, error) {
	signer, err := standardwebhooks.NewWebhook(config.Secret)
	if err != nil {
		return nil, fmt.Errorf("webhook secret: %w", err)
	}
	if _, err := http.NewRequest(http.MethodPost, config.URL, nil); err != nil || config.URL == "" {
		return nil, fmt.Errorf("webhook URL %q is not a URL", config.URL)
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Deadline = cmp.Or(config.Deadline, defaultDeadline)
	dice := simulator.Dice(config.Seed)
	return &Provider{
		config:   config,
		signer:   signer,
		dice:     dice,
		sender:   simulator.NewSender(config.Transport, dice, config.Concurrency),
		payments: map[string]*payment{},
		replies:  map[string][]string{},
	}, nil
}

// Run sends webhooks until ctx ends.
func (p *Provider) Run(ctx context.Context) { p.sender.Run(ctx) }

// Idle reports whether every payment or its void has been answered.
func (p *Provider) Idle() bool { return p.sender.Idle() }

// Push queues a payment and returns its id. It ignores an id that it has seen.
func (p *Provider) Push(pushed Payment) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	pushed.ID = cmp.Or(pushed.ID, fmt.Sprintf("push_%d_%d", p.config.Seed, len(p.payments)+1))
	if p.payments[pushed.ID] != nil {
		return pushed.ID
	}
	pushed.Route = cmp.Or(pushed.Route, p.seededRoute(pushed.ID))
	pay := &payment{Payment: pushed, book: simulator.Book{
		PaymentID: pushed.ID, AmountCents: pushed.AmountCents, Live: 1, Status: simulator.StatusAccepted,
	}}
	p.payments[pay.ID] = pay
	if pay.Route != Direct {
		p.void(pay)
		return pay.ID
	}
	p.send(pay, simulator.StatusSettled, true, func(answered bool) {
		if !answered {
			p.void(pay)
			return
		}
		pay.book.Status, pay.book.NetCents = simulator.StatusSettled, pay.AmountCents
		p.maybeRepeat(pay, simulator.StatusSettled)
	})
	return pay.ID
}

// Books returns every payment by its id. Merchant is empty, and the calls are
// the deliveries made of the payment and of its void.
func (p *Provider) Books() map[string]simulator.Book {
	p.mu.Lock()
	defer p.mu.Unlock()
	books := make(map[string]simulator.Book, len(p.payments))
	for id, pay := range p.payments {
		book := pay.book
		book.Finished = pay.open == 0
		books[id] = book
	}
	return books
}

// Replies returns the body of every 200, by fact: "<id>:settled" or "<id>:voided".
func (p *Provider) Replies() map[string][]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	replies := make(map[string][]string, len(p.replies))
	for fact, bodies := range p.replies {
		replies[fact] = slices.Clone(bodies)
	}
	return replies
}

// Stats returns the counts so far.
func (p *Provider) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stats
}

func (p *Provider) seededRoute(id string) Route {
	switch { // one roll, cut in two places
	case p.dice.Chance(p.config.VoidOnlyRate, "route", id):
		return VoidOnly
	case p.dice.Chance(p.config.VoidOnlyRate+p.config.VoidFirstRate, "route", id):
		return VoidFirst
	default:
		return Direct
	}
}

func (p *Provider) void(pay *payment) {
	pay.book.Status = simulator.StatusVoided
	p.stats.Voided++
	p.send(pay, simulator.StatusVoided, false, func(bool) {
		if pay.Route == VoidFirst {
			p.send(pay, simulator.StatusSettled, false, func(bool) {})
		}
		p.maybeRepeat(pay, simulator.StatusVoided)
	})
}

func (p *Provider) maybeRepeat(pay *payment, kind string) {
	if p.dice.Chance(p.config.RepeatRate, "repeat", pay.ID, kind) {
		p.stats.Repeats++
		p.send(pay, kind, false, func(bool) {})
	}
}

// send queues one fact about a payment. The lock is held for it, and for done.
func (p *Provider) send(pay *payment, kind string, giveUp bool, done func(answered bool)) {
	fact := pay.ID + ":" + kind
	pay.open++
	p.sender.Send(simulator.Webhook{
		Key:     fact,
		Timeout: p.config.Deadline,
		GiveUp:  giveUp,
		Request: func(ctx context.Context) (*http.Request, error) { return p.request(ctx, pay, kind) },
		Replied: func(body []byte) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.replies[fact] = append(p.replies[fact], string(body))
		},
		Done: func(answered bool) {
			p.mu.Lock()
			defer p.mu.Unlock()
			pay.open--
			done(answered)
		},
	})
}

func (p *Provider) request(ctx context.Context, pay *payment, kind string) (*http.Request, error) {
	body, err := json.Marshal(struct {
		Type        string `json:"type"`
		PaymentID   string `json:"payment_id"`
		AmountCents int64  `json:"amount_cents"`
		Account     string `json:"account"`
	}{kind, pay.ID, pay.AmountCents, pay.Account})
	if err != nil {
		return nil, err
	}
	id, now := p.nextDelivery(pay, kind), p.config.Now()
	signature, err := p.signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, p.config.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("webhook-id", id)
	r.Header.Set("webhook-timestamp", strconv.FormatInt(now.Unix(), 10))
	r.Header.Set("webhook-signature", signature)
	return r, nil
}

// nextDelivery counts a delivery and returns its webhook-id. A payment keeps
// one id, but each void has a new one.
func (p *Provider) nextDelivery(pay *payment, kind string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stats.Deliveries++
	if kind == simulator.StatusSettled {
		pay.book.SubmitCalls++
		return "msg_" + pay.ID
	}
	p.stats.VoidDeliveries++
	pay.book.VoidCalls++
	return fmt.Sprintf("msg_%s_void_%d", pay.ID, pay.book.VoidCalls)
}
