package localaws_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// queue is a fresh FIFO queue, whose helpers fail the test on any error.
type queue struct {
	*sqs.Client
	t    testing.TB
	cfg  aws.Config
	name string
	url  *string
	pass func(time.Duration) // Lets time pass.
}

func newQueue(t testing.TB, cfg aws.Config, pass func(time.Duration)) *queue {
	q := &queue{Client: sqs.NewFromConfig(cfg), t: t, cfg: cfg, name: uuid.NewString() + ".fifo", pass: pass}
	out, err := q.CreateQueue(ctx, &sqs.CreateQueueInput{
		QueueName: &q.name, Attributes: map[string]string{"FifoQueue": "true", "VisibilityTimeout": "600"},
	})
	require.NoError(t, err)
	q.url = out.QueueUrl
	return q
}

func (q *queue) trySet(attributes map[string]string) error {
	_, err := q.SetQueueAttributes(ctx, &sqs.SetQueueAttributesInput{QueueUrl: q.url, Attributes: attributes})
	return err
}

func (q *queue) set(name, value string) {
	require.NoError(q.t, q.trySet(map[string]string{name: value}))
}

func (q *queue) attributes() map[string]string {
	out, err := q.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: q.url, AttributeNames: []types.QueueAttributeName{"All"}})
	require.NoError(q.t, err)
	return out.Attributes
}

func (q *queue) deadLettersAfter(receives int) *queue {
	dead := newQueue(q.t, q.cfg, q.pass)
	q.set("RedrivePolicy", fmt.Sprintf(`{"deadLetterTargetArn":%q,"maxReceiveCount":%d}`, dead.attributes()["QueueArn"], receives))
	return dead
}

func (q *queue) message(group, dedupID, body string) *sqs.SendMessageInput {
	return &sqs.SendMessageInput{QueueUrl: q.url, MessageGroupId: &group, MessageDeduplicationId: &dedupID, MessageBody: &body}
}

func (q *queue) trySend(in *sqs.SendMessageInput) error {
	_, err := q.SendMessage(ctx, in)
	return err
}

// send sends messages such as "a1", whose first letter is the group and whose text is the id.
func (q *queue) send(bodies ...string) {
	for _, body := range bodies {
		require.NoError(q.t, q.trySend(q.message(body[:1], body, body)))
	}
}

func (q *queue) sendBatch(bodies ...string) (*sqs.SendMessageBatchOutput, error) {
	entries := []types.SendMessageBatchRequestEntry{}
	for i, body := range bodies {
		id := fmt.Sprint(i)
		entries = append(entries, types.SendMessageBatchRequestEntry{Id: &id, MessageGroupId: &id, MessageDeduplicationId: &id, MessageBody: &body})
	}
	return q.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: q.url, Entries: entries})
}

func (q *queue) receive(limit int32) []types.Message {
	return q.receiveWith(sqs.ReceiveMessageInput{MaxNumberOfMessages: limit})
}

func (q *queue) receiveWith(in sqs.ReceiveMessageInput) []types.Message {
	in.QueueUrl, in.MessageSystemAttributeNames = q.url, []types.MessageSystemAttributeName{"All"}
	out, err := q.ReceiveMessage(ctx, &in)
	require.NoError(q.t, err)
	return out.Messages
}

func (q *queue) next() types.Message {
	messages := q.receive(1)
	require.Len(q.t, messages, 1)
	return messages[0]
}

// poll starts a long poll, whose messages arrive on the channel. An error shows as none.
func (q *queue) poll() <-chan []types.Message {
	result := make(chan []types.Message, 1)
	go func() {
		defer close(result)
		if out, err := q.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: q.url, WaitTimeSeconds: 20}); err == nil {
			result <- out.Messages
		}
	}()
	time.Sleep(50 * time.Millisecond) // Usually it is waiting by now. If not, the outcome is the same.
	return result
}

func (q *queue) tryDelete(m types.Message) error {
	_, err := q.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: q.url, ReceiptHandle: m.ReceiptHandle})
	return err
}

func (q *queue) delete(m types.Message) { require.NoError(q.t, q.tryDelete(m)) }

func (q *queue) tryHide(m types.Message, seconds int32) error {
	_, err := q.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{QueueUrl: q.url, ReceiptHandle: m.ReceiptHandle, VisibilityTimeout: seconds})
	return err
}

func (q *queue) release(m types.Message) { require.NoError(q.t, q.tryHide(m, 0)) }

func bodies(messages []types.Message) []string {
	var texts []string
	for _, m := range messages {
		texts = append(texts, *m.Body)
	}
	return texts
}

func assertRefused(t testing.TB, code string, err error) {
	t.Helper()
	var refusal smithy.APIError
	if assert.ErrorAs(t, err, &refusal) {
		assert.Contains(t, refusal.ErrorCode(), code)
	}
}
