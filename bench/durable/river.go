//go:build unix

package main

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"

	"github.com/outguard-dev/outguard/durable"
)

const postgresSchema = "outguard"

// connectRiver creates River's tables and calls runOnSQLite, with the queue's own connection
// settings, or runOnPostgres, with a pool for River's fastest driver.
func connectRiver(ctx context.Context, address string,
	runOnSQLite func(*sql.DB, riverdriver.Driver[*sql.Tx]) error, runOnPostgres func(*pgxpool.Pool) error,
) error {
	q, err := durable.Open(ctx, selectDatabase(address), durable.Config{})
	if err != nil {
		return err
	}
	if err := q.Close(); err != nil {
		return err
	}
	conn, err := selectDatabase(address)(ctx, false)
	if err != nil {
		return err
	}
	defer conn.DB.Close()
	defer conn.Shared.Close()
	if !isPostgresURL(address) {
		return runOnSQLite(conn.DB, conn.Driver)
	}
	cfg, err := pgxpool.ParseConfig(address)
	if err != nil {
		return err
	}
	cfg.MaxConns = int32(conn.DB.Stats().MaxOpenConnections + conn.Shared.Stats().MaxOpenConnections)
	pool, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return err
	}
	defer pool.Close()
	return runOnPostgres(pool)
}

// runRiver measures the time until a job with each of newArgs is inserted and completed.
func runRiver[Tx any, Args river.JobArgs](ctx context.Context, driver riverdriver.Driver[Tx], schema string,
	work func(context.Context, *river.Job[Args]) error, newArgs func(index int) Args, opts *river.InsertOpts, measure func(func() error) error,
) error {
	workerSet := river.NewWorkers()
	river.AddWorker(workerSet, river.WorkFunc(work))
	client, err := river.NewClient(driver, &river.Config{
		Schema: schema, Workers: workerSet, Logger: slog.New(slog.DiscardHandler),
		Queues:        map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
		FetchCooldown: river.FetchCooldownMin, // the default would limit the throughput
	})
	if err != nil {
		return err
	}
	completed, cancel := client.SubscribeConfig(&river.SubscribeConfig{ChanSize: *writes, Kinds: []river.EventKind{river.EventKindJobCompleted}})
	defer cancel()
	if err := client.Start(ctx); err != nil {
		return err
	}
	return errors.Join(measure(func() error {
		err := runCallers(newArgs, func(args Args) error {
			_, err := client.Insert(ctx, args, opts)
			return err
		})
		for n := 0; err == nil && n < *writes; n++ {
			<-completed
		}
		return err
	}), client.Stop(ctx))
}
