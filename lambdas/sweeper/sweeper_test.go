package sweeper_test

import (
	"encoding/json"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/lambdas/sweeper"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestOnlyAConfirmedSendMovesTheDueTime(t *testing.T) {
	t.Parallel()
	var failing atomic.Bool
	r := rig.New(t, func(o *sandbox.Options) { o.AWS.FailEntry = func(_, _, _ string) bool { return failing.Load() } })
	r.Drop(faults.ErrLost, func(c faults.Call) bool { return c.Action == "SendMessage" })
	e := rig.NewSettled()
	body, _ := json.Marshal(e)
	_, _, err := r.SendWebhook(t.Context(), body)
	require.NoError(t, err)
	lambda, err := sweeper.New(t.Context(), r.Host)
	require.NoError(t, err)
	events, err := queue.New(r.Host, resources.Events)
	require.NoError(t, err)
	sweep := func() (queued int) {
		r.Clock.Jump(r.Host.Grace() + resources.Retention/10)
		require.NoError(t, lambda.Run(t.Context()))
		depth, err := events.Depth(t.Context())
		require.NoError(t, err)
		return depth.Waiting
	}

	failing.Store(true)
	assert.Equal(t, 0, sweep())
	failing.Store(false)
	assert.Equal(t, 1, sweep())
	assert.Equal(t, 1, sweep(), "a backlog is sent again once at most")
	r.Clock.Jump(resources.Retention)
	assert.Equal(t, 1, sweep(), "and again when SQS has let it expire")
}

// crashLoop takes a queue's message and never answers, until SQS gives up on it.
func crashLoop(t *testing.T, r *rig.Rig, name resources.Queue) {
	q, err := queue.New(r.Host, name)
	require.NoError(t, err)
	for range resources.MaxReceiveCount + 1 {
		_, err := q.SQS.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &q.URL})
		require.NoError(t, err)
		r.Clock.Jump(resources.VisibilityTimeout)
	}
}

func TestADeadEventIsParkedAndCanBeRetried(t *testing.T) {
	t.Parallel()
	r, e := rig.New(t), rig.NewSettled()
	r.Push(e)
	crashLoop(t, r, resources.Events)
	r.Run(sandbox.Sweeper)
	parked := r.AwaitParked(store.DeadLetter)
	assert.Equal(t, store.EventKey(e), parked.Key)
	r.Await("the alarm's metric", func() bool { m := r.Metric(resources.Parked); return len(m) > 0 && m[len(m)-1] == 1 })

	r.Run(sandbox.Settlement)
	r.Retry(parked.Key)
	r.AwaitEvent(e.PaymentID, "settled")
}

func TestADeadCommandIsParkedWholeAndCanBeRetried(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Debit("acct-slow")
	crashLoop(t, r, resources.Commands)
	r.Run()
	parked := r.AwaitParked(store.DeadLetter)
	assert.Equal(t, id, parked.Payment)
	r.Retry(parked.Key)
	r.AwaitEvent(id, "submitted")
	r.AwaitRest()
	assert.Empty(t, r.Parked())
}

func TestAnItemPutOffTwiceUntilOneTimeIsSentTwice(t *testing.T) {
	t.Parallel()
	r, e := rig.New(t), rig.NewSettled()
	r.Push(e)
	lambda, err := sweeper.New(t.Context(), r.Host)
	require.NoError(t, err)
	until := r.Clock.Now().Add(-time.Second)
	for range 2 {
		_, err := r.Store.Change(t.Context(), store.EventKey(e), func(it *store.Item) bool { it.Due = until; return true })
		require.NoError(t, err)
		require.NoError(t, lambda.Run(t.Context()))
	}
	events, err := queue.New(r.Host, resources.Events)
	require.NoError(t, err)
	depth, err := events.Depth(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 3, depth.Waiting)
}
