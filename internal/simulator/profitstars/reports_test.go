package profitstars_test

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/simulator/profitstars"
)

func window(begin, end string) string {
	return `<beginTransDate>2026-03-04T` + begin + `</beginTransDate><endTransDate>2026-03-04T` + end + `</endTransDate>`
}

func TestReportGivesOnlyWhatIsAskedFor(t *testing.T) {
	v := newVendor(t, "")
	v.sale("p", "acct-R02")
	v.sale("declined", "acct-declined")
	v.call(vault, "CreditToBankAccount", merchant+payment("credit", "acct-noc"))
	v.pass(2 * day)

	const events = "Returned_Bad_Account Declined Notice_Of_Change"
	full := v.report(events, allYear)
	assert.Equal(t, "Declined, Returned Bad Account, Notice Of Change", full.events())
	assert.Contains(t, full.all("TransactionStatus"), "Invalid / Closed Account")
	assert.Contains(t, full.all("ReturnCode"), "R02")
	assert.Contains(t, full.all("NoticeOfChange"), "C01-Incorrect account number")
	assert.Equal(t, []string{"C01"}, v.Books()["credit"].Notices)
	assert.EqualValues(t, -12540, v.Books()["credit"].NetCents)

	plain := v.call(reporting, "GetHistoricalEvents", query(events, `<wsdisplayFields/>`+allYear))
	assert.Equal(t, "Returned Bad Account", plain.events(), "omitted enums filter to Success and Sale")
	assert.Empty(t, plain.get("ReturnCode")+plain.get("SettlementStatus"))
	assert.Contains(t, v.report("Charged_Back", allYear).get("faultstring"), "unable to read request")
}

func TestReportSwitches(t *testing.T) {
	for _, want := range []struct{ switches, window, column, first string }{
		{"", window("09:01:00", "09:02:00"), "EventType", "Processed"},
		{"", window("15:02:00Z", "10:02:00-05:00"), "EventType", "Returned NSF"},
		{"", window("09:02:00.0000001", "10:00:00"), "EventType", ""},
		{"tz=UTC", window("15:01:00", "15:01:00"), "EventDateTime", "2026-03-04T15:01:00.0000000"},
		{"date_filter=created", window("09:01:00", "09:02:00"), "EventType", ""},
		{"date_filter=created", window("09:00:00", "09:00:00"), "EventType", "Approved"},
		{"event_lag=1s", window("09:02:00", "09:02:00"), "EventType", ""},
		{"max_lookback=30s", allYear, "EventType", "Returned NSF"},
		{"", allYear, "TransactionStatus", "Uncollected NSF"},
		{"row_status=at_event", allYear, "TransactionStatus", "Approved"},
		{"names=enum", allYear, "TransactionStatus", "Uncollected_NSF"},
	} {
		v := newVendor(t, want.switches)
		v.sale("p", "acct-R01")
		v.pass(2 * day)
		assert.Equal(t, want.first, append(v.report(allEvents, want.window).all(want.column), "")[0], want)
	}
}

func TestRowsRepeatAndMayBeCapped(t *testing.T) {
	v := newVendor(t, "")
	for n := range 30 {
		v.sale(strconv.Itoa(n), "a")
	}
	assert.Greater(t, len(v.report("Approved", allYear).all("EventType")), 30)
	v.SetSwitches(profitstars.Switches{RowCap: 7})
	assert.Len(t, v.report("Approved", allYear).all("EventType"), 7)
}

func TestLookbackCountsBankingDays(t *testing.T) {
	v := newVendor(t, "")
	v.sale("p", "acct-declined")
	v.pass(5 * 24 * time.Hour) // Monday
	assert.Equal(t, "Declined", v.report(allEvents, allYear).events())
	v.pass(24 * time.Hour)
	assert.Empty(t, v.report(allEvents, allYear).events())
}

func TestAHungReportHoldsUpOnlyItsMerchant(t *testing.T) {
	v := newVendor(t, "")
	v.HangReports(700, 701, true)
	var reports sync.WaitGroup
	for range 3 {
		reports.Go(func() {
			_, err := v.try(t.Context(), reporting, "GetHistoricalEvents", query(allEvents, allColumns+allYear))
			assert.NoError(t, err)
		})
	}
	eventually(t, func() bool { return v.Stats().ClippedReports == 3 })
	v.call(reporting, "GetCreditandDebitReports", signedIn+`<locationIds><int>702</int></locationIds>`)
	assert.Equal(t, 4, v.Stats().PeakReports)
	v.HangReports(700, 701, false)
	reports.Wait()
}

func TestDeposits(t *testing.T) {
	v := newVendor(t, "", func(c *profitstars.Config) { c.FeeCents = 25 })
	refunded := v.sale("refunded", "a")
	v.sale("late", "acct-R10-late1")
	v.sale("early", "acct-R01")
	v.pass(24 * time.Hour)
	v.amend("Refund", refunded)
	v.pass(2 * day)

	batches := func() reply {
		return v.call(reporting, "GetCreditandDebitReports",
			signedIn+`<locationIds><int>701</int></locationIds><beginDate>2026-03-04</beginDate><endDate>2026-03-05T23:59:59</endDate>`)
	}
	lines := func(id string) reply {
		return v.call(reporting, "CreditsandDebitsTransactionDetailReport", signedIn+`<batchId>`+id+`</batchId>`)
	}
	ids := batches().all("BatchId")
	require.Len(t, ids, 2)
	assert.Equal(t, "250.3000|-250.8000", batches().get("Amount"))
	assert.Equal(t, "Processed|InProcess", batches().get("BatchStatus"))
	assert.Equal(t, "125.4000|-0.2500|125.4000|-0.2500", lines(ids[0]).get("Amount"))
	assert.Equal(t, "refunded|late", lines(ids[0]).get("TransactionNumber"))
	assert.Equal(t, "Return|Refund", lines(ids[1]).get("EntryType"))

	v.Plant(700, 701, start, profitstars.LinesDoNotSum)
	v.Plant(700, 701, start, profitstars.BatchSuspended)
	for _, oddity := range []profitstars.Oddity{profitstars.BatchReturned, profitstars.ForeignLine, profitstars.Fee} {
		v.Plant(700, 701, start.Add(24*time.Hour), oddity)
	}
	assert.Equal(t, "262.6400|-250.8000", batches().get("Amount"))
	assert.Equal(t, "Suspended|Returned", batches().get("BatchStatus"))
	assert.Equal(t, "Return|Refund|Sale|Billing", lines(ids[1]).get("EntryType"))
	assert.Len(t, v.Books(), 3)
}
