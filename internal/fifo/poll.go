package fifo

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/internal/tracing"
)

const groupAttribute = types.MessageSystemAttributeNameMessageGroupId

func (c *Consumer) poll(ctx context.Context) {
	// The id outlives a failed call: asked again with it, SQS gives back the
	// messages of a lost reply, which would otherwise stall their groups.
	attempt, failures := rand.Text(), 0
	for c.breaker.wait(ctx) && c.room.Acquire(ctx, queue.MaxBatch) == nil {
		received, err := c.receive(ctx, attempt)
		c.room.Release(int64(queue.MaxBatch - len(received)))
		if err != nil {
			c.host.Log.Warn("receive failed", "queue", c.cfg.Queue, "error", err)
			host.Sleep(ctx, pause(failures, c.host.Glance()))
			failures++
			continue
		}
		attempt, failures = rand.Text(), 0
		c.dispatch(ctx, received)
	}
}

func (c *Consumer) receive(ctx context.Context, attempt string) ([]types.Message, error) {
	wait := min(max(c.visibility/3, time.Second), 20*time.Second)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), wait+queue.CallTimeout)
	defer cancel()
	out, err := c.queue.SQS.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl:                    &c.queue.URL,
		MaxNumberOfMessages:         queue.MaxBatch,
		WaitTimeSeconds:             int32(wait / time.Second),
		ReceiveRequestAttemptId:     &attempt,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{groupAttribute},
		MessageAttributeNames:       []string{tracing.Header},
	})
	if err != nil {
		return nil, err
	}
	return out.Messages, nil
}

// dispatch reads the batch's items in one call, and starts each group.
func (c *Consumer) dispatch(ctx context.Context, received []types.Message) {
	groups := map[string][]*message{}
	firsts := map[store.Key]*message{}
	var keys []store.Key
	for _, r := range received {
		m := &message{receipt: aws.ToString(r.ReceiptHandle), body: aws.ToString(r.Body), trace: aws.ToString(r.MessageAttributes[tracing.Header].StringValue)}
		// A second ticket for an item reads it afresh when its turn comes.
		if m.key, m.isTicket = queue.ReadTicket(m.body); m.isTicket && firsts[m.key] == nil {
			firsts[m.key] = m
			keys = append(keys, m.key)
		}
		c.held.add(m.receipt)
		group := r.Attributes[string(groupAttribute)]
		groups[group] = append(groups[group], m)
	}
	items, _ := c.store.GetMany(ctx, keys...) // on failure each message reads its own
	for key, it := range items {
		firsts[key].item = it
	}
	for _, group := range groups {
		c.groups.Go(func() {
			for _, m := range group {
				if c.finish(ctx, m) {
					c.held.delete(m.receipt)
					c.answered.Add(1)
				}
				c.room.Release(1)
			}
		})
	}
}

// pause is a short wait that doubles with each failure, up to a limit.
func pause(failures int, limit time.Duration) time.Duration {
	return min(20*time.Millisecond<<min(failures, 20), limit)
}
