package durable

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

// Run processes the pending writes and events of all defined operations and inboxes, whichever process
// stored them, until ctx is cancelled or the queue is closed. It waits for the
// attempts in flight, and returns an error only if it cannot start.
func (q *Queue) Run(ctx context.Context) error {
	if q.acquireReference() != nil {
		return nil // the queue is already closed
	}
	defer q.active.Done()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(q.closing, stop)()

	client, err := q.newWorkerClient(ctx)
	if err != nil {
		return fmt.Errorf("durable: %w", err)
	}
	// Only Stop stops River: cancelling its context would also cancel the running jobs.
	if client != nil {
		err = client.Start(context.WithoutCancel(ctx))
	}
	if err != nil {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.running = false
		return fmt.Errorf("durable: %w", err)
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	for _, m := range q.methods {
		workers.Go(func() { q.dispatchNewWrites(ctx, m) })
	}
	for _, inbox := range q.inboxes {
		inbox.startWorkers(ctx, &workers)
	}
	for ok := true; ok; ok = policy.SleepWithContext(ctx, min(q.cfg.Timeout/8, 5*time.Second)) {
		if err := q.runMaintenance(ctx); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "durable queue maintenance failed", "error", err)
		}
	}
	if client == nil {
		return nil
	}
	return client.Stop(context.WithoutCancel(ctx))
}

// newWorkerClient marks the queue as running. It returns nil if the queue has only inboxes, which do not use River.
func (q *Queue) newWorkerClient(ctx context.Context) (*river.Client[*sql.Tx], error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.running || len(q.methods)+len(q.inboxes) == 0 {
		return nil, errors.New("Run must be called once, after at least one Define or DefineInbox")
	}
	if q.running = true; len(q.methods) == 0 {
		return nil, nil
	}
	cfg := q.newRiverConfig()
	cfg.Workers, cfg.Queues = river.NewWorkers(), map[string]river.QueueConfig{}
	river.AddWorker(cfg.Workers, worker{queue: q, runCtx: ctx})
	for name := range q.methods {
		cfg.Queues[getRiverQueueName(name)] = river.QueueConfig{MaxWorkers: q.cfg.Workers}
	}
	return river.NewClient(q.store.Driver, cfg)
}

// runMaintenance requeues the writes whose lease has expired, and deletes the writes and events older than their ForgetAfter.
func (q *Queue) runMaintenance(ctx context.Context) error {
	if err := q.store.SyncClock(ctx); err != nil {
		return err
	}
	if err := q.rescueStuckJobs(ctx); err != nil {
		return err
	}
	for _, inbox := range q.inboxes {
		if err := inbox.deleteExpiredEvents(ctx); err != nil {
			return err
		}
	}
	if err := q.store.RequeueExpiredLeases(ctx, q.enqueueJobs); err != nil || q.cfg.ForgetAfter == 0 {
		return err
	}
	return q.store.DeleteClosedRows(ctx, q.store.GetTime().Add(-q.cfg.ForgetAfter))
}

func (q *Queue) newRiverConfig() *river.Config {
	const fetchCooldown = 10 * time.Millisecond
	return &river.Config{
		Schema:                      q.store.Schema,
		Logger:                      slog.New(warningFilter{slog.Default().Handler()}),
		MaxAttempts:                 math.MaxInt16, // only the rescue of a stuck job counts as an attempt
		JobTimeout:                  q.cfg.Timeout,
		RescueStuckJobsAfter:        q.cfg.getLeaseDuration() + 24*time.Hour, // see rescueStuckJobs
		CompletedJobRetentionPeriod: time.Minute,                             // the store has the history
		FetchCooldown:               fetchCooldown,
		FetchPollInterval:           min(max(q.cfg.Wait, fetchCooldown), maxPollInterval),
		PollOnly:                    true,
		ReindexerSchedule:           river.NeverSchedule(),
		Test:                        river.TestConfig{Time: databaseClock{q.store}}, // River's only setting for its clock
	}
}

// getRiverQueueName returns the name of operation's own River queue. With one queue per operation,
// a slow provider blocks no other, and a process fetches only the jobs that it has a method for.
func getRiverQueueName(operation string) string {
	sum := sha256.Sum256([]byte(operation))
	return fmt.Sprintf("outguard_%x", sum[:8])
}

func (q *Queue) enqueueJobs(ctx context.Context, tx *sql.Tx, jobs ...store.Job) error {
	params := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		params[i] = river.InsertManyParams{Args: job, InsertOpts: &river.InsertOpts{Queue: getRiverQueueName(job.Operation)}}
	}
	_, err := q.inserter.InsertManyTx(ctx, tx, params)
	return err
}

// startJobGeneration invalidates r's current job, and returns the function that enqueues a new one when r is stored.
func (q *Queue) startJobGeneration(r *store.Row) store.TxFunc {
	r.JobGeneration++
	job := store.Job{Operation: r.Operation, Ticket: r.Ticket, Generation: r.JobGeneration}
	return func(ctx context.Context, tx *sql.Tx) error { return q.enqueueJobs(ctx, tx, job) }
}

// worker never fails a job: it snoozes until its row needs no more work.
type worker struct {
	river.WorkerDefaults[store.Job]
	queue  *Queue
	runCtx context.Context // cancelled when Run stops
}

func (w worker) Work(ctx context.Context, job *river.Job[store.Job]) error {
	permits := w.queue.methods[job.Args.Operation].permits
	if permits.acquirePermits(w.runCtx, 1) == 0 {
		return river.JobSnooze(0)
	}
	defer permits.releasePermits(1)
	wait, runAgain, err := w.queue.processJob(context.WithoutCancel(ctx), job.Args)
	if err != nil && !errors.Is(err, store.ErrStale) {
		slog.WarnContext(ctx, "durable write cannot be processed", "operation", job.Args.Operation, "ticket", job.Args.Ticket, "error", err)
	}
	if err != nil || runAgain {
		return river.JobSnooze(max(wait, 0))
	}
	return nil
}

// warningFilter drops River's log records below level WARN.
type warningFilter struct{ slog.Handler }

func (h warningFilter) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
