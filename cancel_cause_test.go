package outguard_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

// An errgroup cancels its other calls with the first call's error as the cause.
func TestCancelCauseFromAnotherCallIsNotUnwrapped(t *testing.T) {
	for name, injectedFault := range map[string]step{"in an attempt": blockUntilCancelled, "in a backoff": resetConnection} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				_, siblingErr := startInMemoryBank(t, respondStatus(402)).newClient(t, defaults).callKeyed(t.Context(), "other")
				ctx, cancel := context.WithCancelCause(t.Context())
				time.AfterFunc(time.Millisecond, func() { cancel(errors.Join(errDeclined, siblingErr)) })

				_, err := startInMemoryBank(t, applyCharge(injectedFault)).newClient(t, defaults).callKeyed(ctx, "k")
				expectFault(t, err, fault.Integration, fault.Unknown, context.Canceled)
				if _, found := errors.AsType[*outguard.StatusError](err); found || errors.Is(err, errDeclined) {
					t.Errorf("the other call's rejection can be unwrapped from %q", err)
				}
			})
		})
	}
}
