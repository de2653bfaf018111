package adapters

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"unicode"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/stripe"
)

type stripeSettings struct {
	URL host.URL `env:"ACHRELAY_STRIPE_URL" envDefault:"https://api.stripe.com"`
}

func openStripe(ctx context.Context, h *host.Host, transport http.RoundTripper) (processor.Processor, error) {
	var s stripeSettings
	if err := h.Read(&s); err != nil {
		return nil, err
	}
	key, err := host.ReadSecret(ctx, h, "ACHRELAY_STRIPE_API_KEY", parseStripeKey)
	if err != nil {
		return nil, err
	}
	return stripe.New(stripe.Config{URL: string(s.URL), Key: key, Transport: transport, Now: h.Now}), nil
}

func parseStripeKey(key string) (string, error) {
	key = strings.TrimSpace(key)
	if key == "" || strings.HasPrefix(key, "pk_") || strings.HasPrefix(key, "whsec_") || strings.ContainsFunc(key, unicode.IsSpace) {
		return "", errors.New("must be one secret or restricted key, such as sk_… or rk_…")
	}
	return key, nil
}
