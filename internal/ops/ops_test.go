package ops_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/examples/monolith"
	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

func TestMain(m *testing.M) { rig.Main(m) }

func start(t *testing.T, adjust ...func(*sandbox.Options)) (*rig.Rig, *ops.Operator) {
	t.Helper()
	t.Parallel()
	r := rig.New(t, adjust...)
	o, err := ops.New(r.Host, "on-call")
	require.NoError(t, err)
	return r, o
}

func exampleMonolith(o *sandbox.Options) { delete(o.Env, sandbox.MonolithURL) }

// invoice returns a checkout for a new invoice of the example monolith.
func invoice(t *testing.T, r *rig.Rig) monolith.Checkout {
	t.Helper()
	firm, err := r.Monolith.AddFirm(t.Context(), monolith.Firm{Name: "Firm A", OperatingMerchant: rig.Merchant, TrustMerchant: "700/702"})
	require.NoError(t, err)
	client, err := r.Monolith.AddClient(t.Context(), monolith.Client{FirmID: firm, Name: "Client 7"})
	require.NoError(t, err)
	id, err := r.Monolith.AddInvoice(t.Context(), client, rig.Cents)
	require.NoError(t, err)
	return monolith.Checkout{ClientID: client, InvoiceIDs: []string{id}, AmountCents: rig.Cents, Account: "acct-1"}
}

func park(t *testing.T, r *rig.Rig, cause store.Cause, at time.Time) store.Key {
	t.Helper()
	e := rig.NewSettled()
	it := r.Store.NewItem(resources.Events, store.StandardSource, store.EventKey(e))
	it.Event = &e
	it.Park(at, cause, "no")
	_, err := r.Store.Create(t.Context(), it)
	require.NoError(t, err)
	return it.Key
}

func isParked(it *store.Item) bool { return it.State == store.Parked }

func TestRetryingTwiceDeliversTwiceWithOneEffect(t *testing.T) {
	r, o := start(t, exampleMonolith)
	var deliveries atomic.Int32
	// The monolith books each copy, and the relay hears the first two refused.
	r.Meddle(func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
		resp, err := send()
		if c.Link != faults.Monolith || !bytes.Contains(c.Body, []byte(`:settled"`)) || deliveries.Add(1) > 2 {
			return resp, err
		}
		faults.Discard(resp, err)
		return c.Answer(http.StatusUnprocessableEntity, `{"event_id":"`+c.Subject+`:settled","error":"no"}`), nil
	})
	sweeper := r.Run()[sandbox.Sweeper]
	id, err := r.Monolith.Checkout(t.Context(), invoice(t, r))
	require.NoError(t, err)
	key := store.FactKey(id, monolithapi.Settled)
	r.AwaitItem(key, isParked)
	sweeper.Stop() // so that only a retry's own message can deliver it

	for _, then := range []store.State{store.Parked, store.Done} {
		_, err := o.Retry(t.Context(), ops.Only(key), nil)
		require.NoError(t, err)
		r.AwaitItem(key, func(it *store.Item) bool { return it.State == then })
	}
	assert.EqualValues(t, 3, deliveries.Load())
	payments, err := r.Monolith.Payments(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, rig.Cents, payments[0].NetCents)
	require.NoError(t, r.Monolith.Verify(t.Context()))
	_, err = o.Retry(t.Context(), ops.Only(key), nil)
	assert.ErrorIs(t, err, ops.ErrRefused)

	p, err := o.Trace(t.Context(), r.Item(store.FactKey(id, monolithapi.Submitted)).Event.ProcessorRef)
	require.NoError(t, err)
	var byOperator []string
	for _, step := range p.Timeline {
		if step.By == "on-call" {
			byOperator = append(byOperator, step.Subject+" "+step.What)
		}
	}
	assert.Equal(t, []string{"settled retried", "settled retried"}, byOperator)
}

