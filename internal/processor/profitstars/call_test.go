package profitstars_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/profitstars"
)

func TestHTTPAnswers(t *testing.T) {
	for name, tc := range map[string]struct {
		reply reply
		want  error
		up    bool
	}{
		"401":               {raw(401, ""), processor.ErrDenied, false},
		"403":               {raw(403, "<html/>"), processor.ErrDenied, false},
		"429":               {raw(429, ""), processor.ErrNotSent, false},
		"502":               {raw(502, ""), errUnknown, false},
		"503":               {raw(503, ""), errUnknown, false},
		"503 with a fault":  {raw(503, faultBody(badCredentials)), errUnknown, true},
		"fault":             {fault("Server was unable to process request."), errUnknown, true},
		"no code":           {result(), errUnknown, true},
		"a page":            {raw(200, "<html><Body/></html>"), errUnknown, false},
		"cut short":         {raw(200, strings.TrimSuffix(faultBody(badCredentials), "</soap:Envelope>")), errUnknown, false},
		"a DTD":             {raw(200, "<!DOCTYPE a>"+faultBody(badCredentials)), errUnknown, false},
		"too deep":          {result(strings.Repeat("<a>", 40), strings.Repeat("</a>", 40)), errUnknown, false},
		"too many elements": {result(strings.Repeat("<a/>", 130_000)), errUnknown, false},
		"redirect": {func(w http.ResponseWriter, _ string) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(http.StatusTemporaryRedirect)
		}, errUnknown, false},
	} {
		t.Run(name, func(t *testing.T) {
			c, v := answering(replies{sale: tc.reply, "TestConnection": tc.reply})
			_, err := c.Submit(t.Context(), debit)
			requireOutcome(t, tc.want, err)
			assert.Equal(t, tc.up, c.Ping(t.Context()) == nil)
			require.Len(t, v.calls, 2)
			assert.NotContains(t, v.bodies[1], storeKey)
		})
	}
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return len(p), nil
}

func TestEndlessReplyIsRefused(t *testing.T) {
	body := &endless{}
	c := profitstars.New(config(transport(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body)}, nil
	})))
	require.ErrorContains(t, c.Ping(t.Context()), "over 4 MiB")
	assert.Less(t, body.read, 5<<20)
}

func TestNotSentOnlyBeforeTheRequestLeaves(t *testing.T) {
	submit := func(ctx context.Context, url string, rt http.RoundTripper) error {
		cfg := config(rt)
		cfg.URL = url
		_, err := profitstars.New(cfg).Submit(ctx, debit)
		return err
	}
	failing := func(err error) transport { return func(*http.Request) (*http.Response, error) { return nil, err } }
	dropping := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	server := httptest.NewServer(dropping)
	defer server.Close()

	requireOutcome(t, errUnknown, submit(t.Context(), server.URL, server.Client().Transport))
	requireOutcome(t, errUnknown, submit(t.Context(), server.URL, failing(context.DeadlineExceeded)))
	requireOutcome(t, processor.ErrNotSent, submit(t.Context(), server.URL, failing(&net.OpError{Op: "dial", Err: errors.New("refused")})))
	requireOutcome(t, processor.ErrNotSent, submit(t.Context(), server.URL, failing(fmt.Errorf("cut: %w", processor.ErrNotSent))))

	untrusted := httptest.NewUnstartedServer(dropping)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	requireOutcome(t, processor.ErrNotSent, submit(t.Context(), untrusted.URL, &http.Transport{}))

	ctx, cancel := context.WithCancel(t.Context())
	slowDial := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		cancel()
		<-t.Context().Done()
		return nil, t.Context().Err()
	}}
	requireOutcome(t, processor.ErrNotSent, submit(ctx, server.URL, slowDial))
	requireOutcome(t, processor.ErrNotSent, submit(ctx, server.URL, failing(io.EOF)))
}

func TestUnusableCredentialsMakeNoCall(t *testing.T) {
	v := &vendor{}
	cfg := config(inMemory(v))
	for _, creds := range []profitstars.Credentials{{}, {StoreID: "twelve", StoreKey: storeKey}, {ClientID: "client", ClientKey: storeKey}} {
		cfg.Credentials = signIn(creds)
		_, err := profitstars.New(cfg).Submit(t.Context(), debit)
		requireOutcome(t, processor.ErrDenied, err)
		assert.NotContains(t, err.Error(), storeKey)
	}
	cfg.Credentials = func(context.Context, string) (profitstars.Credentials, error) {
		return profitstars.Credentials{}, io.EOF
	}
	_, err := profitstars.New(cfg).Submit(t.Context(), debit)
	requireOutcome(t, processor.ErrNotSent, err)
	assert.Empty(t, v.calls)
}

func TestVendorTextIsClipped(t *testing.T) {
	text := "key " + storeKey + "\taccount 998877665 " + strings.Repeat("x", 5000)
	c, v := answering(replies{sale: fault(text)})
	_, err := c.Submit(t.Context(), debit)
	require.Error(t, err)
	v.replies[sale] = result("<ResponseCode>Declined</ResponseCode><ResponseMessage>" + text + "</ResponseMessage>")
	p, _ := c.Submit(t.Context(), debit)
	for _, got := range []string{err.Error(), p.Reason} {
		assert.Contains(t, got, "key *** account *** xxx")
		assert.Less(t, len(got), 300)
	}
}

func TestCheck(t *testing.T) {
	for value, want := range map[string]error{"Success": nil, "Error_DoesNotExist": processor.ErrDenied, "Error_Unknown": processor.ErrDenied, "": errUnknown} {
		c, v := answering(replies{"TestCredentials": result("<returnValue>" + value + "</returnValue>")})
		requireOutcome(t, want, c.Check(t.Context(), merchant))
		assert.Contains(t, v.bodies[0], "<locationId>701</locationId><terminalNumber>__WebService<")
	}
}
