package durable

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

// maxRecoveryAttempts is the number of failed lookups, or failed attempts to decode a command,
// after which a write requires manual resolution: about one hour with the default delays.
const maxRecoveryAttempts = 20

// task advances one write by one step:
//
//	send ──► in doubt, and not retryable ──► lookup ──► manual resolution
//	  └────────────► succeeded or failed ◄─────┴───────────────┘
//	                         └──► completion hook
//
// A result that is not final is polled until it is, and only then has the write succeeded.
type task struct {
	queue    *Queue
	method   *method
	ticket   string
	bound    *boundMethod
	row      store.Row // as last stored
	needsJob bool      // no job is known to be scheduled for the row
	failure  error     // the method's own error, if it failed the write
	// admissionDelay is the delay after a step that the breaker, bulkhead or rate limit rejected.
	admissionDelay time.Duration
}

func (t *task) getTime() time.Time { return t.queue.store.GetTime() }

// runFirstAttempt runs the first step of a new write, which has no job. If it cannot store the result, the row is requeued when its lease expires.
func (t *task) runFirstAttempt(ctx context.Context) {
	if err := t.runStep(ctx); err != nil && !errors.Is(err, store.ErrStale) {
		t.logEvent(ctx, slog.LevelWarn, "durable write cannot be processed", "error", err)
	}
}

// processJob runs job once, and reports whether and after what delay it must run again.
func (q *Queue) processJob(ctx context.Context, job store.Job) (wait time.Duration, runAgain bool, err error) {
	r, err := q.loadRow(ctx, job.Ticket)
	switch {
	case errors.Is(err, store.ErrNoTicket):
		return 0, false, nil
	case err != nil:
		return q.cfg.Wait, true, err
	case r.JobGeneration != job.Generation || !needsProcessing(&r):
		return 0, false, nil
	case r.CheckFormat() != nil:
		return q.cfg.MaxWait, true, r.CheckFormat()
	}
	t := &task{queue: q, method: q.methods[job.Operation], ticket: r.Ticket, row: r}
	if wait := max(r.Due.Sub(t.getTime()), r.LeaseExpiry.Sub(t.getTime())); wait > 0 {
		return wait, true, nil
	}
	if err := t.runStep(ctx); err != nil {
		return q.cfg.Wait, true, err
	}
	if t.admissionDelay > 0 {
		// The next job would be rejected too, so sleep to avoid a busy loop over a backlog.
		policy.SleepWithContext(q.closing, min(t.admissionDelay, time.Second))
		return t.admissionDelay - time.Second, true, nil
	}
	return t.row.Due.Sub(t.getTime()), needsProcessing(&t.row), nil
}

func (q *Queue) loadRow(ctx context.Context, ticket string) (store.Row, error) {
	ctx, cancel := context.WithTimeout(ctx, q.cfg.Timeout)
	defer cancel()
	if err := q.store.SyncClock(ctx); err != nil {
		return store.Row{}, err
	}
	r, err := q.store.GetRow(ctx, ticket)
	if err != nil || !needsProcessing(&r) {
		return r, err
	}
	// Checked after the read, so that r cannot come from a replica that was promoted after the check.
	if isPromoted, err := q.store.DetectPromotion(ctx); err != nil || !isPromoted {
		return r, err
	}
	return q.store.GetRow(ctx, ticket)
}

func needsProcessing(r *store.Row) bool { return r.Open && r.State != store.Attention }

func (t *task) runStep(ctx context.Context) (err error) {
	if t.row.Tenant != "" {
		ctx = engine.WithTenant(ctx, t.row.Tenant)
	}
	if t.row.InFlight {
		t.row.InFlight = false
		t.row.AddEvent(t.getTime(), "no response was recorded: the process stopped, or lost its database connection")
	}
	if t.bound, err = t.method.bindCommand(t.row.Command); err != nil {
		return t.deferToOtherProcess(ctx, err, "its command cannot be decoded")
	}
	if !t.row.State.IsTerminal() {
		if err := t.advanceWrite(ctx); err != nil {
			return err
		}
	}
	if t.row.State.IsTerminal() && t.row.Open {
		return t.runCompletionHook(ctx)
	}
	return nil
}

// deferToOtherProcess reschedules the write for a process that can decode its command and has its route, as during a deployment.
func (t *task) deferToOtherProcess(ctx context.Context, err error, reason string) error {
	t.logEvent(ctx, slog.LevelError, "durable write cannot be decoded", "error", err)
	r := t.row
	r.AddEvent(t.getTime(), err.Error())
	if r.Attempts++; r.Attempts >= maxRecoveryAttempts && !r.State.IsTerminal() {
		t.requireManualResolution(&r, reason)
	}
	r.Due = t.getTime().Add(t.queue.cfg.computeBackoff(r.Attempts))
	return t.saveRow(ctx, r)
}

