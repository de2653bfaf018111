package webhook_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/lambdas/webhook"
	"github.com/achrelay/achrelay/monolithapi"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	oldSecret, newSecret, wrongSecret = "whsec_b2xkLXNlY3JldC1vbGQtc2VjcmV0LTAx", "whsec_bmV3LXNlY3JldC1uZXctc2VjcmV0LTAy", "whsec_d3Jvbmctc2VjcmV0LXdyb25nLXNlY3Jl"

	payment  = "0b9e6a52-3c1d-4f7e-9a55-6d2f8c41e7b3"
	settled  = `{"type":"settled","payment_id":"` + payment + `","amount_cents":1250}`
	accepted = `{"status":"accepted","event_id":"` + payment + `:settled"}`
	ignored  = `{"status":"ignored"}`
	hint     = `{"transactionId":1,"entityId":700,"number":"` + payment + `","nameOnAccount":"A Payer"}`
)

var secrets = map[string]string{sandbox.StandardSecret: oldSecret + ", " + newSecret, sandbox.HintSecret: "old,new"}

func post(source, body string, headers map[string]string) webhook.Request {
	req := webhook.Request{RawPath: "/webhooks/" + source, Body: body, Headers: headers}
	req.RequestContext.HTTP.Method = http.MethodPost
	return req
}

func standard(secret, body string, at time.Time) webhook.Request {
	keyring, _ := monolithapi.ParseKeyring(secret)
	header := http.Header{}
	keyring.Sign(header, "msg_1", []byte(body), at)
	headers := map[string]string{}
	for name := range header {
		headers[strings.ToLower(name)] = header.Get(name)
	}
	return post("standard", body, headers)
}

func mac(algorithm func() hash.Hash, secret, body string) []byte {
	m := hmac.New(algorithm, []byte(secret))
	m.Write([]byte(body))
	return m.Sum(nil)
}

func profitStars(secret, body string) webhook.Request {
	return post("profitstars", body, map[string]string{"x-jha-signature": base64.StdEncoding.EncodeToString(mac(sha256.New, secret, body))})
}

func with(req webhook.Request, edit func(*webhook.Request)) webhook.Request {
	req.Headers = maps.Clone(req.Headers)
	edit(&req)
	return req
}

func TestReplies(t *testing.T) {
	t.Parallel()
	now := time.Now()
	good := standard(newSecret, settled, now)
	signature, wrong := good.Headers["webhook-signature"], standard(wrongSecret, settled, now).Headers["webhook-signature"]
	signed := func(list string) webhook.Request {
		return with(good, func(r *webhook.Request) { r.Headers["webhook-signature"] = list })
	}
	jha := func(signature string) webhook.Request {
		return post("profitstars", hint, map[string]string{"X-JHA-Signature": signature})
	}
	atLimit := settled + strings.Repeat(" ", monolithapi.MaxMessageBytes-len(settled))
	const nothing, pending, parked = store.State(""), store.Pending, store.Parked

	for name, c := range map[string]struct {
		req    webhook.Request
		status int
		body   string
		stored store.State
	}{
		"new":             {good, 200, accepted, pending},
		"the old secret":  {standard(oldSecret, settled, now), 200, accepted, pending},
		"PUT":             {with(good, func(r *webhook.Request) { r.RequestContext.HTTP.Method = "PUT" }), 200, accepted, pending},
		"upper-case UUID": {standard(newSecret, strings.Replace(settled, payment, strings.ToUpper(payment), 1), now), 200, accepted, pending},
		"base64 body": {with(good, func(r *webhook.Request) {
			r.Body, r.IsBase64Encoded = base64.StdEncoding.EncodeToString([]byte(r.Body)), true
		}), 200, accepted, pending},
		"upper-case headers": {with(good, func(r *webhook.Request) {
			r.Headers = map[string]string{}
			for name, value := range good.Headers {
				r.Headers[strings.ToUpper(name)] = value
			}
		}), 200, accepted, pending},
		"first of a list":        {signed(signature + " " + wrong), 200, accepted, pending},
		"amid a list":            {signed("v1a,AAAA " + wrong + " " + signature + " " + wrong), 200, accepted, pending},
		"headers joined":         {signed(wrong + "," + signature + ", " + wrong), 200, accepted, pending},
		"a body at the limit":    {standard(newSecret, atLimit, now), 200, accepted, pending},
		"a hint":                 {profitStars("new", hint), 200, "", pending},
		"a hint by SHA-512":      {jha(base64.StdEncoding.EncodeToString(mac(sha512.New, "old", hint))), 200, "", pending},
		"a hint in hex, in list": {jha("AAAA, " + hex.EncodeToString(mac(sha256.New, "old", hint))), 200, "", pending},

		"not JSON":              {standard(newSecret, "\xff\xfe<xml/>", now), 200, "", parked},
		"an unknown type":       {standard(newSecret, `{"type":"teleported","payment_id":"p1"}`, now), 200, "", parked},
		"settled for no amount": {standard(newSecret, `{"type":"settled","payment_id":"p1"}`, now), 200, "", parked},
		"nested too deep":       {standard(newSecret, strings.Repeat("[", 200_000), now), 200, "", parked},
		"a hint of nothing":     {profitStars("new", `{"hello":1}`), 200, "", parked},

		"a ping":           {standard(newSecret, `{"type":"ping"}`, now), 200, ignored, nothing},
		"a test message":   {profitStars("new", `{"isTest":true,"number":"`+payment+`"}`), 200, ignored, nothing},
		"not our payment":  {profitStars("new", `{"transactionId":1,"number":"INV-17"}`), 200, ignored, nothing},
		"keyed in by hand": {profitStars("new", `{"transactionId":1,"number":null}`), 200, ignored, nothing},

		"a wrong secret":      {signed(wrong), 401, "", nothing},
		"no signature":        {signed(""), 401, "", nothing},
		"no headers":          {post("standard", settled, nil), 401, "", nothing},
		"another body":        {with(good, func(r *webhook.Request) { r.Body += " " }), 401, "", nothing},
		"stale":               {standard(newSecret, settled, now.Add(-6*time.Minute)), 401, "", nothing},
		"from the future":     {standard(newSecret, settled, now.Add(20*time.Minute)), 401, "", nothing},
		"a hint, ill signed":  {profitStars("wrong", hint), 401, "", nothing},
		"a hint, empty key":   {profitStars("", hint), 401, "", nothing},
		"a hint, not signed":  {post("profitstars", hint, nil), 401, "", nothing},
		"an unknown source":   {with(good, func(r *webhook.Request) { r.RawPath = "/webhooks/other" }), 404, "", nothing},
		"GET":                 {with(good, func(r *webhook.Request) { r.RequestContext.HTTP.Method = "GET" }), 405, "", nothing},
		"a byte over the cap": {standard(newSecret, atLimit+" ", now), 413, "", nothing},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, rig.Set(secrets))
			before := r.AWS.Calls()["PutItem"]
			resp := handle(t, r, c.req)
			require.Equal(t, c.status, resp.StatusCode, resp.Body)
			if c.body != "" {
				assert.Equal(t, c.body, resp.Body)
			}
			assert.NotContains(t, r.Logs(), "A Payer")
			switch c.stored {
			case nothing:
				assert.Equal(t, before, r.AWS.Calls()["PutItem"])
				assert.Zero(t, r.AWS.Calls()["SendMessage"])
			case parked:
				assert.Equal(t, c.req.Body, string(r.AwaitParked(store.Unreadable).Raw))
			default:
				story, err := r.Store.Story(t.Context(), payment)
				require.NoError(t, err)
				require.Len(t, story, 1)
				assert.Equal(t, pending, story[0].State)
			}
			if c.status == http.StatusUnauthorized {
				assert.Equal(t, []float64{1}, r.Metric(resources.SignatureFailures))
			}
			assert.Equal(t, resp, handle(t, r, c.req), "a duplicate gets the original reply")
		})
	}
}

