package transport

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	noTimeout time.Duration = -1
	// minIdleTimeout is the shortest idle time after which a close is attributed to a timeout.
	minIdleTimeout = 100 * time.Millisecond
	// lossWindow is how long the losses of other connections belong to the same event.
	lossWindow = time.Second
)

// closeHistory is what the server's closes of earlier connections imply for the others.
type closeHistory struct {
	idleTimeout atomicDuration // learned from the latest close of an idle connection, or 0
	// suspectBefore is when the first request of the latest loss was sent, or nil.
	suspectBefore atomic.Pointer[time.Time]

	mu         sync.Mutex
	lossCount  int // of events, each of which may close many connections
	lastLossAt time.Time
}

// recordIdleClose records that the server closed a connection after idleTime.
func (h *closeHistory) recordIdleClose(idleTime time.Duration) {
	if idleTime >= minIdleTimeout {
		h.idleTimeout.Store(idleTime)
	}
}

// isNearIdleTimeout reports whether the server may be about to close a connection
// that is still open after idleTime.
func (h *closeHistory) isNearIdleTimeout(idleTime time.Duration) bool {
	timeout := h.idleTimeout.Load()
	if timeout > 0 && idleTime > 2*timeout {
		h.idleTimeout.Store(0) // the earlier close had another cause, such as a restart
		return false
	}
	return timeout > 0 && isNearTimeout(idleTime, timeout)
}

// isNearTimeout allows up to a second for the round trip and for the server's timer.
func isNearTimeout(idleTime, timeout time.Duration) bool {
	return idleTime >= max(timeout/2, timeout-time.Second)
}

// parseKeepAliveTimeout returns the timeout in a Keep-Alive header such as "timeout=5, max=100".
func parseKeepAliveTimeout(values []string) (time.Duration, bool) {
	for _, value := range values {
		for parameter := range strings.SplitSeq(value, ",") {
			if name, text, _ := strings.Cut(parameter, "="); strings.EqualFold(strings.TrimSpace(name), "timeout") {
				seconds, err := strconv.ParseUint(strings.Trim(text, " \t\""), 10, 31)
				return time.Duration(seconds) * time.Second, err == nil
			}
		}
	}
	return 0, false
}

func (h *closeHistory) getLossCount() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lossCount
}

// recordLoss records that c was closed during a request that was sent at sentAt. It
// reports whether the loss belongs to an event that is already recorded.
func (h *closeHistory) recordLoss(c *conn, sentAt time.Duration) (isRepeated bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.lastLossAt) >= lossWindow {
		h.suspectBefore.Store(new(c.createdAt.Add(sentAt)))
	} else if c.lossCount < h.lossCount {
		return true
	}
	h.lossCount++
	h.lastLossAt = time.Now()
	return false
}

// isLossSuspected reports whether c has been idle since before the latest loss. After
// a restart or a failover, the next request on c would also be lost.
func (h *closeHistory) isLossSuspected(c *conn) bool {
	before := h.suspectBefore.Load()
	return before != nil && !c.isBusy() && c.createdAt.Add(c.lastUsedAt.Load()).Before(*before)
}

// correlateFailure returns err, the error of a request that was sent on c at sentAt.
// It marks err if the cause is a connection event that has already failed another request.
func (c *conn) correlateFailure(ctx context.Context, err error, sentAt time.Duration) error {
	var isRepeated bool
	if ctx.Err() != nil {
		isRepeated = c.hasResponded.Load() && c.pinger.isSilent() && c.pinger.hasFailedRequest.Swap(true)
	} else {
		isRepeated = c.Err() != nil && c.history.recordLoss(c, sentAt)
	}
	if isRepeated {
		return repeatedError{err}
	}
	return err
}

type repeatedError struct{ error }

func (e repeatedError) Unwrap() error { return e.error }

// IsRepeatedFailure reports whether err was caused by a connection event, such as a
// server's restart, that has already failed another request. It adds no evidence about
// the server's health, and it says nothing about whether the request was processed.
func IsRepeatedFailure(err error) bool {
	_, ok := errors.AsType[repeatedError](err)
	return ok
}
