//go:build unix

package main

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"golang.org/x/sync/errgroup"

	"github.com/outguard-dev/outguard/bench/internal/payapi"
	"github.com/outguard-dev/outguard/durable"
)

type operation = durable.Operation[order, *payapi.Payment]

func openQueue(ctx context.Context, address string, b *bank) (*durable.Queue, *operation, error) {
	q, err := durable.Open(ctx, selectDatabase(address), durable.Config{Workers: workers})
	if err != nil {
		return nil, nil, err
	}
	return q, durable.Define(q, durable.Spec[order, *payapi.Payment]{Name: "pay", Method: b.sendPayment}), nil
}

// runCallers calls fn concurrently with each index below the flag writes.
func runCallers[T any](newItem func(index int) T, fn func(T) error) error {
	var g errgroup.Group
	g.SetLimit(*callers)
	for n := range *writes {
		g.Go(func() error { return fn(newItem(n)) })
	}
	return g.Wait()
}

// newOutguardVariant returns a variant that runs work on a queue whose workers are running.
func newOutguardVariant(work func(context.Context, *durable.Queue, *operation, *bank) error) variant {
	return func(ctx context.Context, address string, b *bank, measure func(func() error) error) error {
		q, op, err := openQueue(ctx, address, b)
		if err != nil {
			return err
		}
		var g errgroup.Group
		g.Go(func() error { return q.Run(ctx) })
		return errors.Join(measure(func() error { return work(ctx, q, op, b) }), q.Close(), g.Wait(), b.checkRequestCount(*writes))
	}
}

func submitOrders(ctx context.Context, _ *durable.Queue, op *operation, _ *bank) error {
	return runCallers(newOrder, func(o order) error {
		_, err := op.Submit(ctx, o.Reference, o)
		return err
	})
}

func submitOrdersInTx(ctx context.Context, q *durable.Queue, op *operation, b *bank) error {
	err := runCallers(newOrder, func(o order) error {
		return runInTx(ctx, q.DB(), func(tx *sql.Tx) error {
			_, err := op.SubmitTx(ctx, tx, o.Reference, o)
			return err
		})
	})
	if err != nil {
		return err
	}
	return waitUntilResolved(ctx, q, b, *writes)
}

func waitUntilResolved(ctx context.Context, q *durable.Queue, b *bank, n int) error {
	for ; ; time.Sleep(5 * time.Millisecond) {
		if b.getRequestCount() < n {
			continue
		}
		if table, err := q.Status(ctx); err != nil || len(table.Rows) == 0 {
			return err
		}
	}
}

// runPlainRiver inserts one job for each write.
func runPlainRiver(ctx context.Context, address string, b *bank, measure func(func() error) error) error {
	sendPayment := func(ctx context.Context, job *river.Job[order]) error {
		_, err := b.sendPayment(ctx, job.Args)
		return err
	}
	err := connectRiver(ctx, address, func(_ *sql.DB, driver riverdriver.Driver[*sql.Tx]) error {
		return runRiver(ctx, driver, "", sendPayment, newOrder, nil, measure)
	}, func(pool *pgxpool.Pool) error {
		return runRiver(ctx, riverpgxv5.New(pool), postgresSchema, sendPayment, newOrder, nil, measure)
	})
	return errors.Join(err, b.checkRequestCount(*writes))
}
