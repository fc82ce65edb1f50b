package durable

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
	"github.com/outguard-dev/outguard/webhook"
)

var errEventInterrupted = fault.New(fault.Technical, "MaxAttempts was reached without a result; HandleEvent may crash its process")

// eventAttempt is one call of InboxSpec.HandleEvent.
type eventAttempt struct {
	tx        *sql.Tx // nil until the handler is called
	startTime time.Time

	mu        sync.Mutex
	fallbacks []func() error // each stores again a write that a verb's fallback stored in tx
}

// handleDueEvent makes one attempt, and reports whether an event was due. It returns only errors of the database.
func (in *Inbox) handleDueEvent(ctx context.Context) (found bool, err error) {
	q := in.queue
	leaseCtx, cancel := context.WithTimeout(ctx, q.cfg.Timeout)
	defer cancel()
	// The jitter separates an event that crashes the process from the others that the crash interrupted.
	event, err := q.store.LeaseDueEvent(leaseCtx, in.spec.Name, q.cfg.getLeaseDuration()+rand.N(q.cfg.Timeout/8+1))
	if event == nil {
		return false, err
	}
	if event.Attempts > in.spec.MaxAttempts {
		return true, in.recordFailure(ctx, event, event.Attempts-1, errEventInterrupted)
	}
	var attempt eventAttempt
	err = in.callHandler(ctx, event, &attempt)
	if attempt.tx == nil {
		if err != nil { // a failure of the database before the call is not counted
			err = errors.Join(err, in.recordFailure(ctx, event, event.Attempts-1, fault.Wrap(fault.Technical, err)))
		}
		return true, err
	}
	if q.store.BatchCommits {
		// SQLite's lock has no queue, so a backlog of events would starve the other writers.
		pause := min(time.Since(attempt.startTime), maxPollInterval)
		defer policy.SleepWithContext(q.closing, pause)
	}
	if err != nil {
		return true, errors.Join(attempt.storeFallbacks(), in.recordFailure(ctx, event, event.Attempts, err))
	}
	return true, nil
}

// callHandler calls InboxSpec.HandleEvent in the transaction that marks event as handled.
func (in *Inbox) callHandler(ctx context.Context, event *store.InboxEvent, attempt *eventAttempt) error {
	q := in.queue
	ctx, cancel := context.WithTimeout(context.WithValue(engine.WithTenant(ctx, event.Tenant), eventAttemptKey{q}, attempt), q.cfg.Timeout)
	defer cancel()
	if event.WasRestored {
		ctx = withEarliestLostCommit(ctx, event.Created)
	}
	return q.store.HandleLeasedEvent(ctx, event, q.cfg.Timeout, func(tx *sql.Tx) (err error) {
		defer func() {
			if v := recover(); v != nil {
				err = fmt.Errorf("panic: %v\n%s", v, debug.Stack())
			}
		}()
		attempt.tx, attempt.startTime = tx, time.Now()
		in.wakeUp.wakeReceiver()
		id := strings.TrimPrefix(event.ID, formatTenantPrefix(event.Tenant))
		return in.spec.HandleEvent(ctx, tx, webhook.Event{ID: id, Type: event.Type, Body: event.Body})
	})
}

// recordFailure schedules the next attempt of event, which has failed failureCount times, or makes it dead.
func (in *Inbox) recordFailure(ctx context.Context, event *store.InboxEvent, failureCount int, failure error) error {
	q := in.queue
	ctx, cancel := context.WithTimeout(ctx, q.cfg.Timeout)
	defer cancel()
	retryAfter, _ := fault.RetryAfter(failure)
	delay := max(min(retryAfter, engine.MaxPause), q.cfg.computeBackoff(failureCount))
	event.Note, event.Due = store.DescribeError(failure), q.store.GetTime().Add(delay)
	if failureCount >= in.spec.MaxAttempts || errors.Is(failure, ErrOutcomeConflict) {
		event.State, event.Due = store.Dead, q.store.GetTime()
	}
	isRecorded, err := q.store.RecordEventFailure(ctx, event, failureCount)
	attributes := []any{"inbox", in.spec.Name, "id", event.ID, "attempts", failureCount, "error", failure}
	if isRecorded && event.State == store.Dead {
		slog.ErrorContext(ctx, "durable inbox event is dead", attributes...)
	} else {
		slog.WarnContext(ctx, "durable inbox event failed", attributes...)
	}
	return err
}

func (a *eventAttempt) addFallback(storeWrite func() error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fallbacks = append(a.fallbacks, storeWrite)
}

// storeFallbacks stores the writes of the fallbacks after the rollback of tx, which does not undo their requests.
func (a *eventAttempt) storeFallbacks() (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, storeWrite := range a.fallbacks {
		err = errors.Join(err, storeWrite())
	}
	return err
}

// eventAttemptKey is the context key of a queue's *eventAttempt.
type eventAttemptKey struct{ queue *Queue }

// getEventAttempt returns the HandleEvent call that ctx belongs to, or nil.
func (q *Queue) getEventAttempt(ctx context.Context) *eventAttempt {
	attempt, _ := ctx.Value(eventAttemptKey{q}).(*eventAttempt)
	return attempt
}

// getEventTx returns the transaction of the HandleEvent call that ctx belongs to, or nil.
// On SQLite, a statement on another connection would wait for that transaction.
func (q *Queue) getEventTx(ctx context.Context) *sql.Tx {
	if attempt := q.getEventAttempt(ctx); attempt != nil {
		return attempt.tx
	}
	return nil
}
