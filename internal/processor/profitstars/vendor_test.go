package profitstars_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/profitstars"
	"github.com/achrelay/achrelay/monolithapi"
)

const (
	id       = "0b9e6a52-3c1d-4f7e-9a55-6d2f8c41e7b3"
	otherID  = "7d1f0c9a-52be-4a10-8c33-e4b6a1f09d27"
	merchant = "700/701"
	storeKey = "key-of-firm-a"

	sale     = "SaleFromBankAccount"
	byField1 = "GetTransactionByField1"
	byNumber = "GetTransactionByTransactionNumber2"
	byRef    = "GetTransaction"
	events   = "GetHistoricalEvents"

	badCredentials = "System.Security.Authentication.AuthenticationException: Invalid credentials"
)

var (
	thursday = time.Date(2026, 3, 5, 18, 0, 0, 0, time.UTC)
	debit    = monolithapi.Command{Action: monolithapi.Debit, PaymentID: id, Merchant: merchant, AmountCents: 12540, Account: "acct-42"}
	query    = processor.Query{PaymentID: id, Merchant: merchant}

	// errUnknown stands for an error that wraps none of the sentinels.
	errUnknown = errors.New("unknown outcome")
)

// requireOutcome checks that err wraps want and no other sentinel.
func requireOutcome(t *testing.T, want, err error) {
	t.Helper()
	if want == nil {
		require.NoError(t, err)
		return
	}
	require.Error(t, err)
	for _, s := range []error{processor.ErrNotSent, processor.ErrDenied, processor.ErrRefused, processor.ErrNeedsPerson, processor.ErrIncomplete} {
		assert.Equal(t, errors.Is(want, s), errors.Is(err, s), "is %q: %v", s, err)
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func inMemory(h http.Handler) transport {
	return func(r *http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		h.ServeHTTP(w, r)
		return w.Result(), nil
	}
}

// reply answers one operation.
type reply func(w http.ResponseWriter, operation string)

func soap(body string) string {
	return `<?xml version="1.0" encoding="utf-8"?><soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/"><soap:Body>` +
		body + `</soap:Body></soap:Envelope>`
}

func raw(status int, body string) reply {
	return func(w http.ResponseWriter, _ string) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func result(content ...string) reply {
	return func(w http.ResponseWriter, op string) {
		raw(200, soap(fmt.Sprintf(`<%sResponse xmlns="https://ssl.selectpayment.com/PV"><%[1]sResult>%s</%[1]sResult></%[1]sResponse>`,
			op, strings.Join(content, "\n"))))(w, op)
	}
}

func faultBody(text string) string {
	return soap(`<soap:Fault><faultcode>soap:Server</faultcode><faultstring>` + text + `</faultstring><detail/></soap:Fault>`)
}

func fault(text string) reply { return raw(500, faultBody(text)) }

func code(c string) reply {
	return result(`<ReferenceNumber>T:REPLY</ReferenceNumber><Success>false</Success><Error>false</Error><ResponseCode>` + c +
		`</ResponseCode><ActualDate>9999-12-31T23:59:59.9999999</ActualDate><ResponseMessage>free text</ResponseMessage>`)
}

// columns writes name and value pairs, and then the defaults that they do not name.
func columns(pairs []string, defaults ...string) string {
	var b strings.Builder
	for pairs = append(pairs, defaults...); len(pairs) > 0; pairs = pairs[2:] {
		if !strings.Contains(b.String(), "<"+pairs[0]+">") {
			fmt.Fprintf(&b, "<%s>%s</%[1]s>", pairs[0], pairs[1])
		}
	}
	return b.String()
}

func transaction(status string, pairs ...string) string {
	return columns(pairs, "EntityId", "700", "LocationId", "701", "OperationType", "Sale", "TransactionStatus", status,
		"SettlementStatus", "To_Be_Originated", "TotalAmount", "125.4000", "TransactionNumber", id)
}

func matches(transactions ...string) reply {
	return result("<WSTransaction>" + strings.Join(transactions, "</WSTransaction><WSTransaction>") + "</WSTransaction>")
}

type replies map[string]reply

// vendor answers from hand-written XML. An operation with no reply finds nothing.
type vendor struct {
	replies  replies
	calls    []string
	requests []*http.Request
	bodies   []string
}

func (v *vendor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	op := path.Base(strings.Trim(r.Header.Get("SOAPAction"), `"`))
	body, _ := io.ReadAll(r.Body)
	v.calls, v.requests, v.bodies = append(v.calls, op), append(v.requests, r), append(v.bodies, string(body))
	answer, ok := v.replies[op]
	if !ok {
		answer = result()
	}
	answer(w, op)
}

func signIn(creds profitstars.Credentials) func(context.Context, string) (profitstars.Credentials, error) {
	return func(context.Context, string) (profitstars.Credentials, error) { return creds, nil }
}

func config(t http.RoundTripper) profitstars.Config {
	return profitstars.Config{
		URL: "http://127.0.0.1/PV/", TokenURL: "http://127.0.0.1/auth/connect/token", Transport: t,
		Now:         func() time.Time { return thursday },
		Credentials: signIn(profitstars.Credentials{StoreID: "12", StoreKey: storeKey}),
	}
}

func answering(r replies) (*profitstars.Client, *vendor) {
	v := &vendor{replies: r}
	return profitstars.New(config(inMemory(v))), v
}
