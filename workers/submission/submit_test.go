package submission_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor/adapters"
	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/simulator/profitstars"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

func TestMain(m *testing.M) { rig.Main(m) }

// forgetful leaves the journal as the only thing that stops a second debit.
func forgetful(o *sandbox.Options) { o.Switches.DupTTL = time.Nanosecond }

func journal(id string) store.Key { return store.CommandKey(id, monolithapi.Debit) }

func inDoubt(it *store.Item) bool { return it.Journal.InDoubt() && len(it.History) > 1 }

// once matches the first call that matches.
func once(matches func(faults.Call) bool) func(faults.Call) bool {
	var used atomic.Bool
	return func(c faults.Call) bool { return matches(c) && used.CompareAndSwap(false, true) }
}

// submitElsewhere sends a payment as another system would, unknown to the journal.
func submitElsewhere(t *testing.T, r *rig.Rig, c monolithapi.Command) {
	elsewhere, _, err := adapters.Open(t.Context(), r.Host)
	require.NoError(t, err)
	c.SECCode = "WEB"
	_, err = elsewhere.Submit(t.Context(), c)
	require.NoError(t, err)
}

func TestACallWithNoGoodReplyIsOneDebit(t *testing.T) {
	t.Parallel()
	for name, mode := range map[string]profitstars.FailMode{
		"the connection drops": profitstars.FailDrop, "an error follows": profitstars.FailAfterCommit, "no reply comes": profitstars.FailHang,
		"an error comes first": profitstars.FailBeforeCommit,
	} {
		for _, lag := range []time.Duration{0, 700 * time.Millisecond} {
			t.Run(fmt.Sprint(name, ", lookups lag ", lag), func(t *testing.T) {
				t.Parallel()
				r := rig.New(t, forgetful, rig.Set(map[string]string{"ACHRELAY_PROCESSOR_TIMEOUT": "3s"}), func(o *sandbox.Options) { o.Switches.LookupLag = lag })
				r.Processor.FailNext(mode, 1)
				r.Run(sandbox.Submission, sandbox.Settlement, sandbox.Sweeper)
				id := r.Debit("acct-slow")
				assert.NotEmpty(t, r.AwaitEvent(id, "submitted").ProcessorRef)
				r.AwaitItem(journal(id), func(it *store.Item) bool { return it.State == store.Done })
				assert.Equal(t, 1, r.Processor.Books()[id].Live)
				if mode != profitstars.FailBeforeCommit {
					assert.Equal(t, 1, r.Processor.Books()[id].SubmitCalls)
				}
			})
		}
	}
}

func TestALostRequestIsSentAgainOnlyAfterTheQuietPeriod(t *testing.T) {
	t.Parallel()
	r := rig.New(t, forgetful, rig.Set(map[string]string{"ACHRELAY_QUIET_PERIOD": "15m"}))
	r.Drop(faults.ErrLost, once(faults.Call.Submits))
	r.Run()
	c := rig.NewDebit("acct-slow")
	c.NotAfter = time.Now().Add(time.Hour)
	r.Command(c)
	r.AwaitItem(journal(c.PaymentID), func(it *store.Item) bool { return len(it.Strikes) > 0 })

	r.Clock.Jump(10 * time.Minute)
	r.Command(c) // a repeat makes it look again
	r.AwaitItem(journal(c.PaymentID), func(it *store.Item) bool { return it.Strikes[store.InDoubt].Count > 1 })
	assert.Zero(t, r.Processor.Books()[c.PaymentID].SubmitCalls)

	r.Clock.Jump(6 * time.Minute)
	r.AwaitEvent(c.PaymentID, "submitted")
	assert.Equal(t, 1, r.Processor.Books()[c.PaymentID].SubmitCalls)
}

func TestAnExpiryWaitsOutADoubt(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Set(map[string]string{"ACHRELAY_QUIET_PERIOD": "15m"}), func(o *sandbox.Options) { o.Switches.LookupLag = 10 * time.Minute })
	r.Processor.FailNext(profitstars.FailDrop, 1)
	r.Run(sandbox.Submission, sandbox.Settlement, sandbox.Sweeper)
	c := rig.NewDebit("acct-slow")
	c.NotAfter = time.Now().Add(5 * time.Minute)
	r.Command(c)
	r.AwaitItem(journal(c.PaymentID), func(it *store.Item) bool { return len(it.Strikes) > 0 })
	r.Clock.Jump(6 * time.Minute)
	r.Command(c)
	r.AwaitItem(journal(c.PaymentID), func(it *store.Item) bool { return it.Strikes[store.InDoubt].Count > 1 })
	r.Clock.Jump(10 * time.Minute)
	r.AwaitEvent(c.PaymentID, "submitted")
	assert.Equal(t, []string{"submitted"}, r.Endpoint.Facts(c.PaymentID))
}

