package outguard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

const (
	firstPollInterval  = 500 * time.Millisecond
	maxPollInterval    = 15 * time.Second
	defaultWaitTimeout = 15 * time.Minute
)

// ErrNotFinal means that [WaitUntil] returned before the result was final.
var ErrNotFinal = errors.New("the result is not final")

// WaitUntil polls with one [Read] of read at a time, until isFinal accepts the result. The
// first poll is immediate. The interval then doubles from 500ms to 15s, with jitter, and
// is at least what the provider or the breaker requested. No permit is held between polls.
//
// A poll that fails with an Integration error is repeated, unless the provider rejected
// the credentials. Any other error ends the wait, as does the end of ctx. If ctx has no
// deadline, the timeout is 15 minutes.
//
// With an error, WaitUntil returns the latest result, or the zero value if no poll
// succeeded. The error wraps [ErrNotFinal] and its causes. Its outcome is always
// [fault.Unknown]: a failed poll does not show what happened to the awaited write.
// So return a decline from read as a final result, not as an error.
//
// The wait ends with the process; package durable polls across restarts.
func WaitUntil[T any](ctx context.Context, target Target, read func(ReadContext) (T, error), isFinal func(T) bool) (T, error) {
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, defaultWaitTimeout)
		defer cancel()
	}
	deadline, _ := ctx.Deadline()
	var latest T
	for pollCount := 1; ; pollCount++ {
		result, err := Read(ctx, target, read)
		if err == nil {
			if latest = result; isFinal(result) {
				return result, nil
			}
		}
		retryAfter, _ := fault.RetryAfter(err)
		canContinue := err == nil || fault.KindOf(err) == fault.Integration && !errors.Is(err, fault.ErrCredentials)
		if !canContinue || retryAfter > max(time.Until(deadline), 0) ||
			!policy.SleepWithContext(ctx, max(retryAfter, policy.ComputeBackoff(pollCount, firstPollInterval, maxPollInterval))) {
			return latest, newNotFinalError(ctx, pollCount, err)
		}
	}
}

// newNotFinalError returns the error of a wait whose last poll returned pollErr, which may be nil.
func newNotFinalError(ctx context.Context, pollCount int, pollErr error) error {
	err := fmt.Errorf("%w after poll %d", ErrNotFinal, pollCount)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("%w: %w", err, fault.ErrTimeout)
	}
	for _, cause := range []error{ctx.Err(), pollErr} {
		if cause != nil {
			err = fmt.Errorf("%w: %w", err, cause)
		}
	}
	return fault.InDoubt(err)
}
