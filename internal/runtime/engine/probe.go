package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

// minProbeStreamTime is how long the 2xx body of a probe must stay open to count as a
// success. The stream may never end, and the breaker must not wait for it.
const minProbeStreamTime = time.Second

// probe is the state of a call that a half-open breaker permitted. It is kept in the
// call's context, so that other calls do not pay for it.
type probe struct {
	recordSuccess func()
	hasSample     atomic.Bool
}

type probeKey struct{}

// beginProbe makes c a probe. recordSuccess passes a success to its breaker.
func (c *call) beginProbe(recordSuccess func()) {
	c.isProbe = true
	c.ctx = context.WithValue(c.ctx, probeKey{}, &probe{recordSuccess: recordSuccess})
}

// claimSample reports whether the breaker needs sample, the final one of c. After a
// probe's stream has counted as a success, it needs only a failure.
func (c *call) claimSample(sample policy.Sample) bool {
	return !c.isProbe || !c.ctx.Value(probeKey{}).(*probe).hasSample.Swap(true) || sample == policy.Failure
}

// watchProbe records a success if s belongs to a probe and is still open after minProbeStreamTime.
func (s *responseStream) watchProbe() {
	a := s.request.attempt
	if !a.call.owner.isProbe {
		return
	}
	p := a.call.owner.ctx.Value(probeKey{}).(*probe)
	s.probeTimer = time.AfterFunc(minProbeStreamTime, func() {
		if a.Err() == nil && !p.hasSample.Swap(true) {
			p.recordSuccess()
		}
	})
}

func (s *responseStream) stopProbeTimer() {
	if s.probeTimer != nil {
		s.probeTimer.Stop()
	}
}