func TestARepeatAtAnyAgeMakesNoCall(t *testing.T) {
	t.Parallel()
	r := rig.New(t, forgetful)
	r.Run(sandbox.Submission, sandbox.Settlement)
	c := rig.NewDebit("acct-declined")
	r.Command(c)
	assert.Equal(t, "Declined", r.AwaitEvent(c.PaymentID, "rejected").Code)
	r.Clock.Jump(3 * 365 * 24 * time.Hour)
	r.Command(c)
	r.AwaitItem(journal(c.PaymentID), func(it *store.Item) bool { return it.Copies > 0 && it.State == store.Done })
	assert.Equal(t, 1, r.Processor.Books()[c.PaymentID].SubmitCalls)
}

func TestAPaymentThatTheProcessorAlreadyHas(t *testing.T) {
	t.Parallel()
	r := rig.New(t, func(o *sandbox.Options) { o.Switches.DeclinedTwin = true })
	r.Run(sandbox.Submission)
	same, other := rig.NewDebit("acct-slow"), rig.NewDebit("acct-slow")
	submitElsewhere(t, r, same)
	submitElsewhere(t, r, other)
	other.AmountCents++
	r.Command(same)
	r.Command(other)
	assert.Equal(t, journal(other.PaymentID), r.AwaitParked(store.Conflict).Key)
	r.Run(sandbox.Settlement, sandbox.Sweeper, sandbox.Reconciler) // no hint or report may tell of it either
	r.AwaitEvent(same.PaymentID, "submitted")
	r.AwaitRest()
	assert.Equal(t, 1, r.Processor.Books()[same.PaymentID].Live)
	assert.Empty(t, r.Endpoint.Facts(other.PaymentID))
}

func TestCommandsAsMonolithsWriteThem(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Run()
	send := func(fields string) string {
		id := uuid.NewString()
		body := fmt.Sprintf(`{"action":"debit","payment_id":%q,"account":"acct-slow",%s}`, strings.ToUpper(id), fields)
		require.NoError(t, r.SendCommand(t.Context(), id, []byte(body)))
		return id
	}
	for _, fields := range []string{
		`"merchant":"700/701","amount_cents":1250,"sec_code":null,"not_after":null,"invoice":{"id":7}`,
		`"merchant":"700/701","amount_cents":1250,"sec_code":"ppd","not_after":"2999-01-05T00:00:00.123-05:00"`,
	} {
		id := send(fields)
		r.AwaitEvent(id, "submitted")
		assert.EqualValues(t, 1250, r.Processor.Books()[id].AmountCents)
	}
	for fields, want := range map[string][2]string{
		`"amount_cents":1250`:                                                         {"invalid_command", "merchant"},
		`"merchant":"operating","amount_cents":1250`:                                  {"invalid_command", "merchant"},
		`"merchant":"700/701","amount_cents":12.5`:                                    {"invalid_command", "amount_cents: must be a whole number from 1 to 9,999,999,999"},
		`"merchant":"700/701","amount_cents":0`:                                       {"invalid_command", "amount_cents"},
		`"merchant":"700/701","amount_cents":-5`:                                      {"invalid_command", "amount_cents"},
		`"merchant":"700/701","amount_cents":10000000000`:                             {"invalid_command", "amount_cents"},
		`"merchant":"700/701","amount_cents":1250,"not_after":"2020-01-01T00:00:00Z"`: {"expired", "not_after"},
	} {
		id := send(fields)
		rejected := r.AwaitEvent(id, "rejected")
		assert.Equal(t, want[0], rejected.Code, fields)
		assert.Contains(t, rejected.Reason, want[1])
		assert.NotContains(t, r.Processor.Books(), id)
	}
	assert.Empty(t, r.Parked())
}

