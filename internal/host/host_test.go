package host_test

import (
	"crypto/rand"
	"io"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/sandbox/localaws"
)

func TestABadSettingIsNamed(t *testing.T) {
	for name, value := range map[string]string{
		"ACHRELAY_TABLE": "", "ACHRELAY_BACKOFF": "30", "ACHRELAY_QUIET_PERIOD": "0s", "ACHRELAY_REPORT_LAG": "-1h", "ACHRELAY_LOG_LEVEL": "loud",
	} {
		env := map[string]string{"ACHRELAY_TABLE": "table"}
		env[name] = value
		_, err := host.New(host.World{Env: env})
		assert.ErrorContains(t, err, name)
	}
}

func TestASecretMayBeAnARN(t *testing.T) {
	server, err := localaws.Start(localaws.Options{})
	require.NoError(t, err)
	defer server.Close()
	made, err := secretsmanager.NewFromConfig(server.Config()).CreateSecret(t.Context(),
		&secretsmanager.CreateSecretInput{Name: aws.String(rand.Text()), SecretString: aws.String("90s")})
	require.NoError(t, err)
	h, err := host.New(host.World{
		Env: map[string]string{"ACHRELAY_TABLE": "table", "BY_ARN": *made.ARN, "PLAIN": "90s", "ABSENT": *made.ARN + "x"},
		AWS: server.Config(), Transport: server.Transport(), Logs: io.Discard,
	})
	require.NoError(t, err)

	for _, setting := range []string{"BY_ARN", "PLAIN"} {
		secret, err := host.ReadSecret(t.Context(), h, setting, time.ParseDuration)
		require.NoError(t, err)
		value, err := secret(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 90*time.Second, value)
	}
	assert.Equal(t, 1, server.Calls()["GetSecretValue"], "it is cached")
	_, err = host.ReadSecret(t.Context(), h, "ABSENT", time.ParseDuration)
	assert.ErrorContains(t, err, "ABSENT")
}

func TestRetriesDoubleUpToACap(t *testing.T) {
	timers := host.Timers{Backoff: 30 * time.Second}
	for failures, most := range map[int]time.Duration{0: 30 * time.Second, 2: 2 * time.Minute, 1000: 16 * time.Minute} {
		assert.InDelta(t, most*7/8, timers.Retry(failures), float64(most/8))
	}
}
