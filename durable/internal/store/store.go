// Package store manages the table that is the source of truth for durable writes.
// River only schedules when a row is processed. Every update is a compare-and-set on
// the row's version, so if two processes read the same row, only one can act on it.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river/riverdriver"
)

// Opener connects to a database. If create is false, the database must already exist.
type Opener func(ctx context.Context, create bool) (*Connection, error)

// Connection is an open database with its driver-specific settings.
type Connection struct {
	DB     *sql.DB // for the store and River
	Shared *sql.DB // for the user's transactions; it may be DB
	// AsyncDB is for an UPDATE whose commit must survive a crash of the process, but not of the database's machine. It may be DB.
	AsyncDB *sql.DB
	Driver  riverdriver.Driver[*sql.Tx]
	Schema  string // of River's tables and the store's, or ""
	// ClockQuery selects the current time in Unix milliseconds. It is "" if all
	// processes that can open the database share one clock.
	ClockQuery string
	// BatchCommits is set if the database serializes commits, so that mutations should share transactions.
	BatchCommits bool
	// IsServer is set for PostgreSQL, where another server can take over the database while it is open.
	IsServer bool
	// CommitClause is appended to each INSERT and UPDATE whose commit must be durable. It is "" or a RETURNING clause with one column.
	CommitClause string
	// AsyncCommitCondition is appended to the WHERE clause of an UPDATE whose commit need not be durable.
	AsyncCommitCondition string
	// LockClause makes a SELECT lock its rows and skip locked ones. It is "" if a transaction locks the whole database.
	LockClause string
	// IdleTimeoutStatement makes the server roll back the current transaction once its client has been
	// idle for %d milliseconds. It is "" if a client's locks cannot outlive its machine.
	IdleTimeoutStatement string
	// GuardTx, if set, prevents commits on a connection from its next rollback until removeGuard is called.
	GuardTx func(*sql.Conn) (removeGuard func())
	// ReadIdentity returns values, separated by slashes, of which one differs in a copy of the database.
	ReadIdentity func(context.Context) (string, error)
	// SendMarker is nil unless the database is a file.
	SendMarker *SendMarker
	// CheckExists, if set, is called after each mutation to verify that the database still exists.
	CheckExists func() error
	// RunMigration prepares the database and calls migrate while it holds an inter-process lock.
	RunMigration func(ctx context.Context, migrate func() error) error
}

// Store is the table of durable writes.
type Store struct {
	*Connection
	// HashKey is the database's random key for fingerprints. It is in no row of a write.
	HashKey []byte

	table, instanceTable, eventTable string
	serialBatcher, updateBatcher     batcher
	clockOffset                      atomic.Int64 // database clock minus local clock
	testClockOffset                  atomic.Int64
	lastClockSync                    atomic.Pointer[time.Time]
	checkedIdentity                  atomic.Pointer[string] // at the latest DetectPromotion
}

// Open connects to the database, and migrates its tables if migrate is true.
func Open(ctx context.Context, open Opener, migrate bool) (*Store, error) {
	conn, err := open(ctx, migrate)
	if err != nil {
		return nil, err
	}
	s := &Store{Connection: conn}
	s.serialBatcher.commit, s.updateBatcher.commit = s.commitSerially, s.commitRowUpdates
	s.table, s.instanceTable = s.qualifyTableName("outguard_writes"), s.qualifyTableName("outguard_instance")
	s.eventTable = s.qualifyTableName("outguard_events")
	if migrate {
		err = conn.RunMigration(ctx, func() error { return s.migrateSchema(ctx) })
	} else {
		err = s.checkSchema(ctx)
	}
	if err == nil {
		err = s.SyncClock(ctx)
	}
	if err == nil {
		err = s.loadInstance(ctx, migrate)
	}
	if err == nil && migrate {
		_, err = s.DetectRestore(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error {
	return errors.Join(s.Shared.Close(), s.AsyncDB.Close(), s.DB.Close(), s.SendMarker.closeFile())
}

func (s *Store) qualifyTableName(table string) string {
	if s.Schema == "" {
		return table
	}
	return s.Schema + "." + table
}

// GetTime returns the current time by the database's clock, which all machines share.
func (s *Store) GetTime() time.Time {
	return time.Now().Add(time.Duration(s.clockOffset.Load() + s.testClockOffset.Load())).UTC()
}

// GetClockOffset returns the database's clock minus the local clock.
func (s *Store) GetClockOffset() time.Duration { return time.Duration(s.clockOffset.Load()) }

// AdvanceClock adds d to the clock. Only tests call it.
func (s *Store) AdvanceClock(d time.Duration) { s.testClockOffset.Add(int64(d)) }

const (
	clockSyncInterval = 5 * time.Second
	maxClockError     = time.Second // the maximum error of one clock reading
)

// SyncClock reads the database's clock, unless it was read within clockSyncInterval.
func (s *Store) SyncClock(ctx context.Context) error {
	// Check both local clocks: the wall clock may have been set, and the monotonic clock stops during suspend.
	if last := s.lastClockSync.Load(); s.ClockQuery == "" ||
		last != nil && time.Since(*last) < clockSyncInterval && time.Since(last.Round(0)).Abs() < clockSyncInterval {
		return nil
	}
	conn, err := s.DB.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for {
		var millis int64
		start := time.Now()
		if err := conn.QueryRowContext(ctx, s.ClockQuery).Scan(&millis); err != nil {
			return fmt.Errorf("reading the database's clock: %w", err)
		}
		if elapsed := time.Since(start); elapsed < 2*maxClockError {
			s.clockOffset.Store(int64(time.UnixMilli(millis).Sub(start.Add(elapsed / 2))))
			s.lastClockSync.Store(&start)
			return nil
		}
	}
}
