package monolith

import (
	"context"
	"database/sql"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/testenv"
	"github.com/achrelay/achrelay/monolithapi"
)

// office is an application with one firm, seen from one of its clients.
type office struct {
	*App
	t                           require.TestingT
	ctx                         context.Context
	firmID, clientID, clientRef string
}

func onBothDatabases(t *testing.T, test func(*testing.T, *office)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, newOffice(t, sqliteFile(t))) })
	t.Run("postgres", func(t *testing.T) { test(t, newOffice(t, postgresDatabase(t))) })
}

func sqliteFile(tb testing.TB) string { return filepath.Join(tb.TempDir(), "billing #1?.db") }

func postgresDatabase(t *testing.T) string {
	server := testenv.Need(t, testenv.PostgresURL)
	admin, err := sql.Open("pgx", server)
	require.NoError(t, err)
	name := "monolith_" + strings.ReplaceAll(uuid.NewString(), "-", "")
	_, err = admin.ExecContext(t.Context(), "CREATE DATABASE "+name)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := admin.ExecContext(context.Background(), "DROP DATABASE "+name+" WITH (FORCE)")
		require.NoError(t, err)
		require.NoError(t, admin.Close())
	})
	address, err := url.Parse(server)
	require.NoError(t, err)
	address.Path = name
	return address.String()
}

func open(tb testing.TB, config Config) *App {
	var err error
	config.Keyring, err = monolithapi.ParseKeyring("whsec_dGhlIGV4YW1wbGUgbW9ub2xpdGgncyB0ZXN0cw==")
	require.NoError(tb, err)
	config.Log = slog.New(slog.DiscardHandler)
	app, err := Open(tb.Context(), config)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, app.Close()) })
	return app
}

func newOffice(tb testing.TB, databaseURL string) *office {
	o := &office{App: open(tb, Config{DatabaseURL: databaseURL, TestHook: true}), t: tb, ctx: tb.Context()}
	o.firmID = o.must(o.AddFirm(o.ctx, Firm{Name: "Firm A", OperatingMerchant: "700/701", TrustMerchant: "700/702"}))
	return o.newClient(tb)
}

func (o office) newClient(t require.TestingT) *office {
	o.t, o.clientRef = t, uuid.NewString()
	o.clientID = o.must(o.AddClient(o.ctx, Client{FirmID: o.firmID, Name: "Client 7", Reference: o.clientRef}))
	return &o
}

func (o *office) must(id string, err error) string {
	require.NoError(o.t, err)
	return id
}

func (o *office) bill(cents int64) string { return o.must(o.AddInvoice(o.ctx, o.clientID, cents)) }

// checkout pays the invoices, or with none makes a deposit into trust.
func (o *office) checkout(cents int64, invoiceIDs ...string) Checkout {
	return Checkout{ClientID: o.clientID, InvoiceIDs: invoiceIDs, AmountCents: cents, Account: "acct-ok", Trust: len(invoiceIDs) == 0}
}

func (o *office) pay(cents int64, invoiceIDs ...string) string {
	return o.must(o.Checkout(o.ctx, o.checkout(cents, invoiceIDs...)))
}

func (o *office) retainer(cents int64) string {
	id := o.pay(cents)
	o.hear(id, monolithapi.Settled)
	return id
}

func (o *office) hear(paymentID string, types ...monolithapi.EventType) {
	for _, kind := range types {
		require.NoError(o.t, o.Apply(o.ctx, monolithapi.Event{PaymentID: paymentID, Type: kind}))
	}
}

func look[T any](o *office, work func(*tx) (T, error)) T {
	result, err := read(o.ctx, o.App, work)
	require.NoError(o.t, err)
	return result
}

func (o *office) invoice(id string) invoice {
	return look(o, func(t *tx) (invoice, error) { return t.invoice(id) })
}

func (o *office) trust() trustFunds {
	return look(o, func(t *tx) (trustFunds, error) { return t.trustFunds(o.clientID) })
}

func (o *office) balance(paymentID string) hookBalance {
	found, err := o.hookRead(o.ctx, hookRequest{PaymentID: paymentID})
	require.NoError(o.t, err)
	return found.(hookBalance)
}

func (o *office) number(query string, args ...any) int64 {
	return look(o, func(t *tx) (int64, error) { return one(t, column[int64], query, args...) })
}

// account is the client's balance in one of the ledger's accounts.
func (o *office) account(name string) int64 {
	return o.number(`SELECT COALESCE(SUM(amount_cents), 0) FROM payment_ledger_entries WHERE client_id = $1 AND account = $2`, o.clientID, name)
}

func (o *office) rows(table string) int64 { return o.number(`SELECT COUNT(*) FROM ` + table) }

func (o *office) run(statement string, args ...any) {
	_, err := o.DB().ExecContext(o.ctx, statement, args...)
	require.NoError(o.t, err)
}

// race runs n calls at once, and returns the errors of those that failed.
func race(n int, call func(i int) error) (failures []error) {
	results, start := make([]error, n), make(chan struct{})
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			<-start
			results[i] = call(i)
		})
	}
	close(start)
	group.Wait()
	for _, err := range results {
		if err != nil {
			failures = append(failures, err)
		}
	}
	return failures
}

func TestSeedingTwiceAddsNothing(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, o *office) {
		for range 2 {
			require.NoError(t, o.Seed(o.ctx))
			require.EqualValues(t, 6, o.rows("invoices"))
		}
	})
}

func TestOpenRefusesOtherDatabasesWithoutQuotingTheURL(t *testing.T) {
	_, err := Open(t.Context(), Config{DatabaseURL: "mysql://user:secret@127.0.0.1/billing"})
	require.EqualError(t, err, "open the database: it must be a file path or a postgres:// URL")
}
