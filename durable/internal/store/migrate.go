package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
)

// migrations are applied in order, each once. %[1]s is the name of the writes table, %[2]s of the instance table,
// and %[3]s of the events table. Timestamps are Unix milliseconds.
var migrations = []string{`
CREATE TABLE %[1]s (
	ticket     TEXT NOT NULL PRIMARY KEY,
	operation  TEXT NOT NULL,
	key        TEXT NOT NULL,
	command    TEXT NOT NULL,
	format     INTEGER NOT NULL,
	state      TEXT NOT NULL,
	outcome    TEXT NOT NULL,
	open       BOOLEAN NOT NULL,
	held_until BIGINT NOT NULL,
	turn       BIGINT NOT NULL,
	version    BIGINT NOT NULL,
	created    BIGINT NOT NULL,
	updated    BIGINT NOT NULL,
	progress   TEXT NOT NULL,
	UNIQUE (key, operation)
);
CREATE INDEX outguard_writes_created ON %[1]s (open, created);
CREATE INDEX outguard_writes_held ON %[1]s (held_until) WHERE held_until > 0;
`, `
CREATE TABLE %[2]s (
	id       INTEGER NOT NULL PRIMARY KEY,
	identity TEXT NOT NULL,
	hash_key TEXT NOT NULL
);
CREATE TABLE %[3]s (
	inbox    TEXT NOT NULL,
	id       TEXT NOT NULL,
	type     TEXT NOT NULL,
	state    TEXT NOT NULL,
	attempts INTEGER NOT NULL,
	note     TEXT NOT NULL,
	due      BIGINT NOT NULL,
	created  BIGINT NOT NULL,
	updated  BIGINT NOT NULL,
	body     BYTEA,
	PRIMARY KEY (inbox, id)
);
CREATE INDEX outguard_events_due ON %[3]s (state, inbox, due);
`, `
ALTER TABLE %[3]s ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
`}

func (s *Store) migrateSchema(ctx context.Context) error {
	migrator, err := rivermigrate.New(s.Driver, &rivermigrate.Config{Schema: s.Schema, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrating River's tables: %w", err)
	}
	appliedCount, err := s.readSchemaVersion(ctx)
	if err != nil || appliedCount == len(migrations) {
		return err
	}
	return RunInTx(ctx, s.DB, func(tx *sql.Tx) error {
		versionTable := s.qualifyTableName("outguard_migrations")
		script := []string{"CREATE TABLE IF NOT EXISTS " + versionTable + " (version INTEGER NOT NULL PRIMARY KEY);"}
		for i := appliedCount; i < len(migrations); i++ {
			script = append(script, fmt.Sprintf(migrations[i], s.table, s.instanceTable, s.eventTable), fmt.Sprintf("INSERT INTO %s VALUES (%d);", versionTable, i+1))
		}
		_, err := tx.ExecContext(ctx, strings.Join(script, "\n"))
		return err
	})
}

// readSchemaVersion returns the number of migrations that have been applied.
func (s *Store) readSchemaVersion(ctx context.Context) (int, error) {
	exists, err := s.Driver.GetExecutor().TableExists(ctx, &riverdriver.TableExistsParams{Schema: s.Schema, Table: "outguard_migrations"})
	if err != nil || !exists {
		return 0, err
	}
	var version int
	if err := s.DB.QueryRowContext(ctx, "SELECT max(version) FROM "+s.qualifyTableName("outguard_migrations")).Scan(&version); err != nil {
		return 0, err
	}
	if version > len(migrations) {
		return 0, fmt.Errorf("the database has schema version %d, but this version of Outguard supports at most %d; upgrade Outguard", version, len(migrations))
	}
	return version, nil
}

func (s *Store) checkSchema(ctx context.Context) error {
	version, err := s.readSchemaVersion(ctx)
	switch {
	case err != nil || version == len(migrations):
		return err
	case version == 0:
		return errors.New("the database has no durable-write tables; pass the database that the service opens")
	default:
		return errors.New("the database schema is from an older version of Outguard; use outguard-jobs of that version, or start the upgraded service first")
	}
}
