package adapters_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/adapters"
	"github.com/achrelay/achrelay/internal/roster"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
)

// firm is a merchant whose row names a secret, which does not exist yet.
type firm struct {
	*rig.Rig
	t       *testing.T
	vendor  processor.Processor
	secrets *secretsmanager.Client
	secret  string
}

func newFirm(t *testing.T) firm {
	r := rig.New(t)
	f := firm{Rig: r, t: t, secrets: secretsmanager.NewFromConfig(r.Host.AWS), secret: "achrelay/local/merchants/" + rand.Text()}
	world := r.Host.World
	world.Transport = r.Transport(sandbox.Submission)
	h, err := host.New(world)
	require.NoError(t, err)
	f.vendor, _, err = adapters.Open(t.Context(), h)
	require.NoError(t, err)
	f.use(f.secret)
	return f
}

func (f firm) use(secret string) {
	o, err := ops.New(f.Host, "on-call")
	require.NoError(f.t, err)
	_, err = o.Enrol(f.t.Context(), []roster.Entry{{ID: rig.Merchant, Secret: secret}}, nil)
	require.NoError(f.t, err)
}

func (f firm) put(value string) {
	_, err := f.secrets.PutSecretValue(f.t.Context(), &secretsmanager.PutSecretValueInput{SecretId: &f.secret, SecretString: &value})
	if err != nil {
		_, err = f.secrets.CreateSecret(f.t.Context(), &secretsmanager.CreateSecretInput{Name: &f.secret, SecretString: &value})
	}
	require.NoError(f.t, err)
}

// issue makes a key the only one that the vendor takes, and stores it.
func (f firm) issue(key string) {
	f.Processor.SetStoreKey(700, key)
	f.put(fmt.Sprintf(`{"store_id":"7","store_key":%q}`, key))
}

func (f firm) lookUp(merchant string) error {
	_, err := f.vendor.Lookup(f.t.Context(), processor.Query{PaymentID: uuid.NewString(), Merchant: merchant})
	return err
}

func TestOwnCredentialsAreReadOnceAMinute(t *testing.T) {
	f := newFirm(t)
	f.issue("first")
	require.NoError(t, f.lookUp(rig.Merchant))
	require.NoError(t, f.lookUp("700"), "a webhook may name only the entity")
	require.NoError(t, f.lookUp("710/711"), "another merchant has the stage's")
	before := f.AWS.Calls()
	for range 5 {
		for _, merchant := range []string{rig.Merchant, "700", "710/711"} {
			require.NoError(t, f.lookUp(merchant))
		}
	}
	assert.Equal(t, before, f.AWS.Calls())

	f.issue("second")
	f.Clock.Jump(host.SecretTTL)
	require.NoError(t, f.lookUp(rig.Merchant))

	f.issue("third")
	require.ErrorIs(t, f.lookUp(rig.Merchant), processor.ErrDenied)
	require.NoError(t, f.lookUp(rig.Merchant), "a refusal has it read again")

	f.Processor.SetStoreKey(700, "")
	f.use(roster.Shared)
	f.Clock.Jump(host.SecretTTL)
	require.NoError(t, f.lookUp(rig.Merchant))
}

// The vendor would take the shared key here, so a fallback would pass.
func TestABadSecretNeverFallsBack(t *testing.T) {
	f := newFirm(t)
	denied := func(says string) {
		t.Helper()
		for _, merchant := range []string{rig.Merchant, "700"} {
			err := f.lookUp(merchant)
			require.ErrorIs(t, err, processor.ErrDenied)
			require.ErrorContains(t, err, says)
			assert.NotContains(t, err.Error(), "k3y")
		}
	}
	denied("ResourceNotFoundException")
	for _, value := range []string{"k3y", "{}", "null", `{"store_key":"k3y"}`, `{"store_id":7,"store_key":"k3y"}`} {
		f.put(value)
		denied("must be a JSON object")
	}
	assert.Empty(t, f.Processor.Stats().Calls)

	f.issue("k3y")
	require.NoError(t, f.lookUp(rig.Merchant))
	_, err := f.secrets.DeleteSecret(t.Context(), &secretsmanager.DeleteSecretInput{SecretId: &f.secret, ForceDeleteWithoutRecovery: new(true)})
	require.NoError(t, err)
	f.Clock.Jump(host.SecretTTL)
	denied("cannot be read")
}

func TestAnOutageOfSecretsManagerHoldsNobody(t *testing.T) {
	f := newFirm(t)
	f.issue("first")
	require.NoError(t, f.lookUp(rig.Merchant))
	f.Meddle(func(_ sandbox.Party, c faults.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if c.Action == "GetSecretValue" {
			return c.Answer(http.StatusInternalServerError, `{"__type":"InternalServiceError"}`), nil
		}
		return send()
	})
	f.Clock.Jump(host.SecretTTL)
	require.NoError(t, f.lookUp(rig.Merchant), "the last value stands in")

	f.use(f.secret + "-other")
	f.Clock.Jump(host.SecretTTL)
	err := f.lookUp(rig.Merchant)
	require.ErrorIs(t, err, processor.ErrNotSent)
	assert.NotErrorIs(t, err, processor.ErrDenied)
}
