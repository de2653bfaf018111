package monolith

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/monolithapi"
)

// queue records what is published, unless fault returns an error for it.
type queue struct {
	mu       sync.Mutex
	commands []monolithapi.Command
	fault    func(monolithapi.Command) error
}

func (q *queue) publish(_ context.Context, c monolithapi.Command) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.fault != nil {
		if err := q.fault(c); err != nil {
			return err
		}
	}
	q.commands = append(q.commands, c)
	return nil
}

func drain(t *testing.T, app *App) {
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { app.RunOutbox(ctx) })
	require.Eventually(t, func() bool {
		depth, err := app.OutboxDepth(ctx)
		return err == nil && depth == 0
	}, time.Minute, 10*time.Millisecond)
}

func TestACrashBetweenCommitAndPublishLosesNoCommand(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		id := o.pay(100, o.bill(100))
		// The process dies in mid-publish: its database is gone before it can write again.
		ctx, die := context.WithCancel(t.Context())
		o.config.Publish = func(context.Context, monolithapi.Command) error {
			defer die()
			return errors.Join(o.Close(), errors.New("killed"))
		}
		o.RunOutbox(ctx)

		var q queue
		drain(t, open(t, Config{DatabaseURL: o.config.DatabaseURL, Publish: q.publish}))
		require.Equal(t, []monolithapi.Command{
			{Action: monolithapi.Debit, PaymentID: id, Merchant: "700/701", AmountCents: 100, Account: "acct-ok", SECCode: "WEB"},
		}, q.commands)
	})
}

func TestAFailingCommandHoldsUpOnlyItsOwnPayment(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		stuck := o.pay(100, o.bill(100))
		for range 2 {
			require.NoError(t, o.Void(o.ctx, stuck))
			require.NoError(t, o.Refund(o.ctx, stuck))
		}
		o.retainer(100)
		o.must(o.payBack(100))

		var q queue
		failures := 0
		q.fault = func(c monolithapi.Command) error {
			if c.PaymentID == stuck && c.Action == monolithapi.Debit && failures < 2 {
				failures++
				return errors.New("throttled")
			}
			return nil
		}
		o.config.Publish = q.publish
		drain(t, o.App)

		var sent []string
		for _, c := range q.commands {
			sent = append(sent, string(c.Action)+" "+c.Merchant)
		}
		require.Len(t, sent, 5)
		require.ElementsMatch(t, []string{"debit 700/702", "credit 700/702"}, sent[:2])
		require.Equal(t, []string{"debit 700/701", "void 700/701", "refund 700/701"}, sent[2:])
	})
}
