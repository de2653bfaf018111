package stripe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/achrelay/achrelay/internal/simulator"
)

// confirm brings an intent into being, and starts it on its fate.
func (s *Simulator) confirm(in *intent) {
	s.open(in)
	switch {
	case in.fate.Declined:
		// A blocked account. Only the charge and the event's request tell this
		// from a bank's failure, whose code it shares.
		in.Charge, in.networkStatus = s.newObject("charge", "py").ID, "not_sent_to_network"
		in.Failure = &problem{Type: "card_error", Code: "account_closed", Message: "The bank account is blocked."}
		s.move(in, failed, byRequest)
	case in.fate.Held: // for microdeposits
		s.move(in, requiresAction, byRequest)
		if in.fate.SelfApproves {
			s.after(s.config.Day, in, func() {
				if in.Status == requiresAction {
					s.process(in, byItself)
				}
			})
		}
	default:
		s.process(in, byRequest)
	}
	if s.befalls(in, s.config.Switches.CardRate, "card disputed") {
		s.takeCard(in)
	}
}

func (s *Simulator) open(in *intent) {
	in.object, in.Currency, in.born = s.newObject("payment_intent", "pi"), "usd", s.now
	in.ClientSecret = in.ID + "_secret_simulated"
	in.account.intents, in.account.byID[in.ID] = append(in.account.intents, in), in
	s.emit(in, "payment_intent.created", in, byRequest)
}

func (s *Simulator) move(in *intent, status string, why cause) {
	in.Status = status
	if status == failed {
		status = "payment_failed"
	}
	s.emit(in, "payment_intent."+status, in, why)
}

func (s *Simulator) process(in *intent, why cause) {
	waits := s.config.Day
	if in.fate.Slow {
		waits = simulator.SlowFor
	}
	in.Charge, in.sentAt = s.newObject("charge", "py").ID, s.now.Add(waits)
	s.move(in, processing, why)
	s.after(waits+s.config.Day, in, func() {
		// Stripe never presents a failed debit again, so only a dispute can be recovered.
		switch fate := in.fate; {
		case in.Status != processing:
		case fate.ReturnCode != "" && !fate.Late && !fate.Recovered:
			s.bounce(in)
		default:
			s.settle(in)
		}
	})
}

// words are what Stripe makes of a return code: on a failed payment, and on a
// dispute. exact says that the first stands for no other code.
type words struct {
	failure, dispute string
	exact            bool
}

var returnWords = map[string]words{
	"R01": {"insufficient_funds", "insufficient_funds", false},
	"R09": {"insufficient_funds", "insufficient_funds", false},
	"R02": {"account_closed", "incorrect_account_details", true},
	"R03": {"no_account", "incorrect_account_details", false},
	"R04": {"no_account", "incorrect_account_details", false},
	"R16": {"bank_account_frozen", "bank_cannot_process", true},
	"R20": {"bank_account_restricted", "bank_cannot_process", true},
}

func wordsFor(code string) words {
	if slices.Contains([]string{"R05", "R07", "R08", "R10", "R11", "R29", "R31"}, code) {
		return words{"debit_not_authorized", "debit_not_authorized", false}
	}
	return cmp.Or(returnWords[code], words{"payment_method_provider_decline", "bank_cannot_process", false})
}

func (s *Simulator) bounce(in *intent) {
	w := wordsFor(in.fate.ReturnCode)
	in.networkStatus, in.Failure = "declined_by_network", &problem{Type: "card_error", Code: w.failure, Message: "The bank returned the debit."}
	in.book.Returns, in.book.ReturnCode = 1, strings.ToUpper(w.failure)
	if w.exact {
		in.book.ReturnCode = in.fate.ReturnCode
	}
	s.move(in, failed, byItself)
}

