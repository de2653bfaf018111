package stripe

import (
	"cmp"
	"strings"

	"github.com/achrelay/achrelay/internal/simulator"
)

// calls counts the writes about one payment, replays included.
type calls struct{ submits, voids, refunds int }

func (s *Simulator) count(path string, r request) {
	id := r.form.Get("metadata[payment_id]")
	if in := r.byID[cmp.Or(r.id, r.form.Get("payment_intent"))]; in != nil {
		id = in.paymentID()
	}
	if s.calls[id] == nil {
		s.calls[id] = &calls{}
	}
	switch c := s.calls[id]; {
	case strings.HasSuffix(path, "/cancel"):
		c.voids++
	case strings.HasSuffix(path, "/refunds"):
		c.refunds++
	default:
		c.submits++
	}
}

// Books returns the truth about every bank payment, by its metadata.payment_id
// or else its own id. A return code is as much of it as Stripe reveals: the code
// where its word for it is exact, and else that word in upper case.
func (s *Simulator) Books() map[string]simulator.Book {
	defer s.lock()()
	busy := map[*intent]bool{}
	for _, next := range s.steps[:s.dueBy(s.now.Add(simulator.Horizon))] {
		busy[next.intent] = true
	}
	books := map[string]simulator.Book{}
	for _, a := range s.accounts {
		for _, in := range a.intents {
			if in.Types[0] != bankAccount {
				continue
			}
			id, b := cmp.Or(in.paymentID(), in.ID), in.book
			b.PaymentID, b.Merchant, b.AmountCents, b.Status, b.Finished = id, a.name, in.Amount, in.bookStatus(), !busy[in]
			if !in.fate.Declined {
				b.Live = 1
			}
			if c := s.calls[id]; c != nil {
				b.SubmitCalls, b.VoidCalls, b.RefundCalls = c.submits, c.voids, c.refunds
			}
			if twin, twice := books[id]; twice {
				b = merge(twin, b)
			}
			books[id] = b
		}
	}
	return books
}

// merge sums two intents under one id. A live one speaks for both.
func merge(first, second simulator.Book) simulator.Book {
	if first.Live == 0 {
		first, second = second, first
	}
	first.Live, first.Refunds, first.NetCents = first.Live+second.Live, first.Refunds+second.Refunds, first.NetCents+second.NetCents
	first.Finished = first.Finished && second.Finished
	return first
}

func (in *intent) bookStatus() string {
	switch {
	case in.fate.Declined:
		return simulator.StatusDeclined
	case in.book.Returns > in.book.Recoveries:
		return simulator.StatusReturned
	case in.book.Recoveries > 0:
		return simulator.StatusRecovered
	}
	return map[string]string{
		requiresAction: simulator.StatusHeld, processing: simulator.StatusAccepted,
		succeeded: simulator.StatusSettled, canceled: simulator.StatusVoided,
	}[in.Status]
}
