package monolith

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/monolithapi"
)

// serve starts the application, and returns the relay's client for it.
func (o *office) serve(t *testing.T) monolithapi.Client {
	server := httptest.NewServer(o.Handler())
	t.Cleanup(server.Close)
	return monolithapi.Client{
		BaseURL: server.URL, Transport: server.Client().Transport, Now: time.Now,
		Keyring: func(context.Context) (monolithapi.Keyring, error) { return o.config.Keyring, nil },
	}
}

func (o *office) request(method, path, body string, header http.Header) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header = header
	o.Handler().ServeHTTP(w, r)
	return w
}

func (o *office) postForm(path string, form url.Values, site string) *httptest.ResponseRecorder {
	return o.request(http.MethodPost, path, form.Encode(),
		http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {site}})
}

func (o *office) postSigned(path, body string) *httptest.ResponseRecorder {
	header := http.Header{}
	o.config.Keyring.Sign(header, "any", []byte(body), time.Now())
	return o.request(http.MethodPost, path, body, header)
}

func TestCheckoutForm(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		id, path := uuid.NewString(), "/clients/"+o.clientID+"/checkout"
		form := url.Values{"invoice": {o.bill(100), o.bill(250)}, "account": {" acct-ok "}, "payment_id": {id}}

		require.Equal(t, http.StatusForbidden, o.postForm(path, form, "cross-site").Code)
		huge := url.Values{"amount": {strings.Repeat("1", maxFormBytes)}}
		require.Contains(t, o.postForm(path, huge, "same-origin").Body.String(), "over 64 KiB")
		require.Zero(t, o.rows("payments"))

		for range 2 {
			require.Equal(t, "/payments/"+id, o.postForm(path, form, "same-origin").Header().Get("Location"))
			o.hear(id, monolithapi.Settled)
		}
		require.EqualValues(t, 1, o.rows("outbox"))
		require.Equal(t, hookBalance{Settled, 350}, o.balance(id), "a blank amount pays all that is due")
	})
}

func TestEveryPageRendersWhole(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		invoiceID := o.bill(100)
		paymentID := o.pay(100, invoiceID)
		o.hear("early-void", monolithapi.Voided)
		for range pageSize {
			o.retainer(5)
		}
		client := "/clients/" + o.clientID
		for page, want := range map[string]string{
			"/": "$2.50", client: "Pay back", client + "/checkout": "disabled", client + "/checkout?trust": "trust account",
			"/invoices/" + invoiceID: "is in flight", "/payments/" + paymentID: "Void", "/payments/early-void": "voided",
			"/payments": "?page=2", "/payments?page=2": "?page=1", "/ledger?page=x": "trust bank",
			"/ledger?page=99999999999999999999": "Nothing is booked", "/invoices/%00%ff": "no such record",
		} {
			body := o.request(http.MethodGet, page, "", http.Header{}).Body.String()
			require.Contains(t, body, want, page)
			require.Contains(t, body, "</html>", page)
		}
	})
}

func TestTheHook(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		id := uuid.NewString()
		create := fmt.Sprintf(`{"payment_id": %q, "amount_cents": 1000, "fail_once": true}`, id)
		settled := fmt.Sprintf(`{"event_id": "%s:settled", "type": "settled", "payment_id": %[1]q}`, id)
		require.Equal(t, http.StatusUnauthorized, o.request(http.MethodPost, hookPath, create, http.Header{}).Code)
		require.Equal(t, http.StatusNotFound, o.postSigned(hookPath+"/read", create).Code)

		reply := o.postSigned(hookPath, create)
		require.Equal(t, http.StatusCreated, reply.Code)
		require.JSONEq(t, create, reply.Body.String())
		require.Zero(t, o.rows("outbox"))

		require.Equal(t, http.StatusInternalServerError, o.postSigned(monolithapi.EventsPath, settled).Code)
		require.JSONEq(t, `{"state": "pending", "net_cents": 0}`, o.postSigned(hookPath+"/read", create).Body.String())
		require.Equal(t, http.StatusOK, o.postSigned(monolithapi.EventsPath, settled).Code)
		require.JSONEq(t, `{"state": "settled", "net_cents": 1000}`, o.postSigned(hookPath+"/read", create).Body.String())

		o.config.TestHook = false
		require.Equal(t, http.StatusNotFound, o.postSigned(hookPath+"/read", create).Code)
	})
}