func (s *Simulator) settle(in *intent) {
	in.networkStatus = "approved_by_network"
	in.book.NetCents += in.Amount
	s.move(in, succeeded, byItself)
	switch {
	case in.fate.ReturnCode != "":
		s.after(cmp.Or(in.fate.LateBy, 2*s.config.Day), in, func() { s.takeBack(in) })
	case s.befalls(in, s.config.Switches.InquiryRate, "inquiry"):
		s.after(s.config.Day, in, func() { s.inquire(in) })
	}
}

func (s *Simulator) dispute(in *intent, reason, status string) *dispute {
	d := &dispute{object: s.newObject("dispute", "du"), Amount: in.Amount, Intent: in.ID, Reason: reason, Status: status, Movements: []movement{}}
	in.account.disputes = append(in.account.disputes, d)
	return d
}

func (s *Simulator) inquire(in *intent) {
	d := s.dispute(in, "debit_not_authorized", "warning_needs_response")
	s.emit(in, "charge.dispute.created", d, byItself)
	s.after(s.config.Day, in, func() {
		d.Status = "warning_closed"
		s.emit(in, "charge.dispute.closed", d, byItself)
	})
}

// takeBack is a return after success. A refund does not stop it.
func (s *Simulator) takeBack(in *intent) {
	d := s.dispute(in, wordsFor(in.fate.ReturnCode).dispute, "lost")
	contested := in.fate.Recovered && in.book.Recoveries == 0
	if contested {
		d.Status = "under_review"
	}
	s.shift(in, d, -in.Amount)
	in.book.Returns, in.book.ReturnCode = in.book.Returns+1, strings.ToUpper(d.Reason)
	s.emit(in, "charge.dispute.created", d, byItself)
	s.emit(in, "charge.dispute.funds_withdrawn", d, byItself)
	if !contested {
		return
	}
	s.after(s.config.Day, in, func() {
		d.Status = "won"
		s.shift(in, d, in.Amount)
		in.book.Recoveries++
		s.emit(in, "charge.dispute.funds_reinstated", d, byItself)
		if in.fate.ReturnedAgain {
			s.after(s.config.Day, in, func() { s.takeBack(in) })
		}
	})
}

func (s *Simulator) shift(in *intent, d *dispute, cents int64) {
	d.Movements = append(d.Movements, movement{s.newObject("balance_transaction", "txn"), cents})
	in.book.NetCents += cents
}

func (s *Simulator) refund(in *intent, metadata map[string]string) *refund {
	r := &refund{object: s.newObject("refund", "pyr"), Amount: in.Amount, Intent: in.ID, Metadata: metadata, Status: "pending"}
	in.account.refunds = append(in.account.refunds, r)
	in.book.Refunds, in.book.NetCents = in.book.Refunds+1, in.book.NetCents-in.Amount
	s.emit(in, "refund.created", r, byRequest)

	switches := s.config.Switches
	fails, failsAfter := s.befalls(in, switches.RefundFailRate, "refund failed"), s.config.Day
	if !fails || switches.FailsLate {
		failsAfter = simulator.SlowFor
		s.after(s.config.Day, in, func() {
			r.Status = succeeded
			s.emit(in, "refund.updated", r, byItself)
		})
	}
	if fails {
		s.after(failsAfter, in, func() {
			r.Status, r.FailureReason = "failed", "declined"
			in.book.Refunds, in.book.NetCents = in.book.Refunds-1, in.book.NetCents+in.Amount
			s.emit(in, "refund.failed", r, byItself)
		})
	}
	return r
}

// takeCard is the merchant's other business. It has the debit's own payment_id
// and another amount, so a relay that takes it for the debit cannot hide that.
func (s *Simulator) takeCard(beside *intent) {
	card := &intent{
		Amount: beside.Amount + 1, Customer: beside.Customer, Method: "pm_card", Types: []string{"card"}, Metadata: beside.Metadata,
		account: beside.account, fate: simulator.Fate{ReturnCode: "R10"},
	}
	s.open(card)
	s.settle(card)
}
