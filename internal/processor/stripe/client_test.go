package stripe_test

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
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/stripe"
	simulator "github.com/achrelay/achrelay/internal/simulator/stripe"
	"github.com/achrelay/achrelay/monolithapi"
)

// world is the adapter and a server, on one clock.
type world struct {
	*stripe.Client
	t       *testing.T
	sim     *simulator.Simulator
	elapsed atomic.Int64
}

// newWorld puts the simulator behind a handler of the test's, if it gives one.
func newWorld(t *testing.T, switches simulator.Switches, front func(http.ResponseWriter, *http.Request) (answered bool)) *world {
	w := &world{t: t}
	w.sim = simulator.New(simulator.Config{Now: w.now, Day: time.Hour, Switches: switches})
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if front == nil || !front(rw, r) {
			w.sim.ServeHTTP(rw, r)
		}
	}))
	t.Cleanup(server.Close)
	key := func(context.Context) (string, error) { return "sk_test_1", nil }
	w.Client = stripe.New(stripe.Config{URL: server.URL + "/", Key: key, Transport: server.Client().Transport, Now: w.now})
	return w
}

func (w *world) now() time.Time { return time.Unix(1799000000, w.elapsed.Load()) }

func (w *world) wait(d time.Duration) { w.elapsed.Add(int64(d)) }

func debit(account string) monolithapi.Command {
	return monolithapi.Command{Action: monolithapi.Debit, PaymentID: uuid.NewString(), Merchant: "acct_7", AmountCents: 125000, Account: account, SECCode: "WEB"}
}

func (w *world) submit(c monolithapi.Command) processor.Payment {
	w.t.Helper()
	p, err := w.Submit(w.t.Context(), c)
	require.NoError(w.t, err)
	return p
}

func reply(w http.ResponseWriter, status int, body string) bool {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
	return true
}

func TestWhatADebitSends(t *testing.T) {
	var sent []string
	w := newWorld(t, simulator.Switches{}, func(_ http.ResponseWriter, r *http.Request) bool {
		assert.NoError(t, r.ParseForm())
		assert.Empty(t, r.Header.Get("X-Stripe-Client-Telemetry"))
		sent = append(sent, strings.Join([]string{r.Method, r.URL.Path, r.Header.Get("Stripe-Account"), r.Header.Get("Idempotency-Key"), r.Form.Encode()}, " "))
		return false
	})
	short, long := debit("pm_1"), debit("cus_2/pm_2")
	long.Merchant = "self"
	w.submit(short)
	w.submit(long)
	const post = "POST /v1/payment_intents %s %s amount=125000&confirm=true&currency=usd&customer=%s&metadata%%5Bpayment_id%%5D=%[2]s" +
		"&payment_method=%[4]s&payment_method_types%%5B0%%5D=us_bank_account"
	assert.Equal(t, []string{
		"GET /v1/payment_methods/pm_1 acct_7  ",
		fmt.Sprintf(post, "acct_7", short.PaymentID, "cus_pm_1", "pm_1"),
		fmt.Sprintf(post, "", long.PaymentID, "cus_2", "pm_2"),
	}, sent)
}

func TestVet(t *testing.T) {
	for want, edits := range map[string][]func(*monolithapi.Command){
		processor.CodeUnsupported: {
			func(c *monolithapi.Command) { c.Action = monolithapi.Credit },
			func(c *monolithapi.Command) { c.AmountCents = 49 },
			func(c *monolithapi.Command) { c.AmountCents = 100_000_000 },
			func(c *monolithapi.Command) { c.SECCode = "TEL" },
		},
		processor.CodeInvalid: {
			func(c *monolithapi.Command) { c.Account = "cus_1/" },
			func(c *monolithapi.Command) { c.Account = "a/b/c" },
		},
	} {
		for _, edit := range edits {
			c := debit("pm_1")
			edit(&c)
			refusal := new(stripe.Client).Vet(c)
			require.NotNil(t, refusal, c)
			assert.Equal(t, want, refusal.Code)
		}
	}
}

