package shadow_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/adapters"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/shadow"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

func TestMain(m *testing.M) { rig.Main(m) }

// stage is a shadow stage, and an old path that acts when told to.
type stage struct {
	*rig.Rig
	t   *testing.T
	old processor.Processor
}

func start(t *testing.T) stage {
	t.Parallel()
	r := rig.New(t, func(o *sandbox.Options) {
		o.Shadow = true
		delete(o.Env, sandbox.MonolithURL)
	})
	old, _, err := adapters.Open(t.Context(), r.Host)
	require.NoError(t, err)
	r.Run()
	return stage{r, t, old}
}

func (s stage) record() (kinds []string) {
	acts, err := s.Store.Recorded(s.t.Context(), time.Now().Add(-time.Hour), s.Clock.Now())
	require.NoError(s.t, err)
	for _, a := range acts {
		if !a.Receipt {
			kinds = append(kinds, a.Kind)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(kinds)))
}

func (s stage) awaitPutOff(payment string, action monolithapi.Action, times int) {
	s.AwaitItem(store.CommandKey(payment, action), func(it *store.Item) bool {
		return len(slices.DeleteFunc(it.History, func(e store.Entry) bool { return e.What != "put off" })) >= times
	})
}

func (s stage) send(c monolithapi.Command) processor.Payment {
	p, err := s.old.Submit(s.t.Context(), c)
	require.NoError(s.t, err)
	return p
}

func (s stage) endsWith(kinds ...string) {
	s.t.Helper()
	s.AwaitRest()
	assert.ElementsMatch(s.t, kinds, s.record())
	assert.Empty(s.t, s.Parked())
}

func TestADebitEndsAsTheOldPathsLaterCallDoes(t *testing.T) {
	s := start(t)
	c := rig.NewDebit("acct-declined")
	s.Command(c)
	s.awaitPutOff(c.PaymentID, monolithapi.Debit, 2)
	assert.Equal(t, []string{"debit"}, s.record())
	s.send(c)
	s.endsWith("debit", "rejected")
}

func TestWhatTheOldPathNeverDoesEndsWithNoFact(t *testing.T) {
	s := start(t)
	id := s.Debit("acct-ok")
	s.Undo(monolithapi.Refund, id)
	s.Undo(monolithapi.Void, id)
	s.awaitPutOff(id, monolithapi.Void, 2)
	s.awaitPutOff(id, monolithapi.Refund, 2)
	s.Clock.Jump(15 * 24 * time.Hour)
	s.endsWith("debit")
	assert.Empty(t, s.Simulator.Books())
}

func TestARefundIsNeverPretended(t *testing.T) {
	for _, oldPathRefunds := range []bool{true, false} {
		t.Run(fmt.Sprint(oldPathRefunds), func(t *testing.T) {
			s := start(t)
			c := rig.NewDebit("acct-ok")
			p := s.send(c)
			s.Command(c)
			s.Undo(monolithapi.Refund, c.PaymentID)
			s.Await("the call and the settlement", func() bool { return len(s.record()) == 4 })
			want := []string{"debit", "refund", "settled", "submitted"}
			if oldPathRefunds {
				require.NoError(t, s.old.Refund(t.Context(), p))
				want = append(want, "refunded")
			} else {
				s.Clock.Jump(15 * 24 * time.Hour)
			}
			s.endsWith(want...)
		})
	}
}

func TestAVoidDoesNotCancelWhatTheOldPathMayYetSend(t *testing.T) {
	s := start(t)
	c := rig.NewDebit("acct-slow")
	s.Command(c)
	s.Undo(monolithapi.Void, c.PaymentID)
	s.awaitPutOff(c.PaymentID, monolithapi.Void, 6) // which is past the quiet period
	assert.Equal(t, []string{"debit"}, s.record())

	p := s.send(c)
	s.Await("the void's call", func() bool { return slices.Contains(s.record(), "void") })
	assert.NotContains(t, s.record(), "voided")
	require.NoError(t, s.old.Void(t.Context(), p))
	s.AwaitRest()
	assert.Contains(t, s.record(), "voided")
	assert.Empty(t, s.Parked())
}

func TestTheWorkersRefuseALiveStagesSettings(t *testing.T) {
	t.Parallel()
	live := rig.New(t)
	_, err := shadow.NewSubmission(t.Context(), live.Host)
	assert.ErrorContains(t, err, "a shadow stage has no monolith")
	_, err = shadow.NewSettlement(t.Context(), live.Host)
	assert.ErrorContains(t, err, "a shadow stage has no monolith")
}
