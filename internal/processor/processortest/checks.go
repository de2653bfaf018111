package processortest

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/monolithapi"
)

var checks = map[string]func(*world){
	"a debit settles":                           aDebitSettles,
	"a repeat returns the original":             aRepeatReturnsTheOriginal,
	"a lost reply is found by a lookup":         aLostReplyIsFound,
	"a decline is no error":                     aDeclineIsNoError,
	"a miss is no error":                        aMissIsNoError,
	"a failed lookup is no miss":                aFailedLookupIsNoMiss,
	"errors promise only what is sure":          errorsPromiseOnlyWhatIsSure,
	"a wrong secret is denied, and not quoted":  aWrongSecretIsDenied,
	"a void works in time, and not after":       aVoidWorksInTime,
	"a refund is told once it is paid":          aRefundIsToldOncePaid,
	"reports make up for webhooks":              reportsMakeUpForWebhooks,
	"vetting makes no call":                     vettingMakesNoCall,
	"a ping tells whether the processor is up":  aPingTells,
	"a payment is found by its UUID alone, too": foundByUUIDAlone,
}

func aDebitSettles(w *world) {
	c := w.debit("acct-ok")
	p, err := w.adapter.Submit(w.Context(), c)
	require.NoError(w, err)
	require.NotEmpty(w, p.Ref)
	assert.Equal(w, []monolithapi.Event{{
		Type: monolithapi.Submitted, PaymentID: c.PaymentID, Merchant: c.Merchant, AmountCents: c.AmountCents, Processor: w.Processor, ProcessorRef: p.Ref,
	}}, p.Facts())
	assert.Equal(w, p.Facts(), w.lookup(c).Facts())
	assert.False(w, w.lookup(c).Funded())
	w.wait(3 * Day)
	assert.True(w, w.lookup(c).Funded())
}

func aRepeatReturnsTheOriginal(w *world) {
	c := w.submit("acct-ok")
	again, err := w.adapter.Submit(w.Context(), c)
	require.NoError(w, err)
	assert.Equal(w, w.lookup(c).Ref, again.Ref)
	assert.Equal(w, 1, w.taken(c.PaymentID))
}

// requireUnknown fails for an error that claims to know how a write went.
func requireUnknown(w *world, err error) {
	w.Helper()
	require.Error(w, err)
	for _, sure := range []error{processor.ErrNotSent, processor.ErrDenied, processor.ErrRefused, processor.ErrTooLate, processor.ErrPending} {
		require.NotErrorIs(w, err, sure)
	}
}

func aLostReplyIsFound(w *world) {
	c := w.debit("acct-ok")
	w.fault = w.loseReplies
	_, err := w.adapter.Submit(w.Context(), c)
	requireUnknown(w, err)
	w.fault = nil
	w.wait(25 * time.Hour)
	assert.True(w, w.lookup(c).Live())
	assert.Equal(w, 1, w.taken(c.PaymentID))
}

func foundByUUIDAlone(w *world) {
	c := w.submit("acct-ok")
	for _, age := range []time.Duration{0, 40 * 24 * time.Hour} {
		w.wait(age)
		p, err := w.adapter.Lookup(w.Context(), processor.Query{PaymentID: c.PaymentID, Merchant: c.Merchant})
		require.NoError(w, err)
		assert.True(w, p.Live(), "after %s", age)
	}
}

func aDeclineIsNoError(w *world) {
	c := w.debit("acct-declined")
	p, err := w.adapter.Submit(w.Context(), c)
	require.NoError(w, err)
	assert.Equal(w, processor.Declined, p.Status)
	assert.NotEmpty(w, p.Code)
	w.wait(3 * Day)
	assert.False(w, w.lookup(c).Live())
	assert.Equal(w, []monolithapi.EventType{monolithapi.Rejected}, slices.Compact(w.told(c)))
}

func aMissIsNoError(w *world) {
	c := w.submit("acct-ok")
	assert.Equal(w, processor.Missing, w.lookup(w.debit("acct-ok")).Status)
	c.Merchant = w.OtherMerchant
	assert.Equal(w, processor.Missing, w.lookup(c).Status)
}

// aFailedLookupIsNoMiss breaks each of a lookup's requests in turn.
func aFailedLookupIsNoMiss(w *world) {
	c := w.debit("acct-ok")
	w.lookup(c)
	for broken := range w.requests {
		w.requests = 0
		w.fault = func(req *http.Request) (*http.Response, error) {
			if w.requests == broken+1 {
				return answer(req, http.StatusNotFound), nil
			}
			return w.network.RoundTrip(req)
		}
		_, err := w.adapter.Lookup(w.Context(), w.query(c))
		assert.Error(w, err, "request %d", broken+1)
	}
}

