package submission_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/simulator/profitstars"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// twice delivers each matching request twice, and the second reply.
func twice(matches func(faults.Call) bool) rig.Meddler {
	return func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if matches(c) {
			faults.Discard(send())
		}
		return send()
	}
}

func TestAVoidEndsAsTheProcessorsBooksDo(t *testing.T) {
	t.Parallel()
	const unsent = ""
	submitted := func(_ *testing.T, r *rig.Rig, c monolithapi.Command) {
		r.Command(c)
		r.AwaitEvent(c.PaymentID, "submitted")
	}
	for name, c := range map[string]struct {
		account      string
		before       func(*testing.T, *rig.Rig, monolithapi.Command)
		event, books string
	}{
		"before its debit": {"acct-slow", func(*testing.T, *rig.Rig, monolithapi.Command) {}, "voided", unsent},
		"on its debit's heels": {"acct-slow", func(_ *testing.T, r *rig.Rig, c monolithapi.Command) {
			r.Command(c)
		}, "voided", "voided"},
		"after its debit": {"acct-slow", submitted, "voided", "voided"},
		"of a held debit": {"acct-held", func(_ *testing.T, r *rig.Rig, c monolithapi.Command) {
			r.Command(c)
			r.AwaitEvent(c.PaymentID, "held")
		}, "voided", "voided"},
		"of a declined debit": {"acct-declined", func(_ *testing.T, r *rig.Rig, c monolithapi.Command) {
			r.Command(c)
		}, "voided", "declined"},
		"too late": {"acct-ok", func(_ *testing.T, r *rig.Rig, c monolithapi.Command) {
			r.Command(c)
			r.AwaitEvent(c.PaymentID, "settled")
		}, "void_failed", "settled"},
		"while its debit is in doubt, and arrived": {"acct-slow", func(_ *testing.T, r *rig.Rig, c monolithapi.Command) {
			r.Processor.SetSwitches(profitstars.Switches{DupTTL: time.Nanosecond, LookupLag: 700 * time.Millisecond})
			r.Processor.FailNext(profitstars.FailDrop, 1)
			r.Command(c)
		}, "voided", "voided"},
		"while its debit is in doubt, and lost": {"acct-slow", func(_ *testing.T, r *rig.Rig, c monolithapi.Command) {
			r.Drop(faults.ErrLost, faults.Call.Submits)
			r.Command(c)
			r.AwaitItem(journal(c.PaymentID), inDoubt)
		}, "voided", unsent},
		"while its debit is parked": {"acct-slow", func(_ *testing.T, r *rig.Rig, c monolithapi.Command) {
			r.Meddle(func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
				if c.Submits() {
					return c.Answer(http.StatusOK, unspecifiedError), nil
				}
				return send()
			})
			r.Command(c)
			r.AwaitParked(store.ProcessorUnclear)
		}, "voided", unsent},
		"of a debit that another system sent": {"acct-slow", func(t *testing.T, r *rig.Rig, c monolithapi.Command) {
			r.Processor.SetSwitches(profitstars.Switches{DupTTL: time.Nanosecond, LookupLag: 700 * time.Millisecond})
			submitElsewhere(t, r, c)
		}, "voided", "voided"},
		"whose request is lost": {"acct-slow", func(t *testing.T, r *rig.Rig, c monolithapi.Command) {
			submitted(t, r, c)
			r.Drop(faults.ErrLost, once(faults.Call.Voids))
		}, "voided", "voided"},
		"whose reply is lost": {"acct-slow", func(t *testing.T, r *rig.Rig, c monolithapi.Command) {
			submitted(t, r, c)
			r.Processor.FailNext(profitstars.FailDrop, 1)
		}, "voided", "voided"},
		"that is refused as a repeat": {"acct-slow", func(t *testing.T, r *rig.Rig, c monolithapi.Command) {
			submitted(t, r, c)
			r.Meddle(twice(faults.Call.Voids))
		}, "voided", "voided"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, debit := rig.New(t, forgetful), rig.NewDebit(c.account)
			id := debit.PaymentID
			r.Run()
			c.before(t, r, debit)
			r.Undo(monolithapi.Void, id)
			r.AwaitEvent(id, c.event)

			r.Meddle(nil)
			r.Command(debit) // however late, a retry charges nothing
			r.AwaitRest()
			book := r.Processor.Books()[id]
			assert.Equal(t, c.books, book.Status)
			assert.LessOrEqual(t, book.SubmitCalls, 1)
			assert.NotSubset(t, r.Endpoint.Facts(id), []string{"voided", "void_failed"})
			assert.Empty(t, r.Parked())
		})
	}
}