func TestDiscardingAnUnsentDebitUnlocksItsInvoice(t *testing.T) {
	r, o := start(t, exampleMonolith)
	r.Processor.SetUnknown(700, 701, true) // so the merchant is held
	r.Run()
	checkout := invoice(t, r)
	id, err := r.Monolith.Checkout(t.Context(), checkout)
	require.NoError(t, err)
	key := store.CommandKey(id, monolithapi.Debit)
	r.AwaitItem(key, func(it *store.Item) bool { return it.Retries > 0 })
	_, err = r.Monolith.Checkout(t.Context(), checkout)
	require.ErrorIs(t, err, monolith.ErrInvoiceLocked)
	_, err = o.Discard(t.Context(), ops.Only(key), " ", nil)
	require.ErrorIs(t, err, ops.ErrRefused)

	r.Await("the discard", func() bool { // it is refused during each try of the hold
		_, err := o.Discard(t.Context(), ops.Only(key), "paid by check", nil)
		return err == nil
	})
	it := r.AwaitItem(key, func(it *store.Item) bool { return it.State == store.Discarded })
	assert.Equal(t, "discarded", it.Journal.Outcome[0].Code)
	r.Await("the invoice to unlock", func() bool { _, err := r.Monolith.Checkout(t.Context(), checkout); return err == nil })
	assert.Zero(t, r.Processor.Books()[id].Live)
}

func TestDiscardingADeadLetterRejectsItsDebit(t *testing.T) {
	r, o := start(t)
	c := rig.NewDebit("acct-1")
	body, err := json.Marshal(c)
	require.NoError(t, err)
	it := r.Store.NewItem(resources.Commands, "dead-letter queue", store.BodyKey(c.PaymentID, store.DeadLetter, body))
	it.ParkBody(store.DeadLetter, body, "crashed")
	_, err = r.Store.Create(t.Context(), it)
	require.NoError(t, err)
	r.Run()
	_, err = o.Discard(t.Context(), ops.Only(it.Key), "too old", nil)
	require.NoError(t, err)
	assert.Equal(t, "discarded", r.AwaitEvent(c.PaymentID, "rejected").Code)
	assert.Empty(t, r.Processor.Books())
}

// doubt leaves a debit in doubt, with no worker running.
func doubt(t *testing.T, r *rig.Rig) store.Key {
	t.Helper()
	r.Drop(faults.ErrLost, faults.Call.Submits)
	worker := r.Run(sandbox.Submission)[sandbox.Submission]
	key := store.CommandKey(r.Debit("acct-1"), monolithapi.Debit)
	r.AwaitItem(key, func(it *store.Item) bool {
		return it.Journal.InDoubt() && it.History[len(it.History)-1].What == "put off"
	})
	worker.Stop()
	r.Meddle(nil)
	return key
}

func TestADoubtMustBeResolvedBeforeADiscard(t *testing.T) {
	r, o := start(t, rig.Set(map[string]string{"ACHRELAY_QUIET_PERIOD": "15m"}))
	key := doubt(t, r)
	_, err := o.Discard(t.Context(), ops.Only(key), "too slow", nil)
	require.ErrorContains(t, err, "resolve the doubt first")
	verdict := ops.Verdict{Discard: true, Note: "case 1"}
	require.ErrorContains(t, o.Resolve(t.Context(), key, verdict), "may still be on its way")

	r.Clock.Jump(16 * time.Minute)
	require.NoError(t, o.Resolve(t.Context(), key, verdict))
	r.Run()
	assert.Equal(t, "discarded", r.AwaitEvent(key.Payment, "rejected").Code)
	assert.Empty(t, r.Processor.Books())
	assert.ErrorContains(t, o.Resolve(t.Context(), key, verdict), "not in doubt")
}

func TestADebitThatArrivedIsToldAndNotSentAgain(t *testing.T) {
	r, o := start(t, rig.Set(map[string]string{"ACHRELAY_QUIET_PERIOD": "15m"}))
	key := doubt(t, r)
	for _, bad := range []ops.Verdict{{Arrived: true, Note: "n"}, {Arrived: true, Ref: "T:1"}, {Arrived: true, Ref: "T:\x1b", Note: "n"}} {
		require.ErrorIs(t, o.Resolve(t.Context(), key, bad), ops.ErrRefused)
	}
	require.NoError(t, o.Resolve(t.Context(), key, ops.Verdict{Arrived: true, Ref: "T:1", Note: "case 1"}))
	_, err := o.Discard(t.Context(), ops.Only(key), "too slow", nil)
	require.ErrorContains(t, err, "its outcome is known")
	r.Run()
	e := r.AwaitEvent(key.Payment, "submitted")
	assert.Equal(t, []any{"T:1", rig.Merchant, int64(rig.Cents), "profitstars"}, []any{e.ProcessorRef, e.Merchant, e.AmountCents, e.Processor})
	assert.Empty(t, r.Processor.Books())
}

