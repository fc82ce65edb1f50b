// Package sqlite stores durable writes in a file, with no server and no cgo.
// Any number of processes on one machine may share it.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
)

// File returns the database at path, which must be on a local disk. A missing
// file is created with mode 0600.
func File(path string) durable.Database {
	return func(_ context.Context, create bool) (*store.Connection, error) {
		if path == "" || path == ":memory:" {
			return nil, errors.New("the SQLite path must name a file; an in-memory database does not survive a restart")
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		file, err := statFile(path, create)
		if err != nil {
			return nil, err
		}
		marker, err := os.OpenFile(path+"-sent", os.O_RDWR|os.O_CREATE, file.Mode().Perm())
		if err != nil {
			return nil, err
		}
		// With synchronous=NORMAL, which is usual with a write-ahead log, a power
		// failure could lose the record that a write was sent.
		// Without secure_delete, the body of a handled event would remain in the file's free pages.
		const pragmas = "&_pragma=secure_delete(ON)&_pragma=synchronous"
		queueDB, sharedDB, asyncDB := openPool(path, pragmas+"(FULL)"), openPool(path, pragmas+"(FULL)"), openPool(path, pragmas+"(NORMAL)")
		queueDB.SetMaxOpenConns(1) // as River recommends: the pool is first come, first served, and SQLite's lock is not
		return &store.Connection{
			DB: queueDB, Shared: sharedDB, AsyncDB: asyncDB, Driver: riversqlite.New(queueDB), BatchCommits: true, GuardTx: guardTx,
			SendMarker:   &store.SendMarker{File: marker},
			ReadIdentity: func(context.Context) (string, error) { return getFileIdentity(path, file), nil },
			CheckExists: func() error {
				// SQLite would continue to write to a file that has been deleted.
				if current, err := os.Stat(path); err != nil || !os.SameFile(file, current) {
					return fmt.Errorf("%s has been removed or replaced", path)
				}
				return nil
			},
			RunMigration: func(ctx context.Context, migrate func() error) error {
				lock := openPool(path+"-lock", "")
				defer lock.Close()
				return store.RunInTx(ctx, lock, func(*sql.Tx) error {
					if _, err := queueDB.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
						return fmt.Errorf("%s: %w", path, err)
					}
					return migrate()
				})
			},
		}, nil
	}
}

// guardTx implements store.Connection.GuardTx. After some errors, such as an interrupted statement or a
// full disk, SQLite rolls the transaction back and then commits each later statement of it separately.
func guardTx(conn *sql.Conn) (removeGuard func()) {
	setHooks := func(onRollback sqlite.RollbackHookFn, onCommit sqlite.CommitHookFn) {
		_ = conn.Raw(func(driverConn any) error { // it fails only for a closed connection
			hooks := driverConn.(sqlite.HookRegisterer)
			hooks.RegisterRollbackHook(onRollback)
			hooks.RegisterCommitHook(onCommit)
			return nil
		})
	}
	var commitResult int32 // a nonzero value turns a commit into a rollback
	setHooks(func() { commitResult = 1 }, func() int32 { return commitResult })
	return func() { setHooks(nil, nil) }
}

func statFile(path string, create bool) (fs.FileInfo, error) {
	if create {
		// O_EXCL, because closing an existing file would release this process's locks on it.
		if f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			_ = f.Close()
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return os.Stat(path)
}

func openPool(path, options string) *sql.DB {
	uri := url.URL{
		Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(30000)" + options,
	}
	db, _ := sql.Open("sqlite", uri.String()) // it fails only for an unknown driver
	return db
}
