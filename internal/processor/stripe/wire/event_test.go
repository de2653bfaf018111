package wire_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor/stripe/wire"
	"github.com/achrelay/achrelay/monolithapi"
)

const (
	payment = "0b9e6a52-3c1d-4f7e-9a55-6d2f8c41e7b3"
	ours    = `"id":"pi_1","amount":125000,"metadata":{"payment_id":"` + payment + `"}`
	bank    = ours + `,"payment_method_types":["us_bank_account"]`
	bounced = bank + `,"latest_charge":"py_1","last_payment_error":`
)

// event takes the fields of the object, and any more of the envelope.
func event(eventType, object string, envelope ...string) []byte {
	return fmt.Appendf(nil, `{%s,"type":%q,"data":{"object":{%s}}}`, strings.Join(append(envelope, `"id":"evt_1","created":1799000000`), ","), eventType, object)
}

func TestASucceededIntentIsTheWholeEvent(t *testing.T) {
	news, err := wire.ReadEvent(event("payment_intent.succeeded", strings.Replace(bank, payment, strings.ToUpper(payment), 1), `"account":"acct_7"`))
	require.NoError(t, err)
	assert.Equal(t, &monolithapi.Event{
		Type: monolithapi.Settled, PaymentID: payment, Merchant: "acct_7", AmountCents: 125000,
		OccurredAt: time.Unix(1799000000, 0).UTC(), Processor: "stripe", ProcessorRef: "pi_1",
	}, news.Fact)
}

var facts = map[string]struct {
	body []byte
	want string
}{
	"processing":        {event("payment_intent.processing", bank), "submitted"},
	"microdeposits":     {event("payment_intent.requires_action", bank), "held"},
	"canceled":          {event("payment_intent.canceled", bank), "voided"},
	"one code":          {event("payment_intent.payment_failed", bounced+`{"code":"account_closed"}`, `"request":{"id":null}`), "returned R02"},
	"several codes":     {event("payment_intent.payment_failed", bounced+`{"code":"card_declined","decline_code":"insufficient_funds"}`), "returned INSUFFICIENT_FUNDS"},
	"the bank's code":   {event("payment_intent.payment_failed", bounced+`{"code":"insufficient_funds","network_decline_code":"R09"}`), "returned R09"},
	"an unknown code":   {event("payment_intent.payment_failed", bounced+`{"code":"brand_new"}`), "returned BRAND_NEW"},
	"within a call":     {event("payment_intent.payment_failed", bounced+`{"code":"account_closed"}`, `"request":{"id":"req_1"}`), "rejected account_closed"},
	"never charged":     {event("payment_intent.payment_failed", bank+`,"latest_charge":null,"last_payment_error":{"code":"timed_out"}`), "rejected timed_out"},
	"old: request":      {event("payment_intent.payment_failed", bounced+`{"code":"no_account"}`, `"api_version":"2017-04-06","request":"req_1"`), "rejected no_account"},
	"old: charges":      {event("payment_intent.payment_failed", bank+`,"charges":{"data":[{"id":"py_1"}]},"last_payment_error":{"code":"no_account"}`, `"api_version":"2020-08-27","request":null`), "returned NO_ACCOUNT"},
	"new: allowed":      {event("payment_intent.succeeded", ours+`,"allowed_payment_method_types":["us_bank_account"],"novel":{"a":[1]}`, `"api_version":"2026-09-30.endive"`), "settled"},
	"new: only options": {event("payment_intent.succeeded", ours+`,"payment_method_options":{"us_bank_account":{}}`, `"api_version":null`), "settled"},
	"expanded links":    {event("payment_intent.succeeded", bank+`,"customer":{"id":"cus_1"},"latest_charge":{"id":"py_1","outcome":null}`), "settled"},
}

func TestFacts(t *testing.T) {
	for name, c := range facts {
		news, err := wire.ReadEvent(c.body)
		require.NoError(t, err, name)
		require.NotNil(t, news.Fact, name)
		assert.Equal(t, c.want, strings.TrimSpace(string(news.Fact.Type)+" "+news.Fact.Code), name)
		assert.Equal(t, "self", news.Fact.Merchant, name)
	}
}

func TestDisputesAndRefundsOnlyNameTheIntent(t *testing.T) {
	for _, body := range [][]byte{
		event("charge.dispute.created", `"id":"du_1","payment_intent":"pi_1","status":"lost","metadata":{}`),
		event("refund.updated", `"id":"pyr_1","payment_intent":{"id":"pi_1"},"destination_details":{"type":"us_bank_transfer"}`),
		event("charge.refunded", `"id":"py_1","payment_intent":"pi_1","payment_method_details":{"type":"us_bank_account"}`),
	} {
		news, err := wire.ReadEvent(body)
		require.NoError(t, err)
		assert.Equal(t, wire.News{EventID: "evt_1", Merchant: "self", Ref: "pi_1"}, news)
	}
}

func TestTheAccountsOtherBusinessIsOfNoInterest(t *testing.T) {
	for _, body := range [][]byte{
		event("payment_intent.succeeded", ours+`,"payment_method_types":["card"]`),
		event("payment_intent.succeeded", ours+`,"payment_method_types":["card","us_bank_account"]`),
		event("payment_intent.succeeded", ours+`,"allowed_payment_method_types":["card"]`),
		event("payment_intent.succeeded", ours+`,"payment_method_options":{"card":{}}`),
		event("payment_intent.succeeded", `"id":"pi_1","amount":"odd","metadata":{"payment_id":"1234"}`),
		event("payment_intent.amount_capturable_updated", `"id":"pi_1"`),
		event("payment_intent.created", bank),
		event("charge.succeeded", bank),
		event("charge.dispute.created", `"id":"du_1","payment_intent":"pi_1","payment_method_details":{"type":"card"}`),
		event("charge.dispute.created", `"id":"du_1","payment_intent":null`),
		event("refund.updated", `"id":"re_1","payment_intent":"pi_1","destination_details":{"type":"card"}`),
		[]byte(`{"id":"evt_1","object":"v2.core.event","type":"v2.core.event_destination.ping","created":"2027-01-02T00:00:00Z"}`),
	} {
		news, err := wire.ReadEvent(body)
		require.NoError(t, err, "%s", body)
		assert.Zero(t, news, "%s", body)
	}
}

func TestWhatMayBeOursAndCannotBeReadIsAnError(t *testing.T) {
	for _, body := range [][]byte{
		[]byte(`<html>`), []byte(`{}`), []byte(`{"type":"payment_intent.succeeded"}`),
		event("payment_intent.novel", bank),
		event("payment_intent.succeeded", strings.Replace(bank, "125000", "1250.5", 1)),
		event("payment_intent.succeeded", strings.Replace(bank, "125000", "-1", 1)),
		event("charge.dispute.created", ``),
		event("charge.dispute.created", `"id":"du_1","payment_intent":"../x"`),
	} {
		_, err := wire.ReadEvent(body)
		assert.Error(t, err, "%s", body)
	}
}

func FuzzReadEvent(f *testing.F) {
	for _, c := range facts {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if news, err := wire.ReadEvent(body); err == nil && news.Fact != nil {
			require.True(t, monolithapi.IsUUID(news.Fact.PaymentID))
			require.Positive(t, news.Fact.AmountCents)
			require.NotEmpty(t, news.Fact.ProcessorRef)
			require.Less(t, news.Fact.OccurredAt.Year(), 9999)
		}
	})
}
