package monolith

import (
	"net/url"
	"slices"
	"strconv"

	"github.com/achrelay/achrelay/monolithapi"
)

// page fills a view from the local database, and names its template. No page
// waits for the relay or the processor.
type page func(*tx, *view) (template string, err error)

// view is what the templates show. Each page fills the part that it needs.
type view struct {
	ID, Problem    string
	Form           url.Values
	Previous, Next int

	Clients     []clientRow
	Client      clientRow
	Trust       trustFunds
	Invoices    []invoice
	Invoice     invoice
	Allocations []allocationRow
	Payments    []paymentRow
	Payment     payment
	Facts       facts
	Entries     []entryRow
}

type clientRow struct {
	ID, Name, Firm                    string
	DueCents, CreditCents, TrustCents int64
}

type paymentRow struct {
	payment
	Client string
}

type allocationRow struct {
	PaymentID              string
	AmountCents, CreatedAt int64
}

type entryRow struct {
	TransactionID, Account, Client, PaymentID, Memo string
	AmountCents, CreatedAt                          int64
}

const selectClients = `
	SELECT c.id, c.name, f.name,
		(SELECT COALESCE(SUM(amount_cents), 0) FROM invoices WHERE client_id = c.id) +
		(SELECT COALESCE(SUM(amount_cents), 0) FROM payment_ledger_entries WHERE client_id = c.id AND account = 'income'),
		(SELECT -COALESCE(SUM(amount_cents), 0) FROM payment_ledger_entries WHERE client_id = c.id AND account = 'client_credit'),
		(SELECT -COALESCE(SUM(amount_cents), 0) FROM payment_ledger_entries WHERE client_id = c.id AND account = 'client_trust')
	FROM clients c JOIN firms f ON f.id = c.firm_id `

func (c *clientRow) columns() []any {
	return []any{&c.ID, &c.Name, &c.Firm, &c.DueCents, &c.CreditCents, &c.TrustCents}
}

const selectEntries = `
	SELECT transaction_id, account, (SELECT name FROM clients WHERE id = client_id), COALESCE(payment_id, ''),
		memo, amount_cents, created_at
	FROM payment_ledger_entries `

func (e *entryRow) columns() []any {
	return []any{&e.TransactionID, &e.Account, &e.Client, &e.PaymentID, &e.Memo, &e.AmountCents, &e.CreatedAt}
}

func clientsPage(t *tx, v *view) (_ string, err error) {
	v.Clients, err = paged(t, v, (*clientRow).columns, selectClients+`ORDER BY c.id LIMIT $1 OFFSET $2`)
	return "clients.html", err
}

func clientPage(t *tx, v *view) (_ string, err error) {
	if v.Invoices, err = paged(t, v, (*invoice).columns, selectInvoices+`WHERE client_id = $3 ORDER BY number DESC LIMIT $1 OFFSET $2`, v.ID); err != nil {
		return "", err
	}
	return "client.html", v.loadClient(t, v.ID)
}

func checkoutPage(t *tx, v *view) (_ string, err error) {
	if v.Invoices, err = all(t, (*invoice).columns, selectInvoices+`WHERE client_id = $1 ORDER BY number`, v.ID); err != nil {
		return "", err
	}
	v.Invoices = slices.DeleteFunc(v.Invoices, func(i invoice) bool { return i.DueCents() == 0 })
	return "checkout.html", v.loadClient(t, v.ID)
}

func invoicePage(t *tx, v *view) (_ string, err error) {
	if v.Invoice, err = t.invoice(v.ID); err != nil {
		return "", err
	}
	v.Allocations, err = all(t, func(a *allocationRow) []any { return []any{&a.PaymentID, &a.AmountCents, &a.CreatedAt} },
		`SELECT COALESCE(payment_id, ''), amount_cents, created_at FROM invoice_allocations WHERE invoice_id = $1 ORDER BY created_at`, v.ID)
	if err != nil {
		return "", err
	}
	return "invoice.html", v.loadClient(t, v.Invoice.ClientID)
}

func paymentsPage(t *tx, v *view) (_ string, err error) {
	v.Payments, err = paged(t, v, func(p *paymentRow) []any { return append(p.columns(), &p.Client) }, `
		SELECT `+paymentColumns+`, COALESCE((SELECT name FROM clients WHERE id = client_id), '')
		FROM payments ORDER BY created_at DESC, id DESC LIMIT $1 OFFSET $2`)
	return "payments.html", err
}

func paymentPage(t *tx, v *view) (_ string, err error) {
	if v.Payment, err = t.payment(v.ID); err != nil {
		return "", err
	}
	id := v.Payment.ID
	if v.Facts, err = t.facts(id); err != nil {
		return "", err
	}
	if v.Invoices, err = all(t, (*invoice).columns, selectInvoices+`
		WHERE id IN (SELECT invoice_id FROM payment_invoices WHERE payment_id = $1) ORDER BY number`, id); err != nil {
		return "", err
	}
	v.Entries, err = all(t, (*entryRow).columns, selectEntries+`WHERE payment_id = $1 ORDER BY transaction_id, amount_cents DESC`, id)
	if err == nil && v.Payment.ClientID != "" {
		err = v.loadClient(t, v.Payment.ClientID)
	}
	return "payment.html", err
}

func ledgerPage(t *tx, v *view) (_ string, err error) {
	v.Entries, err = paged(t, v, (*entryRow).columns, selectEntries+`ORDER BY transaction_id DESC, amount_cents DESC LIMIT $1 OFFSET $2`)
	return "ledger.html", err
}

func (v *view) loadClient(t *tx, id string) (err error) {
	if v.Client, err = one(t, (*clientRow).columns, selectClients+`WHERE c.id = $1`, id); err != nil {
		return err
	}
	v.Trust, err = t.trustFunds(id)
	return err
}

// TrustCanPayCents is how much of the invoice the client's retainer covers.
func (v *view) TrustCanPayCents() int64 { return min(v.Invoice.DueCents(), v.Trust.AvailableCents()) }

// Awaited names a void or refund that the processor has yet to answer.
func (v *view) Awaited() monolithapi.Action {
	switch p := v.Payment; {
	case p.VoidAsked && p.InFlight() && !v.Facts.has(monolithapi.VoidFailed):
		return monolithapi.Void
	case p.RefundAsked && !v.Facts.has(monolithapi.Refunded, monolithapi.RefundFailed):
		return monolithapi.Refund
	}
	return ""
}

const pageSize = 50

// paged reads the page that the URL asks for. The query's limit and offset are $1 and $2.
func paged[T any](t *tx, v *view, columns func(*T) []any, query string, args ...any) ([]T, error) {
	asked, _ := strconv.ParseInt(v.Form.Get("page"), 10, 24) // anything else is the first page
	v.Previous = max(int(asked)-1, 0)
	rows, err := all(t, columns, query, append([]any{pageSize + 1, v.Previous * pageSize}, args...)...)
	if len(rows) > pageSize {
		rows, v.Next = rows[:pageSize], v.Previous+2
	}
	return rows, err
}
