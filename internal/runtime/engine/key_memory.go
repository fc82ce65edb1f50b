package engine

import (
	"container/list"
	"hash/maphash"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

// maxRememberedKeys limits the applied writes that a system remembers and,
// separately, the unknown ones, so that successes never evict an unknown write.
const maxRememberedKeys = 100_000

// Operation hashes of writes that are known only by their call's key.
const (
	anyOperation = iota // the write may be any of this system's
	// externalWrite was sent where this system's provider cannot deduplicate it: by a
	// fallback, or on another http.Client. No call may repeat its key.
	externalWrite
)

var keySeed = maphash.MakeSeed()

// keyMemory remembers the keyed writes that are in progress, were applied or were
// left unknown, so that a later call with the same key is never reported NotApplied.
// It stores only hashes. The zero value is empty.
type keyMemory struct {
	mu               sync.Mutex
	byKey            map[uint64]*keyState
	applied, unknown list.List // of *keyState, oldest first
}

// keyState is what is known about one key on one operation. keyMemory.mu guards it.
type keyState struct {
	keyHash, operationHash uint64
	requestHash            uint64        // of the first request's URL and body
	sameKey                *keyState     // the next operation with this key
	element                *list.Element // in the list of outcome; nil for NotApplied
	firstSent              time.Time
	activeCount            int32         // of the calls that are sending it
	outcome                fault.Outcome // of the calls that have ended
	isRequestUnknown       bool          // a request that requestHash does not describe may have been applied
}

// containsKey reports whether a write with the key may have been applied, on any operation.
func (m *keyMemory) containsKey(keyHash uint64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.byKey[keyHash] != nil
}

// hasExternalWrite reports whether the key has an external write, other than
// ownFailover, that is in progress or may have been applied.
func (m *keyMemory) hasExternalWrite(keyHash uint64, ownFailover *keyState) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.hasExternalWriteLocked(keyHash, ownFailover)
}

func (m *keyMemory) hasExternalWriteLocked(keyHash uint64, ownFailover *keyState) bool {
	state := m.findExactState(keyHash, externalWrite)
	return state != nil && (state != ownFailover || state.outcome != fault.NotApplied)
}

// findFirstSent returns when an earlier call first sent a write that may have been applied.
func (m *keyMemory) findFirstSent(keyHash, operationHash uint64) (firstSent time.Time, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if state := m.findState(keyHash, operationHash); state != nil {
		return state.firstSent, true
	}
	return firstSent, false
}

func (m *keyMemory) findState(keyHash, operationHash uint64) *keyState {
	state := m.byKey[keyHash]
	for state != nil && state.operationHash != operationHash && state.operationHash != anyOperation {
		state = state.sameKey
	}
	return state
}

func (m *keyMemory) findExactState(keyHash, operationHash uint64) *keyState {
	state := m.byKey[keyHash]
	for state != nil && state.operationHash != operationHash {
		state = state.sameKey
	}
	return state
}

// beginWrite registers a write that is about to be sent, and endWrite must follow.
// It returns nil if the key has an external write other than ownFailover.
func (m *keyMemory) beginWrite(keyHash, operationHash, requestHash uint64, firstSent time.Time, ownFailover *keyState) *keyState {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.hasExternalWriteLocked(keyHash, ownFailover) {
		return nil
	}
	return m.activateState(m.findState(keyHash, operationHash), keyHash, operationHash, requestHash, firstSent)
}

// beginFailover is beginWrite for a fallback's external write. own is the state of the
// call's own write, or nil. It returns nil if another call may have applied the key.
func (m *keyMemory) beginFailover(keyHash uint64, own *keyState) *keyState {
	m.mu.Lock()
	defer m.mu.Unlock()
	if own == nil && m.byKey[keyHash] != nil || own != nil && (own.activeCount > 1 || own.outcome != fault.NotApplied) ||
		m.findExactState(keyHash, externalWrite) != nil {
		return nil
	}
	return m.activateState(nil, keyHash, externalWrite, 0, time.Time{})
}

// addOutcome stores the outcome of a write that was not registered before it was sent.
func (m *keyMemory) addOutcome(keyHash, operationHash uint64, firstSent time.Time, outcome fault.Outcome) {
	m.mu.Lock()
	state := m.activateState(m.findExactState(keyHash, operationHash), keyHash, operationHash, 0, firstSent)
	m.mu.Unlock()
	m.endWrite(state, outcome, false)
}

// activateState counts one more call that sends state's write, and creates state if it is nil.
func (m *keyMemory) activateState(state *keyState, keyHash, operationHash, requestHash uint64, firstSent time.Time) *keyState {
	if state == nil {
		if m.byKey == nil {
			m.byKey = map[uint64]*keyState{}
		}
		state = &keyState{
			keyHash: keyHash, operationHash: operationHash, requestHash: requestHash,
			sameKey: m.byKey[keyHash], firstSent: firstSent, outcome: fault.NotApplied,
			isRequestUnknown: operationHash == anyOperation,
		}
		m.byKey[keyHash] = state
	}
	if firstSent.Before(state.firstSent) {
		state.firstSent = firstSent
	}
	state.activeCount++
	return state
}

// markRequestUnknown records that another request than state's first may have been applied.
func (m *keyMemory) markRequestUnknown(state *keyState) {
	m.mu.Lock()
	defer m.mu.Unlock()
	state.isRequestUnknown = true
}

// endWrite adds the outcome of one call's sends to state. If isConclusive, a
// NotApplied also resolves the Unknown of earlier calls.
func (m *keyMemory) endWrite(state *keyState, outcome fault.Outcome, isConclusive bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	state.activeCount--
	if state.outcome == fault.Applied || outcome == fault.NotApplied && !isConclusive {
		outcome = state.outcome
	}
	m.setOutcome(state, outcome)
	if states := m.getList(outcome); states.Len() > maxRememberedKeys {
		m.setOutcome(states.Front().Value.(*keyState), fault.NotApplied)
	}
}

// setOutcome moves state to the end of the list of outcome. NotApplied forgets it.
func (m *keyMemory) setOutcome(state *keyState, outcome fault.Outcome) {
	if state.element != nil {
		m.getList(state.outcome).Remove(state.element)
	}
	state.outcome, state.element = outcome, nil
	if outcome != fault.NotApplied {
		state.element = m.getList(outcome).PushBack(state)
	} else if state.activeCount == 0 {
		m.deleteState(state)
	}
}

func (m *keyMemory) getList(outcome fault.Outcome) *list.List {
	if outcome == fault.Applied {
		return &m.applied
	}
	return &m.unknown
}

func (m *keyMemory) deleteState(state *keyState) {
	head := m.byKey[state.keyHash]
	link := &head
	for *link != state {
		link = &(*link).sameKey
	}
	if *link = state.sameKey; head == nil {
		delete(m.byKey, state.keyHash)
	} else {
		m.byKey[state.keyHash] = head
	}
}
