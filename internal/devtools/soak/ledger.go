package soak

import (
	"errors"
	"hash/crc32"
	"sync"
	"unsafe"

	"github.com/outguard-dev/outguard/fault"
)

// callResult is the outcome of a write as reported to its caller.
type callResult uint8

const (
	resultNone callResult = iota // the call was not made
	resultSuccess
	resultNotApplied
	resultApplied
	resultUnknown
	resultInvalid // an impossible kind, or one that contradicts the outcome
	resultCount
)

// entry holds the caller's and the provider's record of one call.
type entry struct {
	key               uint32 // the checksum of the key that the provider has stored, or 0
	requests, applied uint16
	running           bool
	rejectedLocally   bool // by the client's breaker or bulkhead
	result            callResult
}

// ledger has a preallocated entry of a few bytes for each call. It neither grows
// nor evicts entries, however late a write is applied.
type ledger struct {
	mu      sync.Mutex
	entries []entry
}

func newLedger(calls int) *ledger { return &ledger{entries: make([]entry, calls)} }

func (l *ledger) getSize() int { return len(l.entries) * int(unsafe.Sizeof(entry{})) }

func (l *ledger) updateEntry(id int, change func(*entry)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.entries[id])
}

func computeChecksum(key string) uint32 {
	if key == "" {
		return 0
	}
	return crc32.ChecksumIEEE([]byte(key)) | 1
}

func (e *entry) hasKey(key uint32) bool { return key != 0 && key == e.key }

// recordRequest counts a request, and reports whether an earlier one with the same key is still running.
func (l *ledger) recordRequest(id int, key uint32) (n int, running bool) {
	l.updateEntry(id, func(e *entry) {
		e.requests++
		n, running = int(e.requests), e.running && e.hasKey(key)
	})
	return n, running
}

// beginWrite marks the key as in use until applyWrite is called.
func (l *ledger) beginWrite(id int, key uint32) {
	l.updateEntry(id, func(e *entry) {
		if e.applied == 0 {
			e.key, e.running = key, true
		}
	})
}

// applyWrite applies the write, unless one with the same key has been applied.
func (l *ledger) applyWrite(id int, key uint32) {
	l.updateEntry(id, func(e *entry) {
		if e.applied == 0 || !e.hasKey(key) {
			e.applied++
		}
		e.key, e.running = key, false
	})
}

// recordResult records the result that the call returned to its caller.
func (l *ledger) recordResult(id int, err error) {
	result := classifyResult(err)
	rejectedLocally := errors.Is(err, fault.ErrBreakerOpen) || errors.Is(err, fault.ErrBulkheadFull)
	l.updateEntry(id, func(e *entry) { e.result, e.rejectedLocally = result, rejectedLocally })
}

func classifyResult(err error) callResult {
	switch kind, outcome := fault.KindOf(err), fault.OutcomeOf(err); {
	case err == nil:
		return resultSuccess
	case outcome == fault.NotApplied && (kind == fault.Domain || kind == fault.Integration):
		return resultNotApplied
	case kind != fault.Integration:
		return resultInvalid
	case outcome == fault.Applied:
		return resultApplied
	default:
		return resultUnknown
	}
}

func (e *entry) isMisreported() bool {
	switch e.result {
	case resultSuccess, resultApplied:
		return e.applied == 0
	case resultNotApplied:
		return e.applied > 0
	default:
		return e.result == resultInvalid
	}
}
