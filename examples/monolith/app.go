// Package monolith is a small billing application for law firms. It stands
// where your application stands, and is the model to port: it owns what a
// payment means, and leaves talking to the processor to the relay.
//
// README.md says in which order to read it.
package monolith

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/achrelay/achrelay/monolithapi"
)

// Config is what an [App] is given.
type Config struct {
	// DatabaseURL is the path of a SQLite file, or a postgres:// URL.
	DatabaseURL string
	// Keyring verifies the relay's events.
	Keyring monolithapi.Keyring
	// Publish puts a command on the relay's queue. Only [App.RunOutbox] calls it.
	Publish func(context.Context, monolithapi.Command) error
	// Now defaults to [time.Now].
	Now func() time.Time
	// Log defaults to [slog.Default].
	Log *slog.Logger
	// TestHook mounts the routes that check-monolith needs. Never in production.
	TestHook bool
}

// App is the billing application. It is safe for concurrent use.
type App struct {
	config     Config
	db         *database
	newCommand chan struct{}
	// failOnce holds the ids of the test hook's payments whose next ledger write fails.
	failOnce sync.Map
}

// Open connects to the database and migrates it.
func Open(ctx context.Context, config Config) (*App, error) {
	if config.DatabaseURL == "" {
		return nil, errors.New("DatabaseURL is required: a file path or a postgres:// URL")
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Log = cmp.Or(config.Log, slog.Default())
	db, err := openDatabase(ctx, config.DatabaseURL)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	return &App{config: config, db: db, newCommand: make(chan struct{}, 1)}, nil
}

// DB returns the application's database.
func (a *App) DB() *sql.DB { return a.db.pool }

// Close closes the database. Stop the server and the outbox first.
func (a *App) Close() error { return a.db.pool.Close() }

// RefusalError is a request that the business rules turn down. Its text is
// written for the person who asked, and nothing was changed.
type RefusalError string

func (e RefusalError) Error() string { return string(e) }

// The refusals that a caller may want to tell apart.
const (
	ErrNotFound          RefusalError = "there is no such record"
	ErrInvoiceLocked     RefusalError = "a payment of this invoice is already in flight"
	ErrInsufficientTrust RefusalError = "the client has too little trust money available"
)

func refuse(format string, args ...any) error { return RefusalError(fmt.Sprintf(format, args...)) }
