//go:build unix

package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/postgres"
	"github.com/outguard-dev/outguard/durable/sqlite"
)

func isPostgresURL(address string) bool { return strings.Contains(address, "://") }

// selectDatabase returns the database at address: a PostgreSQL URL or a SQLite file path.
func selectDatabase(address string) durable.Database {
	if isPostgresURL(address) {
		return postgres.URL(address)
	}
	return sqlite.File(address)
}

// createTempDatabase creates an empty database on the PostgreSQL server at
// serverURL or, if serverURL is empty, in a temporary directory.
func createTempDatabase(ctx context.Context, serverURL string) (address string, cleanUp func() error, err error) {
	if serverURL == "" {
		dir, err := os.MkdirTemp("", "outguard-")
		return filepath.Join(dir, "writes.db"), func() error { return os.RemoveAll(dir) }, err
	}
	databaseURL, err := url.Parse(serverURL)
	if err != nil || databaseURL.Scheme == "" {
		return "", nil, errors.New("TEST_DATABASE_URL must have the form postgres://user@host:5432/database")
	}
	name := "outguard_scratch_" + strings.ToLower(rand.Text())
	databaseURL.Path = "/" + name
	cleanUp = func() error { return execStatement(ctx, serverURL, "DROP DATABASE "+name+" WITH (FORCE)") }
	return databaseURL.String(), cleanUp, execStatement(ctx, serverURL, "CREATE DATABASE "+name)
}

func execStatement(ctx context.Context, serverURL, statement string) error {
	conn, err := pgx.Connect(ctx, serverURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// runInTx runs fn in a transaction, and commits it if fn returns nil.
func runInTx(ctx context.Context, db *sql.DB, fn func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := fn(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
