package sqsfifo

import (
	"strconv"
	"strings"
)

// receipt names one receive of one message.
type receipt struct {
	messageID string
	sequence  uint64
	receive   int
}

func (m *message) receipt() receipt { return receipt{m.id, m.sequence, m.receives} }

func (q *queue) handle(r receipt) string {
	return q.name + "/" + r.messageID + "/" + strconv.FormatUint(r.sequence, 10) + "/" + strconv.Itoa(r.receive)
}

func (q *queue) parseHandle(handle string) (receipt, error) {
	if parts := strings.Split(handle, "/"); len(parts) == 4 && parts[0] == q.name {
		sequence, badSequence := strconv.ParseUint(parts[2], 10, 64)
		receive, badReceive := strconv.Atoi(parts[3])
		if badSequence == nil && badReceive == nil {
			return receipt{parts[1], sequence, receive}, nil
		}
	}
	return receipt{}, refuse("ReceiptHandleIsInvalid", "%q is not a receipt handle of this queue.", handle)
}

// find returns a receipt's message, or nil if it has gone, and whether that receive still holds it.
func (q *queue) find(r receipt) (m *message, held bool) {
	m, ok := q.scanned.Get(&message{sequence: r.sequence})
	if !ok || m.id != r.messageID {
		return nil, false
	}
	return m, m.inFlight() && m.receives == r.receive
}

type receiptRequest struct {
	queueRequest
	entryID
	ReceiptHandle     string
	VisibilityTimeout int
}

func (r receiptRequest) body(q *queue) string {
	receipt, _ := q.parseHandle(r.ReceiptHandle) // A bad handle finds nothing.
	if m, _ := q.find(receipt); m != nil {
		return m.MessageBody
	}
	return ""
}

func (*Service) deleteMessage(q *queue, in receiptRequest) (any, error) { return q.delete(in) }

func (s *Service) deleteMessageBatch(q *queue, in batchRequest[receiptRequest]) (any, error) {
	return runBatch(s, "DeleteMessageBatch", q, in.Entries, q.delete)
}

func (*Service) changeVisibility(q *queue, in receiptRequest) (any, error) {
	return q.changeVisibility(in)
}

func (s *Service) changeVisibilityBatch(q *queue, in batchRequest[receiptRequest]) (any, error) {
	return runBatch(s, "ChangeMessageVisibilityBatch", q, in.Entries, q.changeVisibility)
}

func (q *queue) delete(in receiptRequest) (object, error) {
	receipt, err := q.parseHandle(in.ReceiptHandle)
	if err != nil {
		return nil, err
	}
	if m, held := q.find(receipt); held {
		q.remove(m)
	} else if m != nil {
		return nil, invalid("The receipt handle has expired.")
	}
	return object{}, nil
}

func (q *queue) changeVisibility(in receiptRequest) (object, error) {
	if err := within("VisibilityTimeout", &in.VisibilityTimeout, 0, maxVisibilitySeconds); err != nil {
		return nil, err
	}
	receipt, err := q.parseHandle(in.ReceiptHandle)
	if err != nil {
		return nil, err
	}
	m, held := q.find(receipt)
	if !held {
		return nil, invalid("The receipt handle has expired, or its message no longer exists.")
	}
	until := q.now.Add(seconds(in.VisibilityTimeout))
	if until.Sub(m.receivedAt) > seconds(maxVisibilitySeconds) {
		return nil, invalid("VisibilityTimeout would hide the message for more than 12 hours from its receive.")
	}
	m.changed = true
	q.setVisibleAt(m, until)
	q.advance(q.now) // A timeout of zero frees it at once.
	return object{}, nil
}
