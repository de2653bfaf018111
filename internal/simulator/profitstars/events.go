package profitstars

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/moov-io/base"
)

const (
	defaultLookbackDays = 3
	maxLookbackDays     = 1000
	repeatedRowRate     = 0.2
)

type wsEventReport struct {
	TransactionStatus string
	PaymentType       string
	NameOnAccount     string
	TransactionNumber string `xml:",omitempty"`
	ReferenceNumber   string
	CustomerNumber    string
	OperationType     string
	LocationName      string
	TransactionTime   string `xml:"TransactionDateTime"`
	TotalAmount       string
	AuthResponse      string
	PaymentOrigin     string
	SettlementStatus  string `xml:",omitempty"`
	AccountNumber     string
	ReturnCode        string `xml:",omitempty"`
	EventDateTime     string
	EventType         string
	NoticeOfChange    string `xml:",omitempty"`
}

// eventQuery is the filters and columns of a GetHistoricalEvents request.
type eventQuery struct {
	begin, end          time.Time
	columns, events     []string
	response, operation string
}

func (s *Simulator) historicalEvents(c *call) action {
	w := s.config.Switches
	locations := c.locations()
	q := eventQuery{
		begin: c.get("beginTransDate").dateTime(w.zone()),
		end:   c.get("endTransDate").dateTime(w.zone()),
		// Left out, each of these is its enum's first value, and filters by it.
		response:  cmp.Or(c.text("wsauthResponseCode"), success),
		operation: cmp.Or(c.text("wsopType"), sale),
	}
	for _, item := range c.list("wsdisplayFields", "WSDisplayFields") {
		q.columns = append(q.columns, item.Text)
	}
	for _, item := range c.list("wstransEvents", "WSTransactionEvent") {
		q.events = append(q.events, item.enum(eventNames))
	}
	return func(e *entity) (any, error) {
		if !c.get("wsdisplayFields").present() || len(q.events) == 0 {
			return nil, badArgument("wsdisplayFields and wstransEvents are required.")
		}
		merchants, err := c.reportOn(e, locations)
		if err != nil {
			return nil, err
		}
		if oldest := s.lookbackLimit(); q.begin.Before(oldest) {
			q.begin = oldest
			s.stats.ClippedReports++
		}
		return struct{ WSEventReport []wsEventReport }{s.eventRows(merchants, q)}, nil
	}
}

// reportOn finds the merchants of a report, which hangs if one of them does.
func (c *call) reportOn(e *entity, locations []int64) ([]*merchant, error) {
	if len(locations) == 0 {
		return nil, badArgument("locationIds is required.")
	}
	var merchants []*merchant
	for _, location := range locations {
		m := e.merchant(location)
		if m.missing() {
			return nil, badArgument(unknownMerchant)
		}
		if m.hang != nil {
			c.hang = m.hang
		}
		merchants = append(merchants, m)
	}
	return merchants, nil
}

// lookbackLimit is the oldest moment that the event report reaches.
func (s *Simulator) lookbackLimit() time.Time {
	w := s.config.Switches
	if w.MaxLookback > 0 {
		return s.now.Add(-w.MaxLookback)
	}
	day := w.midnight(s.now)
	for left := cmp.Or(w.LookbackDays, defaultLookbackDays); left > 0; {
		if day = day.AddDate(0, 0, -1); base.NewTime(day).IsBankingDay() {
			left--
		}
	}
	return day
}

func (w Switches) midnight(t time.Time) time.Time {
	year, month, day := t.In(w.zone()).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, w.zone())
}

func (s *Simulator) eventRows(merchants []*merchant, q eventQuery) []wsEventReport {
	w := s.config.Switches
	var events []*event
	for _, m := range merchants {
		if !w.FilterByCreated {
			events = append(events, between(m.events, q.begin, q.end, func(e *event) time.Time { return e.at })...)
			continue
		}
		for _, t := range between(m.transactions, q.begin, q.end, func(t *transaction) time.Time { return t.created }) {
			events = append(events, t.events...)
		}
	}
	slices.SortFunc(events, func(a, b *event) int { return cmp.Compare(a.id, b.id) })

	var rows []wsEventReport
	for _, e := range events {
		if !q.matches(e) || e.at.Add(w.EventLag).After(s.now) {
			continue
		}
		row := w.eventRow(e, q.columns)
		rows = append(rows, row)
		if s.dice.Chance(repeatedRowRate, "repeat row", e.txn.number, e.name) {
			rows = append(rows, row)
		}
	}
	if w.RowCap > 0 {
		rows = rows[:min(len(rows), w.RowCap)]
	}
	return rows
}

// between returns the items from begin to end, both included, of a sorted log.
func between[T any](log []T, begin, end time.Time, at func(T) time.Time) []T {
	log = log[sort.Search(len(log), func(i int) bool { return !at(log[i]).Before(begin) }):]
	return log[:sort.Search(len(log), func(i int) bool { return at(log[i]).After(end) })]
}

func (q eventQuery) matches(e *event) bool {
	name := e.name
	if name == chargedBack { // not in the enum, so it comes with its return
		_, name = returnedAs(e.code)
	}
	return slices.Contains(q.events, name) &&
		(q.response == none || q.response == e.txn.response) &&
		(q.operation == none || q.operation == e.txn.operation)
}

func (w Switches) eventRow(e *event, columns []string) wsEventReport {
	t, shown := e.txn, e.txn.state
	if w.RowStatusAtEvent {
		shown = e.state
	}
	onRequest := func(column, value string) string {
		if slices.Contains(columns, column) {
			return value
		}
		return ""
	}
	return wsEventReport{
		TransactionStatus: w.spell(shown.status),
		PaymentType:       t.holder.accountType,
		NameOnAccount:     t.holder.name,
		TransactionNumber: t.number,
		ReferenceNumber:   t.reference,
		CustomerNumber:    t.holder.customer,
		OperationType:     t.operation,
		LocationName:      "Location " + strconv.FormatInt(t.merchant.location, 10),
		TransactionTime:   w.bare(t.created),
		TotalAmount:       dollars(t.cents),
		AuthResponse:      w.spell(t.response),
		PaymentOrigin:     w.spell(t.origin),
		SettlementStatus:  onRequest("Settlement_Status_Name", w.spell(shown.settlement)),
		AccountNumber:     t.holder.last4,
		ReturnCode:        onRequest("ReturnCode", e.code),
		EventDateTime:     w.bare(e.at),
		EventType:         w.spell(e.name),
		NoticeOfChange:    onRequest("Notice_Of_Change", e.notice),
	}
}
