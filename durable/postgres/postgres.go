// Package postgres stores durable writes in PostgreSQL, for a service that runs
// on several machines. Its tables are in the schema "outguard". It keeps no session
// state, so it works through PgBouncer in transaction mode.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

const (
	// schema isolates the queue's jobs from the user's own River client: each
	// client's rescuer would discard the other's jobs.
	schema = "outguard"
	// poolSize is the maximum number of connections in the queue's pool, and in the user's.
	poolSize = 10
	// migrationLock is "outguard" in ASCII.
	migrationLock = 0x6f75746775617264
	// commitClause turns synchronous_commit on for the statement's transaction. With it
	// off, a server crash could lose the record that a write was sent.
	commitClause = " RETURNING CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END"
)

// URL returns the database at url, which may have any form that libpq accepts.
func URL(url string) durable.Database {
	return func(ctx context.Context, _ bool) (*store.Connection, error) {
		cfg, err := pgx.ParseConfig(url)
		if url == "" || err != nil { // err may contain the password
			return nil, errors.New("the PostgreSQL URL is not valid; it has the form postgres://user:password@host:5432/database")
		}
		if !strings.Contains(url, "default_query_exec_mode") {
			cfg.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // a named prepared statement is session state
		}
		queueDB := openPool(cfg)
		identityQuery, err := buildIdentityQuery(ctx, queueDB)
		if err != nil {
			return nil, errors.Join(err, queueDB.Close())
		}
		return &store.Connection{
			DB: queueDB, AsyncDB: queueDB, Shared: openPool(cfg), Driver: riverdatabasesql.New(queueDB), Schema: schema,
			IsServer: true, CommitClause: commitClause, LockClause: " FOR UPDATE SKIP LOCKED",
			AsyncCommitCondition: " AND set_config('synchronous_commit', 'off', true) = 'off'",
			IdleTimeoutStatement: "SET LOCAL idle_in_transaction_session_timeout = %d",
			ClockQuery:           "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint",
			ReadIdentity: func(ctx context.Context) (identity string, err error) {
				err = queueDB.QueryRowContext(ctx, identityQuery).Scan(&identity)
				return identity, err
			},
			RunMigration: func(ctx context.Context, migrate func() error) error { return runMigration(ctx, queueDB, migrate) },
		}, nil
	}
}

// buildIdentityQuery returns the query of the table's OID, which pg_restore changes; the system
// identifier, which differs between clusters; and the timeline, which promotion and point-in-time
// recovery change. It omits a function that a managed service does not provide.
func buildIdentityQuery(ctx context.Context, db *sql.DB) (string, error) {
	parts := []string{"to_regclass('" + schema + ".outguard_writes')::oid"}
	for _, part := range []string{"(pg_control_system()).system_identifier", "left(pg_walfile_name(pg_current_wal_lsn()), 8)"} {
		_, err := db.ExecContext(ctx, "SELECT "+part)
		if isUnavailable(err) {
			part = "''"
		} else if err != nil {
			return "", err
		}
		parts = append(parts, part)
	}
	return "SELECT concat_ws('/', " + strings.Join(parts, ", ") + ")", nil
}

// isUnavailable reports whether err has the SQLSTATE class of an unsupported feature, of an
// undefined or forbidden function, or of a server state that does not allow the function.
func isUnavailable(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (strings.HasPrefix(e.Code, "0A") || strings.HasPrefix(e.Code, "42") || strings.HasPrefix(e.Code, "55"))
}

// runMigration polls for the lock: waiting for it would hold connections of a pooler that the lock's owner needs.
func runMigration(ctx context.Context, db *sql.DB, migrate func() error) error {
	for {
		var isLocked bool
		err := store.RunInTx(ctx, db, func(lock *sql.Tx) error {
			if err := lock.QueryRowContext(ctx, "SELECT pg_try_advisory_xact_lock($1)", int64(migrationLock)).Scan(&isLocked); err != nil || !isLocked {
				return err
			}
			// IF NOT EXISTS would require the CREATE privilege even if the schema exists.
			if _, err := db.ExecContext(ctx, "DO $$ BEGIN IF to_regnamespace('"+schema+"') IS NULL THEN CREATE SCHEMA "+schema+"; END IF; END $$"); err != nil {
				return err
			}
			return migrate()
		})
		if err != nil || isLocked {
			return err
		}
		if !policy.SleepWithContext(ctx, 50*time.Millisecond) {
			return ctx.Err()
		}
	}
}

func openPool(cfg *pgx.ConnConfig) *sql.DB {
	db := stdlib.OpenDB(*cfg)
	db.SetMaxOpenConns(poolSize)
	db.SetMaxIdleConns(poolSize)
	return db
}
