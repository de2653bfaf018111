package monolithapi_test

import (
	"encoding/json"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/achrelay/achrelay/monolithapi"
)

const (
	secret      = "whsec_dGhlIGN1cnJlbnQgdGVzdCBzZWNyZXQ="
	otherSecret = "whsec_YW5vdGhlciB0ZXN0IHNlY3JldA=="
)

func keyring(t testing.TB, secrets string) api.Keyring {
	t.Helper()
	ring, err := api.ParseKeyring(secrets)
	require.NoError(t, err)
	return ring
}

func sign(t testing.TB, secrets, body string, at time.Time) http.Header {
	header := http.Header{}
	keyring(t, secrets).Sign(header, "msg_1", []byte(body), at)
	return header
}

func TestSignatureVectors(t *testing.T) {
	text, err := os.ReadFile("../testdata/signatures.json")
	require.NoError(t, err)
	var file struct {
		Vectors []struct {
			Name, Secret, ID, Body, Signature string
			Timestamp                         int64
		}
	}
	require.NoError(t, json.Unmarshal(text, &file))
	require.NotEmpty(t, file.Vectors)
	for _, v := range file.Vectors {
		ring, header, at := keyring(t, v.Secret), http.Header{}, time.Unix(v.Timestamp, 0)
		ring.Sign(header, v.ID, []byte(v.Body), at)
		assert.Equal(t, v.Signature, header.Get("Webhook-Signature"), v.Name)
		require.NoError(t, ring.Verify(header, []byte(v.Body), at), v.Name)
		require.Error(t, ring.Verify(header, []byte(v.Body+" "), at), v.Name)
	}
}

func TestTheGoodSignatureMayBeAnywhereInAList(t *testing.T) {
	now := time.Now()
	header := sign(t, secret, "{}", now)
	good, bad := header.Get("Webhook-Signature"), sign(t, otherSecret, "{}", now).Get("Webhook-Signature")
	for _, values := range [][]string{{good + " " + bad}, {bad + " " + good + " " + bad}, {"v1a,AAAA " + good}, {bad + "," + good}, {good + ", " + bad}, {bad, good}} {
		header["Webhook-Signature"] = values
		require.NoError(t, keyring(t, secret).Verify(header, []byte("{}"), now), values)
	}
	for _, values := range [][]string{nil, {""}, {"v1,"}, {bad}, {good[3:]}, {"v2," + good[3:]}, {good[:20]}, {good + "A"}} {
		header["Webhook-Signature"] = values
		require.Error(t, keyring(t, secret).Verify(header, []byte("{}"), now), values)
	}
}

func TestEitherSideMayRotateFirst(t *testing.T) {
	now, both := time.Now(), otherSecret+", "+secret
	require.NoError(t, keyring(t, both).Verify(sign(t, secret, "{}", now), []byte("{}"), now))
	require.NoError(t, keyring(t, secret).Verify(sign(t, both, "{}", now), []byte("{}"), now))
}

func TestSignedTimeMustBeWithinFiveMinutes(t *testing.T) {
	now := time.Unix(1799000000, 0)
	for seconds, fresh := range map[int64]bool{-301: false, -300: true, 300: true, 301: false, 1 << 62: false, -1 << 62: false} {
		err := keyring(t, secret).Verify(sign(t, secret, "{}", time.Unix(now.Unix()+seconds, 0)), []byte("{}"), now)
		assert.Equal(t, fresh, err == nil, seconds)
	}
}

func TestBadSecretsAreRefusedAndNotQuoted(t *testing.T) {
	for _, secrets := range []string{"", "whsec_", secret + ",", "whsec_hunter2!"} {
		_, err := api.ParseKeyring(secrets)
		require.Error(t, err, secrets)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
