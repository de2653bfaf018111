package profitstars_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/simulator"
)

func TestFates(t *testing.T) {
	const sent = "Approved, Processed, Originated, "
	const recovered = sent + "Returned NSF, Cleared, Sent To Collection, Collected"
	for _, want := range []struct {
		account, response, events, lookup, status string
		net                                       int64
		returns, recoveries                       int
	}{
		{"acct-42", "Success", sent + "Settled", "Processed", "settled", 12540, 0, 0},
		{"acct-R01", "Success", sent + "Returned NSF, Cleared", "Uncollected_NSF", "returned", 0, 1, 0},
		{"acct-R90", "Success", sent + "Returned Bad Account, Cleared", "In_Research", "returned", 0, 1, 0},
		{"acct-R10-late", "Success", sent + "Settled, Disputed, Charged Back", "Disputed", "returned", 0, 1, 0},
		{"acct-R10-late45", "Success", sent + "Settled", "Processed", "settled", 12540, 0, 0},
		{"acct-R01-recovered", "Success", recovered, "Collected", "recovered", 12540, 1, 1},
		{"acct-R01-twice", "Success", recovered + ", Returned NSF, Charged Back", "Uncollected_NSF", "returned", 0, 2, 1},
		{"acct-declined", "Declined", "Declined", "Declined", "declined", 0, 0, 0},
		{"acct-held", "Manager_Approval_Required", "Held For Approval", "Awaiting_Approval", "held", 0, 0, 0},
		{"acct-held-approved", "Manager_Approval_Required", "Held For Approval, " + sent + "Settled", "Processed", "settled", 12540, 0, 0},
		{"acct-velocity", "Velocity_Amount", "Suspended", "Suspended", "held", 0, 0, 0},
		{"acct-noc", "Success", sent + "Settled, Notice Of Change", "Processed", "settled", 12540, 0, 0},
		{"acct-slow", "Success", "Approved", "Approved", "accepted", 0, 0, 0},
	} {
		t.Run(want.account, func(t *testing.T) {
			v := newVendor(t, "")
			assert.Equal(t, want.response, v.sale("p", want.account).get("ResponseCode"))
			v.pass(10 * day)
			assert.Equal(t, want.events, v.report(allEvents, allYear).events())
			assert.Equal(t, want.lookup, v.lookUp("p").get("TransactionStatus"))
			book := v.Books()["p"]
			assert.Equal(t, []any{want.status, want.net, want.returns, want.recoveries, true},
				[]any{book.Status, book.NetCents, book.Returns, book.Recoveries, book.Finished})
			assert.True(t, v.Idle())
		})
	}
}

func TestAJumpOfTheClockStampsStepsWithTheirOwnTime(t *testing.T) {
	v := newVendor(t, "")
	v.sale("p", "acct-R10-late45")
	assert.False(t, v.Idle())
	assert.False(t, v.Books()["p"].Finished)
	v.pass(46 * 24 * time.Hour)
	rows := v.report(allEvents, allYear)
	assert.Equal(t, "Disputed, Charged Back", rows.events())
	assert.Equal(t, "2026-04-18T10:02:00.0000000", rows.all("EventDateTime")[0])
	assert.Equal(t, "R10", rows.all("ReturnCode")[0])
}

func TestHoldsWaitForADecision(t *testing.T) {
	v := newVendor(t, "")
	v.sale("yes", "acct-held")
	v.sale("no", "acct-velocity")
	held := v.sale("void", "acct-held")
	v.pass(5 * day)
	require.NoError(t, v.Approve("yes"))
	require.NoError(t, v.Decline("no"))
	v.amend("Void", held)
	require.Error(t, v.Approve("void"))
	v.pass(2 * day)
	books := v.Books()
	assert.Equal(t, []string{"settled", "declined", "voided"}, []string{books["yes"].Status, books["no"].Status, books["void"].Status})
}

func TestARepeatedNumber(t *testing.T) {
	for _, want := range []struct {
		switches, first, location, response, rows string
		live                                      int
	}{
		{"", "a", "701", "Duplicate_Transaction", "Approved", 1},
		{"", "a", "702", "Duplicate_Transaction", "Approved", 1},
		{"dup_scope=location", "a", "702", "Success", "Approved|Approved", 2},
		{"dup_ttl=2s", "a", "701", "Success", "Approved|Approved", 2},
		{"dup_ttl=3s", "a", "701", "Duplicate_Transaction", "Approved", 1},
		{"dup_race=on", "a", "701", "Duplicate_Transaction", "Approved", 1},
		{"dup_row=declined_twin", "a", "701", "Duplicate_Transaction", "Approved|Declined", 1},
		{"", "acct-declined", "701", "Duplicate_Transaction", "Declined", 0},
		{"velocity=decline,decline_burns_number=off", "acct-velocity", "701", "Success", "Declined|Approved", 1},
	} {
		v := newVendor(t, want.switches)
		v.sale("p", want.first)
		v.pass(2 * time.Second)
		again := v.call(vault, "SaleFromBankAccount", strings.Replace(merchant, "701", want.location, 1)+payment("p", "a"))
		assert.Equal(t, want.response, again.get("ResponseCode"), want)
		rows := v.call(processing, "GetTransactionByField1", signedIn+`<TransField1>p</TransField1>`)
		assert.Equal(t, want.rows, rows.get("TransactionStatus"), want)
		assert.Equal(t, want.live, v.Books()["p"].Live, want)
		assert.Equal(t, 2, v.Books()["p"].SubmitCalls, want)
	}
}

