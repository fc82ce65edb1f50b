package policy

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// minBudget is the number of retries that are available without any successes.
	minBudget = 10
	// refillInterval is the time to regain one retry while the balance is below minBudget.
	refillInterval = time.Second
	// maxCreditedSuccesses is the number of successes whose tokens can accumulate.
	maxCreditedSuccesses = 500
)

// Budget limits retries to a fraction of the successful calls, so that retries
// cannot multiply the load on a failing provider. One token allows one retry.
type Budget struct {
	full atomic.Bool

	mu        sync.Mutex
	ratio     float64
	tokens    float64
	updatedAt time.Time
}

// NewBudget returns a budget in which each success adds ratio tokens.
func NewBudget(ratio float64) *Budget { return &Budget{ratio: ratio, tokens: minBudget} }

// RecordSuccess adds the tokens for one successful call.
func (b *Budget) RecordSuccess() {
	if b.full.Load() {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tokens = min(b.tokens+b.ratio, b.getCapacity())
	b.full.Store(b.tokens == b.getCapacity())
}

func (b *Budget) getCapacity() float64 { return minBudget + b.ratio*maxCreditedSuccesses }

// computeTokens returns the token count at now, including the time-based refill.
func (b *Budget) computeTokens(now time.Time) float64 {
	if b.tokens >= minBudget {
		return b.tokens
	}
	return min(b.tokens+float64(now.Sub(b.updatedAt))/float64(refillInterval), minBudget)
}

// GetBalance returns the number of available retries and the budget's capacity.
func (b *Budget) GetBalance() (available, capacity float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return max(b.computeTokens(time.Now()), 0), b.getCapacity()
}

// SetRatio changes the tokens per success. The balance is kept, up to the new capacity.
func (b *Budget) SetRatio(ratio float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ratio = ratio
	b.tokens = min(b.tokens, b.getCapacity())
	b.full.Store(false)
}

// AcquireRetry consumes one token. It returns false if none is available.
func (b *Budget) AcquireRetry() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.tokens, b.updatedAt = b.computeTokens(now), now
	const epsilon = 1e-9 // so that ten successes at ratio 0.1 allow a retry
	if b.tokens < 1-epsilon {
		return false
	}
	b.tokens--
	b.full.Store(false)
	return true
}
