package dburl

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
)

// CreateTempDatabase returns the address of an empty database and a function that removes it.
// The database is on the PostgreSQL server at serverURL or, if serverURL is "", in a SQLite file.
func CreateTempDatabase(serverURL string) (address string, remove func() error, err error) {
	if serverURL == "" {
		dir, err := os.MkdirTemp("", "outguard-")
		return filepath.Join(dir, "writes.db"), func() error { return os.RemoveAll(dir) }, err
	}
	databaseURL, err := url.Parse(serverURL)
	if err != nil || databaseURL.Scheme == "" {
		return "", nil, errors.New("the PostgreSQL server URL must have the form postgres://user@host:5432/database")
	}
	name := "outguard_scratch_" + strings.ToLower(rand.Text())
	databaseURL.Path = "/" + name
	return databaseURL.String(), func() error { return execStatement(serverURL, "DROP DATABASE "+name+" WITH (FORCE)") }, execStatement(serverURL, "CREATE DATABASE "+name)
}

func execStatement(serverURL, statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, serverURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
