// Package stripe is the adapter for Stripe's ACH Direct Debit, on stripe-go.
// docs/stripe.md says which parts of it are inferred.
package stripe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/stripe/wire"
)

// Config sets up a [Client]. It has no timeout: every deadline is the caller's.
type Config struct {
	URL string
	// Key is asked on every call, since secrets rotate.
	Key       func(context.Context) (string, error)
	Transport http.RoundTripper
	Now       func() time.Time
}

// Client is a [processor.Processor], safe for concurrent use.
type Client struct {
	cfg      Config
	http     *http.Client
	backends *sdk.Backends
}

var _ processor.Processor = (*Client)(nil)

// New makes no call.
func New(cfg Config) *Client {
	cfg.URL = strings.TrimSuffix(strings.TrimSuffix(cfg.URL, "/"), "/v1")
	client := &http.Client{
		Transport: once{cfg.Transport},
		// A redirect would repeat the request elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Client{cfg: cfg, http: client, backends: sdk.NewBackendsWithConfig(&sdk.BackendConfig{
		URL: &cfg.URL, HTTPClient: client,
		MaxNetworkRetries: new(int64(0)), EnableTelemetry: new(false), LeveledLogger: &sdk.LeveledLogger{Level: sdk.LevelNull},
	})}
}

// account is the API as one merchant sees it.
type account struct {
	*sdk.Client
	merchant string
	header   *string // Stripe-Account
}

func (c *Client) account(ctx context.Context, merchant string) (account, error) {
	key, err := c.cfg.Key(ctx)
	if err != nil {
		return account{}, fmt.Errorf("%w: reading the API key: %w", processor.ErrNotSent, err)
	}
	if strings.TrimSpace(merchant) == "" { // Stripe would take it for the platform
		return account{}, fmt.Errorf("%w: merchant: must be a connected account, or %s", processor.ErrDenied, wire.Self)
	}
	a := account{Client: sdk.NewClient(key, sdk.WithBackends(c.backends)), merchant: merchant}
	if merchant != wire.Self {
		a.header = &merchant
	}
	return a, nil
}

func (a account) params() sdk.Params { return sdk.Params{StripeAccount: a.header} }

func (a account) paging() sdk.ListParams {
	return sdk.ListParams{StripeAccount: a.header, Limit: new(int64(pageSize))}
}

const pageSize = 100

var errTooMany = errors.New("the list is too long to read whole")

// readAll reads every page of a list, newest first, unless it has over most items.
func readAll[T any](list sdk.Seq2[T, error], most int) (items []T, _ error) {
	for item, err := range list {
		if err != nil {
			return nil, explain(err)
		}
		if items = append(items, item); len(items) > most {
			return nil, errTooMany
		}
	}
	return items, nil
}

// Ping asks with no key, and takes the refusal as a sign of life.
func (c *Client) Ping(ctx context.Context) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.cfg.URL+"/v1/payment_intents", http.NoBody)
	if err != nil {
		return err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusUnauthorized {
		return fmt.Errorf("HTTP %d, where Stripe would ask for a key", resp.StatusCode)
	}
	return nil
}

// Check tests that the key can read all that lookups and reports need.
func (c *Client) Check(ctx context.Context, merchant string) error {
	a, err := c.account(ctx, merchant)
	if err != nil {
		return err
	}
	one := sdk.ListParams{StripeAccount: a.header, Limit: new(int64(1))}
	return explain(cmp.Or(
		a.V1PaymentIntents.List(ctx, &sdk.PaymentIntentListParams{ListParams: one}).Err(),
		a.V1Refunds.List(ctx, &sdk.RefundListParams{ListParams: one}).Err(),
		a.V1Disputes.List(ctx, &sdk.DisputeListParams{ListParams: one}).Err(),
		a.V1Events.List(ctx, &sdk.EventListParams{ListParams: one}).Err(),
	))
}
