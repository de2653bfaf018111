package monolithapi

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"go.opentelemetry.io/otel/propagation"
)

// Publisher sends commands to the relay. Call it from an outbox, after the
// payment's transaction commits. Publishing a command again is always safe.
type Publisher struct {
	SQS      *sqs.Client
	QueueURL string
}

// Publish validates the command and puts it on the commands queue. If ctx has
// an OpenTelemetry span, the relay continues its trace.
func (p Publisher) Publish(ctx context.Context, c Command) error {
	c = c.canonical()
	if err := c.Validate(); err != nil {
		return err
	}
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	trace, attributes := propagation.MapCarrier{}, map[string]types.MessageAttributeValue{}
	propagation.TraceContext{}.Inject(ctx, trace)
	for name, value := range trace {
		attributes[name] = types.MessageAttributeValue{DataType: aws.String("String"), StringValue: &value}
	}
	_, err = p.SQS.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl:               &p.QueueURL,
		MessageBody:            aws.String(string(body)),
		MessageAttributes:      attributes,
		MessageGroupId:         &c.PaymentID,
		MessageDeduplicationId: aws.String(c.PaymentID + ":" + string(c.Action)),
	})
	if err != nil {
		return fmt.Errorf("publish %s of %s: %w", c.Action, c.PaymentID, err)
	}
	return nil
}
