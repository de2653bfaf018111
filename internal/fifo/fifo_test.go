package fifo_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/fifo"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
)

func TestMain(m *testing.M) { rig.Main(m) }

type bench struct {
	*rig.Rig
	t       *testing.T
	queue   *queue.Queue
	healthy atomic.Bool
}

func newBench(t *testing.T, adjust ...func(*sandbox.Options)) *bench {
	b := &bench{Rig: rig.New(t, adjust...), t: t}
	b.healthy.Store(true)
	var err error
	b.queue, err = queue.New(b.Host, resources.Events)
	require.NoError(t, err)
	return b
}

func (b *bench) send(group string, n int) store.Key {
	it, err := b.Store.Create(b.t.Context(), b.Store.NewItem(resources.Events, "", store.Key{Payment: group, Name: fmt.Sprint(n)}))
	require.NoError(b.t, err)
	require.NoError(b.t, b.queue.Send(b.t.Context(), it.Key))
	return it.Key
}

func (b *bench) consume(handle func(context.Context, *store.Item) error) (c *fifo.Consumer, stop func()) {
	world := b.Host.World
	world.Transport = b.Transport(sandbox.Settlement)
	h, err := host.New(world)
	require.NoError(b.t, err)
	c, err = fifo.New(b.t.Context(), h, store.New(h), fifo.Config{
		Queue: resources.Events, Concurrency: 8, Handle: handle, ProbeEvery: 50 * time.Millisecond, Stopped: resources.SettlementStopped,
		Probe: func(context.Context) error {
			if !b.healthy.Load() {
				return errors.New("still down")
			}
			return nil
		},
	})
	require.NoError(b.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { c.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	b.t.Cleanup(stop)
	return c, stop
}

func (b *bench) depth() queue.Depth {
	depth, err := b.queue.Depth(b.t.Context())
	require.NoError(b.t, err)
	return depth
}

func (b *bench) awaitEmpty() {
	b.Await("an empty queue", func() bool { return b.depth() == queue.Depth{} })
}

func TestGroupsRunSideBySideAndEachInOrder(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	var want []string
	for n := range 25 {
		want = append(want, b.send("a", n).Name)
		b.send("b", n)
	}
	var mu sync.Mutex
	seen := map[string][]string{}
	var meet sync.WaitGroup
	meet.Add(2)
	b.consume(func(_ context.Context, it *store.Item) error {
		if it.Name == "0" {
			meet.Done()
			meet.Wait()
		}
		mu.Lock()
		defer mu.Unlock()
		seen[it.Payment] = append(seen[it.Payment], it.Name)
		return nil
	})
	b.awaitEmpty()
	mu.Lock()
	defer mu.Unlock()
	assert.Equal(t, map[string][]string{"a": want, "b": want}, seen)
}

func TestLaterAndParkFreeTheGroup(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	later, parked, done := b.send("p", 0), b.send("p", 1), b.send("p", 2)
	until := time.Now().Add(time.Hour)
	b.consume(func(_ context.Context, it *store.Item) error {
		return map[store.Key]error{later: fifo.Later{Until: until}, parked: fifo.Park{Cause: store.Conflict}}[it.Key]
	})
	b.awaitEmpty()
	assert.WithinDuration(t, until, b.Item(later).Due, time.Millisecond)
	assert.Equal(t, []store.State{store.Pending, store.Parked, store.Done}, []store.State{b.Item(later).State, b.Item(parked).State, b.Item(done).State})
}

func TestDownKeepsTheMessageHiddenUntilAProbePasses(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.healthy.Store(false)
	key := b.send("p", 0)
	var calls atomic.Int32
	c, _ := b.consume(func(context.Context, *store.Item) error {
		if calls.Add(1); !b.healthy.Load() {
			return errors.New("down")
		}
		return nil
	})
	b.Await("it to stop", func() bool { return c.Stopped() != nil })
	b.Await("its message to be extended past the visibility timeout", func() bool { return b.AWS.Calls()["ChangeMessageVisibilityBatch"] >= 4 })
	assert.Equal(t, queue.Depth{InFlight: 1}, b.depth())
	assert.EqualValues(t, 1, calls.Load())
	workers, err := b.Store.Workers(t.Context())
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(workers, func(w store.Heartbeat) bool { return w.Stopped == "down" }))

	b.healthy.Store(true)
	b.awaitEmpty()
	assert.Empty(t, b.Item(key).History, "the item is not charged")
	assert.NoError(t, c.Stopped())
}

func TestAnAnswerThatCannotBeSavedCostsNoSecondCall(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	key := b.send("p", 0)
	var refusals, calls atomic.Int32
	b.Drop(faults.ErrRefused, func(c faults.Call) bool { return c.Action == "UpdateItem" && refusals.Add(1) < 10 })
	b.consume(func(context.Context, *store.Item) error { calls.Add(1); return nil })
	b.awaitEmpty()
	assert.Equal(t, store.Done, b.Item(key).State)
	assert.EqualValues(t, 1, calls.Load())
}

func TestLostRepliesAndFailedEntriesCostNoRedelivery(t *testing.T) {
	t.Parallel()
	var failedDelete, lostReceive atomic.Bool
	b := newBench(t, func(o *sandbox.Options) {
		o.AWS.FailEntry = func(action, _, _ string) bool { return action == "DeleteMessageBatch" && !failedDelete.Swap(true) }
	})
	b.send("p", 0)
	var deliveries sync.Map
	b.Meddle(func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
		resp, err := send()
		if err != nil || c.Action != "ReceiveMessage" {
			return resp, err
		}
		if reply, _ := faults.ReadReply(resp); len(reply) > 100 {
			deliveries.Store(string(reply), true)
			if !lostReceive.Swap(true) {
				return nil, faults.ErrLost
			}
		}
		return resp, nil
	})
	b.consume(func(context.Context, *store.Item) error { return nil })
	b.awaitEmpty()
	distinct := 0
	deliveries.Range(func(_, _ any) bool { distinct++; return true })
	assert.Equal(t, 1, distinct, "one receive, with one receipt handle")
	assert.True(t, failedDelete.Load() && lostReceive.Load())
}

