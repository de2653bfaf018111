package rehearsal

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/monolithapi"
)

// Shadow is a shadow stage, with the copying that a monolith does for it.
type Shadow struct {
	*sandbox.Sandbox
	forwarding sync.WaitGroup

	mu    sync.Mutex
	calls map[string]int
}

// Start runs the stage on queues and a table of its own, against the processor
// of another sandbox, and until that one closes.
func (s *Shadow) Start(ctx context.Context, beside *sandbox.Sandbox) (err error) {
	env := maps.Clone(beside.Env)
	for _, own := range []string{resources.TableSetting, resources.Commands.Setting(), resources.Events.Setting(), sandbox.MonolithURL, sandbox.MonolithSecret} {
		delete(env, own)
	}
	s.calls = map[string]int{}
	if s.Sandbox, err = sandbox.Start(ctx, sandbox.Options{Shadow: true, Clock: beside.Clock, Env: env, Wire: s.count}); err != nil {
		return err
	}
	beside.Go(func(ctx context.Context) {
		<-ctx.Done()
		s.Close()
	})
	_, err = s.Launch(ctx)
	return err
}

func (s *Shadow) count(_ sandbox.Party, next http.RoundTripper) http.RoundTripper {
	return faults.Tap(func(c faults.Call) (*http.Response, error) {
		if c.Link != faults.SQS && c.Link != faults.DynamoDB {
			s.mu.Lock()
			s.calls[string(c.Link)+" "+c.Action]++
			s.mu.Unlock()
		}
		return c.Send(next)
	})
}

// Calls counts all that left the stage for anywhere but AWS, by link and action.
func (s *Shadow) Calls() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.calls)
}

// Publish puts a command on the stage's queue.
func (s *Shadow) Publish(ctx context.Context, c monolithapi.Command) error {
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return s.SendCommand(ctx, c.PaymentID, body)
}

// Forward is a Wire that copies each webhook to the stage, byte for byte.
func (s *Shadow) Forward(_ sandbox.Party, next http.RoundTripper) http.RoundTripper {
	return forwarder{s, next}
}

type forwarder struct {
	*Shadow
	next http.RoundTripper
}

func (f forwarder) RoundTrip(req *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(req.URL.Path, "/webhooks/") {
		return f.next.RoundTrip(req)
	}
	c, err := faults.Describe(req)
	if err != nil {
		return nil, err
	}
	copied := req.Clone(context.WithoutCancel(req.Context()))
	if copied.URL, err = req.URL.Parse(f.Env[sandbox.WebhookURL] + req.URL.Path); err != nil {
		return nil, err
	}
	copied.Host, copied.Body = "", io.NopCloser(bytes.NewReader(c.Body))
	f.forwarding.Go(func() { faults.Discard(f.Host.Transport.RoundTrip(copied)) }) //nolint:bodyclose // Discard closes it
	return c.Send(f.next)
}

// Rest waits for the copies under way, and then for the stage.
func (s *Shadow) Rest(ctx context.Context) error {
	s.forwarding.Wait()
	return s.Sandbox.Rest(ctx)
}
