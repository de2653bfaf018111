// Package webhook is the public Lambda. It checks a webhook's signature, puts
// it through the inbox and answers at once. It calls nothing else.
package webhook

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/source"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/internal/tracing"
	"github.com/achrelay/achrelay/monolithapi"
)

// budget gets the reply out within 3 s whatever AWS is doing. ProfitStars
// waits 5 s, and other providers void a payment that is not answered.
const budget = 2500 * time.Millisecond

// The Function URL's request and response.
type (
	Request  = events.LambdaFunctionURLRequest
	Response = events.LambdaFunctionURLResponse
)

// Handler answers webhooks.
type Handler struct {
	host   *host.Host
	inbox  *inbox.Inbox
	routes map[string]route // by path
}

type route struct {
	source.Source
	verifier host.Secret[source.Verifier]
}

// New turns on each source whose secret is set.
func New(ctx context.Context, h *host.Host) (*Handler, error) {
	in, err := inbox.New(h, store.New(h))
	if err != nil {
		return nil, err
	}
	routes := map[string]route{}
	var settings []string
	for _, s := range source.All() {
		settings = append(settings, s.Setting())
		if _, on := h.Env[s.Setting()]; !on {
			continue
		}
		verifier, err := host.ReadSecret(ctx, h, s.Setting(), s.ParseSecrets)
		if err != nil {
			return nil, err
		}
		routes["/webhooks/"+s.Name] = route{s, verifier}
	}
	if len(routes) == 0 {
		return nil, errors.New("no webhook source is on: set one of " + strings.Join(settings, ", "))
	}
	return &Handler{host: h, inbox: in, routes: routes}, nil
}

// Handle answers one request. It never returns an error, which Lambda would
// turn into a 502 that says nothing.
func (h *Handler) Handle(ctx context.Context, req Request) (Response, error) {
	defer h.host.Metrics.Flush() // the environment freezes on return
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()

	r, ok := h.routes[strings.TrimSuffix(req.RawPath, "/")]
	if !ok {
		return refuse(http.StatusNotFound, "no such webhook source"), nil
	}
	if method := req.RequestContext.HTTP.Method; method != http.MethodPost && method != http.MethodPut {
		resp := refuse(http.StatusMethodNotAllowed, "use POST or PUT")
		resp.Headers["Allow"] = "POST, PUT"
		return resp, nil
	}
	body, err := bodyOf(req)
	if err != nil {
		return refuse(http.StatusBadRequest, "the body is not the base64 that it is marked as"), nil
	}
	if len(body) > monolithapi.MaxMessageBytes {
		return refuse(http.StatusRequestEntityTooLarge, "the body is over 256 KiB"), nil
	}
	return h.receive(ctx, r, headerOf(req), body), nil
}

func (h *Handler) receive(ctx context.Context, r route, header http.Header, body []byte) Response {
	verifier, err := r.verifier(ctx)
	if err != nil {
		return h.unavailable(r, err)
	}
	if err := verifier.Verify(header, body, h.host.Now()); err != nil {
		h.host.Metrics.Add(resources.SignatureFailures, 1)
		return refuse(http.StatusUnauthorized, err.Error())
	}
	it := r.Read(h.inbox, body)
	if it == nil {
		h.host.Metrics.Add(resources.WebhooksIgnored, 1)
		return respond(http.StatusOK, `{"status":"ignored"}`)
	}
	stored, err := h.inbox.Accept(tracing.Continue(ctx, header.Get(tracing.Header)), it)
	if err != nil {
		return h.unavailable(r, err)
	}
	h.host.Metrics.Add(resources.WebhooksAccepted, 1)
	h.host.Log.InfoContext(ctx, "accepted", "payment_id", it.Payment, "item", it.Name, "source", r.Name, "duplicate", stored != it)
	return respond(http.StatusOK, stored.Reply)
}

func (h *Handler) unavailable(r route, err error) Response {
	h.host.Metrics.Add(resources.WebhookFailures, 1)
	h.host.Log.Error("a webhook was not accepted", "source", r.Name, "error", err)
	return refuse(http.StatusServiceUnavailable, "not accepted: send it again")
}

// bodyOf gives the bytes that were signed.
func bodyOf(req Request) ([]byte, error) {
	if req.IsBase64Encoded {
		return base64.StdEncoding.DecodeString(req.Body)
	}
	return []byte(req.Body), nil
}

func headerOf(req Request) http.Header {
	header := make(http.Header, len(req.Headers))
	for name, value := range req.Headers {
		header.Add(name, value)
	}
	return header
}

func refuse(status int, why string) Response {
	body, _ := json.Marshal(map[string]string{"error": why}) // strings always marshal
	return respond(status, string(body))
}

func respond(status int, body string) Response {
	return Response{StatusCode: status, Headers: map[string]string{"Content-Type": "application/json"}, Body: body}
}
