package sweeper

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

const deadDetail = "workers took its message again and again, and never answered"

// parkDeadLetters empties a dead-letter queue into the parked list, so that
// there is one list to watch and nothing expires there.
func (s *Sweeper) parkDeadLetters(ctx context.Context, q *queue.Queue) error {
	for {
		if taken, err := s.parkDeadBatch(ctx, q); taken == 0 || err != nil {
			return err
		}
	}
}

func (s *Sweeper) parkDeadBatch(ctx context.Context, q *queue.Queue) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, queue.CallTimeout)
	defer cancel()
	url := aws.String(q.DeadLetterURL())
	out, err := q.SQS.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: url, MaxNumberOfMessages: queue.MaxBatch})
	if err != nil {
		return 0, err
	}
	for _, m := range out.Messages {
		if err := s.park(ctx, q, aws.ToString(m.Body)); err != nil {
			return 0, err
		}
		if _, err := q.SQS.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: url, ReceiptHandle: m.ReceiptHandle}); err != nil {
			return 0, err
		}
	}
	return len(out.Messages), nil
}

func (s *Sweeper) park(ctx context.Context, q *queue.Queue, body string) error {
	if key, ok := queue.ReadTicket(body); ok {
		_, err := s.store.Change(ctx, key, func(it *store.Item) bool {
			pending := it.State == store.Pending
			if pending {
				it.Park(s.host.Now(), store.DeadLetter, deadDetail)
			}
			return pending
		})
		return err
	}
	// A command that may never have been journalled: keep it whole.
	command, _ := monolithapi.ParseCommand([]byte(body))
	it := s.store.NewItem(q.Name, "dead-letter queue", store.BodyKey(command.PaymentID, store.DeadLetter, []byte(body)))
	it.ParkBody(store.DeadLetter, []byte(body), deadDetail)
	_, err := s.store.Create(ctx, it)
	return err
}
