package profitstars

import (
	"cmp"
	"slices"
	"strings"

	"github.com/achrelay/achrelay/internal/simulator"
)

const (
	maxCents      = 9_999_999_999
	dataNotValid  = "Data_Not_Valid"
	needsApproval = "Manager_Approval_Required"
)

type transactionResult struct {
	ReferenceNumber string
	Success, Error  bool
	ResponseCode    string
	ActualDate      string
	ResponseMessage string
	OriginatedAs    string
}

func (s *Simulator) taken(code, reference string) transactionResult {
	return transactionResult{
		ReferenceNumber: reference, Success: code == success || code == needsApproval, ResponseCode: code,
		ActualDate: s.config.Switches.withOffset(s.now), OriginatedAs: "ACH",
	}
}

func notTaken(code, message string) transactionResult {
	return transactionResult{
		Error: code == dataNotValid || strings.HasPrefix(code, "Error_"), ResponseCode: code,
		ActualDate: "9999-12-31T23:59:59.9999999", ResponseMessage: message, OriginatedAs: "None",
	}
}

// write runs the commit of a call that moves money, unless it is one to fail.
// The subject and its count of calls name the call for the dice.
func (s *Simulator) write(c *call, m *merchant, subject string, calls int, commit func() (any, error)) (any, error) {
	if m.missing() {
		return notTaken("Error_Not_Subscribed", unknownMerchant), nil
	}
	w := &s.config.Switches
	if w.FailNext > 0 {
		w.FailNext--
	} else if !s.dice.Chance(w.FailRate, "fail", c.operation, subject, calls) {
		return commit()
	}
	s.stats.FailedCalls++
	if w.Fail != FailBeforeCommit {
		_, _ = commit() // the caller never hears how it went
	}
	c.dropConn = w.Fail == FailDrop
	if w.Fail == FailHang {
		c.hang = make(chan struct{})
	}
	if s.dice.Chance(0.5, "fail as", c.operation, subject, calls) {
		return notTaken("Error_Timeout", "The request timed out."), nil
	}
	return nil, serverFault("System.TimeoutException: The operation has timed out.")
}

// submit is a sale or a credit on a vaulted account.
func submit(operation string) func(*Simulator, *call) action {
	return func(s *Simulator, c *call) action {
		location, account := c.location(), c.text("accountReferenceId")
		c.get("notificationMethod").enum(notificationMethods)
		c.get("TaxAmount").cents()
		c.get("ShippingAmount").cents()
		t := &transaction{
			operation:   operation,
			origin:      c.get("paymentOrigin").enum(paymentOrigins),
			cents:       c.get("Amount").cents(),
			number:      c.text("TransactionNumber"),
			description: c.text("Description"),
			fields:      [3]string{c.text("Field1"), c.text("Field2"), c.text("Field3")},
			fate:        simulator.FateOf(account),
		}
		return func(e *entity) (any, error) {
			t.merchant = e.merchant(location)
			p := s.payment(t.number)
			if !t.merchant.missing() { // else it is turned away at the door, like a bad key
				p.submitCalls++
			}
			return s.write(c, t.merchant, t.number, p.submitCalls, func() (any, error) {
				var vaulted bool
				switch t.holder, vaulted = s.holderOf(e, account); {
				case !vaulted:
					return notTaken(dataNotValid, "The account does not exist."), nil
				case t.cents <= 0 || t.cents > maxCents:
					return notTaken(dataNotValid, "Amount must be whole cents from 0.01 to 99999999.99."), nil
				case !c.fits(50, "accountReferenceId", "TransactionNumber", "Description", "Field1", "Field2", "Field3"),
					!c.fits(20, "terminalNumber"), !c.fits(15, "clientIP"):
					return notTaken(dataNotValid, "A field is too long."), nil
				}
				return s.authorize(c, t), nil
			})
		}
	}
}

