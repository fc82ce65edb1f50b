package durable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http/httptrace"
	"sync"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// sender is the write interceptor for one attempt of a method. A request is sent only
// after it is recorded in its row, and only by the process whose update succeeded.
type sender struct {
	task    *task
	ctx     context.Context // of the attempt
	cancel  context.CancelFunc
	inDoubt bool // the write was in doubt when the attempt began

	mu              sync.Mutex
	ended           bool
	sent            []*engine.WriteInfo
	storedCount     int    // number of requests recorded in the row
	digest          string // of the latest request
	stopReason      string // why a request was blocked permanently
	storeErr        error  // why a request could not be recorded
	verbFailed      bool   // a verb has failed since the latest request
	isWrongSystem   bool   // a request was blocked because the write belongs to another system
	usedOtherClient bool   // an HTTP client that is not a System's has been used
}

// runMethod calls the route's method once, with a sender as its write interceptor.
func (t *task) runMethod(ctx context.Context, route boundRoute) (*sender, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, t.queue.cfg.Timeout)
	defer cancel()
	t.row.Route = route.name // stored with the first request
	s := &sender{task: t, ctx: ctx, cancel: cancel, inDoubt: t.row.Outcome != fault.NotApplied}
	ctx = httptrace.WithClientTrace(engine.WithInterceptor(ctx, s), &httptrace.ClientTrace{GotConn: s.interceptConnection})
	if s.inDoubt {
		ctx = outguard.Resumed(ctx, time.Now().Add(t.row.First.Sub(t.getTime())))
	}
	if s.inDoubt || t.row.System != "" {
		ctx = engine.WithoutKeyMemory(ctx) // the row has the history of the key in all processes
	}
	result, err := t.callUserCode(ctx, route.run)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	return s, result, err
}

func (s *sender) RecordFailure() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.verbFailed = s.verbFailed || !s.ended
}

// interceptConnection is called before a client that is not a System's sends a request with the
// method's context. The request may be a write, so the row is put in doubt first.
func (s *sender) interceptConnection(info httptrace.GotConnInfo) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return
	}
	if !s.usedOtherClient && s.storeErr == nil {
		r := s.task.row
		r.UnsafeReason = reasonNotIntercepted
		s.storeErr = s.storeInDoubt(r, "sending outside a verb")
	}
	if s.storeErr != nil {
		s.cancel()
		_ = info.Conn.Close() // cancellation alone does not prevent the send
		return
	}
	s.usedOtherClient = true
}

func (s *sender) InterceptWrite(ctx context.Context, w *engine.WriteInfo) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return fmt.Errorf("%w: a write was sent after its Spec.Method had returned", fault.ErrMisuse)
	}
	digest, fingerprint := computeDigest(w), computeFingerprint(w, s.task.queue.store.HashKey)
	deadline, _ := s.ctx.Deadline()
	if attemptEnd, ok := ctx.Deadline(); ok && attemptEnd.Before(deadline) {
		deadline = attemptEnd
	}
	if s.stopReason = cmp.Or(s.stopReason, s.findStopReason(w, digest, fingerprint, time.Until(deadline))); s.stopReason != "" {
		return errors.New("not sent: " + describeStopReason(s.stopReason))
	}
	if s.storeErr == nil && (digest != s.digest || w.Class == engine.ClassOnce) {
		s.storeErr = s.recordRequest(w, digest, fingerprint)
	}
	if s.storeErr != nil {
		return fmt.Errorf("not sent: %w", s.storeErr)
	}
	// The process may have been suspended for so long that its lease on the row has expired.
	if time.Until(deadline) <= 0 {
		return fmt.Errorf("not sent: recording the request in the database %w", fault.ErrTimeout)
	}
	s.sent, s.digest, s.verbFailed = append(s.sent, w), digest, false
	return nil
}

// findStopReason returns why w, which may be in flight for up to maxFlightTime, must not be sent, or "".
func (s *sender) findStopReason(w *engine.WriteInfo, digest string, fingerprint store.Fingerprint, maxFlightTime time.Duration) string {
	r := &s.task.row
	if len(s.sent) == 0 && r.System != "" && r.System != w.System {
		s.isWrongSystem = true
		return "it was meant for " + r.System + ", and its method sends it to " + w.System
	}
	if !s.inDoubt || len(s.sent) > 0 && digest != s.digest {
		return "" // no equivalent request can have been applied
	}
	switch {
	case w.Class == engine.ClassOnce:
		return reasonUnkeyed
	case w.Streamed:
		return reasonStreamed
	case r.Digest != "" && r.Digest != digest:
		return reasonRequestChanged
	case r.Fingerprint.Headers != "" && r.Fingerprint.Headers != fingerprint.Headers:
		return reasonHeadersChanged
	case r.Fingerprint.Credentials != "" && r.Fingerprint.Credentials != fingerprint.Credentials:
		return reasonCredentialChanged
	case w.Class == engine.ClassIdempotent:
		return ""
	case w.Lifetime == 0:
		return reasonUnknownLifetime
	case !s.task.getTime().Add(maxFlightTime).Before(engine.GetKeyExpiry(r.First, w.Lifetime, true)):
		return reasonKeyExpired
	}
	return ""
}

func (s *sender) recordRequest(w *engine.WriteInfo, digest string, fingerprint store.Fingerprint) error {
	r := s.task.row
	addSentRequest(&r, w, digest, fingerprint, s.task.getTime().Add(-time.Since(w.FirstSent)))
	return s.storeInDoubt(r, "sending to "+w.System)
}

// storeInDoubt stores r as in doubt on its route, and leases it for the rest of the attempt.
func (s *sender) storeInDoubt(r store.Row, event string) error {
	t, now := s.task, s.task.getTime()
	deadline, _ := s.ctx.Deadline()
	r.LeaseExpiry = now.Add(time.Until(deadline) + t.queue.cfg.getLeaseDuration() - t.queue.cfg.Timeout)
	r.Outcome, r.Last, r.InFlight = fault.Unknown, now, true
	r.AddEvent(now, event)
	if err := t.queue.store.UpdateRow(s.ctx, nil, &r, nil); err != nil {
		return err
	}
	t.row = r
	s.storedCount++
	return t.queue.store.SendMarker.RecordSend(&r)
}

// addSentRequest records in r a request that may be applied.
func addSentRequest(r *store.Row, w *engine.WriteInfo, digest string, fingerprint store.Fingerprint, at time.Time) {
	switch {
	case w.Class == engine.ClassOnce:
		r.UnsafeReason = reasonUnkeyed
	case w.Streamed:
		r.UnsafeReason = reasonStreamed
	case r.Digest != "" && r.Digest != digest:
		r.UnsafeReason = reasonMultipleRequests
	default:
		r.Digest, r.Fingerprint = digest, cmp.Or(r.Fingerprint, fingerprint)
	}
	r.First = pickEarliest(r.First, at)
	if w.Class == engine.ClassKeyed && w.Lifetime > 0 {
		r.Expires = engine.GetKeyExpiry(r.First, w.Lifetime, true)
	}
}

func pickEarliest(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}
