package profitstars

import (
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/simulator"
)

// Books returns the truth about every payment, whatever lookups and reports
// show. The key is the transaction number, or the reference number of a payment
// sent without one. Fees are not in it.
func (s *Simulator) Books() map[string]simulator.Book {
	defer s.lock()()
	books := make(map[string]simulator.Book, len(s.payments))
	for id, p := range s.payments {
		if len(p.originals) > 0 {
			books[id] = p.book(id, s.now.Add(simulator.Horizon))
		}
	}
	return books
}

func (p *payment) book(id string, horizon time.Time) simulator.Book {
	book := simulator.Book{
		PaymentID: id, Finished: true,
		SubmitCalls: p.submitCalls, VoidCalls: p.voidCalls, RefundCalls: p.refundCalls,
	}
	tally := func(t *transaction) {
		book.NetCents += t.netCents
		book.Finished = book.Finished && (t.next == nil || t.next.at.After(horizon))
	}
	principal := p.originals[0]
	for _, t := range p.originals {
		tally(t)
		tallyEvents(&book, t.events)
		if t.status != declined {
			book.Live++
			principal = t
		}
	}
	for _, t := range p.refunds {
		tally(t)
		if t.status != voided {
			book.Refunds++
		}
	}
	book.Merchant, book.Credit = principal.merchant.String(), principal.operation == credit
	book.AmountCents, book.Status = principal.cents, principal.bookStatus()
	return book
}

func tallyEvents(book *simulator.Book, events []*event) {
	for _, e := range events {
		switch {
		case e.code != "" && e.name != chargedBack:
			book.Returns++
			book.ReturnCode = e.code
		case e.name == collected:
			book.Recoveries++
		case e.name == noticeOfChange:
			code, _, _ := strings.Cut(e.notice, "-")
			book.Notices = append(book.Notices, code)
		}
	}
}

func (t *transaction) bookStatus() string {
	switch {
	case t.held():
		return simulator.StatusHeld
	case t.status == declined:
		return simulator.StatusDeclined
	case t.status == voided:
		return simulator.StatusVoided
	case t.status == collected:
		return simulator.StatusRecovered
	case t.settlement == settled:
		return simulator.StatusSettled
	case t.status == approved, t.status == processed:
		return simulator.StatusAccepted
	default:
		return simulator.StatusReturned
	}
}
