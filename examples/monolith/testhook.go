package monolith

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/achrelay/achrelay/monolithapi"
)

// The test hook lets check-monolith make payments and read their balances.
const (
	hookPath            = "/internal/ach/test/payments"
	hookClientReference = "check-monolith"
)

type hookRequest struct {
	PaymentID   string `json:"payment_id"`
	AmountCents int64  `json:"amount_cents"`
	FailOnce    bool   `json:"fail_once"`
}

type hookBalance struct {
	State    string `json:"state"`
	NetCents int64  `json:"net_cents"`
}

// hookCreate does what checkout does, for a new invoice, but sends no command.
func (a *App) hookCreate(ctx context.Context, r hookRequest) (any, error) {
	err := a.write(ctx, func(t *tx) error {
		clientID, err := t.hookClient()
		if err != nil {
			return err
		}
		invoiceID, err := t.addInvoice(clientID, r.AmountCents)
		if err != nil {
			return err
		}
		_, err = t.addPayment(&payment{
			ID: r.PaymentID, Action: monolithapi.Debit, ClientID: clientID, AmountCents: r.AmountCents, Account: "acct-ok",
		}, []string{invoiceID})
		return err
	})
	if err == nil && r.FailOnce {
		a.failOnce.Store(r.PaymentID, true)
	}
	return r, err
}

func (t *tx) hookClient() (string, error) {
	err := t.exec(`
		INSERT INTO firms (id, name, operating_merchant, trust_merchant)
		VALUES ($1, 'Test firm', 'test/operating', 'test/trust') ON CONFLICT DO NOTHING`, hookClientReference)
	if err != nil {
		return "", err
	}
	return hookClientReference, t.exec(`
		INSERT INTO clients (id, firm_id, name, reference) VALUES ($1, $1, 'Test client', $1) ON CONFLICT DO NOTHING`, hookClientReference)
}

func (a *App) hookRead(ctx context.Context, r hookRequest) (any, error) {
	return read(ctx, a, func(t *tx) (hookBalance, error) {
		return one(t, func(b *hookBalance) []any { return []any{&b.State, &b.NetCents} },
			`SELECT state, (`+selectNetCents+`) FROM payments WHERE id = $1`, r.PaymentID)
	})
}

// hook serves one call, which is signed like an event.
func (a *App) hook(status int, call func(context.Context, hookRequest) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, monolithapi.MaxMessageBytes))
		if err := errors.Join(err, a.config.Keyring.Verify(r.Header, body, a.config.Now())); err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		var request hookRequest
		if err := json.Unmarshal(body, &request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		request.PaymentID = canonicalID(request.PaymentID)
		reply, err := call(r.Context(), request)
		if err != nil {
			status, message := a.explain(r, err)
			http.Error(w, message, status)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(reply) // the caller sees a broken reply
	}
}
