package sqsfifo

import (
	"crypto/sha256"
	"fmt"

	"github.com/google/uuid"
)

// dedupKey has a group only where the queue de-duplicates by group.
type dedupKey struct{ group, id string }

// sent is what a duplicate is told of the original.
type sent struct {
	id       string
	sequence uint64
}

type sendRequest struct {
	queueRequest
	entryID
	content
}

func (*Service) sendMessage(q *queue, in sendRequest) (any, error) { return q.send(in) }

func (s *Service) sendMessageBatch(q *queue, in batchRequest[sendRequest]) (any, error) {
	total := 0
	for _, entry := range in.Entries {
		total += entry.size()
	}
	if total > maxMessageBytes {
		return nil, refuse("BatchRequestTooLong", "The batch has %d bytes, but may have at most %d.", total, maxMessageBytes)
	}
	return runBatch(s, "SendMessageBatch", q, in.Entries, q.send)
}

func (r sendRequest) body(*queue) string { return r.MessageBody }

func (q *queue) send(in sendRequest) (object, error) {
	if in.MessageDeduplicationID == "" && q.dedupByContent {
		in.MessageDeduplicationID = fmt.Sprintf("%x", sha256.Sum256([]byte(in.MessageBody)))
	}
	if err := in.check(q.maxBytes); err != nil {
		return nil, err
	}
	key := dedupKey{id: in.MessageDeduplicationID}
	if q.dedupPerGroup {
		key.group = in.MessageGroupID
	}
	original, duplicate := q.sent.values[key]
	if !duplicate {
		m := &message{content: in.content, id: uuid.NewString()}
		q.push(m)
		original = sent{m.id, m.sequence}
		q.sent.put(key, original, q.now)
	}
	reply := object{
		"MessageId":        original.id,
		"SequenceNumber":   sequenceNumber(original.sequence),
		"MD5OfMessageBody": digest([]byte(in.MessageBody)),
	}
	if sum := in.MessageAttributes.digest(); sum != "" {
		reply["MD5OfMessageAttributes"] = sum
	}
	if sum := in.MessageSystemAttributes.digest(); sum != "" {
		reply["MD5OfMessageSystemAttributes"] = sum
	}
	return reply, nil
}

// sequenceNumber has 20 digits like SQS's own, which overflow an int64.
func sequenceNumber(sequence uint64) string { return fmt.Sprintf("19%018d", sequence) }
