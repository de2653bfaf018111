package profitstars_test

import (
	"cmp"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/profitstars"
	simulator "github.com/achrelay/achrelay/internal/simulator/profitstars"
	"github.com/achrelay/achrelay/monolithapi"
)

const bankingDay = time.Hour

// world is the adapter and the simulator, over HTTP and on one clock.
type world struct {
	*profitstars.Client
	t       *testing.T
	sim     *simulator.Simulator
	elapsed atomic.Int64
}

func newWorld(t *testing.T, switches string) *world {
	parsed, err := simulator.ParseSwitches(switches)
	require.NoError(t, err)
	w, key := &world{t: t}, ecKey(t)
	w.sim = simulator.New(simulator.Config{Now: w.now, Day: bankingDay, StoreID: 12, StoreKey: storeKey, ClientKey: key.Public(), Switches: parsed})
	server := httptest.NewServer(w.sim)
	t.Cleanup(server.Close)
	cfg := config(server.Client().Transport)
	cfg.URL, cfg.TokenURL, cfg.Now, cfg.RowCap = server.URL+"/PV", server.URL+"/auth/connect/token", w.now, parsed.RowCap
	if parsed.TokenOnly {
		cfg.Credentials = signIn(clientCredentials(t, key))
	}
	w.Client = profitstars.New(cfg)
	return w
}

func (w *world) now() time.Time { return thursday.Add(time.Duration(w.elapsed.Load())) }

func (w *world) wait(d time.Duration) { w.elapsed.Add(int64(d)) }

func (w *world) submit(action monolithapi.Action, account string, want processor.Status) (monolithapi.Command, processor.Payment) {
	w.t.Helper()
	w.wait(time.Second)
	cmd := debit
	cmd.Action, cmd.PaymentID, cmd.Account = action, uuid.NewString(), account
	p, err := w.Submit(w.t.Context(), cmd)
	require.NoError(w.t, err)
	require.Equal(w.t, want, p.Status)
	return cmd, p
}

func (w *world) lookup(p processor.Payment, want processor.Status) processor.Payment {
	w.t.Helper()
	found, err := w.Lookup(w.t.Context(), processor.Query{PaymentID: p.ID, Merchant: merchant, Ref: p.Ref})
	require.NoError(w.t, err)
	require.Equal(w.t, want, found.Status)
	if want != processor.Missing {
		require.Equal(w.t, p.Ref, found.Ref)
	}
	return found
}

func TestLifecyclesUnderEachSwitch(t *testing.T) {
	for _, switches := range []string{
		"", "soap_action=required", "dup_scope=location", "dup_row=declined_twin", "decline_burns_number=off", "not_found=fault",
		"state_error=code", "refund_from=settled", "refund_number=original", "date_filter=created", "tz=UTC", "row_cap=5",
		"row_status=at_event", "names=enum", "auth=token,token_ttl=10m",
		"dup_row=declined_twin,refund_number=original,not_found=fault,names=enum,row_cap=5",
	} {
		t.Run(cmp.Or(switches, "defaults"), func(t *testing.T) {
			w, ctx := newWorld(t, switches), t.Context()
			require.NoError(t, w.Ping(ctx))
			require.NoError(t, w.Check(ctx, merchant))
			w.lookup(processor.Payment{ID: id, Ref: "T:NONE"}, processor.Missing)

			cmd, refunded := w.submit(monolithapi.Debit, "acct-42", processor.Accepted)
			again, err := w.Submit(ctx, cmd)
			require.NoError(t, err)
			assert.Contains(t, []string{"", refunded.Ref}, again.Ref)
			again.Ref = refunded.Ref
			assert.Equal(t, refunded, again)
			requireOutcome(t, processor.ErrRefused, w.Refund(ctx, refunded))

			cmd, declined := w.submit(monolithapi.Debit, "acct-declined", processor.Declined)
			again, err = w.Submit(ctx, cmd)
			require.NoError(t, err)
			assert.Equal(t, processor.Declined, again.Status)

			_, voided := w.submit(monolithapi.Debit, "acct-42", processor.Accepted)
			require.NoError(t, w.Void(ctx, w.lookup(voided, processor.Accepted)))
			requireOutcome(t, processor.ErrRefused, w.Void(ctx, w.lookup(voided, processor.Voided)))

			_, payout := w.submit(monolithapi.Credit, "acct-42", processor.Accepted)
			_, held := w.submit(monolithapi.Debit, "acct-held", processor.Held)
			_, bounced := w.submit(monolithapi.Debit, "acct-R01", processor.Accepted)
			_, late := w.submit(monolithapi.Debit, "acct-R10-late", processor.Accepted)
			_, noticed := w.submit(monolithapi.Debit, "acct-noc", processor.Accepted)

			w.wait(bankingDay * 3 / 2)
			requireOutcome(t, processor.ErrRefused, w.Void(ctx, w.lookup(late, processor.Sent)))
			w.wait(bankingDay)
			require.NoError(t, w.Refund(ctx, w.lookup(refunded, processor.Settled)))
			requireOutcome(t, processor.ErrRefused, w.Refund(ctx, refunded))
			assert.Equal(t, w.sim.Switches().RefundKeepsNumber, w.lookup(refunded, processor.Settled).Refunded)
			w.wait(bankingDay * 4)
			assert.True(t, w.lookup(payout, processor.Settled).Credit)
			w.lookup(held, processor.Held)
			w.lookup(bounced, processor.Returned)
			w.lookup(late, processor.Returned)

			r, err := w.Report(ctx, merchant, w.LookBack(w.now()), w.now())
			require.NoError(t, err)
			assert.Zero(t, w.sim.Stats().ClippedReports)
			for p, want := range map[*processor.Payment][]string{
				&refunded: {"submitted", "settled", "refunded"},
				&declined: nil,
				&voided:   {"submitted"},
				&payout:   {"submitted", "settled"},
				&held:     {"held"},
				&bounced:  {"submitted", "returnedR01"},
				&late:     {"submitted", "settled", "returnedR10"},
				&noticed:  {"submitted", "settled", "account_changedC01"},
			} {
				assert.ElementsMatch(t, want, firstCopies(r, p.ID))
			}
			for _, p := range []processor.Payment{declined, voided} {
				assert.True(t, slices.ContainsFunc(r.Unclear, func(m processor.Mention) bool { return m.PaymentID == p.ID }))
			}
		})
	}
}

