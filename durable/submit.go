package durable

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

const maxKeyLength = 255

var errKeyReused = fault.Conflict("the key belongs to a different command")

// submission is one call of Submit or SubmitTx.
type submission struct {
	queue         *Queue
	method        *method
	ticket        string // of the write, if it is new
	key, tenant   string
	command       []byte
	isSameCommand func(stored, submitted []byte) (bool, error)

	call       engine.CallInfo // the failed call, if Submit runs in its fallback
	inFallback bool
}

// submitWrite returns the write's row. If this call's own attempt fails the write, it
// also returns the method's error, which has more detail than the stored one.
func (s *submission) submitWrite(ctx context.Context, tx *sql.Tx) (store.Row, error) {
	q := s.queue
	if err := s.validateSubmission(ctx); err != nil {
		return store.Row{}, err
	}
	if attempt := q.getEventAttempt(ctx); tx == nil && attempt != nil {
		if !s.inFallback {
			return store.Row{}, s.method.newMisuseError("Submit was called inside InboxSpec.HandleEvent; call SubmitTx with its tx")
		}
		if q.store.BatchCommits {
			tx = attempt.tx // no other transaction can commit before it ends
			attempt.addFallback(func() error {
				_, _, err := s.insertOrLoadRow(ctx, nil, false)
				return err
			})
		}
	}
	if err := q.acquireReference(); err != nil {
		return store.Row{}, s.method.newDatabaseError(err)
	}
	defer q.active.Done()
	attemptNow := tx == nil && !s.inFallback
	r, inserted, err := s.insertOrLoadRow(ctx, tx, attemptNow)
	if err != nil || !inserted || !attemptNow {
		return r, err
	}

	// The attempt ignores the cancellation of ctx, which would only leave the write in doubt.
	t := &task{queue: q, method: s.method, ticket: r.Ticket, row: r, needsJob: true}
	finished := make(chan struct{})
	q.active.Go(func() {
		defer close(finished)
		t.runFirstAttempt(context.WithoutCancel(ctx))
	})
	select {
	case <-finished:
		return t.row, t.failure
	case <-ctx.Done():
		return r, nil
	}
}

func validateKey(field, key string) error {
	if key == "" || len(key) > maxKeyLength || !store.IsStorable(key) {
		return fault.Invalid(field, fmt.Sprintf("must be 1 to %d bytes of text", maxKeyLength))
	}
	return nil
}

func (s *submission) validateSubmission(ctx context.Context) error {
	if err := validateKey("key", s.key); err != nil {
		return err
	}
	if !utf8.ValidString(s.tenant) {
		return fault.Invalid("tenant", "must be UTF-8 text")
	}
	s.call, s.inFallback = engine.GetCallInfo(ctx)
	if engine.GetInterceptor(ctx) != nil || s.inFallback && !s.call.MayQueue {
		return s.method.newMisuseError("Submit was called inside a verb or a Spec.Method; call it instead of the port's method, or in the fallback of Keyed or Once")
	}
	if !s.inFallback {
		s.call.Outcome = fault.NotApplied
	}
	return nil
}

// insertOrLoadRow inserts the write's row, or returns the existing row with the same key.
func (s *submission) insertOrLoadRow(ctx context.Context, tx *sql.Tx, attemptNow bool) (r store.Row, inserted bool, err error) {
	q := s.queue
	if s.inFallback {
		// The failed call may have exceeded the deadline of ctx, and its outcome must still be stored.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), q.cfg.Timeout)
		defer cancel()
	}
	if err := q.store.SyncClock(ctx); err != nil {
		return r, false, s.method.newDatabaseError(err)
	}
	now := q.store.GetTime()
	r = store.Row{
		Ticket: s.ticket, Operation: s.method.name, Key: s.key, Command: s.command, Format: store.Format,
		State: store.Pending, Outcome: fault.NotApplied, Open: true, Created: now,
		Tenant: s.tenant, System: s.call.System, Deadline: now.Add(q.cfg.GiveUpAfter),
	}
	r.AddEvent(now, "submitted")
	if earliest, ok := ctx.Value(earliestLostCommitKey{}).(time.Time); ok {
		r.EarliestLostCommit = earliest
		r.MarkRestored(now)
	}
	s.addPriorRequests(ctx, &r)
	var enqueueJob store.TxFunc
	switch {
	case attemptNow:
		r.LeaseExpiry = now.Add(q.cfg.getLeaseDuration())
	case s.inFallback:
		enqueueJob = q.startJobGeneration(&r)
		r.Due = pickEarliest(pickEarliest(r.Expires, r.Deadline), now.Add(max(s.call.RetryAfter, q.cfg.computeBackoff(1))))
	default:
		r.LeaseExpiry = now // see dispatchNewWrites
		defer s.method.wakeUp.wakeReceiver()
	}
	if inserted, err = q.store.InsertRow(ctx, tx, &r, enqueueJob); err != nil {
		return store.Row{}, false, s.method.newDatabaseError(err)
	}
	if !inserted {
		if err := s.mergeDuplicate(ctx, tx, &r); err != nil {
			return store.Row{}, false, err
		}
	}
	return r, inserted, nil
}

