package profitstars

import (
	"cmp"
	"slices"
	"time"
)

const batchDescription = "ACH Settlement"

// batch is one merchant's money movements of one calendar day.
type batch struct {
	id       int64
	merchant *merchant
	day      time.Time
	cents    int64
	status   string // only when planted
	lines    []line
}

type line struct {
	entryType, reason string
	cents             int64
	txn               *transaction // nil for a fee
}

func (b *batch) add(l line) {
	b.lines = append(b.lines, l)
	b.cents += l.cents
}

func (s *Simulator) batchOn(m *merchant, at time.Time) *batch {
	day := s.config.Switches.midnight(at)
	i, found := slices.BinarySearchFunc(m.batches, day, func(b *batch, day time.Time) int { return b.day.Compare(day) })
	if !found {
		b := &batch{id: s.nextID(), merchant: m, day: day}
		m.batches = slices.Insert(m.batches, i, b)
		s.batches[b.id] = b
	}
	return m.batches[i]
}

// fund moves a transaction's amount. The vendor lists no entry type for a
// credit, so calling it a Refund is a guess.
func (s *Simulator) fund(t *transaction) {
	if t.operation != sale {
		s.move(t, refund, "", -t.cents)
		return
	}
	s.move(t, sale, "", t.cents)
	if fee := s.config.FeeCents; fee > 0 {
		s.batchOn(t.merchant, s.now).add(line{entryType: "Discount_Rate", reason: "Transaction fee", cents: -fee})
	}
}

// move is the only way that a transaction's money reaches or leaves a merchant.
func (s *Simulator) move(t *transaction, entryType, reason string, cents int64) {
	t.netCents += cents
	s.batchOn(t.merchant, s.now).add(line{entryType, reason, cents, t})
}

// Oddity is something in a deposit that a bookkeeper would want to hear of.
type Oddity int

// The oddities. Each that has an amount has [OddityCents].
const (
	LinesDoNotSum  Oddity = iota // the batch is more than its lines
	BatchSuspended               // its status is Suspended
	BatchReturned                // its status is Returned
	ForeignLine                  // a sale keyed in by hand, described by a spreadsheet formula
	Fee                          // a Billing line
)

// OddityCents is the amount of a planted difference, line or fee.
const OddityCents = 1234

// Plant puts an oddity in a merchant's batch for the calendar day that holds at,
// and returns the batch's id. No payment's book changes.
func (s *Simulator) Plant(entityID, locationID int64, at time.Time, oddity Oddity) (batchID int64) {
	defer s.lock()()
	m := s.entity(entityID).merchant(locationID)
	b := s.batchOn(m, at)
	switch oddity {
	case LinesDoNotSum:
		b.cents += OddityCents
	case BatchSuspended:
		b.status = suspended
	case BatchReturned:
		b.status = "Returned"
	case ForeignLine:
		b.add(line{sale, "=1+1", OddityCents, &transaction{
			state: state{processed, settled}, reference: s.reference(s.nextID()), merchant: m, created: at,
			operation: sale, origin: "Mailed_In", response: success, number: "counter-1", description: "=1+1",
			cents: OddityCents, holder: holder{accountType: accountTypes[0]},
		}})
	case Fee:
		b.add(line{entryType: "Billing", reason: "Monthly fee", cents: -OddityCents})
	}
	return b.id
}

type wsCreditDebitReport struct {
	BatchStatus   string
	EffectiveDate string
	BatchID       int64 `xml:"BatchId"`
	Description   string
	Amount        string
}

func (s *Simulator) listBatches(c *call) action {
	w := s.config.Switches
	locations, begin, end := c.locations(), c.get("beginDate").dateTime(w.zone()), c.get("endDate").dateTime(w.zone())
	return func(e *entity) (any, error) {
		merchants, err := c.reportOn(e, locations)
		var list struct{ WSCreditDebitReport []wsCreditDebitReport }
		for _, m := range merchants {
			for _, b := range between(m.batches, begin, end, func(b *batch) time.Time { return b.day }) {
				status := processed
				if !b.day.Before(w.midnight(s.now)) {
					status = "InProcess" // it can still grow
				}
				list.WSCreditDebitReport = append(list.WSCreditDebitReport,
					wsCreditDebitReport{cmp.Or(b.status, status), w.bare(b.day), b.id, batchDescription, dollars(b.cents)})
			}
		}
		return list, err
	}
}

type wsSettlementBatch struct {
	EntryType        string
	BatchDescription string
	Reason           string `xml:",omitempty"`
	Amount           string
	Details          *wsLineDetails `xml:"transactionDetails"`
}

type wsLineDetails struct {
	EntityID          int64 `xml:"EntityId"`
	LocationID        int64 `xml:"LocationId"`
	CustomerNumber    string
	PaymentOrigin     string
	AccountType       string
	OperationType     string
	TransactionStatus string
	SettlementStatus  string
	EffectiveDate     string
	TransactionDate   string
	Description       string `xml:",omitempty"`
	AuthResponse      string
	TotalAmount       string
	ReferenceNumber   string
	TransactionNumber string `xml:",omitempty"`
	Field1            string `xml:",omitempty"`
}

func (s *Simulator) listBatchLines(c *call) action {
	id := c.get("batchId").integer(64)
	return func(e *entity) (any, error) {
		var list struct{ WSSettlementBatch []wsSettlementBatch }
		b := s.batches[id]
		if b == nil || b.merchant.entity != e {
			return list, nil
		}
		for _, l := range b.lines {
			list.WSSettlementBatch = append(list.WSSettlementBatch,
				wsSettlementBatch{l.entryType, batchDescription, l.reason, dollars(l.cents), s.lineDetails(l.txn)})
		}
		_, err := c.reportOn(e, []int64{b.merchant.location})
		return list, err
	}
}

func (s *Simulator) lineDetails(t *transaction) *wsLineDetails {
	if t == nil {
		return nil
	}
	created := s.config.Switches.bare(t.created)
	return &wsLineDetails{
		EntityID: t.merchant.entity.id, LocationID: t.merchant.location, CustomerNumber: t.holder.customer,
		PaymentOrigin: t.origin, AccountType: t.holder.accountType, OperationType: t.operation,
		TransactionStatus: t.status, SettlementStatus: t.settlement, EffectiveDate: created, TransactionDate: created,
		Description: t.description, AuthResponse: t.response, TotalAmount: dollars(t.cents),
		ReferenceNumber: t.reference, TransactionNumber: t.number, Field1: t.fields[0],
	}
}
