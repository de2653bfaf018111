package monolithapi_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/sandbox/localaws"
	api "github.com/achrelay/achrelay/monolithapi"
)

func TestPublisher(t *testing.T) {
	server, err := localaws.Start(localaws.Options{})
	require.NoError(t, err)
	defer server.Close()
	client := sqs.NewFromConfig(server.Config())
	queue, err := client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: aws.String("commands.fifo"), Attributes: map[string]string{"FifoQueue": "true"}})
	require.NoError(t, err)
	publisher := api.Publisher{SQS: client, QueueURL: *queue.QueueUrl}

	respelled := debit
	respelled.PaymentID, respelled.SECCode = strings.ToUpper(paymentID), ""
	void := api.Command{Action: api.Void, PaymentID: paymentID, Merchant: "700/701"}
	for _, command := range []api.Command{respelled, debit, void} {
		require.NoError(t, publisher.Publish(t.Context(), command))
	}
	requireRefusedByName(t, publisher.Publish(t.Context(), api.Command{Action: api.Refund, PaymentID: paymentID}), "merchant", "")

	received, err := client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: queue.QueueUrl, MaxNumberOfMessages: 10,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
	})
	require.NoError(t, err)
	require.Len(t, received.Messages, 2, "the repeat and the invalid command are not queued")
	for i, want := range []api.Command{debit, void} {
		message := received.Messages[i]
		assert.JSONEq(t, string(marshal(t, want)), *message.Body)
		assert.Equal(t, paymentID, message.Attributes["MessageGroupId"])
		assert.Equal(t, paymentID+":"+string(want.Action), message.Attributes["MessageDeduplicationId"])
	}

	publisher.QueueURL = strings.Replace(publisher.QueueURL, "commands", "missing", 1)
	require.ErrorContains(t, publisher.Publish(t.Context(), debit), "publish debit of "+paymentID)
}
