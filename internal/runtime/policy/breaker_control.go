package policy

import "time"

// Status is a snapshot of a breaker.
type Status struct {
	// State is HalfOpen once the open period has elapsed, although the transition
	// happens only on the next call.
	State   State
	OpenFor time.Duration // the remainder of the open period
}

// Transition is a state change, with the rates of the window before the change.
type Transition struct {
	From, To              State
	FailureRate, SlowRate float64
}

// SetTransitionHook sets the function that is called after each transition, with
// no lock held. Call it before the breaker is used.
func (b *Breaker) SetTransitionHook(hook func(Transition)) { b.onTransition = hook }

// unlockAndNotify releases b.mu, and then passes any pending transition to the hook.
func (b *Breaker) unlockAndNotify() {
	transition := b.pendingTransition
	b.pendingTransition = nil
	b.mu.Unlock()
	if transition != nil && b.onTransition != nil {
		b.onTransition(*transition)
	}
}

// GetStatus returns the state that the next call would observe.
func (b *Breaker) GetStatus() Status {
	if state := b.GetState(); state != Open {
		return Status{State: state}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if state := b.GetState(); state != Open {
		return Status{State: state}
	}
	if remaining := time.Until(b.openUntil); remaining > 0 {
		return Status{Open, remaining}
	}
	return Status{State: HalfOpen}
}

// GetWindowCounts returns the number of calls in the window, and how many of them failed or were slow.
func (b *Breaker) GetWindowCounts() (calls, failed, slow int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.window.size, b.window.failedCount, b.window.slowCount
}

// ForceState keeps the breaker in state, which is ForcedOpen or ForcedClosed.
func (b *Breaker) ForceState(state State) {
	b.mu.Lock()
	defer b.unlockAndNotify()
	if b.GetState() != state {
		b.setState(state)
	}
}

// ClearForcedState closes a forced breaker, which then records samples again.
func (b *Breaker) ClearForcedState() {
	b.mu.Lock()
	defer b.unlockAndNotify()
	if state := b.GetState(); state == ForcedOpen || state == ForcedClosed {
		b.setState(Closed)
	}
}

// SetConfig replaces the settings. It keeps the state and as many recent results as
// fit in the new window. The new thresholds apply from the next sample.
func (b *Breaker) SetConfig(config BreakerConfig) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.allHealthy.Store(false)
	b.openUntil = b.openUntil.Add(config.OpenFor - b.config.OpenFor)
	if config.Window != b.config.Window {
		b.window = b.window.copyWithSize(config.Window)
	}
	b.config = config
}

func (w *window) copyWithSize(size int) window {
	keptCount := min(w.size, size)
	next := window{results: make([]callResult, size), totalCount: w.totalCount - keptCount}
	for next.totalCount < w.totalCount {
		next.addResult(w.results[next.totalCount%len(w.results)])
	}
	return next
}
