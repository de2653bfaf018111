package shadow

import (
	"context"
	"fmt"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// recorder writes the record. It is also the settlement worker's monolith.
type recorder struct {
	host  *host.Host
	store *store.Store
}

func (r recorder) record(ctx context.Context, a store.Act) error {
	a.At = r.host.Now()
	return r.store.Record(ctx, a)
}

func (r recorder) Deliver(ctx context.Context, e monolithapi.Event) error {
	return r.record(ctx, store.Act{
		Payment: e.PaymentID, Kind: string(e.Type), Sequence: e.Sequence,
		Merchant: e.Merchant, AmountCents: e.AmountCents, Account: e.Account, Code: e.Code,
	})
}

// Ping asks the table, so that its outage is charged to no event.
func (r recorder) Ping(ctx context.Context) error {
	_, err := r.store.Get(ctx, store.FactKey("ping", monolithapi.Ping))
	return err
}

func actOf(c monolithapi.Command) store.Act {
	return store.Act{Payment: c.PaymentID, Kind: string(c.Action), Merchant: c.Merchant, AmountCents: c.AmountCents, Account: c.Account, SECCode: c.SECCode}
}

// readOnly is the submission worker's processor. A write is recorded and never
// claims success: the worker asks again until a lookup or a report shows what
// the old path did.
type readOnly struct {
	processor.Reader
	vet      func(monolithapi.Command) *processor.Refusal
	recorder recorder
}

var awaitsOldPath = fifo.Later{Reason: "waiting for the old path"}

// notSent keeps the journal out of doubt, which is true of every write here.
func notSent(why error) error { return fmt.Errorf("%w: %w", processor.ErrNotSent, why) }

func (p readOnly) Vet(c monolithapi.Command) *processor.Refusal { return p.vet(c) }

// Lookup never reports a miss. The worker would conclude that the payment is
// never to be sent, and only the old path can decide that.
func (p readOnly) Lookup(ctx context.Context, q processor.Query) (processor.Payment, error) {
	found, err := p.Reader.Lookup(ctx, q)
	if err == nil && found.Status == processor.Missing {
		err = awaitsOldPath
	}
	return found, err
}

func (p readOnly) Submit(ctx context.Context, c monolithapi.Command) (processor.Payment, error) {
	if err := p.recorder.record(ctx, actOf(c)); err != nil {
		return processor.Payment{}, notSent(err)
	}
	sent, err := p.Lookup(ctx, processor.Query{PaymentID: c.PaymentID, Merchant: c.Merchant, Account: c.Account})
	if err != nil {
		return sent, notSent(err)
	}
	return sent, nil
}

func (p readOnly) Void(ctx context.Context, of processor.Payment) error {
	return p.reverse(ctx, monolithapi.Void, of)
}

func (p readOnly) Refund(ctx context.Context, of processor.Payment) error {
	return p.reverse(ctx, monolithapi.Refund, of)
}

func (p readOnly) reverse(ctx context.Context, action monolithapi.Action, of processor.Payment) error {
	if err := p.recorder.record(ctx, store.Act{Payment: of.ID, Kind: string(action), Merchant: of.Merchant, AmountCents: of.AmountCents}); err != nil {
		return notSent(err)
	}
	return notSent(awaitsOldPath)
}
