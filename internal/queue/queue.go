// Package queue puts tickets on the relay's queues.
//
// A ticket only names an item. The table holds the content and the state, so a
// ticket that is late, doubled or out of order changes nothing, and no queue
// ever holds a sender's data.
package queue

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
)

const (
	// MaxBatch is SQS's limit on the entries of one call.
	MaxBatch = 10
	// CallTimeout bounds each call but a long poll.
	CallTimeout = 5 * time.Second
)

// Queue is one of the two queues.
type Queue struct {
	Name resources.Queue
	URL  string
	SQS  *sqs.Client
}

// New finds the queue in the settings.
func New(h *host.Host, name resources.Queue) (*Queue, error) {
	url := h.Env[name.Setting()]
	if !strings.HasSuffix(url, ".fifo") {
		return nil, fmt.Errorf("%s must be the URL of a FIFO queue", name.Setting())
	}
	client := sqs.NewFromConfig(h.AWS, sqs.WithEndpointResolverV2(host.ResolveOnce(sqs.NewDefaultEndpointResolverV2())))
	return &Queue{Name: name, URL: url, SQS: client}, nil
}

// DeadLetterURL is where the queue's dead letters are.
func (q *Queue) DeadLetterURL() string { return resources.DeadLetter(q.URL) }

type ticket struct {
	Format int `json:"achrelay_ticket"`
	store.Key
}

// ReadTicket reports false for any other message, such as a monolith's command.
func ReadTicket(body string) (store.Key, bool) {
	var t ticket
	err := json.Unmarshal([]byte(body), &t)
	return t.Key, err == nil && t.Format == store.Format && validKeyPart(t.Payment) && validKeyPart(t.Name)
}

func validKeyPart(s string) bool { return s != "" && len(s) <= 256 }

// entry is an item's message. SQS drops a repeat of one due time for five
// minutes, and takes another due time as a new message.
func entry(due store.Dated) types.SendMessageBatchRequestEntry {
	body, _ := json.Marshal(ticket{store.Format, due.Key}) // strings and an int
	dedup := sha256.Sum256(due.At.UTC().AppendFormat(slices.Clip(body), time.RFC3339Nano))
	group := due.Payment
	if strings.HasPrefix(due.Name, "hint#") {
		group += ":hint" // a slow lookup must not hold up the payment's events
	}
	return types.SendMessageBatchRequestEntry{
		MessageBody:            aws.String(string(body)),
		MessageGroupId:         &group,
		MessageDeduplicationId: aws.String(hex.EncodeToString(dedup[:])),
	}
}

// Send queues a new item. Sending it again within five minutes adds nothing.
func (q *Queue) Send(ctx context.Context, key store.Key) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	e := entry(store.Dated{Key: key})
	_, err := q.SQS.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: &q.URL, MessageBody: e.MessageBody,
		MessageGroupId: e.MessageGroupId, MessageDeduplicationId: e.MessageDeduplicationId,
	})
	return err
}

// Resend queues up to [MaxBatch] due items, and returns those that SQS took.
func (q *Queue) Resend(ctx context.Context, batch []store.Dated) ([]store.Dated, error) {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	entries := make([]types.SendMessageBatchRequestEntry, len(batch))
	byID := make(map[string]store.Dated, len(batch))
	for i, due := range batch {
		entries[i] = entry(due)
		entries[i].Id = aws.String(strconv.Itoa(i))
		byID[*entries[i].Id] = due
	}
	out, err := q.SQS.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: &q.URL, Entries: entries})
	if err != nil {
		return nil, err
	}
	var sent []store.Dated
	for _, ok := range out.Successful {
		sent = append(sent, byID[aws.ToString(ok.Id)])
	}
	return sent, nil
}
