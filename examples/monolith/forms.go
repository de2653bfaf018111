package monolith

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// Each form's handler returns the path to go to next.

func (a *App) checkoutForm(r *http.Request) (next string, err error) {
	c := Checkout{
		ClientID: r.PathValue("id"), InvoiceIDs: r.PostForm["invoice"], Trust: r.Form.Has("trust"),
		Account: r.PostForm.Get("account"), PaymentID: r.PostForm.Get("payment_id"),
	}
	if typed := strings.TrimSpace(r.PostForm.Get("amount")); typed != "" {
		c.AmountCents, err = parseAmount(typed)
	} else {
		c.AmountCents, err = read(r.Context(), a, func(t *tx) (int64, error) { return t.amountDue(c) })
	}
	if err != nil {
		return "", err
	}
	id, err := a.Checkout(r.Context(), c)
	return "/payments/" + id, err
}

// amountDue is what a blank amount means. A repeat of the form means what it
// did the first time, although less may be due by now.
func (t *tx) amountDue(c Checkout) (cents int64, err error) {
	if earlier, err := t.payment(c.PaymentID); !errors.Is(err, ErrNotFound) {
		return earlier.AmountCents, err
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(c.InvoiceIDs))) {
		i, err := t.invoice(id)
		if err != nil {
			return 0, err
		}
		if i.DueCents() == 0 {
			return 0, i.checkPayable()
		}
		cents += i.DueCents()
	}
	return cents, nil
}

func (a *App) payBackForm(r *http.Request) (string, error) {
	cents, err := parseAmount(r.PostForm.Get("amount"))
	if err != nil {
		return "", err
	}
	id, err := a.PayBackRetainer(r.Context(), r.PathValue("id"), cents, r.PostForm.Get("account"), r.PostForm.Get("payment_id"))
	return "/payments/" + id, err
}

// payFromTrustForm is sent the most that trust can pay. That leaves nothing due
// or nothing in trust, so a double submit cannot pay twice.
func (a *App) payFromTrustForm(r *http.Request) (string, error) {
	cents, err := parseAmount(r.PostForm.Get("amount"))
	if err != nil {
		return "", err
	}
	return "/invoices/" + r.PathValue("id"), a.PayFromTrust(r.Context(), r.PathValue("id"), cents)
}

func paymentButton(act func(context.Context, string) error) func(*http.Request) (string, error) {
	return func(r *http.Request) (string, error) {
		return "/payments/" + r.PathValue("id"), act(r.Context(), r.PathValue("id"))
	}
}