func TestItHoldsLittleAndGivesAllBackAtShutdown(t *testing.T) {
	t.Parallel()
	b := newBench(t, func(o *sandbox.Options) { o.AWS.KeepAbandonedPolls = true })
	const backlog = 100
	for n := range backlog {
		b.send(fmt.Sprint("p", n), 0)
	}
	var started atomic.Int32
	_, stop := b.consume(func(ctx context.Context, _ *store.Item) error {
		calling := started.Add(1) == 1
		<-ctx.Done()
		if calling {
			return nil // a call that was open finishes, and its answer counts
		}
		return ctx.Err()
	})
	b.Await("it to fill up", func() bool { return started.Load() >= 30 })
	stop()
	assert.LessOrEqual(t, started.Load(), int32(32))
	assert.Equal(t, queue.Depth{Waiting: backlog - 1}, b.depth())
}

func TestAPausePutsWorkOffUnhandled(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	pause := func(on bool) {
		_, err := b.Store.ChangeControl(t.Context(), func(c *store.Control) bool {
			if clear(c.Paused); on {
				c.Paused[resources.Events] = store.Entry{}
			}
			return true
		})
		require.NoError(t, err)
	}
	pause(true)
	key := b.send("p", 0)
	b.consume(func(context.Context, *store.Item) error { return nil })
	b.Run(sandbox.Sweeper)
	b.awaitEmpty()
	sweeps := len(b.Metric(resources.Parked))
	b.Await("two sweeps", func() bool { return len(b.Metric(resources.Parked)) > sweeps+1 })
	assert.Len(t, b.Item(key).History, 1, "it waits without churning")

	pause(false)
	b.AwaitItem(key, func(it *store.Item) bool { return it.State == store.Done })
}
