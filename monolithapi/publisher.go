package monolithapi

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// Publisher sends commands to the relay. Call it from an outbox, after the
// payment's transaction commits. Publishing a command again is always safe.
type Publisher struct {
	SQS      *sqs.Client
	QueueURL string
}

// Publish validates the command and puts it on the commands queue.
func (p Publisher) Publish(ctx context.Context, c Command) error {
	c = c.canonical()
	if err := c.Validate(); err != nil {
		return err
	}
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	_, err = p.SQS.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl:               &p.QueueURL,
		MessageBody:            aws.String(string(body)),
		MessageGroupId:         &c.PaymentID,
		MessageDeduplicationId: aws.String(c.PaymentID + ":" + string(c.Action)),
	})
	if err != nil {
		return fmt.Errorf("publish %s of %s: %w", c.Action, c.PaymentID, err)
	}
	return nil
}
