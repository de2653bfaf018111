package profitstars_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/profitstars"
	"github.com/achrelay/achrelay/monolithapi"
)

// eventRow has a status that contradicts most events, as today's status can.
func eventRow(event string, pairs ...string) string {
	return "<WSEventReport>" + columns(pairs, "TransactionStatus", "Uncollected NSF", "TransactionNumber", strings.ToUpper(id),
		"ReferenceNumber", "T:LIVE", "OperationType", "Sale", "TotalAmount", "125.4000",
		"EventDateTime", "2026-03-05T06:12:40", "EventType", event) + "</WSEventReport>"
}

func report(t *testing.T, rows ...string) processor.Report {
	t.Helper()
	c, _ := answering(replies{events: result(rows...)})
	r, err := c.Report(t.Context(), merchant, thursday.Add(-24*time.Hour), thursday)
	require.NoError(t, err)
	return r
}

func types(facts []monolithapi.Event) (all []monolithapi.EventType) {
	for _, f := range facts {
		all = append(all, f.Type)
	}
	return all
}

func TestReportOnTheWire(t *testing.T) {
	c, v := answering(nil)
	_, err := c.Report(t.Context(), merchant, thursday, thursday.AddDate(0, 0, 4))
	require.NoError(t, err)
	assert.Equal(t, "/PV/TransactionReporting.asmx", v.requests[0].URL.Path)
	assert.Contains(t, v.bodies[0], `<entityId>700</entityId><wsdisplayFields><WSDisplayFields>ReturnCode</WSDisplayFields>`)
	assert.Contains(t, v.bodies[0], `<locationIds><int>701</int></locationIds><wstransEvents><WSTransactionEvent>Approved<`)
	assert.Contains(t, v.bodies[0], `<wspaymentType>__NONE</wspaymentType><wsauthResponseCode>__NONE</wsauthResponseCode><wsopType>__NONE</wsopType>`+
		`<beginTransDate>2026-03-05T12:00:00-06:00</beginTransDate><endTransDate>2026-03-09T13:00:00-05:00</endTransDate>`)
}

func TestEvents(t *testing.T) {
	for want, names := range map[monolithapi.EventType]string{
		monolithapi.Submitted:      "Approved Processed Originated Originated_SDACH",
		monolithapi.Settled:        "Settled Settled_SDACH",
		monolithapi.Recovered:      "Collected",
		monolithapi.Returned:       "Returned_NSF Returned_Bad_Account Disputed Unauthorized Charged_Back",
		monolithapi.Refunded:       "Refunded",
		monolithapi.AccountChanged: "Notice_Of_Change",
		monolithapi.Held:           "Held_For_Approval Suspended",
		"": `Declined Voided Collection_Failed Cleared Sent_To_Collection Represented Processing_Error Research_Complete Research_Failed
			Resolved Captured Reversed Edited Other_Check21_Returns Tax_Amount_Withheld Third_Party_Funded Virtual_Card_Requested __NONE`,
	} {
		for name := range strings.FieldsSeq(names) {
			t.Run(name, func(t *testing.T) {
				// The enum and its display name are one row.
				r := report(t, eventRow(name), eventRow(strings.ReplaceAll(name, "_", " ")))
				if want == "" {
					assert.Empty(t, r.Facts)
					assert.Len(t, r.Unclear, 1)
				} else {
					assert.Equal(t, []monolithapi.EventType{want}, types(r.Facts))
					assert.Empty(t, r.Unclear)
				}
				r = report(t, eventRow(name, "OperationType", "Refund"))
				assert.Subset(t, []monolithapi.EventType{monolithapi.Refunded, monolithapi.AccountChanged}, types(r.Facts))
				assert.Equal(t, want == monolithapi.Submitted || want == monolithapi.Settled, len(r.Facts)+len(r.Unclear) == 0)
			})
		}
	}
}