func errorsPromiseOnlyWhatIsSure(w *world) {
	c := w.submit("acct-ok")
	p := w.lookup(c)
	for _, write := range []func() error{
		func() error { _, err := w.adapter.Submit(w.Context(), w.debit("acct-ok")); return err },
		func() error { return w.adapter.Void(w.Context(), p) },
		func() error { return w.adapter.Refund(w.Context(), p) },
	} {
		w.fault = refuseConnections
		assert.ErrorIs(w, write(), processor.ErrNotSent)
		w.answerWrites(http.StatusTooManyRequests)
		assert.ErrorIs(w, write(), processor.ErrNotSent)
		for _, status := range []int{http.StatusOK, http.StatusBadRequest, http.StatusInternalServerError, http.StatusBadGateway} {
			w.answerWrites(status)
			requireUnknown(w, write())
		}
		w.fault = w.loseReplies
		requireUnknown(w, write())
	}
}

func aWrongSecretIsDenied(w *world) {
	const wrong = "sk_test_TheWrongSecret"
	require.NoError(w, w.adapter.Check(w.Context(), w.Merchant))
	denied, c := w.Open(w.url, wrong, w, w.now), w.debit("acct-ok")
	_, submitErr := denied.Submit(w.Context(), c)
	_, lookupErr := denied.Lookup(w.Context(), w.query(c))
	for _, err := range []error{submitErr, lookupErr, denied.Check(w.Context(), w.Merchant)} {
		require.ErrorIs(w, err, processor.ErrDenied)
		assert.NotContains(w, err.Error(), wrong)
	}
	assert.NoError(w, denied.Ping(w.Context()))
}

func aVoidWorksInTime(w *world) {
	early, late := w.submit("acct-ok"), w.submit("acct-ok")
	stale := w.lookup(late)
	require.True(w, stale.Voidable())
	require.NoError(w, w.adapter.Void(w.Context(), w.lookup(early)))
	assert.Equal(w, processor.Voided, w.lookup(early).Status)

	w.wait(Day + Day/2)
	err := w.adapter.Void(w.Context(), stale)
	known := errors.Is(err, processor.ErrTooLate) || errors.Is(err, processor.ErrRefused) && !w.lookup(late).Voidable()
	assert.True(w, known, "the void or a lookup must show that it is too late: %v", err)
	w.wait(Day)
	assert.True(w, w.lookup(late).Funded())
	assert.Contains(w, w.told(early), monolithapi.Voided)
	assert.NotContains(w, w.told(early), monolithapi.Settled)
}

func aRefundIsToldOncePaid(w *world) {
	c := w.submit("acct-ok")
	w.wait(3 * Day)
	assert.NotContains(w, w.told(c), monolithapi.Refunded)
	if err := w.adapter.Refund(w.Context(), w.lookup(c)); err != nil {
		require.ErrorIs(w, err, processor.ErrPending)
		assert.True(w, w.lookup(c).Refunding)
		assert.NotContains(w, w.told(c), monolithapi.Refunded)
	}
	w.wait(3 * Day)
	assert.Contains(w, w.told(c), monolithapi.Refunded)
}

func reportsMakeUpForWebhooks(w *world) {
	const settled, returned, recovered = monolithapi.Settled, monolithapi.Returned, monolithapi.Recovered
	for account, want := range map[string]struct {
		status    processor.Status
		told, not []monolithapi.EventType
	}{
		"acct-ok":            {processor.Settled, []monolithapi.EventType{settled}, []monolithapi.EventType{returned}},
		"acct-held":          {processor.Held, []monolithapi.EventType{monolithapi.Held}, []monolithapi.EventType{settled}},
		"acct-R01":           {processor.Returned, []monolithapi.EventType{returned}, []monolithapi.EventType{settled, monolithapi.Rejected}},
		"acct-R10-late":      {processor.Returned, []monolithapi.EventType{settled, returned}, []monolithapi.EventType{recovered}},
		"acct-R01-recovered": {processor.Recovered, []monolithapi.EventType{returned, recovered}, nil},
	} {
		c := w.submit(account)
		w.wait(10 * Day)
		assert.Equal(w, want.status, w.lookup(c).Status, account)
		told := w.told(c)
		assert.Subset(w, told, want.told, account)
		for _, never := range want.not {
			assert.NotContains(w, told, never, account)
		}
	}
	assert.True(w, w.adapter.LookBack(w.now()).Before(w.began))
}

func vettingMakesNoCall(w *world) {
	c := w.debit("acct-ok")
	assert.Nil(w, w.adapter.Vet(c))
	assert.Nil(w, w.adapter.Vet(monolithapi.Command{Action: monolithapi.Void, PaymentID: c.PaymentID, Merchant: c.Merchant}))
	assert.Zero(w, w.requests)
}

func aPingTells(w *world) {
	assert.NoError(w, w.adapter.Ping(w.Context()))
	w.fault = refuseConnections
	assert.Error(w, w.adapter.Ping(w.Context()))
	w.fault = func(req *http.Request) (*http.Response, error) {
		return answer(req, http.StatusServiceUnavailable), nil
	}
	assert.Error(w, w.adapter.Ping(w.Context()))
}
