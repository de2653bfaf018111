package console_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/examples/monolith"
	"github.com/achrelay/achrelay/internal/audit"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/internal/testenv/browser"
	"github.com/achrelay/achrelay/monolithapi"
)

// look opens a page narrow and then wide, and checks that it fits each screen.
func (s site) look(t *testing.T, tab *browser.Tab, name, path string) {
	t.Helper()
	require.Less(t, tab.Open(s.base+path), http.StatusInternalServerError)
	for _, width := range []int64{375, 1100} {
		tab.Do(chromedp.EmulateViewport(width, 600))
		spill, err := chromedp.Run(tab.Context, chromedp.Evaluate[int]("document.documentElement.scrollWidth - innerWidth"))
		require.NoError(t, err)
		assert.LessOrEqual(t, spill, 0, "%s is wider than %d pixels", name, width)
		tab.Screenshot(fmt.Sprintf("console-%s-%d", name, width))
	}
}

func (s site) audit(t *testing.T) *audit.Report {
	t.Helper()
	s.AwaitRest()
	e := audit.Evidence{Processor: map[string]audit.Book{}, Ledger: map[string]audit.Entry{}, Commands: map[string][]string{}, Parked: map[audit.Parking]bool{}}
	for id, b := range s.Processor.Books() {
		e.Processor[id] = audit.Book{
			Merchant: b.Merchant, Status: b.Status, ReturnCode: b.ReturnCode,
			AmountCents: b.AmountCents, NetCents: b.NetCents, Taken: b.Live, SubmitCalls: b.SubmitCalls,
		}
	}
	payments, err := s.Monolith.Payments(t.Context())
	require.NoError(t, err)
	for _, p := range payments {
		entry := audit.Entry{Merchant: p.Merchant, State: p.State, ReturnCode: p.ReturnCode, NetCents: p.NetCents}
		for _, id := range p.Facts {
			entry.Facts = append(entry.Facts, strings.TrimPrefix(id, p.ID+":"))
		}
		e.Ledger[p.ID], e.Commands[p.ID] = entry, []string{"debit"}
	}
	for _, it := range s.Parked() {
		e.Parked[audit.Parking{Payment: it.Payment, Cause: string(it.Cause)}] = true
	}
	require.NoError(t, s.Monolith.Verify(t.Context()))
	return audit.Check(e)
}

func TestOneBulkRetryMendsARefusedClassOfEvents(t *testing.T) {
	t.Parallel()
	tab := browser.Start(t)
	s := newSite(t, func(o *sandbox.Options) { delete(o.Env, sandbox.MonolithURL) })
	s.Meddle(func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if c.Link == faults.Monolith && bytes.Contains(c.Body, []byte(`:returned"`)) {
			return c.Answer(http.StatusUnprocessableEntity, `{"event_id":"`+c.Subject+`:returned","error":"no ledger account for returns"}`), nil
		}
		return send()
	})
	s.Run()
	firm, err := s.Monolith.AddFirm(t.Context(), monolith.Firm{Name: "Firm A", OperatingMerchant: "700/701", TrustMerchant: "700/702"})
	require.NoError(t, err)
	client, err := s.Monolith.AddClient(t.Context(), monolith.Client{FirmID: firm, Name: "Client 7"})
	require.NoError(t, err)
	var returned string
	for i, account := range []string{"acct-1", "acct-2", "acct-R01", "acct-R02", "acct-R10-late"} {
		cents := int64(i+1) * 25_000
		invoice, err := s.Monolith.AddInvoice(t.Context(), client, cents)
		require.NoError(t, err)
		returned, err = s.Monolith.Checkout(t.Context(), monolith.Checkout{ClientID: client, InvoiceIDs: []string{invoice}, AmountCents: cents, Account: account})
		require.NoError(t, err)
	}
	require.Positive(t, s.audit(t).AdriftCents, "the ledger still holds the late return")

	tab.Open(s.start + "&still")
	assert.Contains(t, tab.Text("#concerns"), "3 parked: The monolith refused it")
	assert.Contains(t, tab.Text("#concerns"), "no ledger account for returns")
	tab.Follow(`nav a[href="/triage"]`)
	assert.Equal(t, 1, strings.Count(tab.Text("main"), "Retry all"), "there is one group")
	assert.Equal(t, "On the monolith’s side", tab.Text("h2"))

	s.Meddle(nil) // the mend
	tab.Follow(`a[href$="/retry"]`)
	assert.Equal(t, "Retry 3 items?", tab.Text("h1"))
	tab.Follow("#confirm")
	assert.Equal(t, "Retried 3 items.", tab.Text(".notice"))
	report := s.audit(t)
	assert.Empty(t, report.Findings)
	assert.Equal(t, 5, report.Payments)

	tab.Fill("[role=search] input", " "+strings.ToUpper(returned))
	tab.Follow("[role=search] button")
	assert.Contains(t, tab.Text("#timeline"), "retried by on-call")
	s.look(t, tab, "payment-done", "/payment?id="+returned)
	s.look(t, tab, "overview-well", "/?still")
	assert.Equal(t, "Nothing needs a person", tab.Text("h1"))
}

