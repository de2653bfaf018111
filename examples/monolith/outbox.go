package monolith

import (
	"context"
	"encoding/json"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/monolithapi"
)

// The outbox keeps real time, whatever Config.Now says the date is.
const (
	outboxBatch       = 200
	outboxConcurrency = 16
	// outboxPoll finds retries, and commands that another process left behind.
	outboxPoll     = 250 * time.Millisecond
	maxRetryDelay  = 4 * time.Second
	publishTimeout = 10 * time.Second
)

type outboxRow struct {
	paymentID string
	attempts  int64
	command   []byte
	err       error
}

// enqueue commits a command together with the change that calls for it.
func (t *tx) enqueue(c monolithapi.Command) error {
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return t.exec(`
		INSERT INTO outbox (payment_id, position, command, due_at)
		VALUES ($1, (SELECT COALESCE(MAX(position), 0) + 1 FROM outbox WHERE payment_id = $1), $2, $3)`,
		c.PaymentID, string(body), time.Now().UnixMilli())
}

func (a *App) wakeOutbox() {
	select {
	case a.newCommand <- struct{}{}:
	default:
	}
}

// OutboxDepth counts the commands that are not yet published.
func (a *App) OutboxDepth(ctx context.Context) (int, error) {
	return read(ctx, a, func(t *tx) (int, error) { return one(t, column[int], `SELECT COUNT(*) FROM outbox`) })
}

// RunOutbox publishes commands until ctx ends, and never gives one up. A row
// goes only after its command is on the queue, so a crash may publish it twice,
// which the relay makes harmless.
func (a *App) RunOutbox(ctx context.Context) {
	for ctx.Err() == nil {
		published, err := a.publishDue(ctx)
		if err != nil && ctx.Err() == nil {
			a.config.Log.WarnContext(ctx, "publishing failed, and will be tried again", "error", err)
		}
		if published > 0 {
			continue
		}
		select {
		case <-a.newCommand:
		case <-time.After(outboxPoll):
		case <-ctx.Done():
		}
	}
}

// publishDue takes only each payment's first command, which keeps them in order.
func (a *App) publishDue(ctx context.Context) (published int, err error) {
	due, err := read(ctx, a, func(t *tx) ([]outboxRow, error) {
		return all(t, func(r *outboxRow) []any { return []any{&r.paymentID, &r.attempts, &r.command} }, `
			SELECT payment_id, attempts, command FROM outbox o
			WHERE due_at <= $1 AND position = (SELECT MIN(position) FROM outbox WHERE payment_id = o.payment_id)
			ORDER BY due_at LIMIT $2`, time.Now().UnixMilli(), outboxBatch)
	})
	if err != nil || len(due) == 0 {
		return 0, err
	}
	var group errgroup.Group
	group.SetLimit(outboxConcurrency)
	for i := range due {
		group.Go(func() error {
			due[i].err = a.publish(ctx, due[i].command)
			return due[i].err
		})
	}
	firstFailure := group.Wait()
	err = a.write(ctx, func(t *tx) error {
		for _, row := range due {
			if row.err == nil {
				published++
			}
			if err := t.finishAttempt(row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return published, firstFailure
}

func (a *App) publish(ctx context.Context, body []byte) error {
	var c monolithapi.Command
	if err := json.Unmarshal(body, &c); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	return a.config.Publish(ctx, c)
}

// finishAttempt finds the row by its command. If another process has published
// it meanwhile, its position may already belong to the payment's next one.
func (t *tx) finishAttempt(row outboxRow) error {
	if row.err == nil {
		return t.exec(`DELETE FROM outbox WHERE payment_id = $1 AND command = $2`, row.paymentID, string(row.command))
	}
	delay := min(outboxPoll<<min(row.attempts, 10), maxRetryDelay)
	return t.exec(`UPDATE outbox SET attempts = attempts + 1, due_at = $3 WHERE payment_id = $1 AND command = $2`,
		row.paymentID, string(row.command), time.Now().Add(delay).UnixMilli())
}
