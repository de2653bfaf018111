package monolith

import (
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/achrelay/achrelay/monolithapi"
)

const maxFormBytes = 64 << 10

// Handler serves the pages and the relay's endpoint. The pages have no
// sign-in, so keep them on loopback.
func (a *App) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle(monolithapi.EventsPath, monolithapi.Handler{
		Keyring: a.config.Keyring, Apply: a.Apply, Now: a.config.Now, Log: a.config.Log,
	})
	if a.config.TestHook {
		mux.Handle("POST "+hookPath, a.hook(http.StatusCreated, a.hookCreate))
		mux.Handle("POST "+hookPath+"/read", a.hook(http.StatusOK, a.hookRead))
	}
	mux.Handle("GET /{$}", a.show(clientsPage))
	mux.Handle("GET /clients/{id}", a.show(clientPage))
	mux.Handle("GET /clients/{id}/checkout", a.show(checkoutPage))
	mux.Handle("GET /invoices/{id}", a.show(invoicePage))
	mux.Handle("GET /payments", a.show(paymentsPage))
	mux.Handle("GET /payments/{id}", a.show(paymentPage))
	mux.Handle("GET /ledger", a.show(ledgerPage))
	mux.Handle("POST /clients/{id}/checkout", a.submit(a.checkoutForm, checkoutPage))
	mux.Handle("POST /clients/{id}/payouts", a.submit(a.payBackForm, clientPage))
	mux.Handle("POST /invoices/{id}/pay-from-trust", a.submit(a.payFromTrustForm, invoicePage))
	mux.Handle("POST /payments/{id}/void", a.submit(paymentButton(a.Void), paymentPage))
	mux.Handle("POST /payments/{id}/refund", a.submit(paymentButton(a.Refund), paymentPage))
	return http.NewCrossOriginProtection().Handler(mux)
}

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"dollars":  dollars,
	"newUUID":  uuid.NewString,
	"contains": slices.Contains[[]string],
	"negate":   func(cents int64) int64 { return -cents },
	"words":    func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") },
	"short":    func(id string) string { return id[:min(len(id), 8)] },
	"when":     func(ms int64) string { return time.UnixMilli(ms).UTC().Format("Jan 2, 2006 15:04:05 UTC") },
}).ParseFS(templateFiles, "templates/*"))

func (a *App) show(p page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { a.render(w, r, p, nil) }
}

// submit acts on a form and redirects, or shows its page again with the refusal.
func (a *App) submit(act func(*http.Request) (next string, err error), from page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		if r.ParseForm() != nil {
			a.render(w, r, from, refuse("the form is malformed, or over %d KiB", maxFormBytes>>10))
			return
		}
		next, err := act(r)
		if err != nil {
			a.render(w, r, from, err)
			return
		}
		http.Redirect(w, r, next, http.StatusSeeOther)
	}
}

func (a *App) render(w http.ResponseWriter, r *http.Request, p page, problem error) {
	_ = r.ParseForm() // a malformed query reads as an empty one
	status, v := http.StatusOK, &view{ID: storable(r.PathValue("id")), Form: r.Form}
	name, err := read(r.Context(), a, func(t *tx) (string, error) { return p(t, v) })
	if err != nil {
		name, problem = "problem.html", err
	}
	if problem != nil {
		status, v.Problem = a.explain(r, problem)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
	w.WriteHeader(status)
	if err := templates.ExecuteTemplate(w, name, v); err != nil {
		a.config.Log.ErrorContext(r.Context(), "a page broke off", "route", r.Pattern, "error", err)
	}
}

// explain tells the caller about a refusal, and the log about anything else.
func (a *App) explain(r *http.Request, err error) (status int, message string) {
	if errors.Is(err, ErrNotFound) {
		return http.StatusNotFound, err.Error()
	}
	if _, ok := errors.AsType[RefusalError](err); ok {
		return http.StatusUnprocessableEntity, err.Error()
	}
	a.config.Log.ErrorContext(r.Context(), "a request failed", "route", r.Pattern, "error", err)
	return http.StatusInternalServerError, "something went wrong on our side"
}
