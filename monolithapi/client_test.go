package monolithapi_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/achrelay/achrelay/monolithapi"
)

func clientOf(t *testing.T, monolith http.Handler) api.Client {
	server := httptest.NewServer(monolith)
	t.Cleanup(server.Close)
	return api.Client{BaseURL: server.URL + "/", Keyring: fixed(keyring(t, secret)), Transport: server.Client().Transport, Now: time.Now}
}

func fixed(ring api.Keyring) func(context.Context) (api.Keyring, error) {
	return func(context.Context) (api.Keyring, error) { return ring, nil }
}

// verdict sorts an error as the relay does.
func verdict(err error) string {
	switch {
	case err == nil:
		return "done"
	case errors.Is(err, api.ErrIgnored):
		return "ignored"
	case errors.Is(err, api.ErrNotYet), errors.Is(err, api.ErrRefused):
		return err.Error()
	}
	return "failed"
}

func TestEveryReplyAsTheClientSeesIt(t *testing.T) {
	for _, reply := range []struct {
		status     int
		body, want string
	}{
		{200, `{"event_id":"ID"}`, "done"},
		{200, `{"event_id":"ID","ignored":false,"error":null,"took_ms":3}`, "done"},
		{200, `{"event_id":"ID","ignored":true}`, "ignored"},
		{409, `{"event_id":"ID","error":"no such payment"}`, "not yet: no such payment"},
		{422, `{"event_id":"ID","error":"another amount"}`, "refused: another amount"},
		{200, ``, "failed"},
		{200, `{}`, "failed"},
		{200, `{"event_id":"another"}`, "failed"},
		{200, `{"ignored":true}`, "failed"},
		{200, `<html>Sign in to see ID</html>`, "failed"},
		{200, strings.Repeat(" ", 1<<20) + `{"event_id":"ID"}`, "failed"},
		{202, `{"event_id":"ID"}`, "failed"},
		{204, ``, "failed"},
		{401, ``, "failed"},
		{404, `{"event_id":"ID"}`, "failed"},
		{409, `{"error":"a proxy's conflict"}`, "failed"},
		{422, `<html>Invalid authenticity token</html>`, "failed"},
		{429, ``, "failed"},
		{500, `{"event_id":"ID","error":"internal error"}`, "failed"},
	} {
		client := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(reply.status)
			_, _ = io.WriteString(w, strings.ReplaceAll(reply.body, "ID", settled.EventID))
		}))
		assert.Equal(t, reply.want, verdict(client.Deliver(t.Context(), settled)), "%d %.60s", reply.status, reply.body)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect} {
		var calls atomic.Int32
		client := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			calls.Add(1)
			http.Redirect(w, r, "/login", status)
		}))
		require.ErrorContains(t, client.Deliver(t.Context(), settled), fmt.Sprint(status))
		assert.EqualValues(t, 1, calls.Load())
	}
}

func TestADroppedConnectionIsAFailure(t *testing.T) {
	client := clientOf(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	assert.Equal(t, "failed", verdict(client.Deliver(t.Context(), settled)))
}

type silentTransport struct{}

func (silentTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestTheClientWaitsFiveSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := api.Client{Keyring: fixed(keyring(t, secret)), Transport: silentTransport{}, Now: time.Now}
		start := time.Now()
		require.ErrorIs(t, client.Deliver(t.Context(), settled), context.DeadlineExceeded)
		assert.Equal(t, 5*time.Second, time.Since(start))
	})
}

func TestTheRequestIsSignedUnderTheEventsID(t *testing.T) {
	requests := make(chan string, 1)
	client := clientOf(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests <- r.Method + " " + r.URL.Path + " " + r.Header.Get("Webhook-Id")
	}))
	_ = client.Deliver(t.Context(), settled)
	assert.Equal(t, "POST /internal/ach/events "+settled.EventID, <-requests)
}
