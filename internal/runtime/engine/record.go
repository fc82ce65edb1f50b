package engine

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

// record is what a call has sent. A write is in the record of its own call and of
// every enclosing call.
type record struct {
	writes []*write
	// Outcomes that writes does not show: of writes removed from it, or stated by an error.
	hasApplied, hasUnknown bool
	unknownReported        bool                       // a nested call has logged hasUnknown
	hasUnrecordedWrite     bool                       // see markUnrecordedWrite
	isReleased             bool                       // releaseKeys has run
	nested                 *keyState                  // held while a Keyed call's write is sent under another system, tenant or key
	failover               *keyState                  // held while the fallback of a Keyed call sends another write
	readers                map[io.Reader]*readerState // the sources of its uploads
}

// write is one request that may change a provider, across all of its sends.
type write struct {
	writeIdentity
	writeLabels
	call         *call // the call that first sent it
	class        Class
	firstSent    time.Time
	streamDigest streamDigest
	prefixHash   uint64 // see request.prefixHash

	sendCount       int
	header          http.Header // of the latest send, before signing
	oauthClientID   string
	hasOAuthToken   bool
	earlierOutcome  fault.Outcome // of all sends before the latest
	latestOutcome   fault.Outcome
	inFlight        bool
	status          int        // of the latest send's complete response, or 0
	failure         *callError // of the latest send
	providerReplays bool       // a repeat receives the first request's response
	usedFallback    bool       // a fallback's result replaced it, which does not resolve it
	reported        bool       // it was logged as in doubt
	isConclusive    bool       // the latest send's rejection proves that the provider checked the key

	// What the system remembers about the key; see repeat.go and key_hold.go.
	keyState       *keyState // nil until the first send
	keyHolder      *call     // the call that will store the outcome, or nil if it has
	isRemembered   bool      // when the write was created
	isFailover     bool      // a fallback sent it instead of the write of a Keyed call
	isOtherRequest bool      // its URL or body differs from the remembered write's
	isOtherCommand bool      // isOtherRequest, and it was rejected; see confirmOtherCommand
	mayOutliveKey  bool      // the provider may have discarded the key since an earlier call
}

// writeIdentity is what must be equal in every send of a write.
type writeIdentity struct {
	system        *System
	tenant, key   string
	method, url   string
	body          []byte
	isStreamed    bool
	contentLength int64
}

func (id *writeIdentity) isEqual(other *writeIdentity) bool {
	return id.system == other.system && id.tenant == other.tenant && id.key == other.key && id.method == other.method && id.url == other.url &&
		id.isStreamed == other.isStreamed && id.contentLength == other.contentLength && bytes.Equal(id.body, other.body)
}

// getOutcome also takes other calls with the same key into account.
func (w *write) getOutcome() fault.Outcome {
	outcome := w.getOwnOutcome()
	if outcome == fault.NotApplied && w.mayBeAppliedByOtherCall() {
		return fault.Unknown
	}
	return outcome
}

// getOwnOutcome combines all sends: only a success resolves an earlier Unknown.
func (w *write) getOwnOutcome() fault.Outcome {
	if w.earlierOutcome == fault.Applied || w.latestOutcome == fault.Applied {
		return fault.Applied
	}
	return w.earlierOutcome.Combine(w.latestOutcome)
}

// markRejected records that the latest send changed nothing. A conclusive rejection
// also resolves the earlier sends.
func (w *write) markRejected(isConclusive bool) {
	w.latestOutcome, w.isConclusive, w.isOtherCommand = fault.NotApplied, isConclusive, w.isOtherRequest
	if isConclusive && w.earlierOutcome == fault.Unknown {
		w.earlierOutcome = fault.NotApplied
	}
}

// recordWrite adds w to the record. A Once call may send any number of writes, so
// it keeps only the combined outcome of those that are resolved.
func (c *call) recordWrite(w *write) {
	r := &c.record
	if slices.Contains(r.writes, w) {
		return
	}
	if c.verb == VerbOnce {
		r.writes = slices.DeleteFunc(r.writes, func(earlier *write) bool {
			isResolved := earlier.call == c && earlier.getOutcome() != fault.Unknown
			r.hasApplied = r.hasApplied || isResolved && earlier.getOutcome() == fault.Applied
			return isResolved
		})
	}
	r.writes = append(r.writes, w)
}

func (c *call) getOutcome() fault.Outcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.getOutcomeLocked()
}

func (c *call) getOutcomeLocked() fault.Outcome {
	r := &c.record
	if r.hasUnknown || len(r.writes) == 0 && (c.isResumed() || c.isKeyRemembered()) {
		return fault.Unknown
	}
	outcome := fault.NotApplied
	if r.hasApplied {
		outcome = fault.Applied
	}
	for _, w := range r.writes {
		outcome = outcome.Combine(w.getOutcome())
	}
	return outcome
}

func (c *call) isResumed() bool {
	_, isResumed := GetResumedTime(c.ctx)
	return isResumed && c.verb != VerbRead
}

func (c *call) hasAppliedWrite() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.record.hasApplied ||
		slices.ContainsFunc(c.record.writes, func(w *write) bool { return w.getOutcome() == fault.Applied })
}

// recordOutcome adds an outcome that no recorded write shows, to c and to the
// enclosing calls.
func (c *call) recordOutcome(outcome fault.Outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recordOutcomeLocked(outcome)
}

func (c *call) recordOutcomeLocked(outcome fault.Outcome) {
	c.record.hasUnknown = c.record.hasUnknown || outcome == fault.Unknown
	c.record.hasApplied = c.record.hasApplied || outcome == fault.Applied
	if c.outer != nil {
		c.outer.call.recordOutcomeLocked(outcome)
	}
}

// getSendCount returns how many times the call's latest write was sent.
func (c *call) getSendCount() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if count := len(c.record.writes); count > 0 {
		return c.record.writes[count-1].sendCount
	}
	return 0
}

// resolveWrites marks the call's Unknown writes as Applied, because its function
// returned a result. The enclosing calls and any interceptor read them later.
func (c *call) resolveWrites() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.record.writes {
		if !w.inFlight && !w.usedFallback && w.getOutcome() == fault.Unknown {
			w.latestOutcome = fault.Applied
		}
	}
}

// markFallbackUsed prevents a fallback's result from resolving the call's writes
// when an enclosing call returns that result.
func (c *call) markFallbackUsed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.record.writes {
		w.usedFallback = true
	}
}

// overrideOutcome applies fault.Refused or fault.InDoubt to the attempt's latest
// write. NotApplied is accepted only if that write received a complete response.
func (a *Attempt) overrideOutcome(outcome fault.Outcome, kind fault.Kind) {
	a.call.mu.Lock()
	defer a.call.mu.Unlock()
	switch w := a.lastWrite; {
	case w == nil:
		a.call.recordOutcomeLocked(outcome)
	case outcome == fault.Unknown:
		w.latestOutcome = fault.Unknown
	case w.status != 0:
		w.markRejected(w.isConclusive || w.providerReplays && kind == fault.Domain && w.status/100 == 2)
	}
}
