package reconciler_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/lambdas/reconciler"
)

func TestMain(m *testing.M) { rig.Main(m) }

const day = 24 * time.Hour

func noWebhooks(o *sandbox.Options) { o.Switches.HookDrop = 1 }

func merchant(t *testing.T, r *rig.Rig) *store.Merchant {
	m, err := r.Store.Merchant(t.Context(), rig.Merchant)
	require.NoError(t, err)
	return m
}

// pass lets time go by, with the reconciler keeping up.
func pass(t *testing.T, r *rig.Rig, days int) {
	for ; days > 0; days -= 2 {
		r.Clock.Jump(time.Duration(min(days, 2)) * day)
		now := r.Clock.Now()
		r.Await("a report", func() bool { return merchant(t, r).Cursor.After(now) })
	}
}

func TestReportsAloneTellEveryFact(t *testing.T) {
	t.Parallel()
	r := rig.New(t, noWebhooks)
	r.Run()
	want := map[string][]string{
		r.Debit("acct-ok"):            {"settled", "submitted"},
		r.Debit("acct-R01"):           {"returned", "submitted"},
		r.Debit("acct-R10-late"):      {"returned", "settled", "submitted"},
		r.Debit("acct-noc"):           {"account_changed:C01", "settled", "submitted"},
		r.Debit("acct-held-approved"): {"held", "settled", "submitted"},
		r.Debit("acct-R01-recovered"): {"recovered", "returned", "submitted"},
		r.Debit("acct-R01-twice"):     {"recovered", "returned", "returned:2", "submitted"},
	}
	held := r.Debit("acct-held")
	r.AwaitEvent(held, "held")
	require.NoError(t, r.Processor.Decline(held))
	want[held] = []string{"held", "rejected"}
	r.AwaitRest()
	for id, facts := range want {
		assert.Equal(t, facts, r.Endpoint.Facts(id))
	}
	assert.Empty(t, r.Parked())
}

func TestTheReturnOfA45DayOldPayment(t *testing.T) {
	t.Parallel()
	r := rig.New(t, noWebhooks)
	r.Run()
	id := r.Debit("acct-R10-late45")
	r.AwaitEvent(id, "settled")
	pass(t, r, 44)
	assert.NotContains(t, r.Endpoint.Facts(id), "returned")
	pass(t, r, 2)
	assert.Equal(t, "R10", r.AwaitEvent(id, "returned").Code)
	assert.Empty(t, r.Metric(resources.ReportGaps))
}

func TestAReturnDuringAnOutageOfTheReconciler(t *testing.T) {
	t.Parallel()
	// Five days are more than the vendor's three banking days only if they start
	// early in the week, so try each day.
	for start := range 7 {
		t.Run(fmt.Sprint("starting in ", start, " days"), func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, noWebhooks)
			r.Clock.Jump(time.Duration(start) * day)
			processes := r.Run()
			returned, untouched := r.Debit("acct-R10-late1"), r.Debit("acct-ok")
			r.AwaitEvent(returned, "settled")
			r.AwaitEvent(untouched, "settled")
			processes[sandbox.Reconciler].Stop()
			r.Clock.Jump(5 * day)
			r.Await("the old cursor to show", func() bool {
				return slices.ContainsFunc(r.Metric(resources.OldestCursor), func(age float64) bool { return age >= (5 * day).Seconds() })
			})

			r.Run(sandbox.Reconciler)
			e := r.AwaitEvent(returned, "returned")
			r.AwaitRest()
			if e.Code == "" {
				assert.Equal(t, []float64{1}, r.Metric(resources.ReportGaps), "a lookup stands in only for a gap, which alarms")
			}
			assert.Equal(t, []string{"settled", "submitted"}, r.Endpoint.Facts(untouched))
		})
	}
}

func TestReportsThatFilterOnThePaymentsOwnDate(t *testing.T) {
	t.Parallel()
	r := rig.New(t, noWebhooks, func(o *sandbox.Options) { o.Switches.FilterByCreated, o.Day = true, 3*day })
	r.Run()
	silent, late := r.Debit("acct-ok"), r.Debit("acct-R10-late20")
	r.AwaitEvent(silent, "submitted")
	r.AwaitEvent(late, "submitted")
	pass(t, r, 12)
	r.AwaitEvent(silent, "settled")
	r.AwaitEvent(late, "settled")
	pass(t, r, 56)
	assert.NotContains(t, r.Endpoint.Facts(late), "returned")
	pass(t, r, 4)
	r.AwaitEvent(late, "returned")
	assert.Empty(t, r.Metric(resources.ReportGaps))
}

