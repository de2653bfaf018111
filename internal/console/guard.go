package console

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
)

const maxFormBytes = 16 << 10

var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
	"Referrer-Policy":         "same-origin",
	"X-Content-Type-Options":  "nosniff",
	"Cache-Control":           "no-store",
}

// ServeHTTP lets only the operator's own browser through.
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range safetyHeaders {
		w.Header().Set(name, value)
	}
	cookie, err := r.Cookie(c.cookie)
	switch {
	// A page elsewhere can point its own name at loopback, but cannot change Host.
	case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, (&url.URL{Host: r.Host}).Hostname()):
		http.Error(w, "The console answers only to a loopback address.", http.StatusForbidden)
		return
	case c.isToken(r.URL.Query().Get("token")):
		setCookie(w, c.cookie, c.token, 0)
	case err != nil || !c.isToken(cookie.Value):
		http.Error(w, "Open the URL that achrelay printed when it started: it holds the console's token.", http.StatusUnauthorized)
		return
	// A strict cookie still comes from another port of this machine.
	case slices.Contains([]string{"cross-site", "same-site"}, r.Header.Get("Sec-Fetch-Site")):
		http.Error(w, "The console takes no request from another site.", http.StatusForbidden)
		return
	}
	c.routes.ServeHTTP(w, r)
}

func (c *Console) isToken(s string) bool {
	return subtle.ConstantTimeCompare([]byte(s), []byte(c.token)) == 1
}

func setCookie(w http.ResponseWriter, name, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode})
}
