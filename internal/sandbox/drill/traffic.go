package drill

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/examples/monolith"
	"github.com/achrelay/achrelay/internal/audit"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/simulator/pusher"
	"github.com/achrelay/achrelay/monolithapi"
)

// traffic plays the plan: it is the monolith's users, and the provider's.
type traffic struct {
	*run
	byID     map[string]payment
	firms    []string
	provider *pusher.Provider
	started  atomic.Int64
	scripts  errgroup.Group

	mu        sync.Mutex
	commands  map[string][]string
	overtaken map[string]monolithapi.Command // debits that wait for their void
	planted   map[audit.Parking]bool
	byHand    map[string]audit.Book // pushed past the provider
}

func newTraffic(r *run) *traffic {
	t := &traffic{
		run: r, byID: map[string]payment{}, commands: map[string][]string{}, overtaken: map[string]monolithapi.Command{},
		planted: map[audit.Parking]bool{}, byHand: map[string]audit.Book{},
	}
	for _, p := range r.payments {
		t.byID[p.id] = p
	}
	return t
}

// duration is long enough for every disruption to meet traffic, however little.
func (t *traffic) duration() time.Duration {
	d := time.Duration(t.Payments) * time.Second / time.Duration(t.Rate)
	if t.Scenario == Faults || t.Scenario == VoidStorm {
		return max(d, 5*time.Second)
	}
	return d
}

// play returns once every script has been played.
func (t *traffic) play(ctx context.Context) error {
	for i := range t.Firms {
		entity := 700 + 10*i
		id, err := t.Monolith.AddFirm(ctx, monolith.Firm{
			Name: fmt.Sprint("Firm ", i+1), OperatingMerchant: fmt.Sprintf("%d/%d", entity, entity+1), TrustMerchant: fmt.Sprintf("%d/%d", entity, entity+2),
		})
		if err != nil {
			return err
		}
		t.firms = append(t.firms, id)
	}
	if err := t.startProvider(); err != nil {
		return err
	}
	began := time.Now()
	for i, p := range t.payments {
		if !host.Sleep(ctx, t.duration()*time.Duration(i)/time.Duration(t.Payments)-time.Since(began)) {
			break
		}
		t.started.Add(1)
		t.scripts.Go(func() error { return t.act(ctx, p) })
	}
	return errors.Join(t.scripts.Wait(), ctx.Err())
}

func (t *traffic) act(ctx context.Context, p payment) error {
	client, err := t.Monolith.AddClient(ctx, monolith.Client{FirmID: t.firms[p.firm], Name: "Client " + p.id[:8], Reference: p.id})
	if err != nil {
		return err
	}
	if p.account == "" {
		return t.push(ctx, p)
	}
	checkout := monolith.Checkout{ClientID: client, AmountCents: p.cents, Account: p.account, PaymentID: p.id, Trust: p.script == payBack}
	if !checkout.Trust {
		invoice, err := t.Monolith.AddInvoice(ctx, client, p.cents)
		if err != nil {
			return err
		}
		checkout.InvoiceIDs = []string{invoice}
	}
	if _, err := t.Monolith.Checkout(ctx, checkout); err != nil {
		return err
	}
	switch p.script {
	case voidAtOnce, voidFirst:
		err = t.Monolith.Void(ctx, p.id)
	case voidLater:
		host.Sleep(ctx, p.wait)
		err = t.Monolith.Void(ctx, p.id)
	case refund:
		host.Sleep(ctx, p.wait)
		err = t.Monolith.Refund(ctx, p.id)
	case payBack:
		return t.payBack(ctx, p, client)
	default:
	}
	if _, tooLate := errors.AsType[monolith.RefusalError](err); tooLate {
		return nil // the monolith already knows that there is nothing to undo
	}
	return err
}

// payBack asks until the retainer is funded. If it never is, the audit says why.
func (t *traffic) payBack(ctx context.Context, p payment, client string) error {
	patient, cancel := context.WithTimeout(ctx, t.Patience)
	defer cancel()
	for host.Sleep(patient, day) {
		if _, err := t.Monolith.PayBackRetainer(ctx, client, p.cents/2, p.account, p.creditID); !errors.Is(err, monolith.ErrInsufficientTrust) {
			return err
		}
	}
	return nil
}

// awaitProcessors waits until the processor and the provider have no more to say.
func (t *traffic) awaitProcessors(ctx context.Context) {
	for (!t.provider.Idle() || !t.Simulator.Idle()) && host.Sleep(ctx, 100*time.Millisecond) {
		continue
	}
}

func (t *traffic) plant(payment, cause string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.planted[audit.Parking{Payment: payment, Cause: cause}] = true
}
