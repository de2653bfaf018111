package monolith

import "errors"

// The ledger's accounts. Debits are positive and credits negative.
const (
	operatingBank = "operating_bank" // the firm's own money
	trustBank     = "trust_bank"     // the clients' money, pooled
	carriedOver   = "carried_over"   // bank movements that are in an old path's books
	income        = "income"         // earned, and paid on invoices
	clientCredit  = "client_credit"  // received and on no invoice; as a debit, owed by the client
	clientTrust   = "client_trust"   // the client's share of trust_bank; never a debit
	shortfall     = "shortfall"      // trust money returned after it was spent; the firm owes it
)

// movedMoney selects the entries that say how much a payment has moved.
const movedMoney = `account IN ('operating_bank', 'trust_bank', 'carried_over')`

type line struct {
	account string
	cents   int64
}

func (p *payment) bankAccount() string {
	if p.Trust {
		return trustBank
	}
	return operatingBank
}

// book brings the payment's state, the ledger and the invoices into line with
// its facts, by writing the difference. Nothing in the books is ever edited.
func (t *tx) book(p *payment, source, memo string) error {
	known, err := t.refresh(p)
	if err != nil || p.InFlight() || p.ClientID == "" {
		return err
	}
	net := known.netCents(p.AmountCents)
	if p.Payout() {
		net = -net
	}
	booked, err := one(t, column[int64], `
		SELECT COALESCE(SUM(amount_cents), 0) FROM payment_ledger_entries WHERE payment_id = $1 AND `+movedMoney, p.ID)
	if err != nil || net == booked {
		return err
	}
	change := net - booked
	if p.Trust {
		lines, err := t.trustLines(p.ClientID, change)
		if err != nil {
			return err
		}
		return t.post(p.ClientID, p.ID, memo, append(lines, line{source, change})...)
	}
	if err := t.post(p.ClientID, p.ID, memo, line{source, change}, line{clientCredit, -change}); err != nil {
		return err
	}
	return t.allocate(p)
}

// post appends one ledger transaction.
func (t *tx) post(clientID, paymentID, memo string, lines ...line) error {
	if _, fail := t.app.failOnce.LoadAndDelete(paymentID); fail {
		return errors.New("the test hook failed this write, as it was asked to")
	}
	id := newID()
	for _, l := range lines {
		if l.cents == 0 {
			continue
		}
		err := t.exec(`
			INSERT INTO payment_ledger_entries (transaction_id, account, client_id, payment_id, amount_cents, memo, created_at)
			VALUES ($1, $2, $3, NULLIF($4, ''), $5, $6, $7)`, id, l.account, clientID, paymentID, l.cents, memo, t.now)
		if err != nil {
			return err
		}
	}
	return nil
}
