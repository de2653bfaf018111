package reconciler_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/lambdas/reconciler"
)

func TestThreeHundredMerchantsAndOneThatHangs(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Set(map[string]string{"ACHRELAY_REPORT_TIMEOUT": "10m", "ACHRELAY_REPORT_INTERVAL": "2m"}))
	for i := range 300 { // the first is the longest due
		_, err := r.Store.RequestReport(t.Context(), fmt.Sprintf("700/%d", 701+i))
		require.NoError(t, err)
	}
	r.Processor.HangReports(700, 701, true)
	unread := func(since time.Time) (ids []string) {
		time.Sleep(100 * time.Millisecond) // each look reads 300 rows
		merchants, err := r.Store.Merchants(t.Context())
		require.NoError(t, err)
		for _, m := range slices.DeleteFunc(merchants, func(m *store.Merchant) bool { return m.Cursor.After(since) }) {
			ids = append(ids, m.ID)
		}
		return ids
	}

	// One invocation, with Lambda's time limit, stays open throughout.
	lambda, err := reconciler.New(t.Context(), r.Host)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Minute)
	defer cancel()
	ended, began := make(chan error, 1), r.Clock.Now()
	go func() { ended <- lambda.Run(ctx) }()
	for round := range 2 {
		since := began.Add(time.Duration(round) * 3 * time.Minute)
		r.Await("every report but the one that hangs", func() bool { return slices.Equal(unread(since), []string{rig.Merchant}) })
		if round == 0 {
			r.Clock.Jump(3 * time.Minute)
		}
	}
	r.Processor.HangReports(700, 701, false)
	require.NoError(t, <-ended)
	assert.Empty(t, unread(began))
	assert.LessOrEqual(t, r.Processor.Stats().PeakReports, 4)
}

func TestOneOfTheVendorsFiveCallsIsLeftForDeposits(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Set(map[string]string{"ACHRELAY_REPORT_TIMEOUT": "10m"}))
	for location := range int64(8) {
		_, err := r.Store.RequestReport(t.Context(), fmt.Sprintf("700/%d", 701+location))
		require.NoError(t, err)
		r.Processor.HangReports(700, 701+location, true)
	}
	r.Run(sandbox.Reconciler)
	r.Await("four open reports", func() bool { return r.Processor.Stats().PeakReports >= 4 })
	assert.Never(t, func() bool { return r.Processor.Stats().PeakReports > 4 }, time.Second, 50*time.Millisecond)
}