func TestARefundInDoubt(t *testing.T) {
	for refunds, verdict := range []ops.Verdict{{Arrived: true, Ref: "T:2", Note: "case 2"}, {Note: "case 2"}} {
		t.Run(fmt.Sprint("arrived=", verdict.Arrived), func(t *testing.T) {
			r, o := start(t)
			r.Drop(faults.ErrLost, faults.Call.Refunds)
			r.Run()
			id := r.Debit("acct-1")
			r.Undo(monolithapi.Refund, id)
			key := r.AwaitParked(store.InDoubt).Key
			r.Meddle(nil)
			_, err := o.Retry(t.Context(), ops.Only(key), nil)
			require.NoError(t, err)
			require.True(t, r.AwaitItem(key, isParked).Journal.InDoubt(), "a retry never clears a doubt")

			require.NoError(t, o.Resolve(t.Context(), key, verdict))
			assert.EqualValues(t, rig.Cents, r.AwaitEvent(id, "refunded").AmountCents)
			assert.Equal(t, refunds, r.Processor.Books()[id].RefundCalls)
		})
	}
}

func TestPausedWorkWaitsAndIsCounted(t *testing.T) {
	r, o := start(t)
	settlement := ops.Target{Worker: ops.Settlement}
	for _, want := range []bool{true, false} {
		changed, err := o.Pause(t.Context(), settlement, "upgrade")
		require.NoError(t, err)
		require.Equal(t, want, changed)
	}
	r.Run()
	older, newer := rig.NewSettled(), rig.NewSettled()
	r.Push(older)
	r.Push(newer)
	var s *ops.Status
	r.Await("the queue to empty", func() bool {
		var err error
		s, err = o.Status(t.Context())
		require.NoError(t, err)
		return s.Settlement.Queue.Waiting+s.Settlement.Queue.InFlight == 0 && s.Submission.Running()
	})
	assert.Equal(t, ops.Count{N: 2}, s.Settlement.Backlog())
	assert.Equal(t, older.PaymentID, s.Settlement.Oldest.Payment)
	assert.False(t, s.Settlement.OldestAtLeast)
	require.Len(t, s.Concerns, 1)
	assert.Regexp(t, "^on-call paused it .*: upgrade$", s.Concerns[0].Why)
	assert.Zero(t, r.Endpoint.Tries(older.EventID))

	_, err := o.Resume(t.Context(), settlement, "")
	require.NoError(t, err)
	r.AwaitEvent(older.PaymentID, "settled")
	s, err = o.Status(t.Context())
	require.NoError(t, err)
	require.Len(t, s.Actions, 2)
	assert.Equal(t, "resumed settlement", s.Actions[0].What)
}

func TestOldestAgeSeesSweptWorkAndAdmitsItsLimit(t *testing.T) {
	r, o := start(t)
	add := func() *store.Item {
		it, err := r.Store.Create(t.Context(), r.Store.NewItem(resources.Events, "test", store.Key{Payment: uuid.NewString(), Name: "hint#1"}))
		require.NoError(t, err)
		return it
	}
	oldest := add()
	require.NoError(t, r.Store.MarkSwept(t.Context(), store.Dated{Key: oldest.Key, At: oldest.Due}))
	r.Clock.Jump(time.Hour)
	for range 100 {
		add()
	}
	s, err := o.Status(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 101, s.Settlement.Unfinished.N)
	assert.Contains(t, s.Settlement.Age(s.At), "at least 1h")
}

func TestPausingOneMerchant(t *testing.T) {
	r, o := start(t)
	target := ops.Target{Merchant: rig.Merchant}
	_, err := o.Pause(t.Context(), target, "")
	require.ErrorIs(t, err, ops.ErrNotFound)
	_, err = r.Store.ChangeMerchant(t.Context(), rig.Merchant, func(m *store.Merchant) bool {
		m.Hold = store.Hold{Since: o.Now(), Until: o.Now().Add(time.Hour), Reason: "denied"}
		return true
	})
	require.NoError(t, err)
	_, err = o.Pause(t.Context(), target, "")
	require.NoError(t, err)
	r.Run()
	id, other := r.Debit("acct-1"), rig.NewDebit("acct-1")
	other.Merchant = "800/801"
	r.Command(other)
	r.AwaitEvent(other.PaymentID, "submitted")
	it := r.AwaitItem(store.CommandKey(id, monolithapi.Debit), func(it *store.Item) bool { return len(it.History) > 0 })
	assert.Contains(t, it.History[0].Detail, "paused by an operator")

	_, err = o.Resume(t.Context(), target, "")
	require.NoError(t, err)
	r.AwaitEvent(id, "submitted") // and not after the hold's hour
}