const markup = `<img src=x onerror=alert(1)><b>"bold"</b>`

// fill gives the console something of every kind to show, and returns a
// payment in doubt and a body that cannot be read.
func (s site) fill(t *testing.T) (inDoubt, unreadable string) {
	t.Helper()
	create := func(it *store.Item) {
		_, err := s.Store.Create(t.Context(), it)
		require.NoError(t, err)
	}
	for i := range 53 {
		_, err := s.Store.ChangeMerchant(t.Context(), fmt.Sprintf("700/%d", 701+i), func(m *store.Merchant) bool {
			if i == 2 {
				m.Hold = store.Hold{Since: s.Clock.Now(), Reason: "the processor denied the call: this location is not enabled for ACH"}
			}
			return true
		})
		require.NoError(t, err)
		e := rig.NewSettled()
		it := s.Store.NewItem(resources.Events, "report", store.EventKey(e))
		it.Event = &e
		it.Park(s.Clock.Now(), store.MonolithRefused, "refused: the accounting period is closed")
		create(it)
	}
	c := rig.NewDebit("acct-1")
	it := s.Store.NewItem(resources.Commands, "monolith", store.CommandKey(c.PaymentID, c.Action))
	it.Command, it.Journal.SendBy = &c, s.Clock.Now()
	it.Note(store.Entry{At: s.Clock.Now(), What: "call failed", Detail: markup + "\x1b[2J\u202e"})
	it.Park(s.Clock.Now(), store.InDoubt, "in doubt: no lookup shows it yet")
	create(it)

	status, _, err := s.SendWebhook(t.Context(), []byte(`{"type":"paid","payer":"Client 7","routing":"021000021"}`))
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, status)
	for key, err := range s.Store.Parked(t.Context(), store.Unreadable) {
		require.NoError(t, err)
		unreadable = key.Payment
	}
	for range 12 {
		s.Push(rig.NewSettled())
	}
	s.Clock.Jump(4 * time.Minute)
	for _, q := range resources.Queues() {
		beat := store.Heartbeat{Worker: string(q), Queue: q, Expires: s.Clock.Now().Add(time.Hour), PerSecond: 4}
		require.NoError(t, s.Store.Beat(t.Context(), beat))
	}
	return c.PaymentID, unreadable
}

func TestEveryPageEmptyAndFull(t *testing.T) {
	t.Parallel()
	tab, s := browser.Start(t), newSite(t)
	tab.Open(s.start + "&still")
	lookAtAll := func(state string) {
		for name, path := range map[string]string{
			"overview": "/?still", "triage": "/triage", "group": "/triage/monolith_refused",
			"discard": "/triage/monolith_refused/discard", "merchants": "/merchants",
		} {
			s.look(t, tab, name+"-"+state, path)
		}
	}
	lookAtAll("empty")
	s.look(t, tab, "payment-missing", "/payment?id=T:1")

	inDoubt, unreadable := s.fill(t)
	tab.Open(s.base + "/merchants")
	tab.Follow(`[formaction="/pause"]`)
	assert.Contains(t, tab.Text("tbody tr"), "paused")
	tab.Follow("[rel=next]")
	assert.Equal(t, 3, strings.Count(tab.Text("tbody"), "700/"))
	lookAtAll("full")
	tab.Open(s.base + "/triage/monolith_refused")
	tab.Follow("[rel=next]")
	assert.Equal(t, 3, strings.Count(tab.Text("tbody"), "period is closed"))

	s.look(t, tab, "payment-body", "/payment?id="+unreadable)
	assert.Contains(t, tab.Text("main"), "56 bytes")
	assert.NotContains(t, tab.Text("main"), "Client 7")
	tab.Do(chromedp.Click(chromedp.CSS("#discard summary")))
	tab.Fill("#discard [name=reason]", "a test message")
	tab.Follow("#discard button")
	assert.Contains(t, tab.Text("#timeline"), "discarded by on-call a test message")

	s.look(t, tab, "payment-doubt", "/payment?id="+inDoubt)
	assert.Contains(t, tab.Text("#timeline"), markup+`\x1b[2J\u202e`)
	assert.NotContains(t, tab.Text(".work"), "Discard…")
	tab.Do(chromedp.Click(chromedp.CSS("#resolve summary")), chromedp.Click(chromedp.CSS("[value=arrived]")))
	tab.Fill("[name=ref]", "T:1")
	tab.Fill("[name=note]", "case 1")
	tab.Screenshot("console-resolve-1100")
	tab.Follow("#resolve button")
	assert.Equal(t, "T:1", s.Item(store.CommandKey(inDoubt, monolithapi.Debit)).Journal.Outcome[0].ProcessorRef)
}
