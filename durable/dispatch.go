package durable

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

// The bounds of the interval at which idle workers poll the database.
const (
	minPollInterval = 5 * time.Millisecond
	maxPollInterval = 250 * time.Millisecond
)

// wakeSignal tells one idle goroutine that there may be work.
type wakeSignal chan struct{}

func (s wakeSignal) wakeReceiver() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// workerPermits is a semaphore whose capacity is Config.Workers. An operation's
// dispatcher and its River jobs share it.
type workerPermits chan struct{}

// acquirePermits waits for one permit, and acquires up to maxCount. It returns their number, or 0 once ctx is cancelled.
func (p workerPermits) acquirePermits(ctx context.Context, maxCount int) int {
	if ctx.Err() != nil {
		return 0
	}
	select {
	case p <- struct{}{}:
	case <-ctx.Done():
		return 0
	}
	for count := 1; count < maxCount; count++ {
		select {
		case p <- struct{}{}:
		default:
			return count
		}
	}
	return maxCount
}

func (p workerPermits) releasePermits(count int) {
	for range count {
		<-p
	}
}

// dispatchNewWrites makes the first attempt of each write that SubmitTx has stored for m, until ctx is
// cancelled. As after Submit, the write gets a River job only if it needs another attempt. A write
// that no dispatcher has leased by the next maintenance gets a job there.
func (q *Queue) dispatchNewWrites(ctx context.Context, m *method) {
	var attempts sync.WaitGroup
	defer attempts.Wait()
	for interval := minPollInterval; ctx.Err() == nil; {
		found, err := q.store.HasNewRows(ctx, m.name)
		for found && err == nil {
			found, err = q.startFirstAttempts(ctx, m, &attempts)
			interval = minPollInterval
		}
		if err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "durable writes cannot be fetched", "operation", m.name, "error", err)
			policy.SleepWithContext(ctx, q.cfg.Wait)
		}
		select {
		case <-m.wakeUp: // the transaction of that SubmitTx may not have committed yet
			interval = minPollInterval
			policy.SleepWithContext(ctx, interval)
		case <-time.After(interval):
			interval = min(2*interval, maxPollInterval)
		case <-ctx.Done():
		}
	}
}

// startFirstAttempts leases one new write for each free permit, and adds its attempt to attempts.
// It reports whether it used every permit, so that more writes may be waiting.
func (q *Queue) startFirstAttempts(ctx context.Context, m *method, attempts *sync.WaitGroup) (mayHaveMore bool, err error) {
	permitCount := m.permits.acquirePermits(ctx, q.cfg.Workers)
	if permitCount == 0 {
		return false, nil
	}
	ctx = context.WithoutCancel(ctx) // a leased write that is not attempted waits until its lease expires
	leaseCtx, cancel := context.WithTimeout(ctx, q.cfg.Timeout)
	defer cancel()
	rows, err := q.store.LeaseNewRows(leaseCtx, m.name, permitCount, q.cfg.getLeaseDuration())
	m.permits.releasePermits(permitCount - len(rows))
	for _, r := range rows {
		attempts.Go(func() {
			defer m.permits.releasePermits(1)
			(&task{queue: q, method: m, ticket: r.Ticket, row: r, needsJob: true}).runFirstAttempt(ctx)
		})
	}
	return len(rows) == permitCount, err
}