func TestWhatCannotBeRejectedIsParked(t *testing.T) {
	t.Parallel()
	sent := rig.NewDebit("acct-slow")
	again := func(action, amount string) string {
		return fmt.Sprintf(`{"action":%q,"payment_id":%q,"merchant":"700/701","account":"acct-slow","amount_cents":%s}`, action, sent.PaymentID, amount)
	}
	for name, c := range map[string]struct {
		body  string
		cause store.Cause
	}{
		"not JSON":                  {"debit please", store.Unreadable},
		"no UUID":                   {`{"action":"debit","payment_id":"17"}`, store.Unreadable},
		"a megabyte":                {`{"pad":"` + strings.Repeat("x", 1000_000) + `"}`, store.Unreadable},
		"a void with no merchant":   {`{"action":"void","payment_id":"` + sent.PaymentID + `"}`, store.Unreadable},
		"another amount":            {again("debit", "1"), store.Conflict},
		"invalid, but sent earlier": {again("debit", "12.5"), store.Conflict},
		"a credit under its UUID":   {again("credit", "125000"), store.Conflict},
		"a void of part":            {again("void", "1"), store.Conflict},
		"a refund of part":          {again("refund", "1"), store.Conflict},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			r.Run()
			r.Command(sent)
			require.NoError(t, r.SendCommand(t.Context(), sent.PaymentID, []byte(c.body)))
			r.Retry(r.AwaitParked(c.cause).Key)
			r.AwaitRest()
			r.AwaitParked(c.cause)
			assert.Equal(t, []string{"submitted"}, r.Endpoint.Facts(sent.PaymentID))
			book := r.Processor.Books()[sent.PaymentID]
			assert.Equal(t, 1, book.SubmitCalls+book.VoidCalls+book.RefundCalls)
		})
	}
}

func debits(r *rig.Rig, n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = r.Debit("acct-slow")
	}
	return ids
}

func TestADaysOutageOfTheProcessorDrainsByItself(t *testing.T) {
	t.Parallel()
	for name, err := range map[string]error{"refused": faults.ErrRefused, "cut off": faults.ErrLost} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, forgetful)
			r.Drop(err, func(c faults.Call) bool { return c.Link == faults.Processor })
			r.Run()
			ids := debits(r, 80)
			commands, err := queue.New(r.Host, resources.Commands)
			require.NoError(t, err)
			for range 6 {
				sweeps := len(r.Metric(resources.Parked))
				r.Await("two sweeps", func() bool { return len(r.Metric(resources.Parked)) > sweeps+1 })
				depth, err := commands.Depth(t.Context())
				require.NoError(t, err)
				require.LessOrEqual(t, depth.Waiting+depth.InFlight, 2*len(ids))
				r.Clock.Jump(4 * time.Hour)
			}
			r.Meddle(nil)
			for _, id := range ids {
				r.AwaitEvent(id, "submitted")
				assert.Equal(t, 1, r.Processor.Books()[id].SubmitCalls)
			}
			assert.Empty(t, r.Parked())
		})
	}
}

func TestWrongCredentialsStopTheCallsAndRejectNothing(t *testing.T) {
	t.Parallel()
	const atOnce = 4
	r := rig.New(t, rig.Set(map[string]string{"ACHRELAY_PROCESSOR_MAX_CONCURRENCY": fmt.Sprint(atOnce)}))
	r.Processor.RefuseCredentials(700, true)
	r.Run()
	ids := debits(r, 50)
	neighbour := rig.NewDebit("acct-slow")
	neighbour.Merchant = "800/801"
	r.Command(neighbour)
	r.AwaitEvent(neighbour.PaymentID, "submitted")
	for _, id := range ids {
		r.AwaitItem(journal(id), func(it *store.Item) bool { return len(it.History) > 2 })
		assert.Empty(t, r.Endpoint.Facts(id))
	}
	refused := r.Processor.Stats().RefusedSignIns
	m, err := r.Store.Merchant(t.Context(), rig.Merchant)
	require.NoError(t, err)
	assert.LessOrEqual(t, refused, atOnce+1+m.Hold.Tries, "the calls already open, a report, and one try for each wait")
	assert.Less(t, refused, len(ids)/2)
	assert.Contains(t, r.Metric(resources.HeldMerchants), 1.0)

	r.Processor.RefuseCredentials(700, false)
	for _, id := range ids {
		r.AwaitEvent(id, "submitted")
	}
	assert.Empty(t, r.Parked())
}

func TestCallsKeepToTheRateCap(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Set(map[string]string{"ACHRELAY_PROCESSOR_MAX_RATE": "10"}))
	var calls atomic.Int64
	r.Meddle(func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if c.Link == faults.Processor {
			calls.Add(1)
		}
		return send()
	})
	debits(r, 25)
	start := time.Now()
	r.Run(sandbox.Submission)
	r.Await("the calls", func() bool { return calls.Load() == 25 })
	assert.Greater(t, time.Since(start), 2*time.Second)
}
