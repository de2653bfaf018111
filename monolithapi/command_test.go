package monolithapi_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/achrelay/achrelay/monolithapi"
)

const paymentID = "0b9e6a52-3c1d-4f7e-9a55-6d2f8c41e7b3"

var debit = api.Command{
	Action: api.Debit, PaymentID: paymentID, Merchant: "700/701", AmountCents: 125000,
	Account: "acct-42", SECCode: "WEB", NotAfter: time.Date(2027, 1, 5, 0, 0, 0, 0, time.UTC),
}

// with marshals a message with one field set to raw JSON, or removed if raw is empty.
func with(t testing.TB, message any, field, raw string) []byte {
	t.Helper()
	var fields map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(marshal(t, message), &fields))
	if fields[field] = json.RawMessage(raw); raw == "" {
		delete(fields, field)
	}
	return marshal(t, fields)
}

func marshal(t testing.TB, value any) []byte {
	t.Helper()
	body, err := json.Marshal(value)
	require.NoError(t, err)
	return body
}

func requireRefusedByName(t *testing.T, err error, field, raw string) {
	t.Helper()
	var fault *api.FieldError
	require.ErrorAs(t, err, &fault, "%s: %s", field, raw)
	assert.Equal(t, field, fault.Field, raw)
}

func TestCommandsAsRailsWritesThem(t *testing.T) {
	for field, spellings := range map[string][]string{
		"action":        {`"DEBIT"`},
		"payment_id":    {`"0B9E6A52-3C1D-4F7E-9A55-6D2F8C41E7B3"`, `"0b9e6a523c1d4f7e9a556d2f8c41e7b3"`},
		"merchant":      {`"700\/701"`, `" 700/701 "`},
		"amount_cents":  {`125000.0`},
		"sec_code":      {``, `null`, `""`, `"web"`},
		"processor_ref": {`null`},
		"invoice":       {`{"id":7,"lines":[1.5,null]}`},
		"not_after": {
			`"2027-01-05T00:00:00.000Z"`, `"2027-01-04T18:00:00.000-06:00"`, `"2027-01-05T05:30:00+0530"`,
			`"2027-01-04 18:00:00 -0600"`, `"2027-01-05 00:00:00 UTC"`,
		},
	} {
		for _, raw := range spellings {
			got, err := api.ParseCommand(with(t, debit, field, raw))
			require.NoError(t, err, "%s: %s", field, raw)
			assert.Equal(t, debit, got, "%s: %s", field, raw)
		}
	}
}

func TestNotAfterIsOptionalAndKeepsFractions(t *testing.T) {
	for raw, want := range map[string]time.Time{
		`null`:                          {},
		`"2027-01-05T00:00:00.123456Z"`: debit.NotAfter.Add(123456 * time.Microsecond),
	} {
		got, err := api.ParseCommand(with(t, debit, "not_after", raw))
		require.NoError(t, err)
		assert.Equal(t, want, got.NotAfter)
	}
}

func TestAmountsAtTheLimits(t *testing.T) {
	for raw, want := range map[string]int64{"1": 1, "9999999999": api.MaxAmountCents} {
		got, err := api.ParseCommand(with(t, debit, "amount_cents", raw))
		require.NoError(t, err)
		assert.Equal(t, want, got.AmountCents)
	}
}

// badCommandFields are refused by the parser and by openapi.yaml alike.
var badCommandFields = map[string][]string{
	"action":        {``, `"charge"`},
	"payment_id":    {``, `42`, `"42"`},
	"merchant":      {``, `null`, `""`, `700`, `"` + strings.Repeat("7", 129) + `"`},
	"amount_cents":  {``, `null`, `12.5`, `0`, `-1`, `10000000000`, `18446744073709551617`, `"125000"`, `true`},
	"account":       {``, `null`, `""`, `{"number":"123456789"}`},
	"sec_code":      {`"ARC"`},
	"not_after":     {`"2027-01-05"`, `"2027-01-05T00:00:00"`, `"01/05/2027"`, `1799107200`},
	"processor_ref": {`7`},
}

func TestBadCommandsAreRefusedByName(t *testing.T) {
	for field, values := range badCommandFields {
		for _, raw := range values {
			got, err := api.ParseCommand(with(t, debit, field, raw))
			requireRefusedByName(t, err, field, raw)
			assert.NotContains(t, err.Error(), "123456789", "a value is never quoted")
			if field != "payment_id" {
				assert.Equal(t, paymentID, got.PaymentID, "the id is kept, so that the invoice can be unlocked")
			}
			if field == "amount_cents" {
				assert.Zero(t, got.AmountCents, "an amount is never rounded")
			}
		}
	}
}

func TestAFractionTooSmallForAFloatIsRefused(t *testing.T) {
	_, err := api.ParseCommand(with(t, debit, "amount_cents", "125000.000000000000000001"))
	requireRefusedByName(t, err, "amount_cents", "")
}

func TestVoidsAndRefundsNeedOnlyTheIDAndMerchant(t *testing.T) {
	for _, action := range []api.Action{api.Void, api.Refund} {
		want := api.Command{Action: action, PaymentID: paymentID, Merchant: "700/701"}
		got, err := api.ParseCommand(with(t, want, "amount_cents", "null"))
		require.NoError(t, err)
		assert.Equal(t, want, got)
		_, err = api.ParseCommand(with(t, want, "amount_cents", "0"))
		requireRefusedByName(t, err, "amount_cents", "0")
	}
}

func TestUnreadableMessages(t *testing.T) {
	for body, want := range map[string]string{
		``:           "not JSON",
		`{"action":`: "not JSON",
		`{} {}`:      "not JSON",
		`null`:       "not a JSON object",
		`[{}]`:       "not a JSON object",
		`"{}"`:       "not a JSON object",
		strings.Repeat(" ", api.MaxMessageBytes) + "{}": "over 256 KiB",
	} {
		_, err := api.ParseCommand([]byte(body))
		require.ErrorContains(t, err, want)
		_, err = api.ParseEvent([]byte(body))
		require.ErrorContains(t, err, want)
	}
}

// FuzzParseCommand checks that what is accepted is valid and has one spelling.
func FuzzParseCommand(f *testing.F) {
	f.Add(marshal(f, debit))
	f.Add(with(f, debit, "action", `"VOID"`))
	f.Add(with(f, debit, "not_after", `"2027-01-04 18:00:00 -0600"`))
	f.Fuzz(func(t *testing.T, body []byte) {
		command, err := api.ParseCommand(body)
		if err != nil {
			return
		}
		require.NoError(t, command.Validate())
		require.Equal(t, strings.ToLower(command.PaymentID), command.PaymentID)
		again, err := api.ParseCommand(marshal(t, command))
		require.NoError(t, err)
		require.Equal(t, command, again)
	})
}
