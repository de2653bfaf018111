// Package processortest is the contract of package processor as a test suite.
// Every adapter passes it against its simulator.
package processortest

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/monolithapi"
)

// Day is the length that a simulator's banking day must have. A payment can be
// voided for one, settles at two, and is returned late at four.
const Day = time.Hour

// Subject is one adapter and its simulator, which plays the fates that accounts
// are named for.
type Subject struct {
	// Processor is its name in events.
	Processor string
	// Merchant and OtherMerchant share no payments.
	Merchant, OtherMerchant string
	// Simulate starts a simulator that takes one secret. taken counts the
	// payments that it has set in motion under a UUID.
	Simulate func(now func() time.Time, secret string) (service http.Handler, taken func(id string) int)
	// Open returns an adapter for the simulator at url.
	Open func(url, secret string, transport http.RoundTripper, now func() time.Time) processor.Processor
}

// Run runs the whole suite.
func Run(t *testing.T, s Subject) {
	for name, check := range checks {
		t.Run(name, func(t *testing.T) { check(newWorld(t, s)) })
	}
}

const secret = "sk_test_TheRightSecret"

// world is an adapter and its simulator, over HTTP and on one clock.
type world struct {
	*testing.T
	Subject
	adapter processor.Processor
	url     string
	taken   func(id string) int
	began   time.Time
	elapsed atomic.Int64

	network http.RoundTripper
	// fault, if set, stands between the adapter and the network.
	fault    func(*http.Request) (*http.Response, error)
	requests int
}

func newWorld(t *testing.T, s Subject) *world {
	w := &world{T: t, Subject: s, began: time.Date(2027, 1, 7, 15, 0, 0, 0, time.UTC)}
	service, taken := s.Simulate(w.now, secret)
	server := httptest.NewServer(service)
	t.Cleanup(server.Close)
	w.url, w.taken, w.network = server.URL, taken, server.Client().Transport
	w.adapter = s.Open(w.url, secret, w, w.now)
	return w
}

// RoundTrip carries the adapter's requests.
func (w *world) RoundTrip(req *http.Request) (*http.Response, error) {
	if w.requests++; w.fault != nil {
		return w.fault(req)
	}
	return w.network.RoundTrip(req)
}

func (w *world) now() time.Time { return w.began.Add(time.Duration(w.elapsed.Load())) }

func (w *world) wait(d time.Duration) { w.elapsed.Add(int64(d)) }

func (w *world) debit(account string) monolithapi.Command {
	return monolithapi.Command{
		Action: monolithapi.Debit, PaymentID: uuid.NewString(), Merchant: w.Merchant, AmountCents: 125000, Account: account, SECCode: "WEB",
	}
}

func (w *world) submit(account string) monolithapi.Command {
	w.Helper()
	c := w.debit(account)
	require.Nil(w, w.adapter.Vet(c))
	_, err := w.adapter.Submit(w.Context(), c)
	require.NoError(w, err)
	return c
}

// query is what the journal knows before any reply.
func (w *world) query(c monolithapi.Command) processor.Query {
	return processor.Query{PaymentID: c.PaymentID, Merchant: c.Merchant, Account: c.Account, Since: w.began}
}

func (w *world) lookup(c monolithapi.Command) processor.Payment {
	w.Helper()
	p, err := w.adapter.Lookup(w.Context(), w.query(c))
	require.NoError(w, err)
	return p
}

// told is what reconciliation learns of a payment: a report's facts, and a
// lookup's if the report leaves it unclear.
func (w *world) told(c monolithapi.Command) (types []monolithapi.EventType) {
	w.Helper()
	report, err := w.adapter.Report(w.Context(), c.Merchant, w.began.Add(-time.Minute), w.now())
	require.NoError(w, err)
	facts := report.Facts
	for _, mention := range report.Unclear {
		if mention.PaymentID == c.PaymentID {
			facts = append(facts, w.lookup(c).Facts()...)
		}
	}
	for _, e := range facts {
		if e.PaymentID == c.PaymentID {
			require.Equal(w, c.Merchant, e.Merchant)
			require.Equal(w, c.AmountCents, e.AmountCents)
			types = append(types, e.Type)
		}
	}
	return types
}

func (w *world) loseReplies(req *http.Request) (*http.Response, error) {
	resp, err := w.network.RoundTrip(req)
	if err != nil || req.Method == http.MethodGet {
		return resp, err
	}
	_ = resp.Body.Close()
	return nil, &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
}

func refuseConnections(*http.Request) (*http.Response, error) {
	return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
}

// answerWrites answers every POST with that status, as a gateway might.
func (w *world) answerWrites(status int) {
	w.fault = func(req *http.Request) (*http.Response, error) {
		if req.Method == http.MethodGet {
			return w.network.RoundTrip(req)
		}
		return answer(req, status), nil
	}
}

func answer(req *http.Request, status int) *http.Response {
	return &http.Response{StatusCode: status, Request: req, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("<html>no</html>"))}
}
