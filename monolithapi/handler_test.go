package monolithapi_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/achrelay/achrelay/monolithapi"
)

// answers maps what Apply returns to what the relay concludes.
var answers = map[error]string{
	nil:            "done",
	api.ErrIgnored: "ignored",
	api.ErrNotYet:  "not yet",
	fmt.Errorf("%w: no such payment", api.ErrNotYet): "not yet: no such payment",
	fmt.Errorf("%w: another amount", api.ErrRefused): "refused: another amount",
	errors.New("password hunter2 was refused"):       "failed",
}

func handler(t *testing.T, apply func(api.Event) error) api.Handler {
	return api.Handler{
		Keyring: keyring(t, secret),
		Apply:   func(_ context.Context, e api.Event) error { return apply(e) },
		Log:     slog.New(slog.DiscardHandler),
	}
}

func post(h http.Handler, method, body string, header http.Header) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequestWithContext(context.Background(), method, api.EventsPath, strings.NewReader(body)), httptest.NewRecorder()
	request.Header = header
	h.ServeHTTP(reply, request)
	return reply
}

func TestAnswersReachTheClient(t *testing.T) {
	for answer, want := range answers {
		client := clientOf(t, handler(t, func(e api.Event) error {
			assert.Equal(t, returned, e)
			return answer
		}))
		assert.Equal(t, want, verdict(client.Deliver(t.Context(), returned)))
	}
}

func TestInternalErrorsStayInside(t *testing.T) {
	body := string(marshal(t, settled))
	reply := post(handler(t, func(api.Event) error { return errors.New("hunter2") }), "POST", body, sign(t, secret, body, time.Now()))
	assert.Equal(t, http.StatusInternalServerError, reply.Code)
	assert.NotContains(t, reply.Body.String(), "hunter2")
}

func TestWhatNeverReachesApply(t *testing.T) {
	h := handler(t, func(e api.Event) error {
		t.Errorf("applied %v", e)
		return nil
	})
	require.NoError(t, clientOf(t, h).Ping(t.Context()))

	now, event, huge := time.Now(), string(marshal(t, settled)), strings.Repeat(" ", api.MaxMessageBytes+1)
	for name, c := range map[string]struct {
		method, body string
		header       http.Header
		want         int
	}{
		"unsigned":     {"POST", event, http.Header{}, 401},
		"wrong secret": {"POST", event, sign(t, otherSecret, event, now), 401},
		"stale":        {"POST", event, sign(t, secret, event, now.Add(-time.Hour)), 401},
		"other method": {"PUT", event, sign(t, secret, event, now), 405},
		"too large":    {"POST", huge, sign(t, secret, huge, now), 413},
		"not JSON":     {"POST", "<", sign(t, secret, "<", now), 400},
		"no event_id":  {"POST", "{}", sign(t, secret, "{}", now), 400},
	} {
		assert.Equal(t, c.want, post(h, c.method, c.body, c.header).Code, name)
	}
}
