package settlement

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/achrelay/achrelay/monolithapi"
)

const ms = time.Millisecond

func eachSeed(t *testing.T, test func(t *testing.T, seed uint64)) {
	t.Helper()
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, seed) })
	}
}

func TestTheLimiterSoonReachesItsCapOnWidelySpreadLatency(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		w := newWebTier(seed, 64, 64, logNormal(20*ms, 1)) // p99 is 200 ms
		w.run(time.Second)
		assert.InDelta(t, 64, w.run(10*time.Second).open, 1)
	})
}

func TestAFewSlowRepliesAreNotOverload(t *testing.T) {
	spiky := func(dice *rand.Rand) time.Duration {
		if dice.IntN(20) == 0 {
			return 500 * ms
		}
		return 10 * ms
	}
	eachSeed(t, func(t *testing.T, seed uint64) {
		for _, ceiling := range []int{4, 64} {
			w := newWebTier(seed, ceiling, ceiling, spiky)
			w.run(2 * time.Second)
			assert.InEpsilon(t, ceiling, w.run(10*time.Second).open, 0.05)
		}
	})
}

func TestTheLimiterBacksOffUnderQueueingAndStillUsesThePool(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		for _, threads := range []int{2, 8} {
			w := newWebTier(seed, 64, threads, logNormal(7*ms, 0.5))
			w.pagesPerSecond = 6 * float64(threads) // about a quarter of them
			for range 3 {                           // and the baseline does not creep
				got := w.run(10 * time.Second)
				assert.Less(t, got.wait, 30*ms, "64 open calls would wait 80 ms or more")
				assert.Less(t, got.open, float64(threads+6))
				assert.Greater(t, got.working, 0.65*float64(threads))
			}
		}
	})
}

func TestTheLimiterGivesWayToASurgeOfPages(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		w := newWebTier(seed, 4, 8, logNormal(20*ms, 0.5))
		w.pagesPerSecond = 20
		w.run(5 * time.Second)
		w.pagesPerSecond = 170 // nearly seven threads
		assert.Less(t, w.run(time.Minute).open, 3.0)
	})
}

func TestTimeoutsNeverBecomeNormal(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		w := newWebTier(seed, 64, 64, logNormal(20*ms, 0.5))
		w.run(2 * time.Second)
		w.cost = logNormal(10*time.Second, 0.1)
		w.run(5 * time.Minute)
		assert.InDelta(t, 1, w.run(time.Hour).open, 0.1)
	})
}

func TestFullSpeedReturnsWithinSecondsOfTrouble(t *testing.T) {
	usual := logNormal(20*ms, 0.5)
	for trouble, median := range map[string]time.Duration{"a slow spell": 200 * ms, "timeouts": 10 * time.Second} {
		t.Run(trouble, func(t *testing.T) {
			eachSeed(t, func(t *testing.T, seed uint64) {
				for _, ceiling := range []int{4, 64} {
					w := newWebTier(seed, ceiling, 256, usual)
					w.run(2 * time.Second)
					w.cost = logNormal(median, 0.5)
					w.run(time.Minute)
					w.cost = usual
					w.run(monolithapi.Timeout + 3*time.Second) // from the last slow call's end
					assert.InEpsilon(t, ceiling, w.run(2*time.Second).open, 0.1)
				}
			})
		})
	}
}

func TestASlowSpellDoesNotTeachTheLimiterToOverload(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		for _, slow := range []time.Duration{40 * ms, 200 * ms} {
			w := newWebTier(seed, 64, 8, logNormal(slow, 0.5))
			w.run(30 * time.Second)
			w.cost = logNormal(20*ms, 0.5)
			w.run(15 * time.Second)
			assert.Less(t, w.run(15*time.Second).open, 15.0)
		}
	})
}
