package settlement_test

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

func TestMain(m *testing.M) { rig.Main(m) }

// answering gives one reply to one event, and accepts the rest.
func answering(to monolithapi.Event, status int, reply monolithapi.Reply) rig.Script {
	return func(w http.ResponseWriter, e monolithapi.Event) bool {
		return e.EventID == to.EventID && rig.Reply(w, status, reply)
	}
}

func TestAnIgnoredEventIsDoneAndCounted(t *testing.T) {
	t.Parallel()
	r, e := rig.New(t), rig.NewSettled()
	r.Endpoint.Follow(answering(e, 200, monolithapi.Reply{EventID: e.EventID, Ignored: true}))
	processes := r.Run()
	r.Push(e)
	r.AwaitRest()
	processes[sandbox.Settlement].Stop()
	assert.Equal(t, store.Done, r.Item(store.EventKey(e)).State)
	assert.Equal(t, []float64{1}, r.Metric(resources.EventsIgnored))
}

func TestARefusedEventIsParkedAtOnce(t *testing.T) {
	t.Parallel()
	r, e := rig.New(t), rig.NewSettled()
	r.Endpoint.Follow(answering(e, 422, monolithapi.Reply{EventID: e.EventID, Error: "account 123456789012 is closed"}))
	r.Run()
	r.Push(e)
	parked := r.AwaitParked(store.MonolithRefused)
	assert.Equal(t, "refused: account …9012 is closed", parked.Detail)
	assert.Equal(t, 1, r.Endpoint.Tries(e.EventID))
	assert.NotContains(t, r.Logs(), "123456789012")

	r.Endpoint.Follow(nil)
	r.Retry(parked.Key)
	r.AwaitEvent(e.PaymentID, "settled")
}

func TestNotYetIsTriedAgain(t *testing.T) {
	t.Parallel()
	r, e := rig.New(t), rig.NewSettled()
	r.Endpoint.Follow(answering(e, 409, monolithapi.Reply{EventID: e.EventID}))
	r.Run()
	r.Push(e)
	r.Await("a second try", func() bool { return r.Endpoint.Tries(e.EventID) >= 2 })
	r.Endpoint.Follow(nil)
	r.AwaitEvent(e.PaymentID, "settled")
}

// parkedAfter moves the clock on by step after each failure, and returns how
// long the item took to be parked.
func parkedAfter(r *rig.Rig, key store.Key, step time.Duration) time.Duration {
	for retries := 1; ; retries++ {
		it := r.AwaitItem(key, func(it *store.Item) bool { return it.Retries >= retries || it.State == store.Parked })
		if it.State == store.Parked {
			return it.ParkedAt.Sub(it.Created)
		}
		r.Clock.Jump(step)
	}
}

func TestNotYetIsParkedAfterADayOfTries(t *testing.T) {
	t.Parallel()
	r, e := rig.New(t), rig.NewSettled()
	r.Endpoint.Follow(answering(e, 409, monolithapi.Reply{EventID: e.EventID, Error: "no such payment"}))
	r.Run(sandbox.Settlement, sandbox.Sweeper)
	r.Push(e)
	r.AwaitItem(store.EventKey(e), func(it *store.Item) bool { return it.Retries > 0 })
	const untried = 48 * time.Hour // as in an outage, which is not held against it
	r.Clock.Jump(untried)
	assert.InDelta(t, (untried + 24*time.Hour).Hours(), parkedAfter(r, store.EventKey(e), time.Hour).Hours(), 2)
	assert.Contains(t, r.AwaitParked(store.MonolithNotYet).Detail, "no such payment")
}

func TestAPoisonEventIsParkedAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		others int
		step   time.Duration
		status int
	}{
		"alone, failing slowly":      {0, 30 * time.Minute, 500},
		"alone, failing quickly":     {0, 4 * time.Minute, 500},
		"among others":               {20, 10 * time.Minute, 500},
		"answered 200 with no id":    {1, 10 * time.Minute, 200},
		"answered 422 with no shape": {1, 10 * time.Minute, 422},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, poison := rig.New(t), rig.NewSettled()
			r.Endpoint.Follow(answering(poison, c.status, monolithapi.Reply{}))
			r.Run(sandbox.Settlement, sandbox.Sweeper)
			r.Push(poison)
			for i := range c.others {
				e := rig.NewSettled()
				if i == 0 { // not even its own payment's
					e.PaymentID, e.Type = poison.PaymentID, monolithapi.Voided
				}
				r.Push(e)
				r.AwaitEvent(e.PaymentID, string(e.Type))
			}
			assert.GreaterOrEqual(t, parkedAfter(r, store.EventKey(poison), c.step), time.Hour)
			assert.GreaterOrEqual(t, r.Endpoint.Tries(poison.EventID), 10)
			r.AwaitParked(store.MonolithFailed)
		})
	}
}

func TestADaysOutageLosesNothingAndParksNothing(t *testing.T) {
	t.Parallel()
	for name, outage := range map[string]func(http.ResponseWriter){
		"503":              func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) },
		"an HTML page":     func(w http.ResponseWriter) { _, _ = io.WriteString(w, "<html>Welcome</html>") },
		"a wrong secret":   func(w http.ResponseWriter) { w.WriteHeader(http.StatusUnauthorized) },
		"a cut connection": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"a login redirect": func(w http.ResponseWriter) {
			w.Header().Set("Location", monolithapi.EventsPath)
			w.WriteHeader(http.StatusTemporaryRedirect)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			r.Endpoint.Follow(func(w http.ResponseWriter, _ monolithapi.Event) bool { outage(w); return true })
			r.Run(sandbox.Settlement, sandbox.Sweeper)
			backlog := make([]monolithapi.Event, 60)
			for i := range backlog {
				backlog[i] = rig.NewSettled()
				r.Push(backlog[i])
			}
			events, err := queue.New(r.Host, resources.Events)
			require.NoError(t, err)
			for range 6 {
				r.Clock.Jump(4 * time.Hour)
				sweeps := len(r.Metric(resources.Parked))
				r.Await("two sweeps", func() bool { return len(r.Metric(resources.Parked)) > sweeps+1 })
				r.Push(backlog[0])
				depth, err := events.Depth(t.Context())
				require.NoError(t, err)
				require.LessOrEqual(t, depth.Waiting+depth.InFlight, 2*len(backlog))
			}
			for _, e := range backlog {
				assert.Empty(t, r.Item(store.EventKey(e)).Strikes, "no event is charged")
			}

			r.Endpoint.Follow(nil)
			for _, e := range backlog {
				r.AwaitEvent(e.PaymentID, "settled")
			}
			assert.Empty(t, r.Parked())
		})
	}
}

func TestCallsStayWithinTheCap(t *testing.T) {
	t.Parallel()
	const limit = 3
	r := rig.New(t, rig.Set(map[string]string{"ACHRELAY_MONOLITH_MAX_CONCURRENCY": fmt.Sprint(limit)}))
	var open, peak atomic.Int32
	r.Endpoint.Follow(func(http.ResponseWriter, monolithapi.Event) bool {
		n := open.Add(1)
		defer open.Add(-1)
		for seen := peak.Load(); n > seen && !peak.CompareAndSwap(seen, n); seen = peak.Load() {
			continue
		}
		time.Sleep(30 * time.Millisecond)
		return false
	})
	for range 60 {
		r.Push(rig.NewSettled())
	}
	r.Run(sandbox.Settlement)
	r.AwaitRest()
	assert.EqualValues(t, limit, peak.Load())
}

func BenchmarkDrain(b *testing.B) {
	r := rig.New(b, rig.Set(map[string]string{"ACHRELAY_MONOLITH_MAX_CONCURRENCY": "64"}), func(o *sandbox.Options) { o.Log, o.Metrics = nil, nil })
	var left atomic.Int64
	left.Store(int64(b.N))
	drained := make(chan struct{})
	r.Endpoint.Follow(func(http.ResponseWriter, monolithapi.Event) bool {
		if left.Add(-1) == 0 {
			close(drained)
		}
		return false
	})
	for range b.N {
		r.Push(rig.NewSettled())
	}
	b.ResetTimer()
	r.Run(sandbox.Settlement)
	<-drained
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "events/s")
}