func TestHowADebitsErrorsAreRead(t *testing.T) {
	const private = `"payment_method":{"id":"pm_1","billing_details":{"name":"Client 7"}}`
	sentinels := []error{processor.ErrNotSent, processor.ErrDenied, processor.ErrNeedsPerson, processor.ErrUnfinished}
	for _, c := range []struct {
		status   int
		problem  string
		declined string
		want     error // with no decline either, the outcome is unknown
	}{
		{400, `"type":"invalid_request_error","code":"amount_too_large"`, "amount_too_large", nil},
		{400, `"type":"invalid_request_error","code":"resource_missing","param":"payment_method"`, "resource_missing", nil},
		{402, `"type":"card_error","code":"card_declined","decline_code":"insufficient_funds"`, "insufficient_funds", nil},
		{400, `"type":"invalid_request_error","param":"payment_method_types"`, "", processor.ErrDenied},
		{403, `"type":"invalid_request_error","code":"account_invalid"`, "", processor.ErrDenied},
		{400, `"type":"idempotency_error"`, "", processor.ErrNeedsPerson},
		{429, `"type":"invalid_request_error","code":"lock_timeout"`, "", processor.ErrNotSent},
		{500, `"type":"api_error"`, "", processor.ErrUnfinished},
		{409, `"type":"idempotency_error","code":"idempotency_key_in_use"`, "", nil},
		{404, `"type":"invalid_request_error"`, "", nil},
		{424, `"type":"api_error"`, "", nil},
		{503, `"type":"api_error"`, "", nil},
		{400, `"type":7`, "", nil},
	} {
		var requests atomic.Int32
		w := newWorld(t, simulator.Switches{}, func(rw http.ResponseWriter, _ *http.Request) bool {
			requests.Add(1)
			return reply(rw, c.status, `{"error":{`+c.problem+","+private+`}}`)
		})
		p, err := w.Submit(t.Context(), debit("cus_1/pm_1"))
		assert.EqualValues(t, 1, requests.Load(), c)
		if c.declined != "" {
			require.NoError(t, err, c)
			assert.Equal(t, processor.Declined, p.Status)
			assert.Equal(t, c.declined, p.Code)
			continue
		}
		require.Error(t, err, c)
		assert.NotContains(t, err.Error(), "Client 7")
		for _, sentinel := range sentinels {
			assert.Equal(t, errors.Is(c.want, sentinel), errors.Is(err, sentinel), "%v: %v", c, err)
		}
	}
}

func TestAConnectionThatDiesIsNotRetried(t *testing.T) {
	var posts atomic.Int32
	w := newWorld(t, simulator.Switches{}, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost && posts.Add(1) == 1 {
			_, _ = io.Copy(io.Discard, r.Body)
			panic(http.ErrAbortHandler)
		}
		return false
	})
	_, err := w.Submit(t.Context(), debit("pm_1")) // its GET leaves a connection to reuse
	require.Error(t, err)
	assert.NotErrorIs(t, err, processor.ErrNotSent)
	assert.EqualValues(t, 1, posts.Load())
}

func TestALookupAndAReportReadEveryPage(t *testing.T) {
	w := newWorld(t, simulator.Switches{SearchLag: time.Hour}, nil)
	first := debit("cus_1/pm_1")
	want := w.submit(first)
	for range 210 {
		w.submit(debit(first.Account))
	}
	for _, account := range []string{first.Account, ""} {
		p, err := w.Lookup(t.Context(), processor.Query{PaymentID: first.PaymentID, Merchant: first.Merchant, Account: account})
		require.NoError(t, err)
		assert.Equal(t, want, p)
	}
	report, err := w.Report(t.Context(), first.Merchant, w.now(), w.now())
	require.NoError(t, err)
	require.Len(t, report.Facts, 211)
	assert.Equal(t, first.PaymentID, report.Facts[0].PaymentID, "oldest first")
}

func TestAListWithNoEndIsNoMiss(t *testing.T) {
	page := `{"has_more":true,"data":[` + strings.Repeat(`{"id":"pi_1"},`, 99) + `{"id":"pi_1"}]}`
	w := newWorld(t, simulator.Switches{}, func(rw http.ResponseWriter, _ *http.Request) bool { return reply(rw, http.StatusOK, page) })
	_, err := w.Lookup(t.Context(), processor.Query{PaymentID: uuid.NewString(), Merchant: "self", Account: "cus_1/pm_1"})
	assert.ErrorIs(t, err, processor.ErrNeedsPerson)
}

