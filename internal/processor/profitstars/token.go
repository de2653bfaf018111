package profitstars

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/uuid"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/achrelay/achrelay/internal/processor"
)

const (
	assertionLife = 5 * time.Minute
	// assumedTokenLife is for a token that states none.
	assumedTokenLife = 5 * time.Minute
)

// tokenHolder is whom a token is issued to. A rotated key is a new holder.
type tokenHolder struct{ clientID, clientKey, entity string }

type token struct {
	value   string
	renewAt time.Time
}

type tokenSlot struct {
	// fetching is a lock that a caller can give up on at its deadline.
	fetching chan struct{}
	current  atomic.Pointer[token]
}

type tokenCache struct{ slots sync.Map }

func (c *tokenCache) slot(h tokenHolder) *tokenSlot {
	slot, _ := c.slots.LoadOrStore(h, &tokenSlot{fetching: make(chan struct{}, 1)})
	return slot.(*tokenSlot)
}

// drop forgets a refused token, but not a newer one.
func (c *tokenCache) drop(h tokenHolder, refused string) {
	slot := c.slot(h)
	if t := slot.current.Load(); t != nil && t.value == refused {
		slot.current.CompareAndSwap(t, nil)
	}
}

// token fetches at most one token at a time for each holder. oauth2's own
// cache would tie every later fetch to the first caller's context.
func (c *Client) token(ctx context.Context, h tokenHolder) (string, error) {
	slot := c.tokens.slot(h)
	select {
	case slot.fetching <- struct{}{}:
		defer func() { <-slot.fetching }()
	case <-ctx.Done():
		return "", fmt.Errorf("%w: waiting for a token: %w", processor.ErrNotSent, ctx.Err())
	}
	if t := slot.current.Load(); t != nil && c.cfg.Now().Before(t.renewAt) {
		return t.value, nil
	}
	t, err := c.fetchToken(ctx, h)
	if err != nil {
		return "", err
	}
	slot.current.Store(t)
	return t.value, nil
}

func (c *Client) fetchToken(ctx context.Context, h tokenHolder) (*token, error) {
	if c.cfg.TokenURL == "" {
		return nil, fmt.Errorf("%w: a client_id needs a token URL", processor.ErrDenied)
	}
	now := c.cfg.Now()
	assertion, err := h.assertion(c.cfg.TokenURL, now)
	if err != nil {
		// The cause is left out, as it could quote the key.
		return nil, fmt.Errorf("%w: client_key is not a private JWK that can sign", processor.ErrDenied)
	}
	grant := clientcredentials.Config{
		ClientID:  h.clientID,
		TokenURL:  c.cfg.TokenURL,
		AuthStyle: oauth2.AuthStyleInParams,
		EndpointParams: url.Values{
			"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
			"client_assertion":      {assertion},
			"entity_id":             {h.entity},
		},
	}
	issued, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, c.http))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		cause, status := processor.ErrNotSent, refusal.Response.StatusCode
		if status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden {
			cause = processor.ErrDenied
		}
		return nil, fmt.Errorf("%w: the token endpoint answered HTTP %d %s", cause, status, clip(refusal.ErrorCode, assertion))
	}
	if err != nil {
		return nil, fmt.Errorf("%w: fetching a token: %w", processor.ErrNotSent, err)
	}
	life := assumedTokenLife
	if !issued.Expiry.IsZero() {
		life = time.Until(issued.Expiry) // oauth2 reads the real clock
	}
	// Renewing early keeps a token from expiring on its way to the vendor.
	return &token{issued.AccessToken, now.Add(life - life/4)}, nil
}

// assertion is the signed JWT of RFC 7523.
func (h tokenHolder) assertion(audience string, now time.Time) (string, error) {
	var key jose.JSONWebKey
	if err := key.UnmarshalJSON([]byte(h.clientKey)); err != nil {
		return "", err
	}
	algorithm := cmp.Or(jose.SignatureAlgorithm(key.Algorithm), usualAlgorithm(key.Key))
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	return jwt.Signed(signer).Claims(jwt.Claims{
		Issuer: h.clientID, Subject: h.clientID, Audience: jwt.Audience{audience}, ID: uuid.NewString(),
		IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(assertionLife)),
	}).Serialize()
}

// usualAlgorithm is for a JWK with no "alg", which is optional.
func usualAlgorithm(key any) jose.SignatureAlgorithm {
	switch key := key.(type) {
	case *ecdsa.PrivateKey:
		return map[int]jose.SignatureAlgorithm{256: jose.ES256, 384: jose.ES384, 521: jose.ES512}[key.Params().BitSize]
	case ed25519.PrivateKey:
		return jose.EdDSA
	}
	return jose.RS256
}