// advanceWrite sends the write, looks it up or polls its result, whichever is safe.
func (t *task) advanceWrite(ctx context.Context) error {
	r, now := t.row, t.getTime()
	routes := t.listCandidateRoutes(&r)
	switch pastDeadline := !now.Before(r.Deadline); {
	case len(routes) == 0:
		return t.deferToOtherProcess(ctx, fmt.Errorf("the write is pinned to route %q, which Spec.Routes lacks", r.Route), "its route is not defined")
	case r.Result != nil:
		return t.pollResult(ctx, routes)
	case r.GetStopReason() != "":
		return t.lookUpWrite(ctx)
	case pastDeadline && r.Outcome == fault.NotApplied:
		t.failAfterDeadline(&r)
	case pastDeadline:
		r.StopReason = reasonDeadlineExceeded
		t.stopSending(&r)
	case !r.Expires.IsZero() && !now.Before(r.Expires):
		r.StopReason = reasonKeyExpired
		t.stopSending(&r)
	case r.Outcome != fault.NotApplied && len(routes) > 1:
		r.StopReason = reasonRouteUnknown
		t.stopSending(&r)
	default:
		return t.attemptWrite(ctx, t.listDueRoutes(routes))
	}
	return t.saveRow(ctx, r)
}

// attemptWrite runs the method of each of routes in order, for as long as a failover is safe.
func (t *task) attemptWrite(ctx context.Context, routes []boundRoute) error {
	isCounted := false         // a route got further than a local rejection
	var minDelay time.Duration // of the local rejections
	for i := 0; ; i++ {
		s, result, err := t.runMethod(ctx, routes[i])
		if err == nil {
			return t.recordSuccess(ctx, routes[i].name, result)
		}
		r := t.row
		s.recordOutcome(&r, err)
		if !isLocalRejection(err) || s.storedCount > 0 || r.Outcome != t.row.Outcome {
			isCounted = true
		} else if delay := t.computeAdmissionDelay(err); i == 0 || delay < minDelay {
			minDelay = delay
		}
		if i+1 < len(routes) && s.canFailOver(&r, err) {
			// The stored row stays in doubt on this route until the next one records its request.
			t.computeRetryAfter(&r, err)
			r.AddEvent(t.getTime(), "failing over to route "+routes[i+1].name)
			t.row = r
			continue
		}
		if isCounted {
			r.Attempts++
		} else if !t.needsJob {
			t.admissionDelay = minDelay
			return nil
		}
		failure := s.decideNextStep(&r, err)
		err = t.saveRow(ctx, r)
		if errors.Is(err, store.ErrStale) && failure != nil && s.storedCount > 0 {
			err = t.recordLateRejection(ctx, failure, r.LeaseExpiry)
		}
		if err != nil {
			return err
		}
		t.failure = failure
		return nil
	}
}

// saveRow stores r at the end of a step, and releases its lease. After ErrStale,
// t.row is the row as the other process stored it.
func (t *task) saveRow(ctx context.Context, r store.Row) error {
	q := t.queue
	var enqueueJob store.TxFunc
	r.LeaseExpiry = time.Time{}
	switch isTerminal := r.State.IsTerminal(); {
	case isTerminal && !t.method.hasHook:
		r.Open = false
	case isTerminal && !t.row.State.IsTerminal():
		r.LeaseExpiry = t.getTime().Add(q.cfg.getLeaseDuration()) // keep the lease for the completion hook
	case t.needsJob && needsProcessing(&r):
		enqueueJob = q.startJobGeneration(&r)
	}

	// The result of a request cannot be recovered if it is lost, so retry until the database is available.
	ctx, cancel := context.WithTimeout(ctx, q.cfg.Timeout)
	defer cancel()
	for attemptCount := 1; ; attemptCount++ {
		err := q.store.UpdateRow(ctx, nil, &r, enqueueJob)
		if err == nil {
			break
		}
		if errors.Is(err, store.ErrStale) {
			var current store.Row
			if current, err = q.store.GetRow(ctx, r.Ticket); err == nil {
				t.row, t.needsJob = current, true
				return store.ErrStale
			}
		}
		if !t.row.InFlight || !policy.SleepWithContext(ctx, policy.ComputeBackoff(attemptCount, 50*time.Millisecond, time.Second)) {
			return err
		}
	}
	if t.row = r; r.State == store.Attention {
		t.logEvent(ctx, slog.LevelError, "durable write requires manual resolution", "reason", r.GetLatestEvent())
	}
	return nil
}

// callUserCode calls fn and converts a panic to an error, so that it cannot interrupt other writes.
func (t *task) callUserCode(ctx context.Context, fn func(context.Context) ([]byte, error)) (result []byte, err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("panic: %v\n%s", v, debug.Stack())
		}
		if err != nil && fault.KindOf(err) == fault.Unexpected {
			t.logEvent(ctx, slog.LevelError, "durable write failed with an unexpected error", "error", err)
		}
	}()
	result, err = fn(ctx)
	return result, store.ClassifyNotApplied(err)
}

func (t *task) logEvent(ctx context.Context, level slog.Level, message string, args ...any) {
	slog.Log(ctx, level, message, append([]any{"operation", t.method.name, "ticket", t.ticket}, args...)...)
}