func TestADeletedCustomersPaymentIsStillFound(t *testing.T) {
	w := newWorld(t, simulator.Switches{}, func(rw http.ResponseWriter, r *http.Request) bool {
		return r.URL.Query().Has("customer") && reply(rw, http.StatusBadRequest, `{"error":{"code":"resource_missing","param":"customer"}}`)
	})
	c := debit("cus_1/pm_1")
	want := w.submit(c)
	p, err := w.Lookup(t.Context(), processor.Query{PaymentID: c.PaymentID, Merchant: c.Merchant, Account: c.Account, Since: w.now()})
	require.NoError(t, err)
	assert.Equal(t, want, p)
}

func TestTwinsFromAForgottenKey(t *testing.T) {
	w := newWorld(t, simulator.Switches{}, nil)
	c := debit("cus_1/acct-declined")
	q := processor.Query{PaymentID: c.PaymentID, Merchant: c.Merchant, Ref: w.submit(c).Ref}
	c.Account = "cus_1/pm_1"
	_, err := w.Submit(t.Context(), c)
	require.ErrorIs(t, err, processor.ErrNeedsPerson, "the key is still known")

	w.wait(25 * time.Hour)
	live := w.submit(c)
	p, err := w.Lookup(t.Context(), q)
	require.NoError(t, err)
	assert.Equal(t, live, p, "a live payment outranks a declined twin")

	w.wait(25 * time.Hour)
	w.submit(c)
	_, err = w.Lookup(t.Context(), q)
	assert.ErrorIs(t, err, processor.ErrNeedsPerson)
	assert.Equal(t, 2, w.sim.Books()[c.PaymentID].Live)
}

func TestALookupByReference(t *testing.T) {
	w := newWorld(t, simulator.Switches{}, nil)
	ours, legacy := debit("pm_1"), debit("pm_2")
	legacy.PaymentID = "order-17"
	oursRef, legacyRef, other := w.submit(ours).Ref, w.submit(legacy).Ref, uuid.NewString()
	for q, want := range map[processor.Query]string{
		{Ref: oursRef}: ours.PaymentID, {Ref: legacyRef}: "", {Ref: "pi_none"}: "", {Ref: legacyRef, PaymentID: other}: other,
	} {
		q.Merchant = ours.Merchant
		p, err := w.Lookup(t.Context(), q)
		require.NoError(t, err)
		assert.Equal(t, want, p.ID, q)
	}
	_, err := w.Lookup(t.Context(), processor.Query{Ref: oursRef, PaymentID: other, Merchant: ours.Merchant})
	assert.ErrorIs(t, err, processor.ErrNeedsPerson)
}

func TestOnlyADisputeThatTookTheMoneyIsAReturn(t *testing.T) {
	var disputes atomic.Value
	w := newWorld(t, simulator.Switches{}, func(rw http.ResponseWriter, r *http.Request) bool {
		return r.URL.Path == "/v1/disputes" && reply(rw, http.StatusOK, fmt.Sprintf(`{"data":[%s]}`, disputes.Load()))
	})
	c := debit("pm_1")
	w.submit(c)
	w.wait(3 * time.Hour)
	whole := func(fields string) string { return `{"amount":125000,"status":` + fields + `}` }
	for list, want := range map[string]processor.Status{
		whole(`"warning_needs_response"`): processor.Settled,
		whole(`"warning_closed"`):         processor.Settled,
		whole(`"prevented"`):              processor.Settled,
		whole(`"needs_response"`):         processor.Returned,
		whole(`"lost"`):                   processor.Returned,
		whole(`"won"`):                    processor.Recovered,
		whole(`"novel","balance_transactions":[{"amount":-125000}]`): processor.Returned,
		whole(`"lost"`) + "," + whole(`"won"`):                       processor.Returned,
		whole(`"lost"`) + "," + whole(`"lost"`):                      processor.Missing,
		`{"amount":100,"status":"lost"}`:                             processor.Missing,
	} {
		disputes.Store(list)
		p, err := w.Lookup(t.Context(), processor.Query{PaymentID: c.PaymentID, Merchant: c.Merchant})
		if want == processor.Missing {
			assert.ErrorIs(t, err, processor.ErrNeedsPerson, list)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, want, p.Status, list)
	}
}
