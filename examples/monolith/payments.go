package monolith

import (
	"strings"

	"github.com/achrelay/achrelay/monolithapi"
)

type payment struct {
	ID, ClientID           string
	AmountCents            int64
	Action                 monolithapi.Action
	Merchant, Account      string
	Trust                  bool
	VoidAsked, RefundAsked bool
	State, ReturnCode      string
	CreatedAt              int64
}

const paymentColumns = `id, COALESCE(client_id, ''), amount_cents, action, merchant, account, trust,
	void_asked, refund_asked, state, return_code, created_at`

func (p *payment) columns() []any {
	return []any{&p.ID, &p.ClientID, &p.AmountCents, &p.Action, &p.Merchant, &p.Account, &p.Trust,
		&p.VoidAsked, &p.RefundAsked, &p.State, &p.ReturnCode, &p.CreatedAt}
}

func (p *payment) InFlight() bool {
	return p.State == Pending || p.State == Held || p.State == Submitted
}

func (p *payment) Payout() bool { return p.Action == monolithapi.Credit }

// FromProvider tells a payment that a provider pushed from one made here.
func (p *payment) FromProvider() bool { return !monolithapi.IsUUID(p.ID) }

// canonicalID lower-cases a UUID. In a provider's own id, case matters.
func canonicalID(id string) string {
	if monolithapi.IsUUID(id) {
		return strings.ToLower(id)
	}
	return id
}

func (t *tx) payment(id string) (payment, error) {
	return one(t, (*payment).columns, `SELECT `+paymentColumns+` FROM payments WHERE id = $1`, canonicalID(id))
}

// lockPayment loads a payment, locking it and then its client. Nothing takes
// the two locks in the other order, so nothing deadlocks.
func (t *tx) lockPayment(id string) (*payment, error) {
	p, err := one(t, (*payment).columns, `UPDATE payments SET state = state WHERE id = $1 RETURNING `+paymentColumns, canonicalID(id))
	if err == nil && p.ClientID != "" {
		err = t.lockClient(p.ClientID)
	}
	return &p, err
}

func (t *tx) facts(paymentID string) (facts, error) {
	return all(t, func(f *fact) []any { return []any{&f.Type, &f.Sequence, &f.Code, &f.Reason, &f.RecordedAt} }, `
		SELECT type, sequence, code, reason, recorded_at FROM payment_events
		WHERE payment_id = $1 ORDER BY recorded_at`, paymentID)
}

// refresh derives the payment's state from its facts, saves it, and unlocks
// its invoices once it is no longer in flight. It returns those facts.
func (t *tx) refresh(p *payment) (facts, error) {
	known, err := t.facts(p.ID)
	if err != nil {
		return nil, err
	}
	p.State, p.ReturnCode = known.state(), known.returnCode()
	err = t.exec(`
		UPDATE payments SET state = $2, return_code = $3, reserved_cents = $4, void_asked = $5, refund_asked = $6
		WHERE id = $1`, p.ID, p.State, p.ReturnCode, p.reservedCents(known), p.VoidAsked, p.RefundAsked)
	if err != nil || p.InFlight() {
		return known, err
	}
	return known, t.exec(`UPDATE invoices SET locked_by = NULL WHERE locked_by = $1`, p.ID)
}
