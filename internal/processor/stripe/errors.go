package stripe

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/achrelay/achrelay/internal/processor"
)

// once sends a request once, and knows when it cannot have had an effect.
type once struct{ next http.RoundTripper }

func (o once) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := processor.Send(req, o.next.RoundTrip)
	// Here, since stripe-go drops the status of a reply that is not Stripe's JSON.
	if err == nil && resp.StatusCode == http.StatusTooManyRequests {
		_ = resp.Body.Close()
		return nil, fmt.Errorf("%w: HTTP 429", processor.ErrNotSent)
	}
	return resp, err
}

var errUnreadable = errors.New("the reply cannot be read")

// explain makes stripe-go's error fit to keep. Its own text can hold a whole
// reply, with the payer's name and the intent's client secret.
func explain(err error) error {
	if _, inTransit := errors.AsType[*url.Error](err); inTransit || err == nil {
		return err
	}
	e, answered := errors.AsType[*sdk.Error](err)
	switch {
	case !answered:
		return errUnreadable
	case e.HTTPStatusCode == http.StatusUnauthorized, e.HTTPStatusCode == http.StatusForbidden:
		// The message quotes part of the key.
		return fmt.Errorf("%w: HTTP %d %s: the API key is wrong, or may not do this for this merchant", processor.ErrDenied, e.HTTPStatusCode, e.Code)
	case isSetUp(e):
		return fmt.Errorf("%w: %s", processor.ErrDenied, e.Msg)
	}
	return fmt.Errorf("HTTP %d %s (request %s): %s", e.HTTPStatusCode, e.Code, e.RequestID, e.Msg)
}

// isSetUp reports whether the merchant cannot take ACH at all, which is no
// fault of one payment.
func isSetUp(e *sdk.Error) bool {
	return e.HTTPStatusCode == http.StatusBadRequest && e.PaymentIntent == nil && (e.Code == sdk.ErrorCodeAccountInvalid ||
		e.Code == sdk.ErrorCodeTestmodeChargesOnly || strings.HasPrefix(e.Param, "payment_method_types"))
}

// refusal returns Stripe's answer if that is a plain no to this request.
func refusal(err error) *sdk.Error {
	e, answered := errors.AsType[*sdk.Error](err)
	if !answered || isSetUp(e) || e.Type == sdk.ErrorTypeIdempotency || e.Code == sdk.ErrorCodeIdempotencyKeyInUse {
		return nil
	}
	if e.HTTPStatusCode == http.StatusBadRequest || e.HTTPStatusCode == http.StatusPaymentRequired || isMissing(err) {
		return e
	}
	return nil
}

func isMissing(err error) bool {
	e, answered := errors.AsType[*sdk.Error](err)
	return answered && e.HTTPStatusCode == http.StatusNotFound && e.Code == sdk.ErrorCodeResourceMissing
}
