package profitstars

import (
	"cmp"

	"github.com/achrelay/achrelay/internal/simulator"
)

// Each method here is one stage of a transaction's life, and schedules the next.

func (s *Simulator) hold(t *transaction, status, name string) {
	s.record(t, state{status, noSettlement}, event{name: name})
	if t.fate.SelfApproves {
		s.after(s.config.Day, t, s.approve)
	}
}

func (s *Simulator) approve(t *transaction) {
	s.record(t, state{approved, "To_Be_Originated"}, event{name: approved})
	voidable := s.config.Day
	if t.fate.Slow {
		voidable = max(voidable, simulator.SlowFor)
	}
	s.after(voidable, t, s.originate)
}

// cancel ends a transaction as Declined or Voided.
func (s *Simulator) cancel(t *transaction, status string) {
	t.next = nil
	s.record(t, state{status, noSettlement}, event{name: status})
}

func (s *Simulator) originate(t *transaction) {
	s.record(t, state{processed, "Originating"}, event{name: processed})
	s.record(t, state{processed, "Originated_Settlement_Pending"}, event{name: "Originated"})
	if t.fate.ReturnCode != "" && !t.fate.Late {
		s.after(s.config.Day, t, s.giveBack)
	} else {
		s.after(s.config.Day, t, s.settle)
	}
}

func (s *Simulator) settle(t *transaction) {
	s.record(t, state{processed, settled}, event{name: settled})
	s.fund(t)
	if t.fate.Notice {
		s.record(t, t.state, event{name: noticeOfChange, notice: simulator.NoticeCode + "-Incorrect account number"})
	}
	if t.fate.Late {
		s.after(cmp.Or(t.fate.LateBy, 2*s.config.Day), t, s.giveBack)
	}
}

// giveBack is the bank's return. A second event follows it, which says whether
// the money was taken back or had never come.
func (s *Simulator) giveBack(t *transaction) {
	again := t.status == collected
	code := t.fate.ReturnCode
	status, name := returnedAs(code)
	if t.settlement == settled {
		s.record(t, state{status, chargedBack}, event{name: name, code: code})
		s.record(t, t.state, event{name: chargedBack, code: code})
		s.move(t, "Return", code, -t.netCents)
	} else {
		s.record(t, state{status, noSettlement}, event{name: name, code: code})
		s.record(t, t.state, event{name: "Cleared"})
	}
	if t.fate.Recovered && !again {
		s.after(s.config.Day, t, s.sendToCollection)
	}
}

func (s *Simulator) sendToCollection(t *transaction) {
	s.record(t, state{"In_Collection", t.settlement}, event{name: "Sent_To_Collection"})
	s.after(s.config.Day, t, s.collect)
}

func (s *Simulator) collect(t *transaction) {
	s.record(t, state{collected, settled}, event{name: collected})
	s.fund(t)
	if t.fate.ReturnedAgain {
		s.after(s.config.Day, t, s.giveBack)
	}
}

// returnedAs gives the status and the event for a return code. The vendor
// documents R07 and R10; the rest is a guess from the names.
func returnedAs(code string) (status, event string) {
	switch code {
	case "R01", "R09":
		return "Uncollected_NSF", "Returned_NSF"
	case "R07", "R10":
		return "Disputed", "Disputed"
	case "R05", "R11", "R29", "R51":
		return "Unauthorized", "Unauthorized"
	case "R02", "R03", "R04", "R16", "R20":
		return "Invalid__Closed_Account", "Returned_Bad_Account"
	default:
		return "In_Research", "Returned_Bad_Account"
	}
}

// record moves a transaction to a state, by an event.
func (s *Simulator) record(t *transaction, to state, e event) {
	t.state = to
	e.state, e.id, e.txn, e.at = to, s.nextID(), t, s.now
	t.events = append(t.events, &e)
	t.merchant.events = append(t.merchant.events, &e)
	s.announce(&e)
}

func (t *transaction) held() bool { return t.status == awaitingApproval || t.status == suspended }
