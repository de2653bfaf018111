package profitstars

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

const (
	defaultTokenTTL = time.Hour
	assertionLeeway = 5 * time.Minute
	assertionType   = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
)

var assertionAlgorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512,
}

func (s *Simulator) signIn(e *entity, storeID int64, storeKey, token string) bool {
	limit := s.config.Switches.LockoutAfter
	lockedOut := limit > 0 && e.failures >= limit
	if s.refuseAll || e.refused || lockedOut || !s.knows(e, storeID, storeKey, token) {
		e.failures++
		s.stats.RefusedSignIns++
		return false
	}
	e.failures = 0
	return true
}

func (s *Simulator) knows(e *entity, storeID int64, storeKey, token string) bool {
	switch {
	case token != "":
		return s.now.Before(s.tokens[token]) && storeID == 0 && storeKey == ""
	case s.config.Switches.TokenOnly:
		return false
	case e.storeKey != "":
		return storeKey == e.storeKey
	default:
		return s.config.StoreKey == "" || storeID == s.config.StoreID && storeKey == s.config.StoreKey
	}
}

// refusal answers bad credentials. The vendor's real reply is unknown: both
// shapes here are guesses.
func refusal(operation string) (any, error) {
	if operation == "TestCredentials" {
		return updateResult{"Error_Unknown", "Invalid credentials"}, nil
	}
	return nil, serverFault("System.Security.Authentication.AuthenticationException: Invalid credentials")
}

func (s *Simulator) testCredentials(c *call) action {
	location := c.location()
	return func(e *entity) (any, error) {
		if e.merchant(location).missing() {
			return updateResult{doesNotExist, unknownMerchant}, nil
		}
		return updateResult{Value: success}, nil
	}
}

func (s *Simulator) serveToken(w http.ResponseWriter, r *http.Request) {
	status, reply := s.issueToken(r.PostFormValue("grant_type"), r.PostFormValue("client_assertion_type"), r.PostFormValue("client_assertion"))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // the caller may have gone
}

func (s *Simulator) issueToken(grant, kind, assertion string) (status int, reply map[string]any) {
	defer s.lock()()
	if grant != "client_credentials" {
		return http.StatusBadRequest, map[string]any{"error": "unsupported_grant_type"}
	}
	if s.refuseAll || kind != assertionType || !s.trusts(assertion) {
		s.stats.RefusedSignIns++
		return http.StatusBadRequest, map[string]any{"error": "invalid_client"}
	}
	token, ttl := rand.Text(), cmp.Or(s.config.Switches.TokenTTL, defaultTokenTTL)
	s.tokens[token] = s.now.Add(ttl)
	s.stats.TokensIssued++
	return http.StatusOK, map[string]any{"access_token": token, "token_type": "Bearer", "expires_in": int(max(ttl/time.Second, 1))}
}

// trusts checks what RFC 7523 asks of any client assertion. The audience that
// the vendor wants is unknown, so any will do.
func (s *Simulator) trusts(assertion string) bool {
	if s.config.ClientKey == nil {
		return assertion != ""
	}
	token, err := jwt.ParseSigned(assertion, assertionAlgorithms)
	var claims jwt.Claims
	if err != nil || token.Claims(s.config.ClientKey, &claims) != nil {
		return false
	}
	return claims.Issuer != "" && claims.Subject != "" && len(claims.Audience) > 0 && claims.Expiry != nil &&
		claims.ValidateWithLeeway(jwt.Expected{Time: s.now}, assertionLeeway) == nil
}
