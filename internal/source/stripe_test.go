package source_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/achrelay/achrelay/internal/source"
)

func stripeSource() source.Source {
	return source.All()[slices.IndexFunc(source.All(), func(s source.Source) bool { return s.Name == "stripe" })]
}

func TestStripeSignatures(t *testing.T) {
	now, body := time.Unix(1799000000, 0), []byte(`{"id":"evt_1"}`)
	v1 := func(secret string, at time.Time) string {
		return fmt.Sprintf("v1=%x", webhook.ComputeSignature(at, body, secret)) // Stripe's own code signs
	}
	signed := func(secret string, off time.Duration) string {
		return fmt.Sprintf("t=%d,%s", now.Add(off).Unix(), v1(secret, now.Add(off)))
	}
	verifier, err := stripeSource().ParseSecrets("whsec_old, whsec_new")
	require.NoError(t, err)
	for header, valid := range map[string]bool{
		signed("whsec_old", 0):                                 true,
		signed("whsec_new", 0) + ",v0=00":                      true,
		signed("whsec_other", 0) + "," + v1("whsec_new", now):  true,
		signed("whsec_new", 5*time.Minute):                     true,
		signed("whsec_new", -5*time.Minute):                    true,
		signed("whsec_new", 5*time.Minute+time.Second):         false,
		signed("whsec_new", -5*time.Minute-time.Second):        false,
		signed("whsec_other", 0):                               false,
		signed("new", 0):                                       false,
		signed("", 0):                                          false,
		strings.Replace(signed("whsec_new", 0), "v1", "v0", 1): false,
		signed("whsec_new", -time.Hour) + ",t=1799000000":      false,
		v1("whsec_new", now):                                   false,
		"t=1799000000,v1=":                                     false,
		"":                                                     false,
	} {
		err := verifier.Verify(http.Header{"Stripe-Signature": {header}}, body, now)
		assert.Equal(t, valid, err == nil, "%s: %v", header, err)
	}
	assert.Error(t, verifier.Verify(http.Header{"Stripe-Signature": {signed("whsec_new", 0)}}, append(body, ' '), now))

	_, err = stripeSource().ParseSecrets("whsec_old,")
	assert.ErrorContains(t, err, "secret 2")
}

func TestTheWebhookLambdaDoesNotLinkStripeGo(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../cmd/webhook").Output()
	require.NoError(t, err)
	assert.Contains(t, string(deps), "internal/processor/stripe/wire")
	assert.NotContains(t, string(deps), "github.com/stripe/")
}
