package sqsfifo

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// clockCheck is how often a long poll looks at the clock, which may have jumped.
const clockCheck = 25 * time.Millisecond

type receiveRequest struct {
	queueRequest
	MaxNumberOfMessages, VisibilityTimeout, WaitTimeSeconds *int

	ReceiveRequestAttemptID string

	AttributeNames, MessageSystemAttributeNames, MessageAttributeNames []string
}

type received struct {
	MessageID              string `json:"MessageId"`
	ReceiptHandle          string
	Body                   string
	MD5OfBody              string
	Attributes             map[string]string `json:",omitempty"`
	MessageAttributes      attributes        `json:",omitempty"`
	MD5OfMessageAttributes string            `json:",omitempty"`
}

// look is the outcome of one look at a queue.
type look struct {
	Messages []received `json:",omitempty"`

	wait  time.Duration
	woken <-chan struct{}
}

func (s *Service) receiveMessage(r *http.Request, in receiveRequest) (any, error) {
	if err := cmp.Or(
		within("MaxNumberOfMessages", in.MaxNumberOfMessages, 1, maxBatch),
		within("VisibilityTimeout", in.VisibilityTimeout, 0, maxVisibilitySeconds),
		within("WaitTimeSeconds", in.WaitTimeSeconds, 0, maxWaitSeconds),
		checkID("ReceiveRequestAttemptId", in.ReceiveRequestAttemptID),
	); err != nil {
		return nil, err
	}
	abandoned := r.Context().Done()
	if s.opts.KeepAbandonedPolls {
		abandoned = nil
	}
	start := time.Now()
	for {
		found, err := s.look(in)
		if err != nil || len(found.Messages) > 0 || time.Since(start) >= found.wait {
			return found, err
		}
		select {
		case <-found.woken:
		case <-time.After(clockCheck):
		case <-abandoned:
			return found, nil
		case <-s.closed.Done():
			return found, nil
		}
	}
}

func (s *Service) look(in receiveRequest) (look, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q, err := s.queue(in.QueueURL)
	if err != nil {
		return look{}, err
	}
	visibility := secondsOr(in.VisibilityTimeout, q.visibility)
	messages := q.repeat(in.ReceiveRequestAttemptID, visibility)
	if messages == nil {
		var deadLetters *queue
		if q.deadLetterQueue != "" {
			deadLetters, _ = s.queue(q.deadLetterQueue) // If it was deleted, messages stay.
		}
		messages = q.take(*cmp.Or(in.MaxNumberOfMessages, new(1)), visibility, deadLetters)
		q.remember(in.ReceiveRequestAttemptID, messages)
	}
	found := look{wait: secondsOr(in.WaitTimeSeconds, q.wait), woken: q.woken()}
	for _, m := range messages {
		found.Messages = append(found.Messages, q.describe(m, in))
	}
	return found, nil
}

func (q *queue) remember(attemptID string, messages []*message) {
	if attemptID == "" || len(messages) == 0 {
		return
	}
	receipts := make([]receipt, len(messages))
	for i, m := range messages {
		receipts[i] = m.receipt()
	}
	q.attempts.put(attemptID, receipts, q.now)
}

// repeat returns what an attempt took before, hidden afresh, or nil if any of it has changed.
func (q *queue) repeat(attemptID string, visibility time.Duration) []*message {
	var messages []*message
	for _, receipt := range q.attempts.values[attemptID] {
		m, held := q.find(receipt)
		if !held || m.changed {
			return nil
		}
		messages = append(messages, m)
	}
	for _, m := range messages {
		q.setVisibleAt(m, q.now.Add(visibility))
	}
	return messages
}

func (q *queue) describe(m *message, in receiveRequest) received {
	system := map[string]string{
		"ApproximateFirstReceiveTimestamp": strconv.FormatInt(m.firstReceivedAt.UnixMilli(), 10),
		"ApproximateReceiveCount":          strconv.Itoa(m.receives),
		"MessageDeduplicationId":           m.MessageDeduplicationID,
		"MessageGroupId":                   m.MessageGroupID,
		"SenderId":                         Account,
		"SentTimestamp":                    strconv.FormatInt(m.sentAt.UnixMilli(), 10),
		"SequenceNumber":                   sequenceNumber(m.sequence),
	}
	if m.source != "" {
		system["DeadLetterQueueSourceArn"] = m.source
	}
	if trace, ok := m.MessageSystemAttributes["AWSTraceHeader"]; ok {
		system["AWSTraceHeader"] = trace.StringValue
	}
	own := attributes(pick(m.MessageAttributes, in.MessageAttributeNames))
	return received{
		MessageID:              m.id,
		ReceiptHandle:          q.handle(m.receipt()),
		Body:                   m.MessageBody,
		MD5OfBody:              digest([]byte(m.MessageBody)),
		Attributes:             pick(system, slices.Concat(in.AttributeNames, in.MessageSystemAttributeNames)),
		MessageAttributes:      own,
		MD5OfMessageAttributes: own.digest(),
	}
}

func secondsOr(n *int, otherwise time.Duration) time.Duration {
	if n == nil {
		return otherwise
	}
	return seconds(*n)
}
