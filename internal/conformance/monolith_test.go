package conformance

import (
	"crypto/rand"
	"log/slog"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/examples/monolith"
	"github.com/achrelay/achrelay/internal/testenv"
	api "github.com/achrelay/achrelay/monolithapi"
)

func newSQLite(t *testing.T) string { return filepath.Join(t.TempDir(), "billing.db") }

func newPostgres(t *testing.T) string {
	t.Helper()
	address, err := url.Parse(testenv.Need(t, testenv.PostgresURL))
	require.NoError(t, err)
	admin, err := pgx.Connect(t.Context(), address.String())
	require.NoError(t, err)
	defer func() { _ = admin.Close(t.Context()) }()
	name := "conformance_" + strings.ToLower(rand.Text())
	_, err = admin.Exec(t.Context(), "CREATE DATABASE "+name)
	require.NoError(t, err)
	address.Path = "/" + name
	return address.String()
}

func requireEveryCheckPasses(t *testing.T, address string) {
	t.Helper()
	report, err := Run(t.Context(), Config{URL: address, Secret: secret}, nil)
	require.NoError(t, err)
	require.Len(t, report.named(Pass), len(checks), report.String())
}

func TestTheExampleMonolithPasses(t *testing.T) {
	keyring, err := api.ParseKeyring(secret)
	require.NoError(t, err)
	for name, database := range map[string]func(*testing.T) string{"SQLite": newSQLite, "PostgreSQL": newPostgres} {
		t.Run(name, func(t *testing.T) {
			app, err := monolith.Open(t.Context(), monolith.Config{
				DatabaseURL: database(t), Keyring: keyring, TestHook: true, Log: slog.New(slog.DiscardHandler),
			})
			require.NoError(t, err)
			defer func() { require.NoError(t, app.Close()) }()
			server := httptest.NewServer(app.Handler())
			defer server.Close()
			requireEveryCheckPasses(t, server.URL)
		})
	}
}
