package pusher_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/simulator"
	"github.com/achrelay/achrelay/internal/simulator/pusher"
)

const secret = "whsec_cHVzaGVyLXRlc3Qtc2VjcmV0"

type delivery struct{ id, kind, body string }

// push runs payments to their end. The receiver never answers a delivery for
// which stalls, given all so far, is true.
func push(t *testing.T, config pusher.Config, stalls func([]delivery) bool, payments ...pusher.Payment) (*pusher.Provider, []delivery) {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	var mu sync.Mutex
	var seen []delivery
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.NoError(t, verifier.Verify(body, r.Header))
		var event struct{ Type string }
		assert.NoError(t, json.Unmarshal(body, &event))
		mu.Lock()
		seen = append(seen, delivery{r.Header.Get("webhook-id"), event.Type, string(body)})
		stall := stalls != nil && stalls(seen)
		mu.Unlock()
		if stall {
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, "got "+event.Type)
	}))
	defer server.Close()

	config.URL, config.Secret = server.URL, secret
	provider, err := pusher.New(config)
	require.NoError(t, err)
	for _, payment := range payments {
		provider.Push(payment)
	}
	require.False(t, provider.Idle())
	go provider.Run(t.Context())
	require.Eventually(t, provider.Idle, time.Minute, 5*time.Millisecond)
	mu.Lock()
	defer mu.Unlock()
	return provider, seen
}

func TestAnAnsweredPaymentStandsAndMayBeRepeated(t *testing.T) {
	provider, seen := push(t, pusher.Config{RepeatRate: 1}, nil, pusher.Payment{ID: "p1", Account: "client-7", AmountCents: 500})

	require.Len(t, seen, 2)
	assert.Equal(t, seen[0], seen[1])
	assert.JSONEq(t, `{"type":"settled","payment_id":"p1","amount_cents":500,"account":"client-7"}`, seen[0].body)
	assert.Equal(t, simulator.Book{
		PaymentID: "p1", AmountCents: 500, NetCents: 500, Live: 1, Status: "settled", SubmitCalls: 2, Finished: true,
	}, provider.Books()["p1"])
	assert.Equal(t, map[string][]string{"p1:settled": {"got settled", "got settled"}}, provider.Replies())
	assert.Equal(t, pusher.Stats{Deliveries: 2, Repeats: 1}, provider.Stats())
}

func TestALatePaymentIsVoidedUnderNewIDsUntilOneIsAnswered(t *testing.T) {
	provider, seen := push(t, pusher.Config{Deadline: 200 * time.Millisecond},
		func(seen []delivery) bool { return len(seen) < 4 }, pusher.Payment{ID: "p1", AmountCents: 500})

	ids := map[string]bool{}
	for _, d := range seen {
		ids[d.id] = true
	}
	assert.Len(t, ids, len(seen))
	book := provider.Books()["p1"]
	assert.Equal(t, "voided", book.Status)
	assert.Zero(t, book.NetCents)
	assert.GreaterOrEqual(t, book.VoidCalls, 3)
	assert.Contains(t, provider.Replies()["p1:voided"], "got voided")
}

func TestAVoidMayOvertakeItsPaymentOrComeAlone(t *testing.T) {
	for route, want := range map[pusher.Route][]string{pusher.VoidFirst: {"voided", "settled"}, pusher.VoidOnly: {"voided"}} {
		provider, seen := push(t, pusher.Config{}, nil, pusher.Payment{ID: "p1", AmountCents: 500, Route: route})
		var kinds []string
		for _, d := range seen {
			kinds = append(kinds, d.kind)
		}
		assert.Equal(t, want, kinds)
		assert.Equal(t, "voided", provider.Books()["p1"].Status)
		assert.Zero(t, provider.Books()["p1"].NetCents)
	}
}

func TestASeedReplays(t *testing.T) {
	config := pusher.Config{Seed: 7, VoidFirstRate: 0.25, VoidOnlyRate: 0.25, RepeatRate: 0.3}
	first, _ := push(t, config, nil, make([]pusher.Payment, 60)...)
	second, _ := push(t, config, nil, make([]pusher.Payment, 60)...)
	assert.Equal(t, first.Books(), second.Books())
	assert.InDelta(t, 30, first.Stats().Voided, 12)
}

func TestBadSettingsAreNamed(t *testing.T) {
	_, err := pusher.New(pusher.Config{URL: "http://127.0.0.1"})
	require.ErrorContains(t, err, "secret")
	_, err = pusher.New(pusher.Config{Secret: secret})
	require.ErrorContains(t, err, "URL")
}