func handle(t testing.TB, r *rig.Rig, req webhook.Request) webhook.Response {
	t.Helper()
	handler, err := webhook.New(t.Context(), r.Host)
	require.NoError(t, err)
	resp, err := handler.Handle(t.Context(), req)
	require.NoError(t, err)
	return resp
}

func TestASourceWithNoSecretIsOffAndAnEmptyOneStopsStartUp(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Set(secrets))
	delete(r.Host.Env, sandbox.HintSecret)
	assert.Equal(t, http.StatusNotFound, handle(t, r, profitStars("new", hint)).StatusCode)

	for _, setting := range []string{sandbox.HintSecret, sandbox.StandardSecret} {
		for _, empty := range []string{"", " ", newSecret + ",", ",," + newSecret} {
			maps.Copy(r.Host.Env, secrets)
			r.Host.Env[setting] = empty
			_, err := webhook.New(t.Context(), r.Host)
			require.ErrorContains(t, err, setting, "%q", empty)
			assert.NotContains(t, err.Error(), newSecret)
		}
	}
}

// FuzzHandle holds that a well-signed body, whatever it is, gets 200, and that
// what is queued for it is a message that SQS takes.
func FuzzHandle(f *testing.F) {
	for _, body := range []string{settled, hint, `{"type":"account_changed","payment_id":"p_1","code":"c01"}`, `{"type":"returned","payment_id":"p","sequence":2}`, `[`} {
		f.Add(body)
	}
	handler := offline(f, func(c faults.Call) (*http.Response, error) {
		if c.Link == faults.DynamoDB && len(c.Body) > 400<<10 || c.Link == faults.SQS && strings.ContainsFunc(string(c.Body), func(r rune) bool { return r > '~' }) {
			return c.Answer(http.StatusBadRequest, `{"__type":"ValidationException"}`), nil
		}
		return c.Answer(http.StatusOK, `{}`), nil
	})
	f.Fuzz(func(t *testing.T, body string) {
		if len(body) > monolithapi.MaxMessageBytes {
			t.Skip()
		}
		for _, req := range []webhook.Request{standard(newSecret, body, time.Now()), profitStars("new", body)} {
			resp, err := handler.Handle(t.Context(), req)
			require.NoError(t, err)
			require.Equal(t, http.StatusOK, resp.StatusCode, resp.Body)
			require.Regexp(t, `^\{"status":"(ignored|accepted","event_id":"[\w:#-]+)"\}$`, resp.Body)
		}
	})
}

func BenchmarkAck(b *testing.B) {
	r := rig.New(b, rig.Set(secrets), func(o *sandbox.Options) { o.Log, o.Metrics = nil, nil })
	handler, err := webhook.New(b.Context(), r.Host)
	require.NoError(b, err)
	n := 0
	for name, next := range map[string]func() string{
		"new":       func() string { n++; return fmt.Sprintf(`{"type":"settled","payment_id":"p%d","amount_cents":1}`, n) },
		"duplicate": func() string { return settled },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				resp, err := handler.Handle(b.Context(), standard(newSecret, next(), time.Now()))
				if err != nil || resp.StatusCode != http.StatusOK {
					b.Fatal(resp, err)
				}
			}
		})
	}
}
