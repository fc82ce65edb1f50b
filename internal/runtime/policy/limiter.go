package policy

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Limiter is a token-bucket rate limiter.
type Limiter struct {
	rate   *rate.Limiter
	shared *SharedBucket // nil if the limit is local

	// mu also serializes reservations. rate.Limiter fully refunds only its latest
	// reservation, so a rejected one must be cancelled before the next is made.
	mu          sync.Mutex
	unusedCount int // tokens that were returned
}

// NewLimiter returns a limiter that starts with burst tokens. If shared is not nil,
// it supplies the tokens whenever its store is available.
func NewLimiter(perSecond float64, burst int, shared *SharedBucket) *Limiter {
	return &Limiter{rate: rate.NewLimiter(rate.Limit(perSecond), burst), shared: shared}
}

// SetRate changes the rate and the burst. Consumed tokens are not refunded.
func (l *Limiter) SetRate(perSecond float64, burst int) {
	l.rate.SetLimit(rate.Limit(perSecond))
	l.rate.SetBurst(burst)
}

// ReturnToken gives a token that was not used to the next caller.
func (l *Limiter) ReturnToken() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unusedCount = min(l.unusedCount+1, l.rate.Burst())
}

func (l *Limiter) takeUnusedToken() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unusedCount == 0 {
		return false
	}
	l.unusedCount--
	return true
}

// WaitForToken waits until a token is available. If the required wait exceeds
// maxWait, it returns that wait and false immediately.
func (l *Limiter) WaitForToken(ctx context.Context, maxWait time.Duration) (wait time.Duration, ok bool) {
	if l.takeUnusedToken() {
		return 0, true
	}
	if l.shared != nil {
		start := time.Now()
		if wait, isAvailable := l.shared.reserveToken(ctx, float64(l.rate.Limit()), l.rate.Burst(), maxWait); isAvailable {
			return wait, wait <= maxWait && SleepWithContext(ctx, wait)
		}
		if maxWait -= time.Since(start); ctx.Err() != nil {
			return 0, false
		}
	}
	l.mu.Lock()
	now := time.Now()
	reservation := l.rate.ReserveN(now, 1)
	wait = reservation.DelayFrom(now)
	if wait > maxWait {
		reservation.CancelAt(now)
	}
	l.mu.Unlock()

	if wait > maxWait {
		return wait, false
	}
	if wait > 0 && !SleepWithContext(ctx, wait) {
		reservation.Cancel()
		return wait, false
	}
	return wait, true
}
