package stripe_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/simulator/stripe"
)

const debit = "currency=usd&confirm=true&customer=cus_1&payment_method=pm_1&payment_method_types[0]=us_bank_account&metadata[payment_id]=p1&amount="

func call(sim *stripe.Simulator, method, target, key, form string) *httptest.ResponseRecorder {
	req := httptest.NewRequest(method, target, strings.NewReader(form))
	req.Header = http.Header{"Authorization": {"Bearer sk"}, "Content-Type": {"application/x-www-form-urlencoded"}, "Idempotency-Key": {key}}
	recorder := httptest.NewRecorder()
	sim.ServeHTTP(recorder, req)
	return recorder
}

func pay(sim *stripe.Simulator, cents string) *httptest.ResponseRecorder {
	return call(sim, http.MethodPost, "/v1/payment_intents", "key", debit+cents)
}

// run gives a test a simulator on a clock that sleeping moves at once.
func run(t *testing.T, switches stripe.Switches, test func(*testing.T, *stripe.Simulator)) {
	synctest.Test(t, func(t *testing.T) { test(t, stripe.New(stripe.Config{Switches: switches})) })
}

func TestAKeyIsReplayedForADayAndThenDebitsAgain(t *testing.T) {
	run(t, stripe.Switches{}, func(t *testing.T, sim *stripe.Simulator) {
		assert.Contains(t, pay(sim, "1").Body.String(), "amount_too_small", "which is not stored")
		first := pay(sim, "100")
		require.Equal(t, http.StatusOK, first.Code)
		assert.Contains(t, pay(sim, "101").Body.String(), "idempotency_error")

		time.Sleep(24*time.Hour - time.Second)
		replay := pay(sim, "100")
		assert.Equal(t, first.Body.String(), replay.Body.String())
		assert.Equal(t, "true", replay.Header().Get("Idempotent-Replayed"))
		assert.Equal(t, 1, sim.Books()["p1"].Live)

		time.Sleep(time.Second)
		assert.NotEqual(t, first.Body.String(), pay(sim, "100").Body.String())
		assert.Equal(t, 2, sim.Books()["p1"].Live)
		assert.Equal(t, 5, sim.Books()["p1"].SubmitCalls)
	})
}

func TestA500IsReplayedThoughThePaymentIsFinishedLater(t *testing.T) {
	run(t, stripe.Switches{AbandonRate: 1, FinishAfter: time.Hour}, func(t *testing.T, sim *stripe.Simulator) {
		assert.Equal(t, http.StatusInternalServerError, pay(sim, "100").Code)
		assert.Empty(t, sim.Books())
		sim.SetSwitches(stripe.Switches{})
		time.Sleep(2 * time.Hour)
		assert.Equal(t, http.StatusInternalServerError, pay(sim, "100").Code)
		assert.EqualValues(t, 100, sim.Books()["p1"].NetCents)
	})
}

func TestAKeyInUseIs409(t *testing.T) {
	run(t, stripe.Switches{Latency: time.Second}, func(t *testing.T, sim *stripe.Simulator) {
		var first sync.WaitGroup
		first.Go(func() { assert.Equal(t, http.StatusOK, pay(sim, "100").Code) })
		synctest.Wait()
		assert.Equal(t, http.StatusConflict, pay(sim, "100").Code)
		first.Wait()
		assert.Equal(t, http.StatusOK, pay(sim, "100").Code)
		assert.Equal(t, 1, sim.Books()["p1"].Live)
	})
}

func TestA429IsNotStored(t *testing.T) {
	run(t, stripe.Switches{RequestsPerSecond: 1}, func(t *testing.T, sim *stripe.Simulator) {
		assert.Equal(t, http.StatusOK, call(sim, http.MethodGet, "/v1/events", "", "").Code)
		assert.Equal(t, http.StatusTooManyRequests, pay(sim, "100").Code)
		time.Sleep(time.Second)
		assert.Equal(t, http.StatusOK, pay(sim, "100").Code)
	})
}

func TestEventsAreKeptThirtyDays(t *testing.T) {
	run(t, stripe.Switches{}, func(t *testing.T, sim *stripe.Simulator) {
		pay(sim, "100")
		time.Sleep(29 * 24 * time.Hour)
		newest := call(sim, http.MethodGet, "/v1/events?limit=1", "", "").Body.String()
		assert.Contains(t, newest, "payment_intent.succeeded")
		assert.Contains(t, newest, `"has_more":true`)
		time.Sleep(2 * 24 * time.Hour)
		assert.Contains(t, call(sim, http.MethodGet, "/v1/events", "", "").Body.String(), `"data":[]`)
	})
}
