package monolith

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"io/fs"
	"net/url"
	"strings"
	"sync"

	"github.com/google/uuid"
	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the "sqlite" driver
)

//go:embed migrations
var migrations embed.FS

const (
	// With synchronous(normal) a commit survives a crash, but not a power cut.
	sqliteOptions = "?_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)" +
		"&_pragma=synchronous(normal)&_pragma=foreign_keys(on)&_pragma=temp_store(memory)"
	poolSize = 10
)

// database hides what differs between SQLite and PostgreSQL. The SQL does not.
type database struct {
	pool   *sql.DB
	sqlite bool
	// writer queues writers for SQLite, which would have them sleep and poll.
	writer chan struct{}
	// statements keeps SQLite's queries prepared. pgx does that by itself.
	statements sync.Map
}

func openDatabase(ctx context.Context, source string) (*database, error) {
	db := &database{writer: make(chan struct{}, 1)}
	driver, dialect, notOurs, maxOpen := "pgx", goose.DialectPostgres, "00002_append_only.sqlite.sql", poolSize
	if !strings.HasPrefix(source, "postgres://") && !strings.HasPrefix(source, "postgresql://") {
		if strings.Contains(source, "://") || source == ":memory:" {
			return nil, errors.New("it must be a file path or a postgres:// URL")
		}
		// No cap: preparing a statement takes a second connection for a moment.
		driver, dialect, notOurs, maxOpen = "sqlite", goose.DialectSQLite3, "00002_append_only.postgres.sql", 0
		db.sqlite, source = true, "file:"+url.PathEscape(source)+sqliteOptions
	}
	var err error
	if db.pool, err = sql.Open(driver, source); err != nil {
		return nil, err
	}
	db.pool.SetMaxOpenConns(maxOpen)
	db.pool.SetMaxIdleConns(poolSize)
	files, _ := fs.Sub(migrations, "migrations") // fails only for an invalid name
	migrator, err := goose.NewProvider(dialect, db.pool, files, goose.WithExcludeNames([]string{notOurs}))
	if err == nil {
		_, err = migrator.Up(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, db.pool.Close())
	}
	return db, nil
}

// tx is one database transaction. Every business rule is a method on it.
type tx struct {
	ctx context.Context
	app *App
	sql *sql.Tx
	now int64
}

// write commits all that work does, or none of it.
func (a *App) write(ctx context.Context, work func(*tx) error) error {
	if a.db.sqlite {
		select {
		case a.db.writer <- struct{}{}:
			defer func() { <-a.db.writer }()
		case <-ctx.Done():
			return ctx.Err()
		}
		// It waits for nothing now, and cancelling would cost the connection.
		ctx = context.WithoutCancel(ctx)
	}
	return a.transact(ctx, nil, work)
}

// read gives work one consistent view of the database, and holds up no writer.
func read[T any](ctx context.Context, a *App, work func(*tx) (T, error)) (result T, err error) {
	err = a.transact(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}, func(t *tx) error {
		result, err = work(t)
		return err
	})
	return result, err
}

func (a *App) transact(ctx context.Context, options *sql.TxOptions, work func(*tx) error) error {
	begun, err := a.db.pool.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = begun.Rollback() }() // does nothing after a commit
	if err := work(&tx{ctx: ctx, app: a, sql: begun, now: a.config.Now().UnixMilli()}); err != nil {
		return err
	}
	return begun.Commit()
}

func (t *tx) query(query string, args ...any) (*sql.Rows, error) {
	db := t.app.db
	if !db.sqlite {
		return t.sql.QueryContext(t.ctx, query, args...)
	}
	statement, ok := db.statements.Load(query)
	if !ok {
		prepared, err := db.pool.PrepareContext(t.ctx, query)
		if err != nil {
			return nil, err
		}
		statement, _ = db.statements.LoadOrStore(query, prepared)
	}
	return t.sql.StmtContext(t.ctx, statement.(*sql.Stmt)).QueryContext(t.ctx, args...)
}

func (t *tx) exec(query string, args ...any) error {
	_, err := all(t, column[any], query, args...)
	return err
}

// all runs a query, and scans each row into the fields that columns lists.
func all[T any](t *tx, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := t.query(query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var found []T
	for rows.Next() {
		var row T
		if err := rows.Scan(columns(&row)...); err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, rows.Err()
}

// one is like all, for a query that finds one row or [ErrNotFound].
func one[T any](t *tx, columns func(*T) []any, query string, args ...any) (row T, err error) {
	found, err := all(t, columns, query, args...)
	if err != nil {
		return row, err
	}
	if len(found) == 0 {
		return row, ErrNotFound
	}
	return found[0], nil
}

// column scans a row of one column.
func column[T any](value *T) []any { return []any{value} }

// newID returns a UUID that sorts by the time of its making.
func newID() string { return uuid.Must(uuid.NewV7()).String() }