const unspecifiedError = `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>
<SaleFromBankAccountResponse xmlns="https://ssl.selectpayment.com/PV"><SaleFromBankAccountResult>
<ResponseCode>Error_Unspecified</ResponseCode></SaleFromBankAccountResult></SaleFromBankAccountResponse></s:Body></s:Envelope>`

func TestAVoidOfTwoLivePaymentsIsParked(t *testing.T) {
	t.Parallel()
	r, c := rig.New(t, forgetful), rig.NewDebit("acct-slow")
	submitElsewhere(t, r, c)
	submitElsewhere(t, r, c)
	r.Run(sandbox.Submission, sandbox.Settlement)
	r.Undo(monolithapi.Void, c.PaymentID)
	r.AwaitParked(store.ProcessorUnclear)
	assert.Empty(t, r.Endpoint.Facts(c.PaymentID))
}

func TestAVoidDuringItsDebitsCall(t *testing.T) {
	t.Parallel()
	r := rig.New(t, forgetful)
	calling, proceed := make(chan struct{}), make(chan struct{})
	r.Meddle(func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if c.Submits() {
			close(calling)
			<-proceed
		}
		return send()
	})
	r.Run()
	id := r.Debit("acct-slow")
	<-calling
	// In a group of its own, as when the debit's worker has lost its message.
	void := `{"action":"void","merchant":"` + rig.Merchant + `","payment_id":"` + id + `"}`
	assert.NoError(t, r.SendCommand(t.Context(), "another", []byte(void)))
	r.AwaitItem(store.CommandKey(id, monolithapi.Void), func(it *store.Item) bool { return len(it.History) > 0 })
	assert.Empty(t, r.Endpoint.Facts(id))
	close(proceed)
	r.AwaitEvent(id, "voided")
	assert.Equal(t, "voided", r.Processor.Books()[id].Status)
}

func TestARefundIsPaidOnceOrNotAtAll(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		account string
		mishap  func(*rig.Rig)
		event   string // or parked, if empty
		refunds int
	}{
		"asked for before it is funded": {"acct-ok", func(*rig.Rig) {}, "refunded", 1},
		"of a returned debit":           {"acct-R01", func(*rig.Rig) {}, "refund_failed", 0},
		"of a declined debit":           {"acct-declined", func(*rig.Rig) {}, "refund_failed", 0},
		"that could not be sent":        {"acct-ok", func(r *rig.Rig) { r.Drop(faults.ErrRefused, once(faults.Call.Refunds)) }, "refunded", 1},
		"whose request is lost":         {"acct-ok", func(r *rig.Rig) { r.Drop(faults.ErrLost, once(faults.Call.Refunds)) }, "", 0},
		"whose reply is lost": {"acct-ok", func(r *rig.Rig) {
			r.Meddle(func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
				if c.Refunds() {
					faults.Discard(send())
					return nil, faults.ErrLost
				}
				return send()
			})
		}, "refunded", 1},
		"that is refused as a repeat": {"acct-ok", func(r *rig.Rig) {
			r.Processor.SetSwitches(profitstars.Switches{})
			r.Meddle(twice(faults.Call.Refunds))
		}, "refunded", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, func(o *sandbox.Options) { o.Switches.SecondRefundPays = true })
			c.mishap(r)
			r.Run()
			id := r.Debit(c.account)
			r.Undo(monolithapi.Refund, id)
			if c.event == "" {
				r.Retry(r.AwaitParked(store.InDoubt).Key)
				r.AwaitRest()
				r.AwaitParked(store.InDoubt)
				assert.NotContains(t, r.Endpoint.Facts(id), "refund_failed", "an unknown outcome is no failure")
			} else {
				r.AwaitEvent(id, c.event)
				r.Undo(monolithapi.Refund, id)
				r.AwaitRest()
				assert.Empty(t, r.Parked())
			}
			assert.Equal(t, c.refunds, r.Processor.Books()[id].Refunds)
			assert.NotSubset(t, r.Endpoint.Facts(id), []string{"refunded", "refund_failed"})
		})
	}
}

func TestARefundOfAPaymentThatAnotherSystemSent(t *testing.T) {
	t.Parallel()
	r, c := rig.New(t), rig.NewDebit("acct-ok")
	submitElsewhere(t, r, c)
	r.Run()
	r.Undo(monolithapi.Refund, c.PaymentID)
	assert.EqualValues(t, rig.Cents, r.AwaitEvent(c.PaymentID, "refunded").AmountCents)

	unknown := rig.NewDebit("").PaymentID
	r.Undo(monolithapi.Refund, unknown)
	assert.Equal(t, "not_funded", r.AwaitEvent(unknown, "refund_failed").Code)
}
