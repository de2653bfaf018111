package infra_test

import (
	"debug/elf"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/testenv"
)

// localEnv is the environment with no trace of a real AWS, or of a local run.
func localEnv(endpoint string, more ...string) []string {
	var env []string
	for _, pair := range os.Environ() {
		if !strings.HasPrefix(pair, "AWS_") && !strings.HasPrefix(pair, "ACHRELAY_") {
			env = append(env, pair)
		}
	}
	env = append(env, "AWS_ENDPOINT_URL="+endpoint, "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull,
		"CDK_DISABLE_CLI_TELEMETRY=true", "CDK_DISABLE_VERSION_CHECK=true", "NO_COLOR=1")
	return append(env, more...)
}

// run runs a program at the root of the repository, and returns all that it wrote.
func run(t *testing.T, env []string, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	cmd.Dir, cmd.Env = "..", env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func mustRun(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	out, err := run(t, env, program, args...)
	require.NoError(t, err, out)
	return out
}

func TestSynthNeedsNoDockerAndNoCredentials(t *testing.T) {
	testenv.Program(t, "cdk")
	aws := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		t.Error("synth called AWS")
		w.WriteHeader(http.StatusForbidden)
	}))
	defer aws.Close()
	env, out := localEnv(aws.URL, "CDK_DOCKER=false"), t.TempDir()

	mustRun(t, env, "cdk", "synth", "--strict", "--output", out) // cdk-nag's findings would fail it
	for _, stack := range []string{"achrelay-test", "achrelay-live"} {
		assert.Contains(t, mustRun(t, env, "cdk", "synth", "--app", out, stack), "AWS::Lambda::Url")
	}

	binaries, err := filepath.Glob(filepath.Join(out, "asset.*", "bootstrap"))
	require.NoError(t, err)
	require.Len(t, binaries, len(parts)+1)
	for _, path := range binaries {
		binary, err := elf.Open(path)
		require.NoError(t, err)
		assert.Equal(t, elf.EM_AARCH64, binary.Machine)
		assert.Nil(t, binary.Section(".interp"), "an empty image has no C library")
		require.NoError(t, binary.Close())
	}

	templates, err := filepath.Glob(filepath.Join(out, "*.template.json"))
	require.NoError(t, err)
	for _, name := range []string{"live", "stripe"} { // the branches that the example does not take
		templates = append(templates, write(t, name+".json", stage(t, name).text))
	}
	mustRun(t, env, "python", append([]string{".ci/lint_templates.py"}, templates...)...)

	wrong := write(t, "stages.yaml", "live: {processor: {name: simulator}, monolith: {url: simulator}, webhooks: {sources: [profitstars]}}")
	said, err := run(t, env, "cdk", "synth", "--output", t.TempDir(), "-c", "settings="+wrong)
	require.Error(t, err)
	assert.Contains(t, said, "live.processor.name: a live stage refuses the simulator")
}

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
