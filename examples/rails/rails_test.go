// Package rails_test runs the Rails example's own tests, and reads what it
// sends as the relay would. internal/conformance checks its endpoint.
package rails_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/testenv"
	"github.com/achrelay/achrelay/monolithapi"
)

const secret = "whsec_cmFpbHMgZXhhbXBsZSB0ZXN0IHNlY3JldA=="

// needRails skips unless Debian's Rails is here; puma stands for all of it.
func needRails(t *testing.T) {
	t.Helper()
	t.Parallel()
	testenv.Program(t, "puma")
}

func ruby(t *testing.T, stdin []byte, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "ruby", args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s%s", stdout, &stderr)
	return stdout
}

func TestModels(t *testing.T) {
	needRails(t)
	assert.Regexp(t, `[1-9]\d* assertions, 0 failures, 0 errors, 0 skips`, string(ruby(t, nil, "test/ach_test.rb")))
}

func TestSignatureFilesAreValid(t *testing.T) {
	needRails(t)
	ruby(t, nil, "-e", `require "rbs"; require "rbs/cli"; RBS::CLI.new(stdout: $stdout, stderr: $stderr).run(%w[-r set -I sig validate --silent])`)
}

func TestTheRelayReadsWhatIsPublished(t *testing.T) {
	needRails(t)
	var messages []struct {
		Body            string `json:"message_body"`
		GroupID         string `json:"message_group_id"`
		DeduplicationID string `json:"message_deduplication_id"`
	}
	require.NoError(t, json.Unmarshal(ruby(t, nil, "test/publish.rb"), &messages))
	require.Len(t, messages, 3)
	for i, action := range []monolithapi.Action{monolithapi.Debit, monolithapi.Void, monolithapi.Refund} {
		command, err := monolithapi.ParseCommand([]byte(messages[i].Body))
		require.NoError(t, err, messages[i].Body)
		assert.Equal(t, action, command.Action)
		assert.EqualValues(t, 125000, command.AmountCents)
		assert.Equal(t, command.PaymentID, messages[i].GroupID)
		assert.Equal(t, command.PaymentID+":"+string(action), messages[i].DeduplicationID)
		if action == monolithapi.Debit {
			assert.WithinDuration(t, time.Now().Add(72*time.Hour), command.NotAfter, 2*time.Hour)
		}
	}
}

func TestAForwardedWebhookKeepsItsSignature(t *testing.T) {
	needRails(t)
	keyring, err := monolithapi.ParseKeyring(secret)
	require.NoError(t, err)
	body := []byte("{ \"type\" : \"settled\",\r\n \"reason\": \"é \xff\" }\n")
	header := http.Header{"X-Jha-Signature": {"c2lnbmVk"}, "Stripe-Signature": {"t=1,v1=ab"}, "Cookie": {"private"}}
	keyring.Sign(header, "msg_1", body, time.Now())
	headerJSON, err := json.Marshal(header)
	require.NoError(t, err)

	received := make(chan http.Header, 1)
	relay := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		got, _ := io.ReadAll(r.Body)
		assert.Equal(t, "/webhooks/standard", r.URL.Path)
		assert.NoError(t, keyring.Verify(r.Header, got, time.Now()))
		received <- r.Header
	}))
	defer relay.Close()
	ruby(t, body, "test/forward.rb", relay.URL+"/webhooks/standard", string(headerJSON))

	require.Len(t, received, 1)
	got := <-received
	assert.Equal(t, "c2lnbmVk", got.Get("X-JHA-Signature"))
	assert.Equal(t, "t=1,v1=ab", got.Get("Stripe-Signature"))
	assert.Empty(t, got.Get("Cookie"))
}
