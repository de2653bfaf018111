// Package localaws stands in for AWS inside this process: kumo for DynamoDB and Secrets Manager,
// and sqsfifo for SQS. Clients reach it over HTTP on loopback, with any SDK or none. It checks no
// signature.
//
// Each Server has its own queues, but kumo keeps one set of tables and secrets for the whole
// process, so give those unique names. The gaps tables in this package's tests list where the
// stand-in departs from AWS's documentation.
package localaws

import (
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"time"

	"github.com/sivchari/kumo"

	"github.com/achrelay/achrelay/internal/sandbox/localaws/sqsfifo"
)

// Options adjusts a Server. The zero value is a healthy AWS on the real clock.
type Options struct {
	// Now drives SQS's de-duplication, visibility and retention, and may jump forward. A long
	// poll notices a jump, but waits in real time. Nil means time.Now.
	Now func() time.Time
	// Latency is added to each call.
	Latency time.Duration
	// FailEntry fails the entries of SQS's three batch calls for which it returns true.
	// It must not call the Server.
	FailEntry func(action, queueName, messageBody string) bool
	// KeepAbandonedPolls lets a long poll take messages after its client has gone, as SQS may.
	KeepAbandonedPolls bool
}

// Server is a running stand-in.
type Server struct {
	// URL serves every service, and suits AWS_ENDPOINT_URL.
	URL string
	// DynamoDBURL is kumo itself. Calls sent there are not counted or delayed, and kumo misreads
	// some of their expressions (see respell), so prefer URL.
	DynamoDBURL string

	front *http.Server
	sqs   *sqsfifo.Service
	kumo  *kumo.Server
	pool  *http.Transport

	mu      sync.Mutex
	latency time.Duration
	calls   map[string]int
}

// kumoStart guards kumo.NewServer, which rewires kumo's process-wide services.
var kumoStart sync.Mutex

// Start serves a stand-in on free loopback ports until it is closed.
func Start(opts Options) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the AWS stand-in: %w", err)
	}
	kumoStart.Lock()
	defer kumoStart.Unlock()
	s := &Server{
		URL:     "http://" + listener.Addr().String(),
		latency: opts.Latency,
		sqs: sqsfifo.New(sqsfifo.Options{
			Now: opts.Now, FailEntry: opts.FailEntry, KeepAbandonedPolls: opts.KeepAbandonedPolls,
		}),
		kumo:  kumo.NewServer(),
		pool:  newPool(),
		calls: map[string]int{},
	}
	s.DynamoDBURL = s.kumo.URL
	s.front = &http.Server{Handler: s.router(), ReadHeaderTimeout: time.Minute}
	go s.front.Serve(listener) //nolint:errcheck // It ends when Close is called.
	return s, nil
}

// Calls counts the calls made so far by action, such as "PutItem", to URL or through Transport.
func (s *Server) Calls() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.calls)
}

// SetLatency changes what is added to each call from now on.
func (s *Server) SetLatency(latency time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latency = latency
}

// Close stops the server without waiting for long polls.
func (s *Server) Close() {
	_ = s.front.Close()
	s.sqs.Close()
	s.pool.CloseIdleConnections()
	s.kumo.Close()
}

func (s *Server) router() http.Handler {
	toKumo := &httputil.ReverseProxy{
		Rewrite:    func(*httputil.ProxyRequest) {}, // sendToKumo sets the address.
		Transport:  roundTripper(s.sendToKumo),
		BufferPool: new(buffers),
		ErrorLog:   log.New(io.Discard, "", 0), // Clients that give up are no news.
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		service, action := target(r)
		if s.admit(r.Context(), action) != nil {
			return
		}
		switch {
		case service == "AmazonSQS":
			s.sqs.ServeHTTP(w, r)
		case servedByKumo(service):
			toKumo.ServeHTTP(w, r)
		default:
			http.Error(w, "the AWS stand-in serves SQS, DynamoDB and Secrets Manager in the JSON protocol: "+
				"name the call in X-Amz-Target, as in AmazonSQS.SendMessage", http.StatusBadRequest)
		}
	})
}

// buffers spares the proxy 32 KiB of garbage for each call.
type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[]byte); ok {
		return *buffer
	}
	return make([]byte, 32<<10)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put(&buffer) }

// admit counts a call and holds it for the configured latency.
func (s *Server) admit(ctx context.Context, action string) error {
	s.mu.Lock()
	s.calls[action]++
	latency := s.latency
	s.mu.Unlock()
	if latency == 0 {
		return nil
	}
	select {
	case <-time.After(latency):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func target(r *http.Request) (service, action string) {
	service, action, _ = strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	return service, action
}

func servedByKumo(service string) bool {
	return service == "DynamoDB_20120810" || service == "secretsmanager"
}
