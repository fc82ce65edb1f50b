// Package policy implements the resilience policies of a call: circuit breaker,
// bulkhead, rate limiter, throttle, backoff and retry budget. It does not depend on HTTP.
package policy

import (
	"sync"
	"sync/atomic"
	"time"
)

// State is the state of a breaker.
type State uint8

// The states, numbered as metrics report them.
const (
	Closed State = iota
	Open
	HalfOpen
	ForcedOpen   // set by an operator: rejects every call
	ForcedClosed // set by an operator: permits every call and records no samples
)

// stateMask selects the bits of a generation that encode its state.
const stateMask = 7

func (s State) String() string {
	return [...]string{"closed", "open", "half_open", "forced_open", "forced_closed"}[s]
}

// Sample is the result of one call, as a measure of the provider's health.
type Sample uint8

const (
	// Neutral is not counted: the call was cancelled, or failed on the client side.
	Neutral Sample = iota
	// Success means that the provider responded with a result or a rejection.
	Success
	// Failure means that the provider failed or did not respond.
	Failure
)

// BreakerConfig sets when a breaker opens and closes.
type BreakerConfig struct {
	Window, MinCalls, Probes int
	FailureRate, SlowRate    float64
	OpenFor                  time.Duration
}

// Breaker is a circuit breaker. It opens when the failure rate or the slow-call rate
// of recent calls reaches its threshold, and closes after Probes successful probes.
type Breaker struct {
	// generation changes with each transition, so that a sample is counted only in
	// the generation that issued its permit.
	generation atomic.Uint64
	// allHealthy is set while the window is full of fast successes, so that
	// recording another would not change it.
	allHealthy   atomic.Bool
	onTransition func(Transition)

	mu                sync.Mutex
	config            BreakerConfig
	window            window
	probes            probeLimiter
	openUntil         time.Time
	pendingTransition *Transition // made since mu was locked; reported on unlock
}

// Permit allows one call. Its holder must pass it to RecordSample.
type Permit uint64

func (p Permit) getState() State { return State(p & stateMask) }

// IsProbe reports whether the permit was issued in the half-open state.
func (p Permit) IsProbe() bool { return p.getState() == HalfOpen }

// NewBreaker returns a closed breaker.
func NewBreaker(config BreakerConfig) *Breaker {
	return &Breaker{config: config, window: window{results: make([]callResult, config.Window)}}
}

// GetState returns the breaker's state.
func (b *Breaker) GetState() State { return Permit(b.generation.Load()).getState() }

// AcquirePermit returns a permit for one call. If ok is false the call is rejected,
// and wait is how long the breaker will stay open.
func (b *Breaker) AcquirePermit() (p Permit, wait time.Duration, ok bool) {
	if p := Permit(b.generation.Load()); p.getState() == Closed {
		return p, 0, true
	}
	b.mu.Lock()
	defer b.unlockAndNotify()
	if b.GetState() == ForcedOpen {
		return 0, b.config.OpenFor, false
	}
	if b.GetState() == Open {
		if wait := time.Until(b.openUntil); wait > 0 {
			return 0, wait, false
		}
		b.setState(HalfOpen)
	}
	if b.GetState() == HalfOpen && b.window.totalCount >= b.config.Probes {
		b.setState(Closed) // SetConfig has lowered Probes
	}
	if b.GetState() == HalfOpen && !b.probes.acquirePermit(b.config) {
		return 0, 0, false
	}
	return Permit(b.generation.Load()), 0, true
}

// RecordSample records the result of the call that p permitted. Call it once per permit.
func (b *Breaker) RecordSample(p Permit, sample Sample, slow bool) {
	if !p.IsProbe() && (sample == Neutral || sample == Success && !slow && b.allHealthy.Load()) {
		return
	}
	b.mu.Lock()
	defer b.unlockAndNotify()
	if uint64(p) != b.generation.Load() || p.getState() == ForcedClosed {
		return
	}
	if p.IsProbe() {
		b.probes.releasePermit(sample)
	}
	if sample == Neutral {
		return
	}
	w := &b.window
	w.addResult(callResult{failed: sample == Failure, slow: slow})
	if p.IsProbe() {
		b.evaluateProbe(sample)
		return
	}
	b.allHealthy.Store(w.size == len(w.results) && w.failedCount == 0 && w.slowCount == 0)
	if w.size >= b.config.MinCalls && (w.computeRate(w.failedCount) >= b.config.FailureRate || b.exceedsSlowRate()) {
		b.setState(Open)
	}
}

func (b *Breaker) evaluateProbe(sample Sample) {
	switch done := b.window.totalCount >= b.config.Probes; {
	case sample == Failure, done && b.exceedsSlowRate():
		b.setState(Open)
	case done:
		b.setState(Closed)
	}
}

func (b *Breaker) exceedsSlowRate() bool {
	return b.window.computeRate(b.window.slowCount) >= b.config.SlowRate
}

func (b *Breaker) setState(state State) {
	b.pendingTransition = &Transition{b.GetState(), state, b.window.computeRate(b.window.failedCount), b.window.computeRate(b.window.slowCount)}
	b.allHealthy.Store(false)
	b.window = window{results: b.window.results}
	b.probes = probeLimiter{}
	if state == Open {
		b.openUntil = time.Now().Add(b.config.OpenFor)
	}
	b.generation.Store(b.generation.Load()&^stateMask + stateMask + 1 + uint64(state))
}

type callResult struct{ failed, slow bool }

// window is a ring buffer of the most recent call results, with running totals.
type window struct {
	results                                  []callResult
	totalCount, size, failedCount, slowCount int
}

func (w *window) addResult(result callResult) {
	slot := &w.results[w.totalCount%len(w.results)]
	if w.size == len(w.results) {
		w.adjustCounts(*slot, -1)
	}
	*slot = result
	w.adjustCounts(result, 1)
	w.totalCount++
}

func (w *window) adjustCounts(result callResult, delta int) {
	w.size += delta
	if result.failed {
		w.failedCount += delta
	}
	if result.slow {
		w.slowCount += delta
	}
}

func (w *window) computeRate(count int) float64 { return float64(count) / float64(max(w.size, 1)) }
