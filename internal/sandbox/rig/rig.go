// Package rig is a sandbox for tests, with a monolith that answers as told and
// a tap on every call.
package rig

import (
	"encoding/json"
	"flag"
	"maps"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

const (
	// Merchant and Cents are those of every payment that [Rig.Debit] makes.
	Merchant = "700/701"
	Cents    = 125000
	// Patience is far longer than any wait should be, for a loaded machine.
	Patience = 90 * time.Second
)

// Main runs tests that mostly wait, so many more at once than there are cores.
func Main(m *testing.M) {
	_ = flag.Set("test.parallel", "10") // the flag exists in every test binary
	os.Exit(m.Run())
}

// Meddler decides what becomes of one call. send lets it go on its way.
type Meddler func(p sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error)

// Rig is a sandbox that closes with its test. Only its webhook Lambda runs
// until [Rig.Run].
type Rig struct {
	*sandbox.Sandbox
	// Endpoint stands in place of the example monolith.
	Endpoint *Endpoint

	t       testing.TB
	logs    lines
	metrics lines

	mu      sync.Mutex
	meddler Meddler
}

// New starts a rig. Its banking day is short, and its quiet period a second.
func New(t testing.TB, adjust ...func(*sandbox.Options)) *Rig {
	t.Helper()
	r := &Rig{t: t, Endpoint: newEndpoint(t)}
	opts := sandbox.Options{
		Day: 500 * time.Millisecond, Log: &r.logs, Metrics: &r.metrics, Wire: r.wire,
		Env: map[string]string{sandbox.MonolithURL: r.Endpoint.URL, "ACHRELAY_QUIET_PERIOD": "1s", "ACHRELAY_REPORT_LAG": "1s"},
	}
	for _, a := range adjust {
		a(&opts)
	}
	var err error
	r.Sandbox, err = sandbox.Start(t.Context(), opts)
	require.NoError(t, err)
	t.Cleanup(func() {
		r.Close()
		if t.Failed() {
			t.Logf("the end of the relay's log:\n%s", r.logs.tail(40))
		}
	})
	return r
}

// Set is an adjustment that overrides settings.
func Set(settings map[string]string) func(*sandbox.Options) {
	return func(o *sandbox.Options) { maps.Copy(o.Env, settings) }
}

// Run launches these parts of the relay; with none named, all of them.
func (r *Rig) Run(parts ...sandbox.Party) map[sandbox.Party]*sandbox.Process {
	r.t.Helper()
	processes, err := r.Launch(r.t.Context(), parts...)
	require.NoError(r.t, err)
	return processes
}

// Meddle puts a meddler on every link, or with nil takes it off.
func (r *Rig) Meddle(m Meddler) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.meddler = m
}

// Drop loses the requests that match, until the next Meddle.
func (r *Rig) Drop(err error, matches func(faults.Call) bool) {
	r.Meddle(func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if matches(c) {
			return nil, err
		}
		return send()
	})
}

func (r *Rig) wire(p sandbox.Party, next http.RoundTripper) http.RoundTripper {
	return faults.Tap(func(c faults.Call) (*http.Response, error) {
		r.mu.Lock()
		meddler := r.meddler
		r.mu.Unlock()
		if meddler == nil {
			return c.Send(next)
		}
		return meddler(p, c, func() (*http.Response, error) { return c.Send(next) })
	})
}

// Command publishes a command as a monolith does.
func (r *Rig) Command(c monolithapi.Command) {
	r.t.Helper()
	body, err := json.Marshal(c)
	require.NoError(r.t, err)
	require.NoError(r.t, r.SendCommand(r.t.Context(), c.PaymentID, body))
}

// NewDebit is a command for a new payment from an account, whose name is its fate.
func NewDebit(account string) monolithapi.Command {
	return monolithapi.Command{Action: monolithapi.Debit, PaymentID: uuid.NewString(), Merchant: Merchant, AmountCents: Cents, Account: account}
}

// Debit publishes a [NewDebit], and returns its id.
func (r *Rig) Debit(account string) string {
	r.t.Helper()
	c := NewDebit(account)
	r.Command(c)
	return c.PaymentID
}

// Undo publishes a void or a refund.
func (r *Rig) Undo(action monolithapi.Action, payment string) {
	r.t.Helper()
	r.Command(monolithapi.Command{Action: action, PaymentID: payment, Merchant: Merchant})
}

// Push sends an event to the standard source, and returns the reply's body.
func (r *Rig) Push(e monolithapi.Event) string {
	r.t.Helper()
	body, err := json.Marshal(e)
	require.NoError(r.t, err)
	status, reply, err := r.SendWebhook(r.t.Context(), body)
	require.NoError(r.t, err)
	require.Equal(r.t, http.StatusOK, status, "%s", reply)
	return string(reply)
}

// NewSettled is a provider's new payment.
func NewSettled() monolithapi.Event {
	e := monolithapi.Event{Type: monolithapi.Settled, PaymentID: uuid.NewString(), AmountCents: Cents}
	e.EventID = e.ID()
	return e
}

// Item reads an item, which may be nil.
func (r *Rig) Item(key store.Key) *store.Item {
	r.t.Helper()
	it, err := r.Store.Get(r.t.Context(), key)
	require.NoError(r.t, err)
	return it
}

// Parked lists all that is parked.
func (r *Rig) Parked() (items []*store.Item) {
	r.t.Helper()
	for key, err := range r.Store.Parked(r.t.Context(), "") {
		require.NoError(r.t, err)
		items = append(items, r.Item(key))
	}
	return items
}

// Retry reopens a parked item, for the sweeper to send.
func (r *Rig) Retry(key store.Key) {
	r.t.Helper()
	_, err := r.Store.Change(r.t.Context(), key, func(it *store.Item) bool { it.Reopen(r.Clock.Now()); return true })
	require.NoError(r.t, err)
}

// Logs returns all that the relay has logged.
func (r *Rig) Logs() string { return r.logs.tail(1 << 30) }

// Metric returns the values that the relay has written for a metric.
func (r *Rig) Metric(m resources.Metric) (values []float64) {
	for _, line := range r.metrics.all() {
		var fields map[string]json.RawMessage
		var written []float64
		if json.Unmarshal([]byte(line), &fields) == nil && json.Unmarshal(fields[m.Name], &written) == nil {
			values = append(values, written...)
		}
	}
	return values
}
