package profitstars_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"hash"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/achrelay/achrelay/internal/simulator/profitstars"
)

func TestWebhooks(t *testing.T) {
	type hint struct {
		ReferenceID, EntityID int
		Location              struct{ ID int }
		Number, NameOnAccount string
		IsTest                bool
	}
	for _, want := range []struct {
		switches, method      string
		algorithm             func() hash.Hash
		all                   bool
		sent, distinct, tests int
	}{
		{"", "POST", sha256.New, false, 2, 2, 0},
		{"", "POST", sha256.New, true, 6, 6, 0},
		{"hook_alg=sha512,hook_method=put,hook_repeat=1", "PUT", sha512.New, false, 4, 2, 0},
		{"hook_test=1", "POST", sha256.New, false, 4, 4, 2},
		{"hook_drop=1", "", nil, false, 0, 0, 0},
	} {
		hints := make(chan hint, 100)
		receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			mac := hmac.New(want.algorithm, []byte("secret"))
			mac.Write(body)
			assert.Equal(t, base64.StdEncoding.EncodeToString(mac.Sum(nil)), r.Header.Get("X-JHA-Signature"))
			assert.Equal(t, want.method, r.Method)
			var h hint
			assert.NoError(t, json.Unmarshal(body, &h))
			hints <- h
		}))
		v := newVendor(t, want.switches, func(c *profitstars.Config) { c.WebhookSecret, c.AllWebhooks = "secret", want.all })
		v.SetWebhookURL(receiver.URL)
		go v.Run(t.Context())
		v.sale("p", "acct-R10-late")
		v.pass(4 * day)
		eventually(t, v.Idle)
		receiver.Close()
		close(hints)

		ids, tests := map[int]bool{}, 0
		for h := range hints {
			assert.Equal(t, []any{700, 701, "p", "Client 7"}, []any{h.EntityID, h.Location.ID, h.Number, h.NameOnAccount})
			ids[h.ReferenceID] = true
			if h.IsTest {
				tests++
			}
		}
		assert.Equal(t, []int{want.sent, want.distinct, want.tests}, []int{v.Stats().Webhooks.Sent, len(ids), tests}, want.switches)
	}
}
