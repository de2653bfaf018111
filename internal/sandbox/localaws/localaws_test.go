package localaws_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/sandbox/localaws"
)

const day = 24 * time.Hour

// standIn returns a stand-in whose clock moves only through the queue's pass.
func standIn(t *testing.T, opts localaws.Options) (*localaws.Server, *queue) {
	var clock clock
	opts.Now = clock.now
	server := start(t, opts)
	return server, newQueue(t, server.Config(), clock.jump)
}

func awaitPolls(t *testing.T, server *localaws.Server, n int) {
	require.Eventually(t, func() bool { return server.Calls()["ReceiveMessage"] >= n }, time.Minute, time.Millisecond)
}

func TestADuplicateIsNewAfterFiveMinutes(t *testing.T) {
	_, q := standIn(t, localaws.Options{})
	q.send("a1")
	q.delete(q.next())
	q.pass(5*time.Minute - time.Second)
	q.send("a1")
	assert.Empty(t, q.receive(10))
	q.pass(time.Second)
	q.send("a1")
	assert.Len(t, q.receive(10), 1)
}

func TestAReceiveAttemptIsForgottenAfterFiveMinutes(t *testing.T) {
	_, q := standIn(t, localaws.Options{})
	q.send("a1")
	attempt := sqs.ReceiveMessageInput{ReceiveRequestAttemptId: new("attempt")}
	require.Len(t, q.receiveWith(attempt), 1)
	q.pass(5 * time.Minute)
	assert.Empty(t, q.receiveWith(attempt))
}

func TestAVisibilityChangeCountsFromTheCallForOneReceive(t *testing.T) {
	_, q := standIn(t, localaws.Options{})
	q.send("a1")
	m := q.next()
	q.pass(500 * time.Second)
	require.NoError(t, q.tryHide(m, 1000))
	q.pass(999 * time.Second)
	assert.Empty(t, q.receive(1))
	q.pass(time.Second)
	assert.Error(t, q.tryHide(m, 10))
	q.next()
	q.pass(600 * time.Second)
	assert.Len(t, q.receive(1), 1)
}

func TestRetentionRestartsInTheDeadLetterQueue(t *testing.T) {
	_, q := standIn(t, localaws.Options{})
	dead := q.deadLettersAfter(1)
	q.send("a1")
	q.next()
	q.pass(3 * day)
	require.Empty(t, q.receive(1))
	q.pass(3 * day)
	assert.Equal(t, q.attributes()["QueueArn"], dead.next().Attributes["DeadLetterQueueSourceArn"])
	q.pass(day)
	assert.Empty(t, dead.receive(1))
}

func TestAQueueCanDelayEveryMessage(t *testing.T) {
	_, q := standIn(t, localaws.Options{})
	q.set("DelaySeconds", "60")
	q.send("a1")
	assert.Empty(t, q.receive(1))
	assert.Equal(t, "1", q.attributes()["ApproximateNumberOfMessagesDelayed"])
	q.pass(time.Minute)
	assert.Len(t, q.receive(1), 1)
}

func TestALongPollNoticesTheClockJump(t *testing.T) {
	server, q := standIn(t, localaws.Options{})
	q.send("a1")
	q.next()
	began, polled := time.Now(), q.poll()
	awaitPolls(t, server, 2)
	q.pass(day)
	assert.Equal(t, []string{"a1"}, bodies(<-polled))
	assert.Less(t, time.Since(began), 19*time.Second)
}

func TestAnAbandonedPollCanStillTakeAMessage(t *testing.T) {
	server, q := standIn(t, localaws.Options{KeepAbandonedPolls: true})
	abandon, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	go func() {
		assert.Eventually(t, func() bool { return server.Calls()["ReceiveMessage"] == 1 }, time.Minute, time.Millisecond)
		cancel()
	}()
	_, err := q.ReceiveMessage(abandon, &sqs.ReceiveMessageInput{QueueUrl: q.url, WaitTimeSeconds: 20})
	require.ErrorIs(t, err, context.Canceled)
	q.send("a1")
	assert.Eventually(t, func() bool { return q.attributes()["ApproximateNumberOfMessagesNotVisible"] == "1" }, time.Minute, 10*time.Millisecond)
}