// checkSameWrite returns an error if r, which has the submission's key, is another tenant's or has another command.
func (s *submission) checkSameWrite(r *store.Row) error {
	if !r.AllowsTenant(s.tenant) {
		return errKeyReused
	}
	if bytes.Equal(r.Command, s.command) {
		return nil
	}
	if same, err := s.isSameCommand(r.Command, s.command); err != nil {
		return s.method.newDatabaseError(err)
	} else if !same {
		return errKeyReused
	}
	return nil
}

// mergeDuplicate handles this submission as a duplicate of the one that stored r.
func (s *submission) mergeDuplicate(ctx context.Context, tx *sql.Tx, r *store.Row) error {
	// Only a call that has just sent the write has an outcome that the row lacks.
	if err := s.checkSameWrite(r); err != nil || s.call.Outcome == fault.NotApplied {
		return err
	}
	for !r.State.IsTerminal() && r.Result == nil {
		s.addPriorRequests(ctx, r)
		err := s.queue.store.UpdateRow(ctx, tx, r, nil)
		if err == nil {
			break
		}
		if errors.Is(err, store.ErrStale) {
			*r, err = s.queue.store.GetRowByKey(ctx, tx, r.Operation, r.Key)
		}
		if err != nil {
			return s.method.newDatabaseError(err)
		}
	}
	if r.State == store.Failed {
		s.queue.reportContradiction(ctx, tx, *r, "sent by a call outside the queue, with an unknown outcome, after it had failed")
		return fault.InDoubt(fmt.Errorf("durable: write %s had failed, and was sent again outside the queue", r.Ticket))
	}
	return nil
}

type earliestLostCommitKey struct{}

// withEarliestLostCommit returns the context of a handler or hook that may have committed at any time since
// earliest, before a restore undid that commit. The writes that it submits again may have been sent.
func withEarliestLostCommit(ctx context.Context, earliest time.Time) context.Context {
	return context.WithValue(ctx, earliestLostCommitKey{}, earliest)
}

// addPriorRequests records in r the requests that were sent before the write was submitted.
func (s *submission) addPriorRequests(ctx context.Context, r *store.Row) {
	firstSent, resumed := engine.GetResumedTime(ctx)
	if s.call.Outcome == fault.NotApplied && !resumed {
		return
	}
	now := s.queue.store.GetTime()
	toDatabaseTime := func(t time.Time) time.Time { return now.Add(-time.Since(t)) }
	r.Outcome, r.Last = r.Outcome.Combine(fault.Unknown), now
	r.System, r.Route = cmp.Or(r.System, s.call.System), "" // the caller chose the provider
	if resumed {
		r.First = pickEarliest(r.First, toDatabaseTime(firstSent))
	} else if len(s.call.Writes) == 0 {
		r.UnsafeReason = reasonNotIntercepted
	}
	for _, w := range s.call.Writes {
		addSentRequest(r, w, computeDigest(w), computeFingerprint(w, s.queue.store.HashKey), toDatabaseTime(w.FirstSent))
		if w.GetResult().RetryForbidden {
			r.StopReason = reasonRetryForbidden
		}
	}
	r.AddEvent(now, "submitted with an unknown outcome")
}
