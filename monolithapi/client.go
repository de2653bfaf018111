package monolithapi

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/propagation"
)

// Timeout is how long the monolith has to answer one event.
const Timeout = 5 * time.Second

const maxReplyBytes = 64 << 10

// Client delivers events to a monolith.
type Client struct {
	BaseURL string
	// Keyring is asked on every call, so that a rotated secret takes effect.
	Keyring   func(context.Context) (Keyring, error)
	Transport http.RoundTripper
	Now       func() time.Time
}

// Deliver posts the event. It returns nil only for a 200 that echoes the
// event's id, since a login page or a catch-all route answers 200 too. The
// contract's other replies match [ErrIgnored], [ErrNotYet] and [ErrRefused].
func (c Client) Deliver(ctx context.Context, e Event) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	req, err := c.request(ctx, e)
	if err != nil {
		return err
	}
	// Straight to the transport, which follows no redirect.
	resp, err := c.Transport.RoundTrip(req)
	if err != nil {
		return fmt.Errorf("the monolith did not answer: %w", err)
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
	if err != nil {
		return fmt.Errorf("the monolith's reply broke off: %w", err)
	}
	var reply Reply
	if json.Unmarshal(body, &reply) != nil || reply.EventID != e.EventID {
		return fmt.Errorf("the monolith answered %d without the event's id", resp.StatusCode)
	}
	switch resp.StatusCode {
	case http.StatusOK:
		if reply.Ignored {
			return ErrIgnored
		}
		return nil
	case http.StatusConflict:
		return explained(ErrNotYet, reply.Error)
	case http.StatusUnprocessableEntity:
		return explained(ErrRefused, reply.Error)
	}
	return fmt.Errorf("the monolith answered %d", resp.StatusCode)
}

// Ping checks the route, the secret and the reply's shape, and changes nothing.
func (c Client) Ping(ctx context.Context) error {
	return c.Deliver(ctx, Event{EventID: "ping:" + uuid.NewString(), Type: Ping, OccurredAt: c.Now().UTC()})
}

func (c Client) request(ctx context.Context, e Event) (*http.Request, error) {
	keyring, err := c.Keyring(ctx)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(c.BaseURL, "/")+EventsPath, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "achrelay")
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(req.Header))
	keyring.Sign(req.Header, e.EventID, body, c.Now())
	return req, nil
}

// explained joins an answer to the monolith's words, which may already hold it.
func explained(answer error, words string) error {
	if words == "" || words == answer.Error() {
		return answer
	}
	return fmt.Errorf("%w: %s", answer, strings.TrimPrefix(words, answer.Error()+": "))
}
