package stripe_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	books "github.com/achrelay/achrelay/internal/simulator"
	simulator "github.com/achrelay/achrelay/internal/simulator/stripe"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// These tests run the whole relay on the simulator.

func TestMain(m *testing.M) { rig.Main(m) }

func onStripe(t *testing.T, switches simulator.Switches) *rig.Rig {
	t.Parallel()
	return rig.New(t, func(o *sandbox.Options) { o.Env[sandbox.ProcessorName], o.StripeSwitches = "stripe", switches })
}

var noWebhooks = books.Mishaps{Drop: 1}

func journal(id string) store.Key { return store.CommandKey(id, monolithapi.Debit) }

func TestALostReplyAndARetry25HoursLaterMakeOneDebit(t *testing.T) {
	r := onStripe(t, simulator.Switches{Webhooks: noWebhooks})
	var sent atomic.Bool
	r.Meddle(func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
		switch {
		case c.Link == faults.Processor && sent.Load():
			return nil, faults.ErrRefused
		case c.Submits():
			faults.Discard(send())
			sent.Store(true)
			return nil, faults.ErrLost
		}
		return send()
	})
	r.Run(sandbox.Submission, sandbox.Settlement, sandbox.Sweeper)
	c := rig.NewDebit("pm_1")
	r.Command(c)
	r.AwaitItem(journal(c.PaymentID), func(it *store.Item) bool { return it.Journal.InDoubt() && len(it.History) > 1 })

	r.Clock.Jump(25 * time.Hour)
	r.Command(c)
	r.Meddle(nil)
	r.AwaitEvent(c.PaymentID, "settled")
	r.Run(sandbox.Reconciler)
	r.AwaitRest()
	book := r.Stripe.Books()[c.PaymentID]
	assert.Equal(t, 1, book.Live)
	assert.Equal(t, 1, book.SubmitCalls)
}

func TestA500ForEverIsNeverToldAsAFailure(t *testing.T) {
	r := onStripe(t, simulator.Switches{AbandonRate: 1})
	r.Run()
	c := rig.NewDebit("pm_1")
	c.NotAfter = r.Clock.Now().Add(30 * time.Minute)
	r.Command(c)
	key := journal(c.PaymentID)
	outlast := func(key store.Key) {
		strikes := 0
		r.AwaitItem(key, func(it *store.Item) bool {
			if n := it.Strikes[store.InDoubt].Count; n > strikes {
				strikes = n
				r.Clock.Jump(3 * time.Hour)
			}
			return it.State == store.Parked && it.Cause == store.InDoubt
		})
	}
	outlast(key) // past not_after, and past the key's life

	r.Stripe.SetSwitches(simulator.Switches{}) // a repeat would now be taken
	_, err := r.Store.Change(t.Context(), key, func(it *store.Item) bool { it.Abandon = true; return true })
	require.NoError(t, err)
	r.Retry(key)
	outlast(key)
	r.Undo(monolithapi.Void, c.PaymentID)
	outlast(store.CommandKey(c.PaymentID, monolithapi.Void))
	assert.Empty(t, r.Endpoint.Facts(c.PaymentID))
	assert.Empty(t, r.Stripe.Books())
}

func TestA500ThatStripeFinishesLaterIsFound(t *testing.T) {
	r := onStripe(t, simulator.Switches{AbandonRate: 1, FinishAfter: 40 * time.Minute, Webhooks: noWebhooks})
	r.Run()
	id := r.Debit("pm_1")
	struck := r.AwaitItem(journal(id), func(it *store.Item) bool { return it.Strikes[store.InDoubt].Count > 0 })
	r.Clock.Jump(20 * time.Minute) // the quiet period is long over
	r.AwaitItem(journal(id), func(it *store.Item) bool { return it.Retries > struck.Retries+1 })
	r.Clock.Jump(21 * time.Minute)
	r.AwaitRest()
	assert.Equal(t, []string{"settled", "submitted"}, r.Endpoint.Facts(id))
	assert.Equal(t, 1, r.Stripe.Books()[id].SubmitCalls)
	assert.Empty(t, r.Parked())
}

