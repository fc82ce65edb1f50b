package policy

import (
	"context"
	"sync"
	"time"
)

const (
	// MaxPause limits a pause, so that a wrong header cannot stop an operation indefinitely.
	MaxPause = time.Hour
	// MaxUnconfirmedPause limits a pause that only one response has asked for. That response
	// may be wrong, or apply to a single object.
	MaxUnconfirmedPause = time.Minute
	// maxSendInterval limits the interval between requests while all of them are throttled.
	maxSendInterval = 4 * time.Second
	// burstDuration is how far sending may lag the schedule and still catch up. It
	// compensates for late timers.
	burstDuration = 20 * time.Millisecond
	// drainDuration is the time over which the requests that waited for a pause are sent,
	// if there is no rate limit.
	drainDuration = 200 * time.Millisecond
)

// Throttle delays the requests of one operation after the provider has throttled it: for
// the pause that the provider asked for, and then to an adaptive rate. Requests wait in
// FIFO order.
type Throttle struct {
	queueHead chan struct{} // a semaphore that the first waiter holds

	mu                           sync.Mutex
	rate                         adaptiveRate
	pausedUntil, lastSend        time.Time
	lastThrottled                time.Time
	waiterCount, peakWaiterCount int
	// backoffCount is the number of consecutive round trips that were throttled under a
	// rate limit. Each doubles the send interval, until a request is accepted.
	backoffCount uint8
	// hasTruncatedPause means that a pause was limited to MaxUnconfirmedPause, and that no
	// request has been accepted since it ended.
	hasTruncatedPause bool
}

// SendPermit allows one request. The zero value is that of a request that was sent
// before its operation had a [Throttle].
type SendPermit struct {
	generation   uint32
	backoffCount uint8
	hasWaited    bool
}

// Resources are what a request releases while it waits for a [Throttle].
type Resources interface {
	ReleaseResources()
	// AcquireResources returns false if they are not available before deadline.
	AcquireResources(ctx context.Context, deadline time.Time) bool
}

// NewThrottle returns a throttle that delays nothing.
func NewThrottle() *Throttle { return &Throttle{queueHead: make(chan struct{}, 1)} }

// getSendTime returns the earliest time of the next request. The caller holds t.mu.
func (t *Throttle) getSendTime(now time.Time) time.Time {
	var interval time.Duration
	if limit := t.rate.getLimit(now); limit > 0 {
		interval = time.Duration(min(float64(uint64(1)<<t.backoffCount)/limit, maxSendInterval.Seconds()) * float64(time.Second))
	} else if t.peakWaiterCount > 0 {
		interval = drainDuration / time.Duration(t.peakWaiterCount)
	}
	return getLatest(t.lastSend.Add(interval), t.pausedUntil)
}

func getLatest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// issuePermit schedules a request at sendTime, which is not after now. The caller holds t.mu.
func (t *Throttle) issuePermit(now, sendTime time.Time, hasWaited bool) SendPermit {
	t.lastSend = getLatest(sendTime, now.Add(-burstDuration))
	return SendPermit{t.rate.generation, t.backoffCount, hasWaited}
}

// estimateWait returns how long a new request would wait. The caller holds t.mu.
func (t *Throttle) estimateWait(now time.Time) time.Duration {
	return max(t.getSendTime(now).Sub(now), 0) + t.rate.estimateSendTime(now, t.waiterCount)
}

// AcquirePermit waits until a request may be sent, and releases resources in the meantime.
// If the wait would exceed maxWait it returns false as soon as that is known, with an
// estimate of the remaining wait. After false, resources may be released or not.
func (t *Throttle) AcquirePermit(ctx context.Context, maxWait time.Duration, resources Resources) (permit SendPermit, wait time.Duration, ok bool) {
	t.mu.Lock()
	now := time.Now()
	if sendTime := t.getSendTime(now); t.waiterCount == 0 && !sendTime.After(now) {
		defer t.mu.Unlock()
		return t.issuePermit(now, sendTime, false), 0, true
	}
	if wait = t.estimateWait(now); wait > maxWait {
		t.mu.Unlock()
		return permit, wait, false
	}
	t.waiterCount++
	t.peakWaiterCount = max(t.peakWaiterCount, t.waiterCount)
	t.mu.Unlock()

	resources.ReleaseResources()
	permit, ok = t.waitInQueue(ctx, now.Add(maxWait), resources)

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waiterCount--; t.waiterCount == 0 {
		t.peakWaiterCount = 0
	}
	return permit, t.estimateWait(time.Now()), ok
}

// waitInQueue computes the send time only at the head of the queue, so that a new rate or
// pause applies to the requests that are already waiting.
func (t *Throttle) waitInQueue(ctx context.Context, deadline time.Time, resources Resources) (SendPermit, bool) {
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	select {
	case t.queueHead <- struct{}{}:
		defer func() { <-t.queueHead }()
	case <-timer.C:
		return SendPermit{}, false
	case <-ctx.Done():
		return SendPermit{}, false
	}
	for {
		t.mu.Lock()
		sendTime := t.getSendTime(time.Now())
		t.mu.Unlock()
		if wait := time.Until(sendTime); wait > 0 {
			if sendTime.After(deadline) || !SleepWithContext(ctx, wait) {
				return SendPermit{}, false
			}
			continue
		}
		if !resources.AcquireResources(ctx, deadline) {
			return SendPermit{}, false
		}
		t.mu.Lock()
		if now := time.Now(); !t.pausedUntil.After(now) {
			defer t.mu.Unlock()
			return t.issuePermit(now, sendTime, true), true
		}
		t.mu.Unlock()
		resources.ReleaseResources()
	}
}

// RecordResponse records the response to the request of permit. pause is how long the
// provider asked the client to wait, or 0.
func (t *Throttle) RecordResponse(permit SendPermit, isThrottled bool, pause time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	isPaused := now.Before(t.pausedUntil) // if so, the request was sent before the pause
	if pause > MaxUnconfirmedPause && (isPaused || !t.hasTruncatedPause) {
		pause, t.hasTruncatedPause = MaxUnconfirmedPause, true
	} else if pause == 0 && !isThrottled && !isPaused {
		t.hasTruncatedPause = false
	}
	if pause > 0 {
		t.pausedUntil = getLatest(t.pausedUntil, now.Add(min(pause, MaxPause)))
	}
	if !isThrottled {
		t.backoffCount = 0
		t.rate.recordAccepted(now, permit)
		return
	}
	const maxBackoffCount = 32
	if t.rate.getLimit(now) > 0 && permit.generation == t.rate.generation && permit.backoffCount == t.backoffCount {
		t.backoffCount = min(t.backoffCount+1, maxBackoffCount)
	}
	t.lastThrottled = now
	t.rate.recordThrottled(now, permit, pause > 0)
}

// ThrottleStatus is a snapshot of a [Throttle].
type ThrottleStatus struct {
	PerSecond   float64       // the adaptive rate, or 0 if there is no limit
	Pause       time.Duration // the remainder of the pause
	WaiterCount int
}

// GetStatus returns how the throttle delays requests now. The zero value means not at all.
func (t *Throttle) GetStatus() ThrottleStatus {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	return ThrottleStatus{t.rate.getLimit(now), max(t.pausedUntil.Sub(now), 0), t.waiterCount}
}

// IsIdle reports whether the throttle delays nothing and has no recent throttled response.
func (t *Throttle) IsIdle() bool {
	if t.GetStatus() != (ThrottleStatus{}) {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.lastThrottled) >= rateLifetime
}