// firstCopies gives the type and code of each fact that an inbox would keep.
func firstCopies(r processor.Report, id string) (facts []string) {
	seen := map[string]bool{}
	for _, f := range r.Facts {
		if f.PaymentID == id && !seen[f.ID()] {
			seen[f.ID()] = true
			facts = append(facts, string(f.Type)+f.Code)
		}
	}
	return facts
}

func TestFailedCallIsUnknownAndARepeatChargesOnce(t *testing.T) {
	for _, mode := range []string{"before_commit", "after_commit", "drop"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t, "fail_next=4,fail="+mode)
			for range 4 {
				p, err := w.Submit(t.Context(), debit)
				if err != nil {
					requireOutcome(t, errUnknown, err)
				}
				require.NotEqual(t, processor.Declined, p.Status)
			}
			require.Positive(t, w.sim.Stats().FailedCalls)
			w.sim.FailNext(simulator.FailDrop, 0)
			p, err := w.Submit(t.Context(), debit)
			require.NoError(t, err)
			w.lookup(p, processor.Accepted) // two debits would be an error
		})
	}
}

func TestDuplicateWhileLookupsLag(t *testing.T) {
	w := newWorld(t, "lookup_lag=1m,dup_row=declined_twin")
	cmd, p := w.submit(monolithapi.Debit, "acct-42", processor.Accepted)
	_, err := w.Submit(t.Context(), cmd)
	requireOutcome(t, errUnknown, err)
	w.wait(2 * time.Minute)
	w.lookup(p, processor.Accepted)
}

func TestExpiredNumberMakesTwoLivePayments(t *testing.T) {
	w := newWorld(t, "dup_ttl=1m")
	cmd, _ := w.submit(monolithapi.Debit, "acct-42", processor.Accepted)
	w.wait(2 * time.Minute)
	_, err := w.Submit(t.Context(), cmd)
	require.NoError(t, err)
	_, err = w.Lookup(t.Context(), processor.Query{PaymentID: cmd.PaymentID, Merchant: "700"})
	requireOutcome(t, processor.ErrNeedsPerson, err)
}

func TestVelocity(t *testing.T) {
	newWorld(t, "velocity=suspend").submit(monolithapi.Debit, "acct-velocity", processor.Held)
	_, p := newWorld(t, "velocity=decline").submit(monolithapi.Debit, "acct-velocity", processor.Declined)
	assert.Contains(t, p.Code, "Velocity_")
}

func TestRefusedMerchants(t *testing.T) {
	for _, switches := range []string{"auth=key", "auth=token"} {
		w := newWorld(t, switches)
		w.sim.RefuseCredentials(700, true)
		w.sim.SetUnknown(800, 801, true)
		for _, m := range []string{merchant, "800/801"} {
			cmd := debit
			cmd.Merchant = m
			_, err := w.Submit(t.Context(), cmd)
			requireOutcome(t, processor.ErrDenied, err)
			_, err = w.Lookup(t.Context(), processor.Query{PaymentID: id, Merchant: m})
			requireOutcome(t, processor.ErrDenied, err)
			_, err = w.Report(t.Context(), m, thursday, thursday)
			requireOutcome(t, processor.ErrDenied, err)
			requireOutcome(t, processor.ErrDenied, w.Check(t.Context(), m))
		}
		require.NoError(t, w.Ping(t.Context()))
	}
}