func (s *Simulator) authorize(c *call, t *transaction) transactionResult {
	w := s.config.Switches
	if slices.ContainsFunc(t.merchant.entity.byNumber[t.number], func(old *transaction) bool { return s.blocks(old, t) }) {
		if w.DeclinedTwin {
			s.storeOriginal(t, duplicate)
			s.cancel(t, declined)
		}
		return notTaken(duplicate, "The transaction number has already been used.")
	}
	if w.DupRace {
		t.unanswered, c.racing = true, t
	}
	switch {
	case t.fate.Declined:
		s.storeOriginal(t, declined)
		s.cancel(t, declined)
	case t.fate.Velocity:
		s.storeOriginal(t, "Velocity_Amount")
		if w.VelocityDeclines {
			s.cancel(t, declined)
		} else {
			s.hold(t, suspended, suspended)
		}
	case t.fate.Held:
		s.storeOriginal(t, needsApproval)
		s.hold(t, awaitingApproval, "Held_For_Approval")
	default:
		s.storeOriginal(t, success)
		s.approve(t)
	}
	return s.taken(t.response, t.reference)
}

// blocks reports whether an older transaction with t's number makes t a duplicate.
func (s *Simulator) blocks(old, t *transaction) bool {
	w := s.config.Switches
	free := old.unanswered || old.response == duplicate ||
		w.DupPerLocation && old.merchant != t.merchant ||
		w.DupTTL > 0 && s.now.Sub(old.created) >= w.DupTTL ||
		w.DeclineFreesNumber && old.status == declined
	return !free
}

func (s *Simulator) storeOriginal(t *transaction, response string) {
	s.store(t)
	t.response, t.payment = response, s.payment(cmp.Or(t.number, t.reference))
	t.payment.originals = append(t.payment.originals, t)
	if t.number == "" {
		t.payment.submitCalls = 1
	}
}

// amend is a void or a refund: a call that names its original by reference number.
func (s *Simulator) amend(c *call, counter func(*payment) *int, commit func(*transaction) (any, error)) action {
	location, reference := c.location(), c.text("originalReferenceNumber")
	return func(e *entity) (any, error) {
		m := e.merchant(location)
		t := m.find(reference)
		if t == nil {
			return s.write(c, m, reference, s.stats.Calls[c.operation], func() (any, error) {
				return notTaken("Error_Transaction_Not_Found", "The original transaction was not found."), nil
			})
		}
		calls := counter(t.payment)
		*calls++
		return s.write(c, m, t.number, *calls, func() (any, error) { return commit(t) })
	}
}

func (s *Simulator) void(c *call) action {
	return s.amend(c, func(p *payment) *int { return &p.voidCalls }, func(t *transaction) (any, error) {
		if t.status != approved && !t.held() {
			return s.wrongState("The transaction cannot be voided in its current state.")
		}
		s.cancel(t, voided)
		return s.taken(success, t.reference), nil
	})
}

func (s *Simulator) refund(c *call) action {
	return s.amend(c, func(p *payment) *int { return &p.refundCalls }, func(t *transaction) (any, error) {
		w := s.config.Switches
		ripe := t.settlement == settled || t.status == processed && !w.RefundOnlySettled
		if t.operation != sale || !ripe || t.refunded && !w.SecondRefundPays {
			return s.wrongState("The transaction cannot be refunded in its current state.")
		}
		r := &transaction{
			merchant: t.merchant, payment: t.payment, holder: t.holder,
			operation: refund, origin: t.origin, response: success, cents: t.cents,
		}
		if w.RefundKeepsNumber {
			r.number, r.fields = t.number, t.fields
		}
		s.store(r)
		t.refunded, t.payment.refunds = true, append(t.payment.refunds, r)
		s.record(t, t.state, event{name: "Refunded"})
		s.approve(r)
		return s.taken(success, r.reference), nil
	})
}

func (s *Simulator) wrongState(message string) (any, error) {
	if s.config.Switches.StateErrorCode {
		return notTaken("Error_Invalid_State", message), nil
	}
	return nil, badArgument(message)
}
