package profitstars_test

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/profitstars"
)

func ecKey(t *testing.T) crypto.Signer {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return key
}

func clientCredentials(t *testing.T, key crypto.Signer) profitstars.Credentials {
	jwk, err := jose.JSONWebKey{Key: key, KeyID: "k1"}.MarshalJSON()
	require.NoError(t, err)
	return profitstars.Credentials{StoreID: "12", StoreKey: storeKey, ClientID: "client-7", ClientKey: string(jwk)}
}

func withTokenEndpoint(v *vendor, endpoint http.HandlerFunc) profitstars.Config {
	mux := http.NewServeMux()
	mux.Handle("/PV/", v)
	mux.Handle("/auth/connect/token", endpoint)
	return config(inMemory(mux))
}

func TestTokenLife(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	v, now, issued, creds := &vendor{replies: replies{sale: code("Success")}}, thursday, 0, clientCredentials(t, key)
	var last *http.Request
	cfg := withTokenEndpoint(v, func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(t, r.ParseForm())
		last, issued = r, issued+1
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token": "token-%d", "expires_in": 900}`, issued)
	})
	cfg.Now = func() time.Time { return now }
	cfg.Credentials = func(context.Context, string) (profitstars.Credentials, error) { return creds, nil }
	c, cmd := profitstars.New(cfg), debit
	submitWith := func(token string, want error) error {
		t.Helper()
		_, err := c.Submit(t.Context(), cmd)
		requireOutcome(t, want, err)
		assert.Contains(t, v.bodies[len(v.bodies)-1],
			`<s:Header><SecurityHeader xmlns="https://ssl.selectpayment.com/PV"><BinarySecurityToken>`+token+"<")
		return err
	}

	_ = submitWith("token-1", nil)
	assert.Contains(t, v.bodies[0], "<storeId>0</storeId><storeKey></storeKey>")
	assert.Equal(t, "client_credentials", last.PostForm.Get("grant_type"))
	assert.Equal(t, "700", last.PostForm.Get("entity_id"))
	assertion, err := jwt.ParseSigned(last.PostForm.Get("client_assertion"), []jose.SignatureAlgorithm{jose.RS256})
	require.NoError(t, err)
	var claims jwt.Claims
	require.NoError(t, assertion.Claims(key.Public(), &claims))
	require.NoError(t, claims.Validate(jwt.Expected{Issuer: "client-7", Subject: "client-7", AnyAudience: jwt.Audience{cfg.TokenURL}, Time: now}))

	cmd.Merchant = "700/702"
	_ = submitWith("token-1", nil)
	cmd.Merchant = "800/801"
	_ = submitWith("token-2", nil)
	now = now.Add(14 * time.Minute)
	_ = submitWith("token-3", nil)
	creds = clientCredentials(t, ecKey(t))
	_ = submitWith("token-4", nil)
	v.replies[sale] = fault(badCredentials + " token-4")
	assert.NotContains(t, submitWith("token-4", processor.ErrDenied).Error(), "token-4")
	_ = submitWith("token-5", processor.ErrDenied)
}

func TestTokenEndpointFailures(t *testing.T) {
	for status, want := range map[int]error{
		400: processor.ErrDenied, 401: processor.ErrDenied, 429: processor.ErrNotSent, 503: processor.ErrNotSent, 200: processor.ErrNotSent,
	} {
		v := &vendor{}
		cfg := withTokenEndpoint(v, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		cfg.Credentials = signIn(clientCredentials(t, ecKey(t)))
		_, err := profitstars.New(cfg).Submit(t.Context(), debit)
		requireOutcome(t, want, err)
		assert.Empty(t, v.calls)
	}
}

func TestHungTokenFetchKeepsEachCallersDeadline(t *testing.T) {
	fetching := make(chan struct{})
	cfg := config(transport(func(r *http.Request) (*http.Response, error) {
		close(fetching)
		<-r.Context().Done()
		return nil, r.Context().Err()
	}))
	cfg.Credentials = signIn(clientCredentials(t, ecKey(t)))
	c, first := profitstars.New(cfg), make(chan error)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { first <- c.Check(ctx, merchant) }()
	<-fetching

	hurried, stop := context.WithTimeout(t.Context(), time.Millisecond)
	defer stop()
	requireOutcome(t, processor.ErrNotSent, c.Check(hurried, merchant))
	cancel()
	requireOutcome(t, processor.ErrNotSent, <-first)
}
