package profitstars

import "slices"

// wsTransaction has no return code, and only as WSTransaction2 a reference number.
type wsTransaction struct {
	EntityID          int64 `xml:"EntityId"`
	LocationID        int64 `xml:"LocationId"`
	PaymentOrigin     string
	AccountType       string
	OperationType     string
	SettlementType    string
	TransactionStatus string
	SettlementStatus  string
	EffectiveDate     string
	Description       string `xml:",omitempty"`
	TotalAmount       string
	TransactionNumber string `xml:",omitempty"`
	Field1            string `xml:",omitempty"`
	Field2            string `xml:",omitempty"`
	Field3            string `xml:",omitempty"`
	AccountNumber     string
	NameOnAccount     string
	ReferenceNumber   string `xml:",omitempty"`
}

func (s *Simulator) getByReference(c *call) action {
	reference := c.text("referenceNumber")
	return s.lookUpOne(c, false, func(e *entity) []*transaction {
		if t := e.byReference[reference]; t != nil {
			return []*transaction{t}
		}
		return nil
	})
}

func getByNumber(withReference bool) func(*Simulator, *call) action {
	return func(s *Simulator, c *call) action {
		number := c.text("transactionNumber")
		return s.lookUpOne(c, withReference, func(e *entity) []*transaction { return e.byNumber[number] })
	}
}

// lookUpOne shows the newest match. Which one the vendor shows is unknown, and
// this is the choice that hides a live sale behind its declined twin.
func (s *Simulator) lookUpOne(c *call, withReference bool, matches func(*entity) []*transaction) action {
	location := c.location()
	return func(e *entity) (any, error) {
		m := e.merchant(location)
		if m.missing() {
			return nil, badArgument(unknownMerchant)
		}
		for _, t := range slices.Backward(matches(e)) {
			if row, visible := s.show(t); visible && t.merchant == m {
				if withReference {
					row.ReferenceNumber = t.reference
				}
				return row, nil
			}
		}
		return nil, s.miss()
	}
}

func (s *Simulator) getByField1(c *call) action {
	field := c.text("TransField1")
	return func(e *entity) (any, error) {
		var list struct{ WSTransaction []wsTransaction }
		for _, t := range e.byField1[field] {
			if row, visible := s.show(t); visible {
				list.WSTransaction = append(list.WSTransaction, row)
			}
		}
		if len(list.WSTransaction) == 0 {
			return list, s.miss()
		}
		return list, nil
	}
}

// miss is the fault, if any, for a lookup that finds nothing. Its text is a guess.
func (s *Simulator) miss() error {
	if s.config.Switches.NotFoundFault {
		return badArgument("Transaction not found.")
	}
	return nil
}

// show gives a transaction as lookups see it, which may be as it was a while ago.
func (s *Simulator) show(t *transaction) (row wsTransaction, visible bool) {
	asOf := s.now.Add(-s.config.Switches.LookupLag)
	for _, e := range slices.Backward(t.events) {
		if e.at.After(asOf) {
			continue
		}
		return wsTransaction{
			EntityID: t.merchant.entity.id, LocationID: t.merchant.location,
			PaymentOrigin: t.origin, AccountType: t.holder.accountType, OperationType: t.operation, SettlementType: "ACH",
			TransactionStatus: e.status, SettlementStatus: e.settlement,
			EffectiveDate: s.config.Switches.bare(t.created), Description: t.description, TotalAmount: dollars(t.cents),
			TransactionNumber: t.number, Field1: t.fields[0], Field2: t.fields[1], Field3: t.fields[2],
			AccountNumber: t.holder.last4, NameOnAccount: t.holder.name,
		}, true
	}
	return wsTransaction{}, false
}
