package returnrate_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/returnrate"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

func TestLevels(t *testing.T) {
	for _, c := range []struct {
		debits  int
		byCode  map[string]int
		share   string
		verdict string
	}{
		{0, nil, "0.00%", "within limits"},
		{1000, map[string]int{"R10": 3}, "0.30%", "within limits"},
		{1000, map[string]int{"R10": 3, "R29": 1}, "0.40%", "near the unauthorized limit"},
		{1000, map[string]int{"R10": 5}, "0.50%", "near the unauthorized limit"},
		{999, map[string]int{"R10": 5}, "0.50%", "over the unauthorized limit"},
		{1000, map[string]int{"R02": 24, "R01": 50}, "2.40%", "near the administrative limit"},
		{1000, map[string]int{"R01": 150, returnrate.NoCode: 1}, "15.10%", "over the overall limit"},
		{10, map[string]int{"R10": 2}, "20.00%", "too few to judge"},
		{10, map[string]int{"R10": 3}, "30.00%", "over the unauthorized limit"},
		{20, map[string]int{"R10": 1, "R01": 3}, "20.00%", "over the overall limit"},
		{200, map[string]int{"R10": 1}, "0.50%", "near the unauthorized limit"},
		{0, map[string]int{"R01": 3}, "100.00%", "over the overall limit"},
	} {
		worst := returnrate.Of(store.Returns{Debits: c.debits, ByCode: c.byCode}).Worst()
		assert.Equal(t, c.share+" "+c.verdict, worst.Share.String()+" "+worst.Verdict(), "%v of %d", c.byCode, c.debits)
	}
	for share, short := range map[returnrate.Share]string{0: "0%", 50: "0.5%", 300: "3%", 3000: "30%"} {
		assert.Equal(t, short, share.Short())
	}
}

func TestOnlyDebitsThatReachedABankCountAndOnlyOnce(t *testing.T) {
	r := rig.New(t, rig.Set(map[string]string{"ACHRELAY_REPORT_INTERVAL": "500ms"}))
	switches := r.Processor.Switches()
	switches.HookRepeat = 0.5
	r.Processor.SetSwitches(switches)
	r.Run()
	for _, account := range []string{"acct-ok", "acct-ok", "acct-R01", "acct-R10-late", "acct-R10-late", "acct-R10-late", "acct-declined"} {
		debit, credit := rig.NewDebit(account), rig.NewDebit(account)
		credit.Action = monolithapi.Credit
		for _, c := range []monolithapi.Command{debit, credit, debit} {
			r.Command(c)
		}
	}
	voided := r.Debit("acct-slow")
	r.AwaitEvent(voided, "submitted")
	r.Undo(monolithapi.Void, voided)
	r.AwaitRest()
	debits := 6
	if !slices.Contains(r.Endpoint.Facts(voided), "voided") { // too late, on a busy machine
		debits++
	}

	rested := r.Clock.Now()
	var counted store.Returns
	r.Await("a fresh count", func() bool {
		m, err := r.Store.Merchant(t.Context(), rig.Merchant)
		require.NoError(t, err)
		counted = m.Returns
		return counted.At.After(rested)
	})
	assert.Equal(t, debits, counted.Debits)
	assert.Equal(t, map[string]int{"R01": 1, "R10": 3}, counted.ByCode)
	r.Await("the gauge", func() bool { return slices.Contains(r.Metric(resources.ReturnRateWarnings), 1) })
	assert.Contains(t, r.Logs(), `"a merchant's return rate is high","merchant":"700/701"`)

	for age, want := range map[time.Duration]int{59 * 24 * time.Hour: debits, 60 * 24 * time.Hour: 0} {
		later, err := returnrate.Count(t.Context(), r.Store, rig.Merchant, rested.Add(age))
		require.NoError(t, err)
		assert.Equal(t, want, later.Debits, age)
	}
}

func TestStripesWordsCountTowardsTheirLimit(t *testing.T) {
	for code, want := range map[string][]bool{
		"DEBIT_NOT_AUTHORIZED": {true, false, true}, "NO_ACCOUNT": {false, true, true}, "INSUFFICIENT_FUNDS": {false, false, true},
	} {
		for i, limit := range returnrate.Limits {
			assert.Equal(t, want[i], limit.Counts(code), "%s, %s", code, limit.Name)
		}
	}
}
