package fifo

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/queue"
)

const (
	// linger is how long a delete waits for others to share its call. Its
	// group is blocked meanwhile.
	linger = 10 * time.Millisecond
	// batchTries bounds the retries of a batch's failed entries. Giving up
	// costs only a redelivery.
	batchTries = 3
)

// held is the messages that this consumer has received and not yet deleted.
type held struct {
	queue      *queue.Queue
	visibility time.Duration
	deletes    sync.WaitGroup

	mu       sync.Mutex
	hiddenAt map[string]time.Time // by receipt
	finished []string
	timer    *time.Timer
}

func newHeld(q *queue.Queue, visibility time.Duration) *held {
	return &held{queue: q, visibility: visibility, hiddenAt: map[string]time.Time{}}
}

func (h *held) add(receipt string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hiddenAt[receipt] = time.Now()
}

// keep keeps every held message hidden. The function that it returns finishes
// the deletes and gives all other messages back.
func (h *held) keep() (release func()) {
	ctx, stop := context.WithCancel(context.Background())
	var heartbeat sync.WaitGroup
	heartbeat.Go(func() {
		for host.Sleep(ctx, h.visibility/4) {
			h.hideFor(h.visibility, h.hiddenOver(h.visibility/4))
		}
	})
	return func() {
		stop()
		heartbeat.Wait() // or a late extension could undo the release
		h.flush()
		h.deletes.Wait()
		h.hideFor(0, h.hiddenOver(0))
	}
}

// hiddenOver returns the receipts last hidden at least age ago, and marks them
// as hidden now.
func (h *held) hiddenOver(age time.Duration) (receipts []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for receipt, at := range h.hiddenAt {
		if time.Since(at) >= age {
			h.hiddenAt[receipt] = time.Now()
			receipts = append(receipts, receipt)
		}
	}
	return receipts
}

func (h *held) hideFor(d time.Duration, receipts []string) {
	inBatches(receipts, func(ctx context.Context, batch []string) ([]types.BatchResultErrorEntry, error) {
		in := &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: &h.queue.URL}
		for i := range batch {
			in.Entries = append(in.Entries, types.ChangeMessageVisibilityBatchRequestEntry{
				Id: aws.String(strconv.Itoa(i)), ReceiptHandle: &batch[i], VisibilityTimeout: int32(d / time.Second),
			})
		}
		out, err := h.queue.SQS.ChangeMessageVisibilityBatch(ctx, in)
		if err != nil {
			return nil, err
		}
		return out.Failed, nil
	})
}

func (h *held) delete(receipt string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.hiddenAt, receipt)
	switch h.finished = append(h.finished, receipt); len(h.finished) {
	case 1:
		h.timer = time.AfterFunc(linger, h.flush)
	case queue.MaxBatch:
		h.startDelete()
	}
}

func (h *held) flush() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.finished) > 0 {
		h.startDelete()
	}
}

// startDelete is called with the lock held.
func (h *held) startDelete() {
	receipts := h.finished
	h.finished = nil
	h.timer.Stop()
	h.deletes.Go(func() {
		inBatches(receipts, func(ctx context.Context, batch []string) ([]types.BatchResultErrorEntry, error) {
			in := &sqs.DeleteMessageBatchInput{QueueUrl: &h.queue.URL}
			for i := range batch {
				in.Entries = append(in.Entries, types.DeleteMessageBatchRequestEntry{Id: aws.String(strconv.Itoa(i)), ReceiptHandle: &batch[i]})
			}
			out, err := h.queue.SQS.DeleteMessageBatch(ctx, in)
			if err != nil {
				return nil, err
			}
			return out.Failed, nil
		})
	})
}

// inBatches makes a batch call for every ten receipts, side by side. A batch
// can fail in part under HTTP 200, so it repeats the entries that SQS failed
// through no fault of theirs. Entry ids are places in the batch.
func inBatches(receipts []string, call func(context.Context, []string) ([]types.BatchResultErrorEntry, error)) {
	ctx, cancel := context.WithTimeout(context.Background(), queue.CallTimeout)
	defer cancel()
	var calls sync.WaitGroup
	for batch := range slices.Chunk(receipts, queue.MaxBatch) {
		calls.Go(func() {
			for try := 0; try < batchTries && len(batch) > 0; try++ {
				if failed, err := call(ctx, batch); err == nil {
					batch = worthRepeating(batch, failed)
				}
			}
		})
	}
	calls.Wait()
}

func worthRepeating(batch []string, failed []types.BatchResultErrorEntry) (again []string) {
	for _, entry := range failed {
		if i, err := strconv.Atoi(aws.ToString(entry.Id)); err == nil && !entry.SenderFault {
			again = append(again, batch[i])
		}
	}
	return again
}
