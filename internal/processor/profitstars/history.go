package profitstars

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/moov-io/ach"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/monolithapi"
)

// requestedEvents are those that prove a fact or call for a lookup. Charged_Back
// comes in replies but is not in the request's enum.
var requestedEvents = strings.Fields(`
	Approved Held_For_Approval Suspended Settled Settled_SDACH Collected Refunded Notice_Of_Change
	Returned_NSF Returned_Bad_Account Disputed Unauthorized
	Declined Voided Cleared Processing_Error Research_Complete Research_Failed Resolved`)

// eventFacts leaves out Declined and Voided: such a row may be a live payment's twin.
var eventFacts = byName(map[monolithapi.EventType]string{
	monolithapi.Submitted:      "Approved Processed Originated Originated_SDACH",
	monolithapi.Held:           "Held_For_Approval Suspended",
	monolithapi.Settled:        "Settled Settled_SDACH",
	monolithapi.Returned:       "Returned_NSF Returned_Bad_Account Disputed Unauthorized Charged_Back",
	monolithapi.Recovered:      "Collected",
	monolithapi.Refunded:       "Refunded",
	monolithapi.AccountChanged: "Notice_Of_Change",
})

// history turns report rows into facts. It reads a row's event and never its
// status, which may be today's rather than the event's.
type history struct {
	merchant string
	seen     map[processor.Mention]bool
	processor.Report
}

func (h *history) addAll(rows []*element) error {
	for _, row := range rows {
		// A reply of another shape must not pass for an empty report.
		if !strings.EqualFold(row.name, "WSEventReport") {
			return errors.New("GetHistoricalEvents: the reply is not a list of WSEventReport")
		}
		h.add(row)
	}
	return nil
}

func (h *history) add(row *element) {
	id, ours := parseID(row.get("TransactionNumber"))
	if !ours {
		return
	}
	event, operation := fold(row.get("EventType")), operationOf(row)
	at, timed := parseTime(row.get("EventDateTime"))
	cents, exact := parseCents(row.get("TotalAmount"))
	fact := monolithapi.Event{
		Type: eventFacts[event], PaymentID: id, Merchant: h.merchant, AmountCents: cents,
		OccurredAt: at, Processor: Name, ProcessorRef: reference(row),
	}
	fact.Code, fact.Reason = explain(fact.Type, row)

	// Rows have no id, and may repeat.
	key := fmt.Sprintf("%s|%.40s|%s|%s", fact.ProcessorRef, event, at.Format(time.RFC3339Nano), fact.Code)
	mention := processor.Mention{PaymentID: id, Row: strings.TrimSuffix(key, "|")}
	if h.seen[mention] {
		return
	}
	h.seen[mention] = true

	proven := fact.Type != "" && timed && exact && operation != opOther
	if operation == opRefund {
		// A refund is a transaction of its own under the payment's number, so
		// its progress and its reference are not the payment's.
		if fact.Type == monolithapi.Submitted || fact.Type == monolithapi.Settled {
			return
		}
		fact.ProcessorRef = ""
		proven = proven && (fact.Type == monolithapi.Refunded || fact.Type == monolithapi.AccountChanged)
	}
	if proven {
		h.Facts = append(h.Facts, fact)
	} else {
		h.Unclear = append(h.Unclear, mention)
	}
}

var (
	returnCode = regexp.MustCompile(`^[A-Z0-9]{1,3}$`)
	changeCode = regexp.MustCompile(`^C\d\d`)
)

// explain takes only the code from the row. A notice's own words can hold the
// corrected bank numbers.
func explain(t monolithapi.EventType, row *element) (code, reason string) {
	find := func(shape *regexp.Regexp, column string) string {
		return shape.FindString(strings.ToUpper(row.get(column)))
	}
	if t == monolithapi.Returned {
		code = find(returnCode, "ReturnCode")
		if known := ach.LookupReturnCode(code); known != nil {
			reason = known.Reason
		}
	}
	if t == monolithapi.AccountChanged {
		code = cmp.Or(find(changeCode, "NoticeOfChange"), find(changeCode, "EventDatastring"))
		if known := ach.LookupChangeCode(code); known != nil {
			reason = known.Reason
		}
	}
	return code, reason
}

// report sorts the facts, oldest first. A return and its charge-back are one
// fact and the first copy wins, so within an instant a row with a code leads.
func (h *history) report() processor.Report {
	codeless := func(e monolithapi.Event) int {
		if e.Code == "" {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(h.Facts, func(a, b monolithapi.Event) int {
		return cmp.Or(a.OccurredAt.Compare(b.OccurredAt), codeless(a)-codeless(b))
	})
	return h.Report
}