func TestAPaymentThatStaysSilentIsParked(t *testing.T) {
	t.Parallel()
	r := rig.New(t, noWebhooks)
	r.Run()
	r.AwaitEvent(r.Debit("acct-held"), "held")
	for days := 0; len(r.Parked()) == 0; days += 2 {
		require.Less(t, days, 100)
		pass(t, r, 2)
	}
	assert.Contains(t, r.AwaitParked(store.ProcessorUnclear).Detail, "still held")
}

func TestACappedReportLosesNoRow(t *testing.T) {
	t.Parallel()
	r := rig.New(t, noWebhooks, rig.Set(map[string]string{"ACHRELAY_PROFITSTARS_ROW_CAP": "40"}), func(o *sandbox.Options) { o.Switches.RowCap = 40 })
	r.Run(sandbox.Submission, sandbox.Settlement, sandbox.Sweeper)
	var ids []string
	for range 60 {
		ids = append(ids, r.Debit("acct-ok"))
		r.AwaitEvent(ids[len(ids)-1], "submitted")
	}
	r.Await("them all to settle", r.Processor.Idle)
	r.Run(sandbox.Reconciler)
	for _, id := range ids {
		r.AwaitEvent(id, "settled")
	}
}

func TestACursorNeverPassesAnUnreadWindow(t *testing.T) {
	t.Parallel()
	for name, breaks := range map[string]func(faults.Call) bool{
		"the report fails":           func(c faults.Call) bool { return c.Action == "GetHistoricalEvents" },
		"its facts cannot be stored": func(c faults.Call) bool { return c.Action == "PutItem" && c.Subject != "" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, noWebhooks)
			r.Run(sandbox.Submission, sandbox.Settlement, sandbox.Sweeper)
			id := r.Debit("acct-R01")
			r.AwaitEvent(id, "submitted")
			r.Clock.Jump(time.Hour)
			before := merchant(t, r).Cursor
			r.Drop(faults.ErrLost, breaks)
			r.Run(sandbox.Reconciler)
			r.Await("two failures", func() bool { return merchant(t, r).ReportFailures > 1 })
			assert.Equal(t, before, merchant(t, r).Cursor)
			r.Meddle(nil)
			assert.Equal(t, "R01", r.AwaitEvent(id, "returned").Code)
		})
	}
}

func TestALeaseKeepsOthersOutUntilItRunsOut(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Set(map[string]string{"ACHRELAY_REPORT_TIMEOUT": "10m"}))
	_, err := r.Store.RequestReport(t.Context(), rig.Merchant)
	require.NoError(t, err)
	reading := make(chan struct{})
	r.Meddle(func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if c.Link == faults.Processor {
			close(reading)
			return c.Hang()
		}
		return send()
	})
	r.Run(sandbox.Reconciler)
	<-reading
	r.Meddle(nil)

	second, err := reconciler.New(t.Context(), r.Host)
	require.NoError(t, err)
	require.NoError(t, second.Run(t.Context()))
	assert.Zero(t, r.Processor.Stats().Calls["GetHistoricalEvents"])

	cursor := merchant(t, r).Cursor
	r.Clock.Jump(13 * time.Minute)
	r.Await("the lease to be taken over", func() bool { return merchant(t, r).Cursor.After(cursor) })
}

func TestNoReportStartsThatTheTimeLimitCouldCut(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Set(map[string]string{"ACHRELAY_REPORT_TIMEOUT": "10m"}))
	_, err := r.Store.RequestReport(t.Context(), rig.Merchant)
	require.NoError(t, err)
	lambda, err := reconciler.New(t.Context(), r.Host)
	require.NoError(t, err)
	for reports, left := range []time.Duration{11 * time.Minute, 15 * time.Minute} {
		ctx, cancel := context.WithTimeout(t.Context(), left)
		require.NoError(t, lambda.Run(ctx))
		cancel()
		assert.Equal(t, reports, r.Processor.Stats().Calls["GetHistoricalEvents"], "with %s left", left)
	}
}
