package queue

import (
	"context"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// Depth is SQS's approximate count of a queue's messages.
type Depth struct {
	Waiting  int `json:"waiting"`
	InFlight int `json:"in_flight"`
}

// Depth counts the queue's messages.
func (q *Queue) Depth(ctx context.Context) (Depth, error) {
	n, err := q.Numbers(ctx, types.QueueAttributeNameApproximateNumberOfMessages, types.QueueAttributeNameApproximateNumberOfMessagesNotVisible)
	return Depth{n[0], n[1]}, err
}

// Numbers reads numeric attributes of the queue. One that is absent is zero.
func (q *Queue) Numbers(ctx context.Context, names ...types.QueueAttributeName) ([]int, error) {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	numbers := make([]int, len(names))
	out, err := q.SQS.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &q.URL, AttributeNames: names})
	if err != nil {
		return numbers, err
	}
	for i, name := range names {
		numbers[i], _ = strconv.Atoi(out.Attributes[string(name)])
	}
	return numbers, nil
}
