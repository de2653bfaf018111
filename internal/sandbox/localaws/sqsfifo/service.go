// Package sqsfifo is an in-memory SQS with FIFO queues only, speaking the AWS JSON protocol.
//
// It keeps the documented rules on which a consumer's correctness rests: order and exclusion within
// a group, de-duplication, visibility, dead-lettering, retention and size limits. It does not
// throttle, and has no tags, permissions or message-move tasks.
package sqsfifo

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
)

// Region and Account appear in queues' URLs and ARNs.
const (
	Region  = "us-east-1"
	Account = "000000000000"
)

// maxRequestBytes admits the largest message with every character escaped.
const maxRequestBytes = 8 * maxMessageBytes

// Options is documented on localaws.Options.
type Options struct {
	Now                func() time.Time
	FailEntry          func(action, queueName, messageBody string) bool
	KeepAbandonedPolls bool
}

// Service is an http.Handler that holds a set of queues.
type Service struct {
	opts   Options
	closed context.Context
	close  context.CancelFunc

	mu     sync.Mutex // One lock for all queues, since a receive may move a message between two.
	queues map[string]*queue
}

// New returns a Service with no queues.
func New(opts Options) *Service {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	s := &Service{opts: opts, queues: map[string]*queue{}}
	s.closed, s.close = context.WithCancel(context.Background())
	return s
}

// Close ends every long poll.
func (s *Service) Close() { s.close() }

// An action answers one call, given its body.
type action func(s *Service, r *http.Request, body []byte) (any, error)

var actions = map[string]action{
	"CreateQueue":                  locked((*Service).createQueue),
	"GetQueueUrl":                  locked((*Service).getQueueURL),
	"ListQueues":                   locked((*Service).listQueues),
	"DeleteQueue":                  onQueue((*Service).deleteQueue),
	"PurgeQueue":                   onQueue((*Service).purgeQueue),
	"GetQueueAttributes":           onQueue((*Service).getQueueAttributes),
	"SetQueueAttributes":           onQueue((*Service).setQueueAttributes),
	"SendMessage":                  onQueue((*Service).sendMessage),
	"SendMessageBatch":             onQueue((*Service).sendMessageBatch),
	"DeleteMessage":                onQueue((*Service).deleteMessage),
	"DeleteMessageBatch":           onQueue((*Service).deleteMessageBatch),
	"ChangeMessageVisibility":      onQueue((*Service).changeVisibility),
	"ChangeMessageVisibilityBatch": onQueue((*Service).changeVisibilityBatch),
	"ReceiveMessage":               decoded((*Service).receiveMessage),
}

func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := s.call(w, r)
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	w.Header().Set("X-Amzn-Requestid", uuid.NewString())
	if err != nil {
		refusal := asRefusal(err)
		w.Header().Set("X-Amzn-Query-Error", refusal.code()+";Sender")
		w.WriteHeader(http.StatusBadRequest)
		reply = object{"__type": "com.amazonaws.sqs#" + refusal.kind, "message": refusal.message}
	}
	_ = json.NewEncoder(w).Encode(reply) // It fails only when the client has gone.
}

func (s *Service) call(w http.ResponseWriter, r *http.Request) (any, error) {
	name := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS.")
	act, ok := actions[name]
	if !ok {
		return nil, refuse("UnsupportedOperation", "The stand-in does not implement %q.", name)
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		return nil, invalid("The request cannot be read: %v.", err)
	}
	return act(s, r, body)
}

// object is a JSON reply.
type object = map[string]any

// decoded makes an action of a function of the request's fields.
func decoded[In any](f func(*Service, *http.Request, In) (any, error)) action {
	return func(s *Service, r *http.Request, body []byte) (any, error) {
		var in In
		if err := json.Unmarshal(body, &in); err != nil {
			return nil, refuse("SerializationException", "%v", err)
		}
		return f(s, r, in)
	}
}

// locked is decoded, under the lock.
func locked[In any](f func(*Service, *http.Request, In) (any, error)) action {
	return decoded(func(s *Service, r *http.Request, in In) (any, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		return f(s, r, in)
	})
}

// onQueue is locked, for a request that names a queue.
func onQueue[In interface{ queueURL() string }](f func(*Service, *queue, In) (any, error)) action {
	return locked(func(s *Service, _ *http.Request, in In) (any, error) {
		q, err := s.queue(in.queueURL())
		if err != nil {
			return nil, err
		}
		defer q.wakePolls()
		return f(s, q, in)
	})
}

// queueRequest is part of every request that names a queue.
type queueRequest struct{ QueueURL string }

func (r queueRequest) queueURL() string { return r.QueueURL }

// queue finds a queue by its name or URL, and brings it up to the present.
func (s *Service) queue(nameOrURL string) (*queue, error) {
	if nameOrURL == "" {
		return nil, missing("QueueUrl or QueueName")
	}
	q, ok := s.queues[path.Base(nameOrURL)]
	if !ok {
		return nil, refuse("QueueDoesNotExist", "The queue %s does not exist.", nameOrURL)
	}
	q.advance(s.opts.Now())
	return q, nil
}

func asRefusal(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	return &refusal{kind: "InternalError", message: err.Error()}
}
