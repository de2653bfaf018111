package audit

import "slices"

// endings are the events of which one must end each command.
var endings = map[string][]string{
	"debit":  {"submitted", "held", "rejected", "voided"},
	"credit": {"submitted", "held", "rejected", "voided"},
	"void":   {"voided", "void_failed"},
	"refund": {"refunded", "refund_failed"},
}

func (r *Report) checkPayment(e Evidence, id string) {
	book, entry := e.Processor[id], e.Ledger[id]
	r.Payments++
	r.States[entry.State]++
	r.ProcessorCents += book.NetCents
	r.LedgerCents += entry.NetCents

	if off := entry.NetCents - book.NetCents; off != 0 {
		r.AdriftCents += max(off, -off)
		r.Add(Adrift, id, "the ledger has %d cents and the processor %d", entry.NetCents, book.NetCents)
	}
	if book.Taken > 0 && !book.Pushed && book.Merchant != entry.Merchant {
		r.Add(Adrift, id, "the ledger has it for merchant %q and the processor for %q", entry.Merchant, book.Merchant)
	}
	if book.Taken > 1 || book.Refunds > 1 {
		r.Add(Doubled, id, "taken %d times and refunded %d times", book.Taken, book.Refunds)
	}
	// The processor's own check for duplicates must not be what saved it.
	if !book.Pushed && (book.SubmitCalls > 1 || book.RefundCalls > 1) {
		r.Add(Doubled, id, "the processor was asked %d times to take it and %d times to refund it", book.SubmitCalls, book.RefundCalls)
	}
	for _, action := range e.Commands[id] {
		// A refund that may never have arrived can only wait for a person.
		waits := action == "refund" && book.Refunds == 0 && e.Parked[Parking{id, "in_doubt"}]
		if !waits && !slices.ContainsFunc(endings[action], entry.has) {
			r.Add(Lost, id, "its %s ended in no event", action)
		}
	}
	r.checkFacts(id, book, entry)
}

func (e Entry) has(fact string) bool { return slices.Contains(e.Facts, fact) }

// checkFacts holds the monolith's facts against the processor's, both ways.
func (r *Report) checkFacts(id string, book Book, entry Entry) {
	never := book.Status == "" || book.Status == "declined"
	goneOut := !never && book.Status != "voided" && book.Status != "held"
	for fact, possible := range map[string]bool{
		"submitted":     !never,
		"rejected":      never,
		"voided":        never || book.Status == "voided",
		"void_failed":   goneOut,
		"settled":       goneOut || book.Pushed,
		"returned":      book.ReturnCode != "",
		"refunded":      book.Refunds > 0,
		"refund_failed": book.Refunds == 0,
	} {
		if entry.has(fact) && !possible {
			r.Add(Untrue, id, "told %s, but the processor has it as %q with %d refunds", fact, book.Status, book.Refunds)
		}
	}
	if want := expectedStates(book); !slices.Contains(want, entry.State) {
		r.Add(Lost, id, "the ledger has it as %q, and it should be one of %q", entry.State, want)
	}
	if book.Status == "returned" && entry.ReturnCode != book.ReturnCode {
		r.Add(Lost, id, "returned with %s, and the ledger has %q", book.ReturnCode, entry.ReturnCode)
	}
	for _, code := range book.Notices {
		if !entry.has("account_changed:" + code) {
			r.Add(Lost, id, "its notice %s never arrived", code)
		}
	}
}

func expectedStates(book Book) []string {
	switch {
	case book.Status == "", book.Status == "declined":
		return []string{"rejected", "voided"}
	case book.Status == "accepted":
		return []string{"submitted"}
	case book.Status != "settled" && book.Status != "recovered":
		return []string{book.Status}
	case book.Refunds > 0:
		return []string{"refunded"}
	}
	return []string{"settled"}
}
