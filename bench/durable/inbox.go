//go:build unix

package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"golang.org/x/sync/errgroup"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/webhook"
)

// Each event's handler inserts one row into the ledger.
const (
	createLedger    = "CREATE TABLE ledger (event_id TEXT NOT NULL)"
	insertLedgerRow = "INSERT INTO ledger VALUES ($1)"
	countLedgerRows = "SELECT count(*) FROM ledger"
)

var eventBody = strings.Repeat("0123456789abcdef", 64)

type event struct {
	ID   string `river:"unique"`
	Body string
}

func (event) Kind() string { return "event" }

func newEvent(index int) event { return event{fmt.Sprint("evt_", index), eventBody} }

func checkLedger(countRow interface{ Scan(...any) error }) error {
	var rowCount int
	if err := countRow.Scan(&rowCount); err != nil || rowCount == *writes {
		return err
	}
	return fmt.Errorf("the ledger has %d rows for %d events", rowCount, *writes)
}

func runInbox(ctx context.Context, address string, _ *bank, measure func(func() error) error) error {
	q, err := durable.Open(ctx, selectDatabase(address), durable.Config{Workers: workers})
	if err != nil {
		return err
	}
	if _, err := q.DB().ExecContext(ctx, createLedger); err != nil {
		return errors.Join(err, q.Close())
	}
	var callCount atomic.Int64
	inbox := durable.DefineInbox(q, durable.InboxSpec{Name: "bank", HandleEvent: func(ctx context.Context, tx *sql.Tx, e webhook.Event) error {
		defer callCount.Add(1)
		_, err := tx.ExecContext(ctx, insertLedgerRow, e.ID)
		return err
	}})
	var g errgroup.Group
	g.Go(func() error { return q.Run(ctx) })
	return errors.Join(measure(func() error {
		err := runCallers(newEvent, func(e event) error { return inbox.StoreEvent(ctx, webhook.Event{ID: e.ID, Body: []byte(e.Body)}) })
		for rowCount := 0; err == nil && rowCount < *writes; time.Sleep(5 * time.Millisecond) {
			if callCount.Load() >= int64(*writes) {
				err = q.DB().QueryRowContext(ctx, countLedgerRows).Scan(&rowCount)
			}
		}
		return err
	}), checkLedger(q.DB().QueryRowContext(ctx, countLedgerRows)), q.Close(), g.Wait())
}

// runRiverInbox gives River's jobs the guarantees of the inbox: a job is unique by its
// event's id, and is completed in the transaction of its handler.
func runRiverInbox(ctx context.Context, address string, _ *bank, measure func(func() error) error) error {
	opts := &river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true}}
	return connectRiver(ctx, address, func(db *sql.DB, driver riverdriver.Driver[*sql.Tx]) error {
		if _, err := db.ExecContext(ctx, createLedger); err != nil {
			return err
		}
		handleEvent := func(ctx context.Context, job *river.Job[event]) error {
			return runInTx(ctx, db, func(tx *sql.Tx) (err error) {
				if _, err = tx.ExecContext(ctx, insertLedgerRow, job.Args.ID); err == nil {
					_, err = river.JobCompleteTx[riverdriver.Driver[*sql.Tx]](ctx, tx, job)
				}
				return err
			})
		}
		return errors.Join(runRiver(ctx, driver, "", handleEvent, newEvent, opts, measure), checkLedger(db.QueryRowContext(ctx, countLedgerRows)))
	}, func(pool *pgxpool.Pool) error {
		if _, err := pool.Exec(ctx, createLedger); err != nil {
			return err
		}
		handleEvent := func(ctx context.Context, job *river.Job[event]) error {
			return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) (err error) {
				if _, err = tx.Exec(ctx, insertLedgerRow, job.Args.ID); err == nil {
					_, err = river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
				}
				return err
			})
		}
		return errors.Join(runRiver(ctx, riverpgxv5.New(pool), postgresSchema, handleEvent, newEvent, opts, measure), checkLedger(pool.QueryRow(ctx, countLedgerRows)))
	})
}
