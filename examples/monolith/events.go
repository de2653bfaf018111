package monolith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/achrelay/achrelay/monolithapi"
)

// Apply takes one event from the relay. In one transaction it records the
// fact, derives the payment's state from all its facts, and books whatever the
// ledger lacks. For a repeat it lacks nothing.
func (a *App) Apply(ctx context.Context, e monolithapi.Event) error {
	return a.write(ctx, func(t *tx) error {
		p, err := t.record(e)
		if err != nil {
			return err
		}
		return t.book(p, p.bankAccount(), strings.TrimSpace(string(e.Type)+" "+storable(e.Code)))
	})
}

// Backfill records facts that an old path has already booked, so that the
// relay's copies of them move no money. If the old path wrote to this ledger,
// no row is added. If it kept other books, the client's balance is carried
// over from them, and the bank accounts here are left alone.
func (a *App) Backfill(ctx context.Context, paymentID string, known ...monolithapi.Event) error {
	return a.write(ctx, func(t *tx) (err error) {
		var p *payment
		for _, e := range known {
			e.PaymentID = paymentID
			if p, err = t.record(e); err != nil {
				return err
			}
		}
		if p == nil {
			return nil
		}
		return t.book(p, carriedOver, "backfilled")
	})
}

var paymentIDPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// record stores the fact unless it is known, and returns its payment, locked.
func (t *tx) record(e monolithapi.Event) (*payment, error) {
	e.PaymentID, e.Code, e.Sequence = canonicalID(e.PaymentID), storable(e.Code), max(e.Sequence, 1)
	switch {
	case !slices.Contains(monolithapi.FactTypes(), e.Type):
		return nil, fmt.Errorf("%w: the type is unknown", monolithapi.ErrRefused)
	case !paymentIDPattern.MatchString(e.PaymentID):
		return nil, fmt.Errorf("%w: the payment_id is missing or malformed", monolithapi.ErrRefused)
	case e.AmountCents < 0 || e.AmountCents > monolithapi.MaxAmountCents:
		return nil, fmt.Errorf("%w: amount_cents is out of range", monolithapi.ErrRefused)
	}
	p, err := t.paymentOf(e)
	if err != nil {
		return nil, err
	}
	if e.AmountCents != 0 && e.AmountCents != p.AmountCents {
		return nil, fmt.Errorf("%w: the payment is for %d cents, not %d", monolithapi.ErrRefused, p.AmountCents, e.AmountCents)
	}
	return p, t.exec(`
		INSERT INTO payment_events (payment_id, event_id, type, sequence, code, reason, recorded_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		p.ID, e.ID(), e.Type, e.Sequence, e.Code, storable(e.Reason), t.now)
}

func (t *tx) paymentOf(e monolithapi.Event) (*payment, error) {
	if !monolithapi.IsUUID(e.PaymentID) {
		return t.providersPayment(e)
	}
	p, err := t.lockPayment(e.PaymentID)
	if errors.Is(err, ErrNotFound) {
		return nil, fmt.Errorf("%w: no such payment is committed", monolithapi.ErrNotYet)
	}
	return p, err
}

// providersPayment makes the payment on first sight, whichever fact that is. A
// void may overtake its payment and name neither amount nor account, so each
// fact fills in what is still blank.
func (t *tx) providersPayment(e monolithapi.Event) (*payment, error) {
	if err := t.exec(`INSERT INTO payments (id, created_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, e.PaymentID, t.now); err != nil {
		return nil, err
	}
	p, err := t.lockPayment(e.PaymentID)
	if err != nil {
		return nil, err
	}
	p.AmountCents = cmp.Or(p.AmountCents, e.AmountCents)
	if p.InFlight() { // once money may be booked, its bank account is fixed
		p.Merchant = cmp.Or(p.Merchant, storable(e.Merchant))
	}
	if err := t.nameClient(p, storable(e.Account), storable(e.Merchant)); err != nil {
		return nil, err
	}
	if e.Type == monolithapi.Settled && (p.ClientID == "" || p.AmountCents == 0) {
		return nil, fmt.Errorf("%w: a provider's payment needs an account and an amount", monolithapi.ErrRefused)
	}
	return p, t.exec(`UPDATE payments SET client_id = NULLIF($2, ''), amount_cents = $3, merchant = $4, trust = $5 WHERE id = $1`,
		p.ID, p.ClientID, p.AmountCents, p.Merchant, p.Trust)
}

// nameClient gives a provider's payment to the client whom account names. It
// tops up their trust money, unless it landed in the operating account.
func (t *tx) nameClient(p *payment, account, merchant string) error {
	if account != "" {
		named, err := t.clientByReference(account)
		switch {
		case errors.Is(err, ErrNotFound):
			return fmt.Errorf("%w: the account names no client", monolithapi.ErrRefused)
		case err != nil:
			return err
		case p.ClientID == "":
			p.ClientID, p.Merchant = named, cmp.Or(p.Merchant, merchant)
		case p.ClientID != named:
			return fmt.Errorf("%w: the payment is another client's", monolithapi.ErrRefused)
		}
	}
	if p.ClientID == "" {
		return nil
	}
	firm, err := t.firmOf(p.ClientID)
	if err != nil {
		return err
	}
	p.Trust = p.Merchant != firm.OperatingMerchant
	return t.lockClient(p.ClientID)
}

// storable drops what PostgreSQL's text cannot hold, so that a stray byte in a
// processor's words never keeps a return out of the ledger.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, ""), "\x00", "")
}
