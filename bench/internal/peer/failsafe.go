// Package peer configures the baseline libraries with Outguard's default settings.
package peer

import (
	"context"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	"github.com/failsafe-go/failsafe-go/timeout"
)

// Outguard's defaults.
const (
	Attempts       = 3
	MaxConcurrent  = 100
	AttemptTimeout = 10 * time.Second
)

// WrapWithFailsafe wraps fn in failsafe-go's retry, breaker, bulkhead and timeout policies.
func WrapWithFailsafe(fn func(context.Context) (int, error)) func(context.Context) (int, error) {
	executor := failsafe.With[int](
		retrypolicy.NewBuilder[int]().WithMaxAttempts(Attempts).WithBackoff(200*time.Millisecond, 5*time.Second).Build(),
		circuitbreaker.NewBuilder[int]().WithFailureThresholdRatio(25, 50).WithDelay(30*time.Second).Build(),
		bulkhead.NewBuilder[int](MaxConcurrent).WithMaxWaitTime(100*time.Millisecond).Build(),
		timeout.New[int](AttemptTimeout),
	)
	runAttempt := func(e failsafe.Execution[int]) (int, error) { return fn(e.Context()) }
	return func(ctx context.Context) (int, error) { return executor.WithContext(ctx).GetWithExecution(runAttempt) }
}