// Each path alone must tell the whole story, and the same one.
func TestWebhooksAndReportsTellTheSameFacts(t *testing.T) {
	for name, byReports := range map[string]bool{"webhooks": false, "reports": true} {
		t.Run(name, func(t *testing.T) {
			switches, parts := simulator.Switches{InquiryRate: 1, CardRate: 1}, []sandbox.Party{sandbox.Submission, sandbox.Settlement, sandbox.Sweeper}
			if byReports {
				switches.Webhooks, parts = noWebhooks, nil
			}
			r := onStripe(t, switches)
			running := r.Run(parts...)
			inquired, disputed := r.Debit("pm_1"), r.Debit("acct-R10-late")
			want := map[string][]string{
				inquired:                  {"settled", "submitted"},
				disputed:                  {"returned", "settled", "submitted"},
				r.Debit("acct-R02"):       {"returned", "submitted"},
				r.Debit("acct-declined"):  {"rejected"},
				r.Debit("acct-R01-twice"): {"recovered", "returned", "returned:2", "settled", "submitted"},
			}
			for id, facts := range want {
				for _, fact := range facts {
					r.AwaitEvent(id, fact)
				}
			}
			if !byReports {
				r.Run(sandbox.Reconciler)
			}
			r.AwaitRest()
			for id, facts := range want {
				assert.Equal(t, facts, r.Endpoint.Facts(id))
			}
			assert.Equal(t, "DEBIT_NOT_AUTHORIZED", r.AwaitEvent(disputed, "returned").Code)
			assert.Empty(t, r.Parked())
			running[sandbox.Settlement].Stop() // which writes its metrics
			assert.Equal(t, !byReports, len(r.Metric(resources.EventsIgnored)) > 0, "the cards' disputes are counted")
		})
	}
}

func TestARefundAndThenADisputeAreBothTold(t *testing.T) {
	r := onStripe(t, simulator.Switches{})
	r.Run()
	id := r.Debit("acct-R10-late1")
	r.Undo(monolithapi.Refund, id)
	r.AwaitEvent(id, "refunded")
	r.Clock.Jump(25 * time.Hour)
	r.AwaitRest()
	assert.Equal(t, []string{"refunded", "returned", "settled", "submitted"}, r.Endpoint.Facts(id))
	assert.EqualValues(t, -rig.Cents, r.Stripe.Books()[id].NetCents)
}

func TestARefundThatFailsIsNotToldAsRefunded(t *testing.T) {
	r := onStripe(t, simulator.Switches{RefundFailRate: 1})
	r.Run()
	id := r.Debit("pm_1")
	r.Undo(monolithapi.Refund, id)
	assert.Equal(t, "declined", r.AwaitEvent(id, "refund_failed").Code)
	r.AwaitRest()
	assert.NotContains(t, r.Endpoint.Facts(id), "refunded")
	assert.Equal(t, 1, r.Stripe.Books()[id].RefundCalls)
}

func TestARefundThatFailsAfterSucceedingIsParked(t *testing.T) {
	r := onStripe(t, simulator.Switches{RefundFailRate: 1, FailsLate: true})
	r.Run(sandbox.Submission, sandbox.Settlement, sandbox.Sweeper)
	id := r.Debit("pm_1")
	r.Undo(monolithapi.Refund, id)
	r.AwaitItem(store.CommandKey(id, monolithapi.Refund), func(it *store.Item) bool { return it.State == store.Done })
	r.Clock.Jump(2 * time.Hour)
	r.Await("the failure to be parked", func() bool { return len(r.Parked()) > 0 })
	assert.Contains(t, r.Parked()[0].Detail, "has since failed")
}

func TestARefusedCancellationFailsTheVoidWithoutWaitingForTheOutcome(t *testing.T) {
	r := onStripe(t, simulator.Switches{NeverCancels: true})
	r.Run()
	id := r.Debit("acct-slow")
	r.AwaitEvent(id, "submitted")
	r.Undo(monolithapi.Void, id)
	r.AwaitEvent(id, "void_failed")
	assert.Equal(t, books.StatusAccepted, r.Stripe.Books()[id].Status)
}

func TestStripesWebhooksBesideAnotherProcessor(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Run()
	w := newWorld(t, simulator.Switches{}, nil)
	w.sim = simulator.New(simulator.Config{
		Now: r.Clock.Now, Day: time.Hour, WebhookURL: r.Env[sandbox.WebhookURL] + "/webhooks/stripe", WebhookSecret: r.Env[sandbox.StripeSecret],
	})
	r.Go(w.sim.Run)
	id := w.submit(debit("acct-R10-late")).ID
	r.Clock.Jump(3 * time.Hour)
	assert.Equal(t, "stripe", r.AwaitEvent(id, "settled").Processor)

	r.Clock.Jump(2 * time.Hour)
	r.Await("the dispute, which no lookup can explain, to be parked", func() bool { return len(r.Parked()) > 0 })
}
