package engine

import (
	"context"
	"errors"
	"hash/maphash"
	"regexp"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

type keyMemoryDisabledKey struct{}

// WithoutKeyMemory returns a context whose calls ignore what their system remembers
// about their key, because the caller has a more complete history of the write.
func WithoutKeyMemory(ctx context.Context) context.Context {
	return context.WithValue(ctx, keyMemoryDisabledKey{}, true)
}

func (c *call) usesKeyMemory() bool {
	return c.verb == VerbKeyed && c.ctx.Value(keyMemoryDisabledKey{}) == nil
}

func (c *call) hashKey() uint64 {
	return maphash.Comparable(keySeed, [2]string{GetTenant(c.ctx), c.key})
}

// hashOperation uses the path where a third-party request has no template, without
// the segments that contain a digit, since those are ids.
func (r *request) hashOperation() uint64 {
	if r.pathTemplate != "" {
		return maphash.Comparable(keySeed, [2]string{r.Method, r.pathTemplate})
	}
	hash := maphash.String(keySeed, r.Method)
	for segment := range strings.SplitSeq(r.URL.Path, "/") {
		if strings.ContainsAny(segment, "0123456789") {
			segment = ""
		}
		hash = hash*31 + maphash.String(keySeed, segment)
	}
	return hash
}

// externalWriteError rejects a call whose key was used for an external write.
type externalWriteError struct{}

func (externalWriteError) Error() string {
	return "the key was not sent, because another call may have applied it elsewhere, in a fallback or on another http.Client; look up that write"
}

func (externalWriteError) Is(target error) bool { return target == fault.ErrDuplicate }

func (c *call) repeatsExternalWrite() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.usesKeyMemory() && c.system.keys.hasExternalWrite(c.hashKey(), c.findOwnFailover(c.outer))
}

// mayBeAppliedByOtherCall reports whether another call, earlier or concurrent, may
// have applied w. The caller holds the mutex of w's call.
func (w *write) mayBeAppliedByOtherCall() bool {
	if w.keyState == nil {
		return w.isRemembered
	}
	if !w.call.usesKeyMemory() {
		return false
	}
	m := &w.system.keys
	m.mu.Lock()
	defer m.mu.Unlock()
	if w.isOtherCommand && !w.keyState.isRequestUnknown {
		return false
	}
	otherCount := w.keyState.activeCount
	if w.keyHolder != nil {
		otherCount--
	}
	return w.keyState.outcome == fault.Applied || !w.resolvesOtherCalls() && (w.keyState.outcome == fault.Unknown || otherCount > 0)
}

// resolvesOtherCalls reports whether w's rejection also applies to the other calls with its key.
func (w *write) resolvesOtherCalls() bool {
	return w.isConclusive && !w.mayOutliveKey && !w.isOtherRequest
}

// recallKey applies to a new write what the system remembers about its key.
func (r *request) recallKey(w *write) {
	c := w.call
	if !c.usesKeyMemory() {
		return
	}
	firstSent, found := c.system.keys.findFirstSent(c.hashKey(), r.hashOperation())
	switch w.isRemembered = found; {
	case !found || w.firstSent.Before(firstSent):
	case c.policies.Profile.Lifetime > 0:
		w.firstSent = firstSent
	default:
		// An unknown lifetime does not block the repeat, but its rejection may be a new one.
		w.mayOutliveKey = time.Since(firstSent) > c.getCallTimeout()
	}
}

// generatedValuePattern matches a date, a Unix time, or the start of a UUID or of another hexadecimal id.
var generatedValuePattern = regexp.MustCompile(`(?i)\d{4}-\d\d-\d\d|\d{8}|[0-9a-f]{8}-?[0-9a-f]{4}`)

// confirmOtherCommand treats a rejected write as a repeat after all, unless the adapter
// reported a conflict: the key belongs to another command. A request with a time or a
// generated id is never proof of that, because it differs in each call of one command.
func (a *Attempt) confirmOtherCommand(err error) {
	isConflict := errors.Is(err, fault.ErrConflict)
	a.call.mu.Lock()
	defer a.call.mu.Unlock()
	if w := a.lastWrite; w != nil && w.isOtherCommand {
		w.isOtherCommand = isConflict && !generatedValuePattern.MatchString(strings.ReplaceAll(w.url+" "+string(w.body), w.key, ""))
	}
}

// isKeyRemembered reports whether a call that has sent no write may repeat an earlier
// one. Its operation is not known yet, so the key matches on any operation.
// The caller holds c.mu.
func (c *call) isKeyRemembered() bool {
	if !c.usesKeyMemory() {
		return false
	}
	if outer := c.findFailoverCall(c.outer); outer != nil {
		return outer.getOutcomeLocked() != fault.NotApplied // no other call can send the key
	}
	return c.system.keys.containsKey(c.hashKey())
}

// propagateRememberedKey makes the enclosing calls Unknown if c is a repeat that
// failed before it sent its write, so that they cannot send the write elsewhere.
func (c *call) propagateRememberedKey() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outer != nil && len(c.record.writes) == 0 && c.isKeyRemembered() {
		c.outer.call.recordOutcomeLocked(fault.Unknown)
	}
}
