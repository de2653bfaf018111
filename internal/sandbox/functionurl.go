package sandbox

import (
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/achrelay/achrelay/lambdas/webhook"
)

// maxInvokeBytes is Lambda's own limit on a request.
const maxInvokeBytes = 6 << 20

func (s *Sandbox) startWebhook(ctx context.Context) error {
	h, err := s.newHost(s.Transport(Webhook), s.Clock.Now)
	if err != nil {
		return err
	}
	handler, err := webhook.New(ctx, h)
	if err != nil {
		return err
	}
	s.Env[WebhookURL], err = s.Serve(ctx, FunctionURL(handler.Handle))
	return err
}

// FunctionURL serves a Lambda handler as a Function URL does.
type FunctionURL func(context.Context, webhook.Request) (webhook.Response, error)

func (handle FunctionURL) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxInvokeBytes))
	if err != nil {
		http.Error(w, "the request is too large", http.StatusRequestEntityTooLarge)
		return
	}
	req := webhook.Request{Version: "2.0", RawPath: r.URL.EscapedPath(), Body: string(body), Headers: map[string]string{}}
	req.RequestContext.HTTP.Method = r.Method
	for name, values := range r.Header {
		req.Headers[strings.ToLower(name)] = strings.Join(values, ",")
	}
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") || !utf8.Valid(body) {
		req.Body, req.IsBase64Encoded = base64.StdEncoding.EncodeToString(body), true
	}
	// A sender that hangs up does not stop a Lambda.
	resp, err := handle(context.WithoutCancel(r.Context()), req)
	if err != nil {
		http.Error(w, "Internal Server Error", http.StatusBadGateway)
		return
	}
	for name, value := range resp.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(resp.StatusCode)
	_, _ = io.WriteString(w, resp.Body)
}
