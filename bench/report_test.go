package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAMissIsToldWithItsSize(t *testing.T) {
	betterBy, verdict := lowerBy(2)(12, 18)
	assert.Equal(t, []string{"1.50x", "≥ 2.00x: **missed** by 25.0%"}, []string{betterBy, verdict})
	betterBy, verdict = higherBy(2)(30, 15)
	assert.Equal(t, []string{"2.00x", "≥ 2.00x: hit"}, []string{betterBy, verdict})
	assert.Equal(t, "≤ 1.40: **missed** by 50.0%", number.atMost(2.1, 1.4))
}

func TestTheLogNormalHasItsMedianAndP99(t *testing.T) {
	next := logNormal(20*time.Millisecond, 200*time.Millisecond)
	var drawn []time.Duration
	for range 30_000 {
		drawn = append(drawn, next())
	}
	assert.InEpsilon(t, 20, percentile(drawn, 50), 0.05)
	assert.InEpsilon(t, 200, percentile(drawn, 99), 0.05)
}

func TestWaitingForAThreadIsLatencyButNotUse(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	served := spans{{at(1), at(1), at(3)}, {at(0), at(3), at(4)}}
	assert.Equal(t, 4*time.Second, served.elapsed())
	assert.InDelta(t, 0.75, served.threads(), 1e-9)
	assert.Equal(t, []time.Duration{2 * time.Second, 4 * time.Second}, served.latencies())
}