func TestARepeatSlipsPastAHungCallOnlyInARace(t *testing.T) {
	for race, live := range map[string]int{"off": 1, "on": 2} {
		v := newVendor(t, "fail=hang,fail_next=1,dup_race="+race)
		ctx, leave := context.WithCancel(t.Context())
		failed := make(chan error)
		go func() {
			_, err := v.try(ctx, vault, "SaleFromBankAccount", merchant+payment("p", "a"))
			failed <- err
		}()
		eventually(t, func() bool { return v.Books()["p"].Live == 1 })
		v.sale("p", "a")
		assert.Equal(t, live, v.Books()["p"].Live)
		leave()
		require.ErrorIs(t, <-failed, context.Canceled)
	}
}

func TestFailedCalls(t *testing.T) {
	for mode, retry := range map[string]string{"before_commit": "Success", "after_commit": "Duplicate_Transaction", "drop": "Duplicate_Transaction"} {
		v := newVendor(t, "fail_next=1,fail="+mode)
		first, err := v.try(t.Context(), vault, "SaleFromBankAccount", merchant+payment("p", "a"))
		if assert.Equal(t, mode == "drop", err != nil, mode); err == nil {
			assert.Contains(t, first, "Timeout", mode)
		}
		assert.Equal(t, retry, v.sale("p", "a").get("ResponseCode"), mode)
	}

	v := newVendor(t, "fail_rate=0.5")
	for n := range 60 {
		v.sale(strings.Repeat("p", n/2+1)+string(rune('0'+n%2)), "a")
	}
	assert.InDelta(t, 30, v.Stats().FailedCalls, 12)
	assert.Len(t, v.Books(), 60-v.Stats().FailedCalls)
}

func TestVoidWorksOnceAndOnlyBeforeProcessing(t *testing.T) {
	v := newVendor(t, "")
	early, late := v.sale("early", "a"), v.sale("late", "a")
	assert.Equal(t, "Success", v.amend("Void", early).get("ResponseCode"))
	assert.Contains(t, v.amend("Void", early).get("faultstring"), "System.ArgumentException")
	assert.Equal(t, "Error_Transaction_Not_Found", v.amend("Void", "").get("ResponseCode"))
	v.pass(day)
	switches := v.Switches()
	switches.StateErrorCode = true
	v.SetSwitches(switches)
	assert.Equal(t, "Error_Invalid_State", v.amend("Void", late).get("ResponseCode"))
	v.pass(day)
	assert.Equal(t, simulator.Book{
		PaymentID: "early", Merchant: "700/701", AmountCents: 12540, Live: 1, Status: "voided", SubmitCalls: 1, VoidCalls: 2, Finished: true,
	}, v.Books()["early"])
}

func TestRefunds(t *testing.T) {
	for _, want := range []struct {
		switches, account string
		after             time.Duration
		refunds           int
		net               int64
	}{
		{"", "a", 0, 0, 12540},
		{"", "a", day, 1, 0},
		{"refund_from=settled", "a", day, 0, 12540},
		{"refund_from=settled", "a", 2 * day, 1, 0},
		{"second_refund=pay", "a", 2 * day, 2, -12540},
		{"", "acct-R10-late", 2 * day, 1, -12540},
		{"", "acct-R01", 2 * day, 0, 0},
	} {
		v := newVendor(t, want.switches)
		sale := v.sale("p", want.account)
		v.pass(want.after)
		for n := range 2 {
			if r := v.amend("Refund", sale); n < want.refunds {
				assert.NotContains(t, []string{"", sale.get("ReferenceNumber")}, r.get("ReferenceNumber"), want)
			} else {
				assert.Contains(t, r.get("faultstring"), "cannot be refunded", want)
			}
		}
		v.pass(10 * day)
		book := v.Books()["p"]
		assert.Equal(t, []any{want.refunds, want.net, 2, 1}, []any{book.Refunds, book.NetCents, book.RefundCalls, book.Live}, want)
		assert.Equal(t, want.refunds > 0, v.report("Refunded", allYear).events() != "", want)
	}
}

func TestLookups(t *testing.T) {
	v := newVendor(t, "lookup_lag=5s")
	reference := v.sale("p", "a").get("ReferenceNumber")
	assert.NotContains(t, v.lookUp("p"), "Result")
	v.pass(5 * time.Second)
	assert.Equal(t, reference, v.lookUp("p").get("ReferenceNumber"))
	for operation, key := range map[string]string{
		"GetTransaction":                    `<referenceNumber>` + reference + `</referenceNumber>`,
		"GetTransactionByTransactionNumber": `<transactionNumber>p</transactionNumber>`,
	} {
		row := v.call(vault, operation, merchant+key)
		assert.Equal(t, "125.4000", row.get("TotalAmount"))
		assert.Empty(t, row.get("ReferenceNumber"))
		assert.NotContains(t, v.call(vault, operation, signedIn+`<locationId>702</locationId>`+key), "Result")
	}
	assert.Contains(t, newVendor(t, "not_found=fault").lookUp("missing").get("faultstring"), "not found")
}
