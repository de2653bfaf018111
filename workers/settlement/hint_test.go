package settlement_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/processor/adapters"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

func TestAReturnHasItsCodeAlthoughTheHintCameFirst(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Set(map[string]string{"ACHRELAY_REPORT_INTERVAL": "1h"}))
	r.Run(sandbox.Submission, sandbox.Settlement, sandbox.Sweeper)
	id := r.Debit("acct-R10-late")
	r.Await("the hint to ask for a report", func() bool {
		story, err := r.Store.Story(t.Context(), id)
		require.NoError(t, err)
		for _, it := range story {
			if it.Hint != nil && it.Hint.Awaits == monolithapi.Returned {
				return true
			}
		}
		return false
	})
	assert.NotContains(t, r.Endpoint.Facts(id), "returned")

	r.Run(sandbox.Reconciler)
	returned := r.AwaitEvent(id, "returned")
	assert.Equal(t, "R10", returned.Code)
	assert.Equal(t, 1, returned.Sequence)
	assert.EqualValues(t, rig.Cents, returned.AmountCents)

	// From here on only a hint can make the report due.
	assert.Equal(t, "R01", r.AwaitEvent(r.Debit("acct-R01"), "returned").Code)
	r.AwaitEvent(r.Debit("acct-noc"), "account_changed:C01")
}

func TestALookupStandsInForAReportThatNeverShowsTheReturn(t *testing.T) {
	t.Parallel()
	r := rig.New(t, func(o *sandbox.Options) { o.Switches.FilterByCreated = true })
	r.Run()
	id := r.Debit("acct-R10-late1")
	r.AwaitEvent(id, "settled")
	r.Clock.Jump(12 * time.Hour)
	r.AwaitRest()
	r.Clock.Jump(13 * time.Hour)
	assert.Empty(t, r.AwaitEvent(id, "returned").Code, "no code is invented")
}

func sendHint(t *testing.T, r *rig.Rig, payment string) store.Key {
	in, err := inbox.New(r.Host, r.Store)
	require.NoError(t, err)
	it, err := in.Accept(t.Context(), in.Hint("profitstars", payment, []byte(uuid.NewString()), store.Hint{Merchant: "700"}))
	require.NoError(t, err)
	return it.Key
}

func TestAHintOfNoPaymentIsIgnoredAndEnrolsNoMerchant(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Run()
	r.AwaitItem(sendHint(t, r, uuid.NewString()), func(it *store.Item) bool { return it.State == store.Done })
	merchants, err := r.Store.Merchants(t.Context())
	require.NoError(t, err)
	assert.Empty(t, merchants)
}

func TestALivePaymentAfterItsRejectionIsParked(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Run()
	c := rig.NewDebit("acct-ok")
	c.SECCode, c.NotAfter = "WEB", time.Now().Add(-time.Hour)
	r.Command(c)
	r.AwaitEvent(c.PaymentID, "rejected")

	elsewhere, _, err := adapters.Open(t.Context(), r.Host)
	require.NoError(t, err)
	_, err = elsewhere.Submit(t.Context(), c)
	require.NoError(t, err)
	r.AwaitRest()
	require.NotEmpty(t, r.Parked())
	for _, it := range r.Parked() {
		assert.Equal(t, store.LiveAfterFinal, it.Cause)
	}
	assert.Equal(t, []string{"rejected"}, r.Endpoint.Facts(c.PaymentID))
}

func TestEventsFlowWhileTheProcessorHangs(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Set(map[string]string{"ACHRELAY_PROCESSOR_TIMEOUT": "500ms"}))
	r.Meddle(func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if c.Link == faults.Processor {
			return c.Hang()
		}
		return send()
	})
	var hints []store.Key
	for range 100 {
		hints = append(hints, sendHint(t, r, uuid.NewString()))
	}
	r.Run(sandbox.Settlement)
	e := rig.NewSettled()
	r.Push(e)
	r.AwaitEvent(e.PaymentID, "settled")
	for _, key := range hints {
		it := r.AwaitItem(key, func(it *store.Item) bool { return it.Retries > 0 })
		assert.Empty(t, it.Strikes, "an outage is not held against a hint")
	}
}
