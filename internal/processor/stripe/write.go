package stripe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/stripe/wire"
	"github.com/achrelay/achrelay/monolithapi"
)

// Stripe's limits on one payment.
const minCents, maxCents = 50, 99_999_999

var accountShape = regexp.MustCompile(`^([\w-]+/)?[\w-]+$`)

// Vet refuses what Stripe cannot do.
func (*Client) Vet(c monolithapi.Command) *processor.Refusal {
	unsupported := func(why string) *processor.Refusal {
		return &processor.Refusal{Code: processor.CodeUnsupported, Reason: why}
	}
	switch {
	case !c.Action.StartsPayment():
		return nil
	case c.Action == monolithapi.Credit:
		return unsupported("action: Stripe sends no ACH credit to a payer's account")
	case c.AmountCents < minCents || c.AmountCents > maxCents:
		return unsupported("amount_cents: Stripe takes from $0.50 to $999,999.99")
	case c.SECCode == "TEL":
		return unsupported("sec_code: Stripe's API has no telephone mandate")
	case !accountShape.MatchString(c.Account):
		return &processor.Refusal{Code: processor.CodeInvalid, Reason: "account: must be a payment method, or customer/payment method, such as cus_1/pm_1"}
	}
	return nil
}

// Submit creates and confirms a PaymentIntent, under the UUID as its key.
func (c *Client) Submit(ctx context.Context, cmd monolithapi.Command) (processor.Payment, error) {
	a, err := c.account(ctx, cmd.Merchant)
	if err != nil {
		return processor.Payment{}, err
	}
	customer, method, err := a.payer(ctx, cmd.Account)
	if errors.Is(err, processor.ErrDenied) {
		return processor.Payment{}, err
	} else if err != nil {
		return processor.Payment{}, fmt.Errorf("%w: finding the customer: %w", processor.ErrNotSent, err)
	}
	params := &sdk.PaymentIntentCreateParams{
		Params: a.params(), Amount: &cmd.AmountCents, Currency: new("usd"), Customer: customer, PaymentMethod: &method,
		PaymentMethodTypes: []*string{new(wire.BankAccount)}, Confirm: new(true), Metadata: map[string]string{wire.UUIDKey: cmd.PaymentID},
	}
	params.IdempotencyKey = &cmd.PaymentID
	created, err := a.V1PaymentIntents.Create(ctx, params)
	if err != nil {
		return failedSubmit(cmd, err)
	}
	in, err := intentOf(created)
	if err != nil {
		return processor.Payment{}, err
	}
	return in.Payment(cmd.PaymentID, cmd.Merchant, true)
}

// payer splits an account into its customer and its payment method. The customer
// is nil if the method has none, or does not exist.
func (a account) payer(ctx context.Context, name string) (customer *string, method string, _ error) {
	if customer, method, both := strings.Cut(name, "/"); both {
		return &customer, method, nil
	}
	found, err := a.V1PaymentMethods.Retrieve(ctx, name, &sdk.PaymentMethodRetrieveParams{Params: a.params()})
	switch {
	case isMissing(err), err == nil && found.Customer == nil:
		return nil, name, nil
	case err != nil:
		return nil, "", explain(err)
	}
	return &found.Customer.ID, name, nil
}

func failedSubmit(cmd monolithapi.Command, err error) (processor.Payment, error) {
	e, answered := errors.AsType[*sdk.Error](err)
	switch {
	case refusal(err) != nil:
		return declined(cmd, e)
	case !answered:
	case e.Type == sdk.ErrorTypeIdempotency && e.HTTPStatusCode != http.StatusConflict:
		return processor.Payment{}, fmt.Errorf("%w: Stripe has had another request under this UUID", processor.ErrNeedsPerson)
	case e.HTTPStatusCode == http.StatusInternalServerError && e.LastResponse.Header.Get("Stripe-Should-Retry") != "true":
		// Stripe keeps this reply for the key, and mends what it can afterwards.
		return processor.Payment{}, fmt.Errorf("%w: %w", processor.ErrUnfinished, explain(err))
	}
	return processor.Payment{}, explain(err)
}

// declined reads a refusal. If that left an intent behind, the intent decides,
// as it will for the webhook that follows.
func declined(cmd monolithapi.Command, e *sdk.Error) (processor.Payment, error) {
	var reply struct {
		Error struct {
			wire.Failure
			Intent *wire.Intent `json:"payment_intent"`
		}
	}
	if json.Unmarshal(e.LastResponse.RawJSON, &reply) != nil {
		return processor.Payment{}, errUnreadable
	}
	if in := reply.Error.Intent; in != nil {
		in.Failure = cmp.Or(in.Failure, reply.Error.Failure)
		return in.Payment(cmd.PaymentID, cmd.Merchant, true)
	}
	return processor.Payment{
		ID: cmd.PaymentID, Processor: wire.Name, Merchant: cmd.Merchant, AmountCents: cmd.AmountCents,
		Status: processor.Declined, Code: cmp.Or(reply.Error.Cause(), string(e.Type)), Reason: e.Msg,
	}, nil
}

// Void cancels the intent. An intent reads "processing" both before and after it
// is too late, so only trying tells. Each try has a key of its own, since a
// second cancellation is harmless and a stored 500 would outlast the chance.
func (c *Client) Void(ctx context.Context, p processor.Payment) error {
	a, err := c.account(ctx, p.Merchant)
	if err != nil {
		return err
	}
	canceled, err := a.V1PaymentIntents.Cancel(ctx, p.Ref, &sdk.PaymentIntentCancelParams{Params: a.params()})
	if err == nil && canceled.Status != sdk.PaymentIntentStatusCanceled {
		return errUnreadable
	}
	if refusal(err) == nil {
		return explain(err)
	}
	switch now, _ := a.intent(ctx, p.Ref); now.Status { // no status if it cannot be read
	case "canceled":
		return nil
	case "processing", "succeeded":
		return fmt.Errorf("%w: %w", processor.ErrTooLate, explain(err))
	}
	return fmt.Errorf("%w: %w", processor.ErrRefused, explain(err))
}

// Refund asks for the whole amount, always under the same key.
func (c *Client) Refund(ctx context.Context, p processor.Payment) error {
	a, err := c.account(ctx, p.Merchant)
	if err != nil {
		return err
	}
	params := &sdk.RefundCreateParams{Params: a.params(), PaymentIntent: &p.Ref, Amount: &p.AmountCents, Metadata: map[string]string{wire.UUIDKey: p.ID}}
	params.IdempotencyKey = new(p.ID + ":refund")
	refund, err := a.V1Refunds.Create(ctx, params)
	switch {
	case refusal(err) != nil:
		return fmt.Errorf("%w: %w", processor.ErrRefused, explain(err))
	case err != nil:
		return explain(err)
	case refund.Status != sdk.RefundStatusSucceeded:
		return processor.ErrPending
	}
	return nil
}