func TestFactsAreOldestFirstWithCodesLeading(t *testing.T) {
	r := report(t,
		eventRow("Collected", "EventDateTime", "2026-03-05T08:00:00.1234567-05:00"),
		eventRow("Charged Back"),
		eventRow("Returned NSF", "ReturnCode", "R01"),
		eventRow("Settled", "EventDateTime", "2026-03-04T06:00:00", "ReturnCode", "R01"),
		eventRow("Settled", "TransactionNumber", "keyed-in-by-hand"))
	require.Equal(t, []monolithapi.EventType{monolithapi.Settled, monolithapi.Returned, monolithapi.Returned, monolithapi.Recovered}, types(r.Facts))
	assert.Empty(t, r.Facts[0].Code)
	assert.Equal(t, monolithapi.Event{
		Type: monolithapi.Returned, PaymentID: id, Merchant: merchant, AmountCents: 12540, Processor: "profitstars", ProcessorRef: "T:LIVE",
		OccurredAt: time.Date(2026, 3, 5, 12, 12, 40, 0, time.UTC), Code: "R01", Reason: "Insufficient Funds",
	}, r.Facts[1])
	assert.Empty(t, r.Unclear)
}

func TestCodes(t *testing.T) {
	for row, want := range map[string][2]string{
		eventRow("Disputed", "ReturnCode", "R98"):                       {"R98", ""},
		eventRow("Notice Of Change", "NoticeOfChange", "C01-998877665"): {"C01", "Incorrect bank account number"},
		eventRow("Notice Of Change", "NoticeOfChange", "C98"):           {"C98", ""},
		eventRow("Notice Of Change", "NoticeOfChange", "998877665"):     {"", ""},
	} {
		fact := report(t, row).Facts[0]
		assert.Equal(t, want, [2]string{fact.Code, fact.Reason})
	}
}

func TestUnreadableRowsAreUnclear(t *testing.T) {
	rows := []string{eventRow("Settled", "TotalAmount", "1e2"), eventRow("Disputed", "EventDateTime", "soon"), eventRow("Approved", "OperationType", "Auth")}
	r := report(t, rows...)
	assert.Empty(t, r.Facts)
	assert.Len(t, r.Unclear, 3)
	assert.Equal(t, r, report(t, rows...))
}

func TestReportFailures(t *testing.T) {
	for name, tc := range map[string]struct {
		reply reply
		want  error
	}{
		"always full":   {result(slices.Repeat([]string{eventRow("Settled")}, 2)...), processor.ErrIncomplete},
		"too far back":  {fault("System.ArgumentException: The date range exceeds 3 business days"), processor.ErrIncomplete},
		"another shape": {result("<diffgram/>"), errUnknown},
		"down":          {raw(503, ""), errUnknown},
		"denied":        {fault(badCredentials), processor.ErrDenied},
	} {
		t.Run(name, func(t *testing.T) {
			v := &vendor{replies: replies{events: tc.reply}}
			cfg := config(inMemory(v))
			cfg.RowCap = 2
			_, err := profitstars.New(cfg).Report(t.Context(), merchant, thursday.Add(-time.Hour), thursday)
			requireOutcome(t, tc.want, err)
			assert.Less(t, len(v.calls), 30)
		})
	}
}

func TestOversizedReportIsSplit(t *testing.T) {
	c, v := answering(replies{})
	v.replies[events] = func(w http.ResponseWriter, op string) {
		v.replies[events] = result(eventRow("Settled"))
		result(strings.Repeat(" ", 5<<20))(w, op)
	}
	r, err := c.Report(t.Context(), merchant, thursday.Add(-time.Hour), thursday)
	require.NoError(t, err)
	assert.Len(t, r.Facts, 1)
	assert.Len(t, v.calls, 3)
}

func TestLookBack(t *testing.T) {
	c, v := answering(nil)
	for now, want := range map[string]string{
		"2026-03-05T12:00:00-06:00": "2026-03-02T12:15:00-06:00",
		"2026-03-09T12:00:00-05:00": "2026-03-04T12:15:00-06:00", // a weekend, and a clock change
		"2026-01-20T12:00:00-06:00": "2026-01-14T12:15:00-06:00", // a holiday
		"2026-03-04T23:50:00-06:00": "2026-03-02T00:05:00-06:00", // the limit is about to jump
	} {
		at, err := time.Parse(time.RFC3339, now)
		require.NoError(t, err)
		limit, err := time.Parse(time.RFC3339, want)
		require.NoError(t, err)
		assert.Equal(t, limit.UTC(), c.LookBack(at))
	}
	_, err := c.Report(t.Context(), merchant, c.LookBack(thursday).Add(-time.Hour), thursday)
	requireOutcome(t, processor.ErrIncomplete, err)
	assert.Empty(t, v.calls)
}
