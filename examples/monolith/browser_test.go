package monolith

import (
	"net/http"
	"path"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/testenv/browser"
	"github.com/achrelay/achrelay/monolithapi"
)

// No relay runs here, and nothing empties the outbox: the test posts the
// events itself. So it also shows that the pages work with the relay stopped.
func TestInABrowser(t *testing.T) {
	tab := browser.Start(t)
	o := newOffice(t, sqliteFile(t))
	invoiceID := o.bill(1250_00)
	o.bill(480_00)
	relay := o.serve(t)
	open := func(page string) { require.Equal(t, http.StatusOK, tab.Open(relay.BaseURL+page), page) }
	follow := func(selector string) { require.Equal(t, http.StatusOK, tab.Follow(selector), selector) }
	submit := func(amount string) (paymentID string) {
		tab.Fill("[name=amount]", amount)
		tab.Fill("[name=account]", "acct-R10-late")
		follow("form.fields button")
		location, err := chromedp.Run(tab.Context, chromedp.Location())
		require.NoError(t, err)
		require.Equal(t, "Pending", tab.Text("h1 .badge"))
		return path.Base(location)
	}
	confirm := func(button string) {
		tab.Do(chromedp.Click(chromedp.CSS(button)))
		tab.Screenshot("confirm")
		follow("#confirm .danger")
	}
	tell := func(e monolithapi.Event) {
		e.EventID = e.ID()
		require.NoError(t, relay.Deliver(t.Context(), e))
	}
	seeInvoice := func(state, due string) {
		open("/invoices/" + invoiceID)
		require.Equal(t, []string{state, due}, []string{tab.Text("h1 .badge"), tab.Text("#due")})
		tab.Screenshot("invoice-" + state)
	}

	seeInvoice("Open", "$1,250.00")
	follow("#pay")
	tab.Fill("[name=amount]", "12,50")
	tab.Fill("[name=account]", "acct-ok")
	require.Equal(t, http.StatusUnprocessableEntity, tab.Follow("form button"))
	require.Contains(t, tab.Text("[role=alert]"), "like 1,250.00")
	tab.Screenshot("checkout")
	paymentID := submit("$1,250")
	seeInvoice("Locked", "$1,250.00")
	tell(monolithapi.Event{PaymentID: paymentID, Type: monolithapi.Settled, AmountCents: 1250_00})
	seeInvoice("Paid", "$0.00")
	tell(monolithapi.Event{PaymentID: paymentID, Type: monolithapi.Returned, Code: "R10", Reason: "Not <b>authorised</b>"})
	seeInvoice("Open", "$1,250.00")
	require.Contains(t, tab.Text("table"), "Reopened by payment")
	follow("table a")
	require.Equal(t, "Returned R10", tab.Text("h1 .badge"))
	require.Contains(t, tab.Text("table"), "Not <b>authorised</b>")
	tab.Screenshot("payment")

	open("/clients/" + o.clientID)
	follow("#deposit")
	submit("10")
	confirm("#void")
	require.Contains(t, tab.Text(".notice"), "The void has been asked for")

	o.retainer(2000_00)
	open("/payments/" + o.retainer(300_00))
	confirm("#refund")
	require.Contains(t, tab.Text(".notice"), "The refund has been asked for")
	open("/invoices/" + invoiceID)
	follow("form button")
	require.Equal(t, "Paid", tab.Text("h1 .badge"))
	open("/clients/" + o.clientID)
	submit("500")
	open("/clients/" + o.clientID)
	require.Equal(t, "$250.00", tab.Text("#available"))
	tab.Screenshot("client")

	for name, page := range map[string]string{"clients": "/", "payments": "/payments", "ledger": "/ledger"} {
		open(page)
		require.Contains(t, tab.Text("table"), "Client 7")
		tab.Screenshot(name)
	}
	require.EqualValues(t, 7, o.rows("outbox"), "four debits, a void, a refund and a payout")
	require.NoError(t, o.Verify(o.ctx))
}
