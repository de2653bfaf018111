package profitstars

import (
	"fmt"
	"time"

	"github.com/achrelay/achrelay/internal/simulator"
)

// entity is one customer of the vendor: a sign-in, a vault and some locations.
type entity struct {
	id       int64
	storeKey string // its own, if it has one
	refused  bool
	failures int // sign-ins refused in a row

	customers map[string]bool
	accounts  map[string]holder
	locations map[int64]*merchant

	byReference map[string]*transaction
	byNumber    map[string][]*transaction
	byField1    map[string][]*transaction
}

// holder is whose bank account it is.
type holder struct{ customer, name, accountType, last4 string }

// merchant is one location of an entity. Its slices are in order of time.
type merchant struct {
	entity   *entity
	location int64
	unknown  bool
	hang     chan struct{} // reports wait until it is closed

	transactions []*transaction
	events       []*event
	batches      []*batch
}

func (m *merchant) String() string { return fmt.Sprintf("%d/%d", m.entity.id, m.location) }

// state is a TransactionStatus and a SettlementStatus.
type state struct{ status, settlement string }

// transaction is one sale, credit or refund.
type transaction struct {
	state
	id        int64
	reference string
	merchant  *merchant
	payment   *payment
	created   time.Time

	operation, origin, response string
	number, description         string
	fields                      [3]string
	cents                       int64
	holder                      holder
	fate                        simulator.Fate

	unanswered bool // its request is still open
	refunded   bool
	netCents   int64
	events     []*event
	next       *step
}

// event is one line of a transaction's history, with the state it left.
type event struct {
	state
	id     int64
	txn    *transaction
	at     time.Time
	name   string
	code   string // of a return
	notice string // of a notice of change
}

// payment is everything done under one transaction number, by any merchant.
type payment struct {
	originals, refunds                  []*transaction
	submitCalls, voidCalls, refundCalls int
}

func (s *Simulator) entity(id int64) *entity {
	if s.entities[id] == nil {
		s.entities[id] = &entity{
			id:          id,
			customers:   map[string]bool{},
			accounts:    map[string]holder{},
			locations:   map[int64]*merchant{},
			byReference: map[string]*transaction{},
			byNumber:    map[string][]*transaction{},
			byField1:    map[string][]*transaction{},
		}
	}
	return s.entities[id]
}

func (e *entity) merchant(location int64) *merchant {
	if e.locations[location] == nil {
		e.locations[location] = &merchant{entity: e, location: location}
	}
	return e.locations[location]
}

// find returns this location's transaction with that reference number, or nil.
func (m *merchant) find(reference string) *transaction {
	if t := m.entity.byReference[reference]; t != nil && t.merchant == m {
		return t
	}
	return nil
}

func (s *Simulator) payment(number string) *payment {
	if s.payments[number] == nil {
		s.payments[number] = &payment{}
	}
	return s.payments[number]
}

// store gives a new transaction its identity, and indexes it.
func (s *Simulator) store(t *transaction) {
	t.id, t.created = s.nextID(), s.now
	t.reference = s.reference(t.id)
	t.merchant.transactions = append(t.merchant.transactions, t)
	e := t.merchant.entity
	e.byReference[t.reference] = t
	if t.number != "" {
		e.byNumber[t.number] = append(e.byNumber[t.number], t)
	}
	if field := t.fields[0]; field != "" {
		e.byField1[field] = append(e.byField1[field], t)
	}
}

// reference makes a number like T:4KQ7M2XBA1. Multiplying by an odd number
// permutes the ids, so no two share one.
func (s *Simulator) reference(id int64) string {
	const alphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	n := uint64(id)*0x9E3779B97F4A7C15 + s.dice.Roll("reference")
	text := []byte("T:")
	for range 10 {
		text = append(text, alphabet[n%32])
		n /= 32
	}
	return string(text)
}

// unknownMerchant is the message for a merchant that is missing. It, and the
// codes that it comes with, are guesses.
const unknownMerchant = "The entity or location does not exist."

// missing is also true when the request left an id out, or misspelt its element.
func (m *merchant) missing() bool { return m.unknown || m.entity.id <= 0 || m.location <= 0 }