func TestPagesListEachItemOnce(t *testing.T) {
	r, o := start(t)
	var want []store.Key
	now := o.Now()
	for _, micros := range []int{0, 1, 2, 2, 2, 2, 2, 3, 4, 4, 5} { // ties within and beyond a page
		want = append(want, park(t, r, store.MonolithRefused, now.Add(time.Duration(micros)*time.Microsecond)))
	}
	park(t, r, store.Unreadable, now)
	var got []store.Key
	for from, more := "", true; more; more = from != "" {
		page, err := o.Parked(t.Context(), store.MonolithRefused, from, 3)
		require.NoError(t, err)
		for _, w := range page.Items {
			got = append(got, w.Key)
		}
		_, err = o.Discard(t.Context(), ops.Only(got[len(got)-1]), "the page's last item leaves the list", nil)
		require.NoError(t, err)
		from = page.Next
	}
	assert.ElementsMatch(t, want, got)
}

func TestABulkActionStopsAtItsStatedReach(t *testing.T) {
	r, o := start(t)
	stated := o.Now()
	before, after := park(t, r, store.MonolithRefused, stated), park(t, r, store.MonolithRefused, stated.Add(time.Second))
	s, err := o.SelectParked(t.Context(), store.MonolithRefused)
	require.NoError(t, err)
	s.ParkedBy = stated
	result, err := o.Discard(t.Context(), s, "booked by hand", nil)
	require.NoError(t, err)
	assert.Equal(t, 1, result.Changed)
	assert.Equal(t, []store.State{store.Discarded, store.Parked}, []store.State{r.Item(before).State, r.Item(after).State})
}

func TestReconcileSinceFindsWhatTheCursorPassed(t *testing.T) {
	r, o := start(t, rig.Set(map[string]string{"ACHRELAY_REPORT_INTERVAL": "1h"}))
	r.Processor.SetWebhookURL("")
	r.Run(sandbox.Submission, sandbox.Settlement)
	sent := o.Now()
	id := r.Debit("acct-R01")
	r.Await("the return", func() bool { return r.Processor.Books()[id].Returns > 0 })
	r.Clock.Jump(time.Minute)
	_, err := r.Store.ChangeMerchant(t.Context(), rig.Merchant, func(m *store.Merchant) bool { m.Cursor = o.Now(); return true })
	require.NoError(t, err)
	r.Run(sandbox.Reconciler)

	reconcile := func(since time.Time) *ops.Reconciliation {
		asked, err := o.Reconcile(t.Context(), "", since)
		require.NoError(t, err)
		require.NoError(t, o.Await(t.Context(), asked, nil))
		return asked
	}
	returned := store.FactKey(id, monolithapi.Returned)
	require.Equal(t, []string{rig.Merchant}, reconcile(time.Time{}).Read)
	require.Nil(t, r.Item(returned))
	require.Equal(t, []string{rig.Merchant}, reconcile(sent).Read)
	require.NotNil(t, r.Item(returned), "it is stored by the time that the wait ends")

	r.Processor.RefuseAllCredentials(true)
	assert.NotEmpty(t, reconcile(time.Time{}).Failed[rig.Merchant])
}

func TestReconcileNeverMovesACursorForward(t *testing.T) {
	r, o := start(t)
	before, err := r.Store.RequestReport(t.Context(), rig.Merchant)
	require.NoError(t, err)
	r.Clock.Jump(48 * time.Hour)
	_, err = o.Reconcile(t.Context(), rig.Merchant, o.Now().Add(-time.Hour))
	require.NoError(t, err)
	_, err = o.Reconcile(t.Context(), rig.Merchant, o.Now().Add(time.Hour))
	require.ErrorIs(t, err, ops.ErrRefused)
	after, err := o.Merchant(t.Context(), rig.Merchant)
	require.NoError(t, err)
	assert.Equal(t, before.Cursor, after.Cursor)
}

func TestEveryCauseHasAdvice(t *testing.T) {
	for _, cause := range store.Causes() {
		_, err := ops.AdviceFor(cause)
		assert.NoError(t, err)
	}
}
