package rehearsal_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/drill"
	"github.com/achrelay/achrelay/internal/sandbox/rehearsal"
	"github.com/achrelay/achrelay/internal/shadow/compare"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

func TestACutOverAndItsRollbackChargeAndCreditEveryPaymentOnce(t *testing.T) {
	percents := []int{0, 0, 50, 100, 50, 0, 0}
	const perPhase = 96
	result, err := rehearsal.Run(t.Context(), rehearsal.Options{Percents: percents, Payments: perPhase})
	require.NoError(t, err)
	t.Logf("%+v\n%v\n%v", *result.Report, result.Routes, result.BookedByRelay)

	assert.Empty(t, result.Findings)
	assert.Equal(t, len(percents)*perPhase, result.Payments)
	assert.Positive(t, result.LedgerCents)
	for _, route := range []string{
		"old path: debit", "relay: debit",
		"relay: void of old path's debit", "relay: refund of old path's debit",
		"old path: void of relay's debit", "old path: refund of relay's debit",
	} {
		assert.Positive(t, result.Routes[route], route)
	}
	assert.Positive(t, result.BookedByRelay["settled"])
	assert.Positive(t, result.BookedByRelay["returned"])
}

func TestAShadowAgreesWithTheOldPathWhicheverActsFirst(t *testing.T) {
	shadow := new(rehearsal.Shadow)
	var record []store.Act
	result, err := rehearsal.Run(t.Context(), rehearsal.Options{Percents: []int{0, 0}, Payments: 64, Shadow: shadow, Rested: func() {
		record = recordOf(t, shadow)
		for key, err := range shadow.Store.Parked(t.Context(), "") {
			assert.Fail(t, "parked", "%v %v", key, err)
		}
	}})
	require.NoError(t, err)
	assert.Empty(t, result.Findings)
	assertOnlyReads(t, shadow)

	// The whole run, with no grace, so that nothing is excused by its time.
	now := time.Now()
	report := compare.Compare(result.Export, record, compare.Options{From: now.Add(-time.Hour), To: now, Now: now, Examples: 3})
	t.Logf("agreed %v, set aside %v", report.Agreed, report.SetAside)
	assert.Empty(t, report.Differences)
	for kind, n := range map[string]int{"debit": 128, "returned": 32, "rejected": 16, "voided": 16, "void_failed": 16, "refunded": 16, "account_changed": 16} {
		assert.Equal(t, n, report.Agreed[kind], kind)
	}
}

// The drill's own relay plays the old path, under every fault.
func TestAShadowWritesNothingUnderTheDrill(t *testing.T) {
	t.Run("profitstars", func(t *testing.T) { shadowDrill(t, "profitstars", 1000, "credit", "void", "refund") })
	t.Run("stripe", func(t *testing.T) { shadowDrill(t, "stripe", 200) })
}

func shadowDrill(t *testing.T, processor string, payments int, calls ...string) {
	shadow := new(rehearsal.Shadow)
	recorded := map[string]int{}
	result, err := drill.Run(t.Context(), drill.Options{
		Scenario: drill.Faults, Seed: 1, Payments: payments, ProcessorName: processor,
		Adjust: func(o *sandbox.Options) {
			meddle := o.Publish
			o.Publish = func(publish sandbox.Publish) sandbox.Publish {
				return meddle(func(ctx context.Context, c monolithapi.Command) error {
					if err := shadow.Publish(ctx, c); err != nil {
						return err
					}
					return publish(ctx, c)
				})
			}
		},
		Wire:    shadow.Forward,
		Started: func(live *sandbox.Sandbox) { require.NoError(t, shadow.Start(t.Context(), live)) },
		Rested: func(*sandbox.Sandbox) {
			require.Eventually(t, func() bool { return onlyAwaitsOldPath(t.Context(), shadow) }, 3*time.Minute, time.Second)
			for key, err := range shadow.Store.Parked(t.Context(), "") {
				require.NoError(t, err)
				assert.Regexp(t, `^(conflict|unreadable)#`, key.Name, "only the drill's bad webhooks are parked: %v", key)
			}
			for _, a := range recordOf(t, shadow) {
				if !a.Receipt {
					recorded[a.Kind]++
				}
			}
		},
	})
	require.NoError(t, err)
	t.Logf("calls %v\nrecorded %v", shadow.Calls(), recorded)

	assertOnlyReads(t, shadow)
	assert.Empty(t, result.Findings, "the processor's own count of calls would show a second writer")
	for _, kind := range append(calls, "debit", "settled", "returned", "refunded") {
		assert.Positive(t, recorded[kind], kind)
	}
}

func onlyAwaitsOldPath(ctx context.Context, shadow *rehearsal.Shadow) bool {
	for _, queue := range resources.Queues() {
		for shard := range store.DueShards {
			for due := range shadow.Store.Due(ctx, queue, shard, time.Now().Add(2*resources.Retention)) {
				it, _ := shadow.Store.Get(ctx, due.Key)
				if it == nil || len(it.History) == 0 || !strings.Contains(it.History[len(it.History)-1].Detail, "the old path") {
					return false
				}
			}
		}
	}
	return true
}

func recordOf(t *testing.T, shadow *rehearsal.Shadow) []store.Act {
	record, err := shadow.Store.Recorded(t.Context(), time.Now().Add(-time.Hour), shadow.Clock.Now())
	require.NoError(t, err)
	return record
}

func assertOnlyReads(t *testing.T, shadow *rehearsal.Shadow) {
	t.Helper()
	require.NotEmpty(t, shadow.Calls())
	for call := range shadow.Calls() {
		assert.Regexp(t, `^processor (Get\w+|TestConnection|GET .*)$`, call)
	}
}
