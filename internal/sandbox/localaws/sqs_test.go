package localaws_test

import (
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const mebibyte = 1 << 20

// sqsBehaviours is what AWS documents of a FIFO queue and a test can see within a second or two.
var sqsBehaviours = map[string]func(*check, *queue){
	"a group keeps its order and has one receive in flight": func(t *check, q *queue) {
		q.send("a1", "a2", "b1")
		first := q.next()
		assert.Equal(t, "a1", *first.Body)
		assert.Equal(t, []string{"b1"}, bodies(q.receive(10)))
		q.delete(first)
		assert.Equal(t, []string{"a2"}, bodies(q.receive(10)))
	},
	"a receive takes as much of one group as it can": func(t *check, q *queue) {
		q.send("a1", "b1", "a2", "a3")
		got := q.receive(3)
		require.Equal(t, []string{"a1", "a2", "a3"}, bodies(got))
		q.release(got[0])
		assert.Equal(t, []string{"b1"}, bodies(q.receive(10)), "a2 and a3 still hold the group")
	},
	"a message returns at the head of its group when its timeout ends": func(t *check, q *queue) {
		q.send("a1", "a2")
		require.Len(t, q.receiveWith(sqs.ReceiveMessageInput{VisibilityTimeout: 1}), 1)
		q.pass(1100 * time.Millisecond)
		again := q.next()
		assert.Equal(t, "a1", *again.Body)
		assert.Equal(t, "2", again.Attributes["ApproximateReceiveCount"])
	},
	"a duplicate succeeds undelivered, even after a delete": func(t *check, q *queue) {
		q.send("a1", "a1")
		q.delete(q.next())
		q.send("a1")
		assert.Empty(t, q.receive(10))
	},
	"de-duplication covers the queue by default": func(t *check, q *queue) {
		q.send("a1")
		require.NoError(t, q.trySend(q.message("b", "a1", "b1")))
		assert.Equal(t, []string{"a1"}, bodies(q.receive(10)))
	},
	"de-duplication can cover one group": func(t *check, q *queue) {
		require.NoError(t, q.trySet(map[string]string{"DeduplicationScope": "messageGroup", "FifoThroughputLimit": "perMessageGroupId"}))
		q.send("a1", "a1")
		require.NoError(t, q.trySend(q.message("b", "a1", "b1")))
		assert.ElementsMatch(t, []string{"a1", "b1"}, bodies(q.receive(10)))
	},
	"a message needs a group, and an id unless its content is one": func(t *check, q *queue) {
		in := q.message("a", "a1", "a1")
		in.MessageGroupId = nil
		assertRefused(t, "MissingParameter", q.trySend(in))
		in.MessageGroupId, in.MessageDeduplicationId = new("a"), nil
		assertRefused(t, "InvalidParameterValue", q.trySend(in))
		q.set("ContentBasedDeduplication", "true")
		require.NoError(t, q.trySend(in))
		require.NoError(t, q.trySend(in))
		assert.Equal(t, "1", q.attributes()["ApproximateNumberOfMessages"])
	},
	"ids are at most 128 ASCII characters, with no space": func(t *check, q *queue) {
		assert.NoError(t, q.trySend(q.message(strings.Repeat("~", 128), strings.Repeat("!", 128), "x")))
		for _, id := range []string{strings.Repeat("x", 129), "a b", "é"} {
			assertRefused(t, "InvalidParameterValue", q.trySend(q.message(id, "id", "x")))
			assertRefused(t, "InvalidParameterValue", q.trySend(q.message("group", id, "x")))
		}
	},
	"a body is 1 byte to 1 MiB": func(t *check, q *queue) {
		assert.Error(t, q.trySend(q.message("a", "1", "")))
		assert.NoError(t, q.trySend(q.message("a", "2", strings.Repeat("x", mebibyte))))
		assertRefused(t, "InvalidParameterValue", q.trySend(q.message("a", "3", strings.Repeat("x", mebibyte+1))))
	},
	"a body may hold any XML character": func(t *check, q *queue) {
		const body = "\t\n\r <&\"\uD7FF\uE000\uFFFD\U00010000\U0010FFFF"
		require.NoError(t, q.trySend(q.message("a", "1", body)))
		assert.Equal(t, body, *q.next().Body)
	},
	"a body may hold no other character": func(t *check, q *queue) {
		for _, body := range []string{"\x00", "\x1f", "\uFFFE", "\uFFFF"} {
			assertRefused(t, "InvalidMessageContents", q.trySend(q.message("a", "1", body)))
		}
	},
	"a message cannot be delayed": func(t *check, q *queue) {
		in := q.message("a", "1", "x")
		in.DelaySeconds = 5
		assertRefused(t, "InvalidParameterValue", q.trySend(in))
	},
	"a message carries its attributes and their checksums": func(t *check, q *queue) {
		in := q.message("a", "a1", "a1")
		in.MessageAttributes = map[string]types.MessageAttributeValue{
			"text":  {DataType: new("String"), StringValue: new("é")},
			"bytes": {DataType: new("Binary"), BinaryValue: []byte{0, 255}},
			"n":     {DataType: new("Number"), StringValue: new("7")},
		}
		sent, err := q.SendMessage(ctx, in) // The SDK checks the body's checksum.
		require.NoError(t, err)
		got := q.receiveWith(sqs.ReceiveMessageInput{MessageAttributeNames: []string{"All"}})
		require.Len(t, got, 1)
		assert.Equal(t, in.MessageAttributes, got[0].MessageAttributes)
		assert.Equal(t, "59335052f1881b69cd40a4987fc968e5", *sent.MD5OfMessageAttributes)
		assert.Equal(t, sent.MD5OfMessageAttributes, got[0].MD5OfMessageAttributes)
		assert.Equal(t, sent.MessageId, got[0].MessageId)
		assert.Subset(t, got[0].Attributes, map[string]string{
			"MessageGroupId": "a", "MessageDeduplicationId": "a1", "SequenceNumber": *sent.SequenceNumber,
		})
		assert.Regexp(t, `^\d{13}$`, got[0].Attributes["SentTimestamp"])
	},
	"a repeated receive attempt gets the same messages and handles": func(t *check, q *queue) {
		q.send("a1", "b1")
		attempt := sqs.ReceiveMessageInput{ReceiveRequestAttemptId: new("attempt")}
		first := q.receiveWith(attempt)
		require.Len(t, first, 1)
		require.Equal(t, first, q.receiveWith(attempt))
		q.delete(first[0])
		assert.Equal(t, []string{"b1"}, bodies(q.receiveWith(attempt)))
	},
	"a long poll ends when a message is sent": func(t *check, q *queue) {
		polled := q.poll()
		q.send("a1")
		assert.Equal(t, []string{"a1"}, bodies(<-polled))
	},
	"a long poll ends when a group is freed": func(t *check, q *queue) {
		q.send("a1", "a2")
		first := q.next()
		polled := q.poll()
		q.delete(first)
		assert.Equal(t, []string{"a2"}, bodies(<-polled))
	},
	"an empty long poll lasts its wait": func(t *check, q *queue) {
		began := time.Now()
		assert.Empty(t, q.receiveWith(sqs.ReceiveMessageInput{WaitTimeSeconds: 1}))
		assert.Greater(t, time.Since(began), 900*time.Millisecond)
	},
	"a receive has limits": func(t *check, q *queue) {
		q.send("a1", "b1", "c1")
		for _, in := range []sqs.ReceiveMessageInput{{MaxNumberOfMessages: 11}, {WaitTimeSeconds: 21}, {VisibilityTimeout: 43_201}} {
			in.QueueUrl = q.url
			_, err := q.ReceiveMessage(ctx, &in)
			assertRefused(t, "InvalidParameterValue", err)
		}
	},
	"a stale handle deletes nothing": func(t *check, q *queue) {
		q.send("a1")
		stale := q.next()
		q.release(stale)
		fresh := q.next()
		_ = q.tryDelete(stale) // It may fail or not.
		q.release(fresh)
		assert.Equal(t, "a1", *q.next().Body)
	},
	"visibility ends 12 hours after the receive": func(t *check, q *queue) {
		q.send("a1")
		m := q.next()
		q.pass(10 * time.Millisecond)
		assert.NoError(t, q.tryHide(m, 40_000))
		assertRefused(t, "InvalidParameterValue", q.tryHide(m, 43_200))
	},
	"a send batch can fail in part": func(t *check, q *queue) {
		out, err := q.sendBatch("good", "\x00")
		require.NoError(t, err)
		require.Len(t, out.Failed, 1)
		assert.Equal(t, "1", *out.Failed[0].Id)
		assert.Equal(t, []string{"good"}, bodies(q.receive(10)))
	},
	"a delete batch can fail in part": func(t *check, q *queue) {
		q.send("a1", "a2")
		out, err := q.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: q.url, Entries: []types.DeleteMessageBatchRequestEntry{
			{Id: new("good"), ReceiptHandle: q.next().ReceiptHandle}, {Id: new("bad"), ReceiptHandle: new("nonsense")},
		}})
		require.NoError(t, err)
		assert.Equal(t, "a2", *q.next().Body)
		require.Len(t, out.Failed, 1)
		assert.Equal(t, "ReceiptHandleIsInvalid", *out.Failed[0].Code)
	},
	"a batch is 1 to 10 distinct entries and at most 1 MiB": func(t *check, q *queue) {
		_, err := q.sendBatch()
		assertRefused(t, "EmptyBatchRequest", err)
		_, err = q.sendBatch(slices.Repeat([]string{"x"}, 11)...)
		assertRefused(t, "TooManyEntriesInBatchRequest", err)
		_, err = q.sendBatch(strings.Repeat("x", mebibyte), "x")
		assertRefused(t, "BatchRequestTooLong", err)
		twin := types.SendMessageBatchRequestEntry{Id: new("x"), MessageBody: new("x"), MessageGroupId: new("x"), MessageDeduplicationId: new("x")}
		_, err = q.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: q.url, Entries: []types.SendMessageBatchRequestEntry{twin, twin}})
		assertRefused(t, "BatchEntryIdsNotDistinct", err)
	},
	"a message out of receives is dead-lettered and frees its group": func(t *check, q *queue) {
		dead := q.deadLettersAfter(2)
		q.send("a1", "a2")
		q.release(q.next())
		q.release(q.next())
		assert.Equal(t, []string{"a2"}, bodies(<-q.poll()))
		assert.Equal(t, "a1", *dead.next().Body)
	},
	"a dead letter's de-duplication id is its message id": func(t *check, q *queue) {
		dead := q.deadLettersAfter(1)
		q.send("a1")
		original := q.next()
		q.release(original)
		require.Empty(t, q.receive(1))
		assert.Subset(t, dead.next().Attributes, map[string]string{"MessageDeduplicationId": *original.MessageId})
	},
	"a queue reports its counts and settings": func(t *check, q *queue) {
		dead := q.deadLettersAfter(5)
		q.send("a1", "a2", "b1")
		q.next()
		got := q.attributes()
		assert.Subset(t, got, map[string]string{
			"ApproximateNumberOfMessages": "2", "ApproximateNumberOfMessagesNotVisible": "1",
			"FifoQueue": "true", "VisibilityTimeout": "600", "MessageRetentionPeriod": "345600",
		})
		assert.Contains(t, got["RedrivePolicy"], dead.name)
	},
	"a queue's settings have limits": func(t *check, q *queue) {
		assertRefused(t, "InvalidAttributeValue", q.trySet(map[string]string{"MessageRetentionPeriod": "59"}))
		assertRefused(t, "InvalidAttributeValue", q.trySet(map[string]string{"MessageRetentionPeriod": "1209601"}))
		assertRefused(t, "InvalidAttributeValue", q.trySet(map[string]string{"VisibilityTimeout": "43201"}))
	},
	"high throughput needs de-duplication by group": func(t *check, q *queue) {
		assertRefused(t, "InvalidAttributeValue", q.trySet(map[string]string{"FifoThroughputLimit": "perMessageGroupId"}))
	},
	"a dead-letter queue must exist": func(t *check, q *queue) {
		assert.Error(t, q.trySet(map[string]string{"RedrivePolicy": `{"deadLetterTargetArn":"arn:aws:sqs:us-east-1:000000000000:absent.fifo","maxReceiveCount":1}`}))
	},
	"a queue is created once, found, purged and deleted": func(t *check, q *queue) {
		create := &sqs.CreateQueueInput{QueueName: &q.name, Attributes: map[string]string{"FifoQueue": "true", "VisibilityTimeout": "600"}}
		_, err := q.CreateQueue(ctx, create)
		require.NoError(t, err)
		create.Attributes["VisibilityTimeout"] = "5"
		_, err = q.CreateQueue(ctx, create)
		assert.ErrorAs(t, err, new(*types.QueueNameExists))

		found, err := q.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &q.name})
		require.NoError(t, err)
		assert.Equal(t, q.url, found.QueueUrl)
		listed, err := q.ListQueues(ctx, &sqs.ListQueuesInput{QueueNamePrefix: new(q.name[:20])})
		require.NoError(t, err)
		assert.Equal(t, []string{*q.url}, listed.QueueUrls)

		q.send("a1")
		_, err = q.PurgeQueue(ctx, &sqs.PurgeQueueInput{QueueUrl: q.url})
		require.NoError(t, err)
		assert.Empty(t, q.receive(10))

		_, err = q.DeleteQueue(ctx, &sqs.DeleteQueueInput{QueueUrl: q.url})
		require.NoError(t, err)
		assert.ErrorAs(t, q.trySend(q.message("a", "2", "x")), new(*types.QueueDoesNotExist))
	},
}
