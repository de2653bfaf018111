package stripe

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/achrelay/achrelay/internal/simulator"
)

const (
	apiVersion     = "2026-03-25.dahlia"
	webhookTimeout = 10 * time.Second
)

// cause says whether an event happened within an API call.
type cause bool

const (
	byRequest cause = true
	byItself  cause = false
)

// emit records an event about an intent, or its dispute or refund, and sends it.
func (s *Simulator) emit(in *intent, eventType string, subject any, why cause) {
	e := &event{object: s.newObject("event", "evt"), Type: eventType, APIVersion: apiVersion}
	e.Data.Object = encode(subject)
	if in.account.name != self {
		e.Account = in.account.name
	}
	if why == byRequest {
		e.Request.ID = new(s.newObject("", "req").ID)
	}
	in.account.events = append(in.account.events, e)

	url, secret, now := s.config.WebhookURL, s.config.WebhookSecret, s.config.Now
	// No one subscribes to an intent's creation.
	if url == "" || eventType == "payment_intent.created" {
		return
	}
	body := encode(e)
	s.sender.Send(simulator.Webhook{
		Key: fmt.Sprint(in.paymentID(), in.Types, eventType, in.book.Returns), Mishaps: s.config.Switches.Webhooks, Timeout: webhookTimeout,
		Request: func(ctx context.Context) (*http.Request, error) {
			req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
			if err == nil {
				req.Header.Set("Content-Type", "application/json; charset=utf-8")
				req.Header.Set("Stripe-Signature", sign(secret, body, now()))
			}
			return req, err
		},
	})
}

func sign(secret string, body []byte, at time.Time) string {
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%d.%s", at.Unix(), body)
	return fmt.Sprintf("t=%d,v1=%x", at.Unix(), mac.Sum(nil))
}