func TestCloseEndsLongPolls(t *testing.T) {
	server, q := standIn(t, localaws.Options{})
	q.Client = sqs.NewFromConfig(q.cfg, func(o *sqs.Options) { o.RetryMaxAttempts = 1 })
	began, polled := time.Now(), q.poll()
	awaitPolls(t, server, 1)
	server.Close()
	assert.Empty(t, <-polled)
	assert.Less(t, time.Since(began), 19*time.Second)
}

func TestFailEntryFailsSingleEntriesWithNoEffect(t *testing.T) {
	victims := map[string]string{"SendMessageBatch": "x", "DeleteMessageBatch": "y", "ChangeMessageVisibilityBatch": "z"}
	_, q := standIn(t, localaws.Options{FailEntry: func(action, queueName, body string) bool {
		return strings.HasSuffix(queueName, ".fifo") && victims[action] == body
	}})
	sent, err := q.sendBatch("x", "y", "z")
	require.NoError(t, err)
	require.Len(t, sent.Failed, 1)
	assert.False(t, sent.Failed[0].SenderFault)
	got := q.receive(10)
	require.Equal(t, []string{"y", "z"}, bodies(got))

	changed, err := q.ChangeMessageVisibilityBatch(ctx, &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: q.url, Entries: []types.ChangeMessageVisibilityBatchRequestEntry{
		{Id: new("y"), ReceiptHandle: got[0].ReceiptHandle}, {Id: new("z"), ReceiptHandle: got[1].ReceiptHandle},
	}})
	require.NoError(t, err)
	require.Len(t, changed.Failed, 1)
	again := q.receive(10)
	require.Equal(t, []string{"y"}, bodies(again))

	deleted, err := q.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: q.url, Entries: []types.DeleteMessageBatchRequestEntry{
		{Id: new("y"), ReceiptHandle: again[0].ReceiptHandle}, {Id: new("z"), ReceiptHandle: got[1].ReceiptHandle},
	}})
	require.NoError(t, err)
	require.Len(t, deleted.Failed, 1)
	q.pass(time.Hour)
	assert.Equal(t, []string{"y"}, bodies(q.receive(10)))
}

func TestCallsAreCountedAndDelayedOnEitherRoute(t *testing.T) {
	const latency = 50 * time.Millisecond
	server := start(t, localaws.Options{Latency: latency})
	began := time.Now()
	newQueue(t, server.Config(), nil)
	newTable(t, server.Config())
	newTable(t, localaws.Config(server.URL))
	assert.GreaterOrEqual(t, time.Since(began), 3*latency)
	assert.Equal(t, map[string]int{"CreateQueue": 1, "CreateTable": 2}, server.Calls())
}

func TestSecretsManagerIsServed(t *testing.T) {
	secrets := secretsmanager.NewFromConfig(localaws.Config(start(t, localaws.Options{}).URL))
	created, err := secrets.CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: new(uuid.NewString()), SecretString: new("Expression #1")})
	require.NoError(t, err)
	got, err := secrets.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: created.ARN})
	require.NoError(t, err)
	assert.Equal(t, "Expression #1", *got.SecretString)
}

func TestPlainUnsignedHTTP(t *testing.T) {
	_, q := standIn(t, localaws.Options{})
	for _, c := range []struct {
		target, body string
		status       int
		reply        string
	}{
		{"AmazonSQS.SendMessage", `{"QueueUrl":"` + *q.url + `","MessageBody":"a1","MessageGroupId":"a","MessageDeduplicationId":"1"}`, 200, "MessageId"},
		{"AmazonSQS.ReceiveMessage", `{"QueueUrl":"` + *q.url + `","VisibilityTimeout":0,"MaxNumberOfMessages":10}`, 200, `"Body":"a1"`},
		{"AmazonSQS.SendMessage", `{`, 400, "SerializationException"},
		{"AmazonSQS.CreateQueue", `{"QueueName":"standard"}`, 400, "only FIFO"},
		{"AmazonSQS.TagQueue", `{}`, 400, "UnsupportedOperation"},
		{"", `Action=ListQueues`, 400, "X-Amz-Target"},
	} {
		request, err := http.NewRequest(http.MethodPost, *q.url, strings.NewReader(c.body))
		require.NoError(t, err)
		request.Header.Set("X-Amz-Target", c.target)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		reply, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, c.status, response.StatusCode, c.target)
		assert.Contains(t, string(reply), c.reply)
	}
	assert.Equal(t, []string{"a1"}, bodies(q.receive(10)))
}
