package console_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/console"
	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
)

// site is a console on a rig.
type site struct {
	*rig.Rig
	base, start string
}

func newSite(t *testing.T, adjust ...func(*sandbox.Options)) site {
	t.Helper()
	r := rig.New(t, adjust...)
	o, err := ops.New(r.Host, "on-call")
	require.NoError(t, err)
	pages := console.New(o)
	server := httptest.NewServer(pages)
	t.Cleanup(server.Close)
	return site{r, server.URL, pages.URL(server.URL)}
}

type reply struct {
	status int
	header http.Header
	body   string
}

// send gets a page, or posts the form if there is one. It follows no redirect.
func send(t *testing.T, address string, form url.Values, header map[string]string) reply {
	t.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(form.Encode()))
	require.NoError(t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for name, value := range header {
		req.Header.Set(name, value)
	}
	req.Host = header["Host"]
	resp, err := http.DefaultTransport.RoundTrip(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return reply{resp.StatusCode, resp.Header, string(body)}
}

func (s site) signIn(t *testing.T) (cookie string) {
	t.Helper()
	cookie, _, _ = strings.Cut(send(t, s.start, nil, nil).header.Get("Set-Cookie"), ";")
	return cookie
}

func TestOnlyTheOperatorsBrowserGetsIn(t *testing.T) {
	s := newSite(t)
	cookie, pause := s.signIn(t), url.Values{"worker": {"settlement"}}
	for name, c := range map[string]struct {
		header map[string]string
		status int
	}{
		"no token":       {nil, http.StatusUnauthorized},
		"a wrong token":  {map[string]string{"Cookie": cookie + "X"}, http.StatusUnauthorized},
		"a foreign Host": {map[string]string{"Cookie": cookie, "Host": "127.0.0.1.example.test"}, http.StatusForbidden},
		"another site":   {map[string]string{"Cookie": cookie, "Sec-Fetch-Site": "cross-site"}, http.StatusForbidden},
		"another port":   {map[string]string{"Cookie": cookie, "Sec-Fetch-Site": "same-site"}, http.StatusForbidden},
	} {
		assert.Equal(t, c.status, send(t, s.base+"/", nil, c.header).status, name)
		assert.Equal(t, c.status, send(t, s.base+"/pause", pause, c.header).status, name)
	}
	assert.Equal(t, http.StatusUnauthorized, send(t, s.base+"/?token=", nil, nil).status)
	assert.Equal(t, http.StatusForbidden, send(t, s.base+"/pause", pause, map[string]string{"Cookie": cookie, "Origin": "http://example.test"}).status)
	control, err := s.Store.Control(t.Context())
	require.NoError(t, err)
	require.Empty(t, control.Paused)

	assert.Equal(t, http.StatusSeeOther, send(t, s.base+"/pause", pause, map[string]string{"Cookie": cookie, "Origin": s.base}).status)
	overview := send(t, s.base+"/", nil, map[string]string{"Cookie": cookie})
	assert.Contains(t, overview.body, "on-call paused it")
	assert.Contains(t, overview.header.Get("Content-Security-Policy"), "default-src 'none'")
}

func TestBadRequestsAreExplained(t *testing.T) {
	s := newSite(t)
	header := map[string]string{"Cookie": s.signIn(t)}
	for _, c := range []struct {
		path   string
		form   url.Values
		status int
		says   string
	}{
		{"/nowhere", nil, 404, "not found"},
		{"/payment?id=%3Cb%3E", nil, 404, "&lt;b&gt;"},
		{"/payment?id=" + strings.Repeat("x", 3000), nil, 422, "at most 400 bytes"},
		{"/triage/other", nil, 404, "is not a cause"},
		{"/triage/conflict?from=%21", nil, 422, "not where a page starts"},
		{"/triage/conflict/retry", url.Values{}, 422, "states its reach"},
		{"/payment/discard", url.Values{"payment": {"p"}, "item": {"i"}}, 422, "reason is missing"},
		{"/payment/retry", url.Values{"payment": {"p"}, "item": {"i"}}, 422, "no such item"},
		{"/payment/resolve", url.Values{"payment": {"p"}, "item": {"i"}, "note": {"n"}}, 422, "what the vendor says"},
		{"/pause", url.Values{"merchant": {"1/2"}}, 404, "has not met"},
		{"/pause", url.Values{"worker": {strings.Repeat("x", 20_000)}}, 422, "unreadable"},
	} {
		got := send(t, s.base+c.path, c.form, header)
		assert.Equal(t, c.status, got.status, c.says)
		assert.Contains(t, got.body, c.says)
	}
}
