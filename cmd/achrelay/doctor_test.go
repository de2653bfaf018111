package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/infra/release"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/testenv"
)

func TestDoctorFailsAndSaysHowToMend(t *testing.T) {
	operated(t) // with no worker running
	output, code := operate(t, nil, "doctor")
	assert.NotZero(t, code)
	assert.Regexp(t, `ok +table`, output)
	assert.Regexp(t, `FAIL +submission worker +no worker reads the commands queue\n +To mend it: `, output)

	output, _ = operate(t, nil, "doctor", "--json")
	var report release.Proof
	require.NoError(t, json.Unmarshal([]byte(regexp.MustCompile(`(?m)^\{"stage".*`).FindString(output)), &report))
	assert.Equal(t, "local", report.Stage)
	assert.False(t, report.Passed())
}

func TestAMissingSettingSaysWhereSettingsComeFrom(t *testing.T) {
	operated(t)
	t.Setenv("ACHRELAY_EVENTS_QUEUE_URL", "")
	output, code := operate(t, nil, "doctor")
	assert.NotZero(t, code)
	assert.Contains(t, output, "ACHRELAY_EVENTS_QUEUE_URL is not set: pass --stage NAME, or source")
}

// This is the path of `make localstack`, with moto in LocalStack's place.
func TestDevOnAnotherAWSPassesTheProof(t *testing.T) {
	file := filepath.Join(t.TempDir(), "dev.env")
	dev := devCommand{EnvFile: file, AWSEndpoint: testenv.Need(t, testenv.MotoServerURL)}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- dev.Run(ctx, terminal{out: io.Discard, err: io.Discard}) }()
	defer func() { stop(); assert.NoError(t, <-ended) }()

	var settings []byte
	require.Eventually(t, func() bool { settings, _ = os.ReadFile(file); return settings != nil }, rig.Patience, 50*time.Millisecond)
	for line := range strings.Lines(string(settings)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		t.Setenv(name, value)
	}
	require.Equal(t, dev.AWSEndpoint, os.Getenv("AWS_ENDPOINT_URL"))
	require.Eventually(t, func() bool { _, code := operate(t, nil, "doctor"); return code == 0 }, rig.Patience, time.Second)
	assert.Regexp(t, `ok +settlement +payment \S+ settled`, mustOperate(t, "doctor", "--prove"))
}
