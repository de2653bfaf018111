package conformance

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/testenv"
)

// serveRails starts the Rails example on several threads, and returns its URL.
func serveRails(t *testing.T, environment, databaseURL string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "puma"), "--bind", "tcp://127.0.0.1:0", "--threads", "5:5", "--environment", environment)
	cmd.Dir = "../../examples/rails"
	cmd.Env = append(os.Environ(), "RAILS_ENV="+environment, "DATABASE_URL="+databaseURL,
		"ACHRELAY_MONOLITH_SECRET=whsec_b2xkZXIgc2VjcmV0,"+secret)
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if address, ok := strings.CutPrefix(lines.Text(), "* Listening on "); ok {
			return address
		}
		t.Log(lines.Text())
	}
	t.Fatal("puma ended before it listened")
	return ""
}

// railsSQLite has no row locks, so its one connection stands in for them.
func railsSQLite(t *testing.T) string {
	return "sqlite3:" + newSQLite(t) + "?pool=1"
}

func TestTheRailsExamplePasses(t *testing.T) {
	t.Parallel()
	for name, database := range map[string]func(*testing.T) string{"SQLite": railsSQLite, "PostgreSQL": newPostgres} {
		t.Run(name, func(t *testing.T) { requireEveryCheckPasses(t, serveRails(t, "test", database(t))) })
	}
}

func TestTheRailsExampleHasNoHookInProduction(t *testing.T) {
	t.Parallel()
	report, err := Run(t.Context(), Config{URL: serveRails(t, "production", railsSQLite(t)), Secret: secret}, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"hook"}, report.named(Fail))
	assert.Contains(t, report.String(), "got:  404")
}
