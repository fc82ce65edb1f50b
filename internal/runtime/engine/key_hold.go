package engine

import (
	"cmp"
	"hash/maphash"
	"slices"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

// holdKeys registers w as in progress, under its own key and under the key of each
// enclosing Keyed call, until those calls end. The caller holds the calls' mutex.
func (r *request) holdKeys(w *write, innermost *Attempt) error {
	for a := innermost; a != nil; a = a.call.outer {
		if a.isFallback && a.call.usesKeyMemory() && a.call.isFailover(w) {
			w.isFailover = true
			if !a.call.holdFailoverKey() {
				return externalWriteError{}
			}
		}
	}
	for a := innermost; a != nil; a = a.call.outer {
		if !a.isFallback && a.call.isExternal(w) && a.call.usesKeyMemory() && !a.call.holdNestedKey(w, innermost) {
			return externalWriteError{}
		}
	}
	if c := r.attempt.call; c.verb == VerbKeyed && !r.holdOwnKey(w) {
		if c.getOutcomeLocked() == fault.NotApplied {
			c.recordOutcomeLocked(fault.Unknown)
		}
		return externalWriteError{}
	}
	return nil
}

// isExternal reports whether w has another system, key or tenant than c.
func (c *call) isExternal(w *write) bool {
	return w.system != c.system || w.key != c.key || w.tenant != GetTenant(c.ctx)
}

// isFailover reports whether c's fallback sends w where the provider cannot deduplicate it against c's write.
func (c *call) isFailover(w *write) bool {
	if slices.Contains(c.record.writes, w) {
		return w.isFailover
	}
	return c.isExternal(w) || slices.ContainsFunc(c.record.writes, func(own *write) bool {
		return !own.isFailover && (c.isExternal(own) || own.method != w.method || own.url != w.url)
	})
}

// holdOwnKey holds the key of w's own call. It returns false if the key has an external write.
func (r *request) holdOwnKey(w *write) bool {
	c := r.attempt.call
	keys, ownFailover := &c.system.keys, c.findOwnFailover(c.outer)
	if w.keyHolder != nil { // another call inside the holder may have failed over since
		return !keys.hasExternalWrite(c.hashKey(), ownFailover)
	}
	requestHash := maphash.String(keySeed, r.URL.RequestURI()) ^ maphash.Bytes(keySeed, r.body)
	state := keys.beginWrite(c.hashKey(), r.hashOperation(), requestHash, w.firstSent, ownFailover)
	if state == nil {
		return false
	}
	w.keyState, w.keyHolder = state, c.findKeyHolder()
	w.isOtherRequest = state.requestHash != requestHash
	return true
}

// holdNestedKey holds c's key while a nested call sends w, an external write, for c's
// function. It returns false if the key has another external write.
func (c *call) holdNestedKey(w *write, innermost *Attempt) bool {
	r, keys := &c.record, &c.system.keys
	if r.nested != nil {
		return true
	}
	if r.nested = keys.beginWrite(c.hashKey(), anyOperation, 0, w.firstSent, c.findOwnFailover(innermost)); r.nested == nil {
		return false
	}
	if r.isReleased {
		keys.endWrite(r.nested, fault.Unknown, false) // c will not see the outcome
	}
	return true
}

// holdFailoverKey stops other calls from sending c's key while c's fallback writes
// elsewhere. It returns false if another call may have applied the key.
func (c *call) holdFailoverKey() bool {
	r, keys := &c.record, &c.system.keys
	if r.failover != nil {
		return true
	}
	own := r.nested
	if len(r.writes) > 0 && r.writes[0].keyHolder != nil && !c.isExternal(r.writes[0]) {
		own = r.writes[0].keyState
	}
	if r.failover = keys.beginFailover(c.hashKey(), own); r.failover == nil {
		c.recordOutcomeLocked(fault.Unknown)
		return false
	}
	if r.isReleased {
		keys.endWrite(r.failover, fault.Unknown, false) // c will not see the outcome
	}
	return true
}

// findFailoverCall returns the call that holds a failover of c's key, among the running
// attempt a and those that enclose it, or nil. The caller holds c.mu.
func (c *call) findFailoverCall(a *Attempt) *call {
	for ; a != nil && !a.ended.Load(); a = a.call.outer {
		if failover := a.call.record.failover; failover != nil && a.call.system == c.system && failover.keyHash == c.hashKey() {
			return a.call
		}
	}
	return nil
}

// findOwnFailover returns the failover of the call that findFailoverCall finds, or nil.
func (c *call) findOwnFailover(a *Attempt) *keyState {
	if holder := c.findFailoverCall(a); holder != nil {
		return holder.record.failover
	}
	return nil
}

// findKeyHolder returns c's owner, which may retry c's write, unless c has outlived it.
func (c *call) findKeyHolder() *call {
	for a := c.outer; a != nil; a = a.call.outer {
		if a.call == c.owner && !a.ended.Load() {
			return c.owner
		}
	}
	return c
}

// releaseKeys stores the final outcome of each keyed write that c holds, and of c's own key.
func (c *call) releaseKeys() {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, keys := &c.record, &c.system.keys
	r.isReleased = true
	for _, w := range r.writes {
		if w.keyHolder == c {
			outcome := w.getOwnOutcome()
			if r.hasUnknown && outcome == fault.NotApplied {
				outcome = fault.Unknown
			}
			if w.isOtherRequest && outcome != fault.NotApplied {
				keys.markRequestUnknown(w.keyState)
			}
			w.keyHolder = nil
			keys.endWrite(w.keyState, outcome, w.resolvesOtherCalls())
		}
	}
	hasExternalWrite := r.hasUnrecordedWrite
	if r.failover != nil {
		outcome := r.combineOutcomes(func(w *write) bool { return w.isFailover })
		keys.endWrite(r.failover, outcome, false)
		if outcome == fault.NotApplied {
			r.failover = nil // a nested call that outlives c must hold the key again
		} else {
			hasExternalWrite = true
		}
	}
	if outcome := r.combineOutcomes(c.isExternal); outcome != fault.NotApplied && !hasExternalWrite && c.usesKeyMemory() {
		keys.addOutcome(c.hashKey(), anyOperation, cmp.Or(c.startTime, time.Now()), outcome)
	}
	if r.nested != nil {
		keys.endWrite(r.nested, fault.NotApplied, false) // its outcome was added above
		r.nested = nil
	}
}

// combineOutcomes combines the outcomes that r's writes do not show with those of the selected writes.
func (r *record) combineOutcomes(isSelected func(*write) bool) fault.Outcome {
	if r.hasUnknown {
		return fault.Unknown
	}
	outcome := fault.NotApplied
	if r.hasApplied {
		outcome = fault.Applied
	}
	for _, w := range r.writes {
		if isSelected(w) {
			outcome = outcome.Combine(w.getOwnOutcome())
		}
	}
	return outcome
}
