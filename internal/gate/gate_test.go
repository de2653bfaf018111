package gate_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/gate"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
)

// longest is past the longest back-off.
const longest = 17 * time.Minute

type fixture struct {
	*rig.Rig
	gate.Gate
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	r := rig.New(t, rig.Set(map[string]string{"ACHRELAY_BACKOFF": "30s"}))
	return fixture{r, gate.Gate{Host: r.Host, Store: r.Store}, t}
}

// try reports whether work that ends in err was let through.
func (f fixture) try(kind func(context.Context, string, func() error) error, err error) (ran bool) {
	_ = kind(f.t.Context(), rig.Merchant, func() error { ran = true; return err })
	return ran
}

func (f fixture) merchant() *store.Merchant {
	m, err := f.Store.Merchant(f.t.Context(), rig.Merchant)
	require.NoError(f.t, err)
	return m
}

func (f fixture) assertTold(times int) {
	f.Host.Metrics.Flush()
	assert.Equal(f.t, []float64{float64(times)}, f.Metric(resources.NewlyHeld))
	assert.Equal(f.t, times, strings.Count(f.Logs(), `"holding a merchant","merchant":"700/701"`))
}

func TestASuccessOfAnotherKindEndsNoHold(t *testing.T) {
	f := newFixture(t)
	for tries := range 4 {
		require.True(t, f.try(f.Write, processor.ErrDenied))
		assert.False(t, f.try(f.Write, nil), "one try for each wait")
		f.Clock.Jump(longest)
		assert.True(t, f.try(f.Read, nil))
		assert.True(t, f.try(f.Report, nil))
		require.True(t, f.merchant().Held())
		assert.Equal(t, tries, f.merchant().Hold.Tries)
	}
	require.True(t, f.try(f.Write, nil))
	assert.False(t, f.merchant().Held())
	f.assertTold(1)
}

func TestEveryKindFlowsOnceMended(t *testing.T) {
	f := newFixture(t)
	require.True(t, f.try(f.Write, processor.ErrDenied))
	require.True(t, f.try(f.Report, processor.ErrDenied))
	assert.False(t, f.try(f.Report, nil))
	f.Clock.Jump(longest)
	assert.True(t, f.try(f.Report, nil))
	assert.True(t, f.try(f.Write, nil), "with no second wait")
	assert.False(t, f.merchant().Held())
	f.assertTold(1)
}

func TestAHoldThatEndedTooSoonGoesOn(t *testing.T) {
	f := newFixture(t)
	for _, err := range []error{processor.ErrDenied, processor.ErrDenied, nil, processor.ErrDenied} {
		f.Clock.Jump(longest)
		require.True(t, f.try(f.Write, err))
	}
	assert.Equal(t, 2, f.merchant().Hold.Tries)

	for _, err := range []error{nil, processor.ErrDenied} {
		f.Clock.Jump(2 * time.Hour)
		require.True(t, f.try(f.Write, err))
	}
	assert.Zero(t, f.merchant().Hold.Tries)
	f.assertTold(2)
}

func TestAHoldThatNoWorkWaitsOnLapses(t *testing.T) {
	f := newFixture(t)
	f.try(f.Write, processor.ErrDenied)
	f.Clock.Jump(2 * time.Hour)
	f.try(f.Report, nil)
	assert.False(t, f.merchant().Held())
}
