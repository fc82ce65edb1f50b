package policy

import "time"

// minProbeLease is the minimum time for which a running probe holds its permit.
const minProbeLease = 10 * time.Second

// probeLimiter limits the concurrent probes of one half-open period.
type probeLimiter struct {
	inFlightCount int
	extraPermits  int  // in addition to BreakerConfig.Probes
	hasRejected   bool // a call has been rejected since the latest permit was issued
	lastIssuedAt  time.Time
}

func (l *probeLimiter) acquirePermit(config BreakerConfig) bool {
	if time.Since(l.lastIssuedAt) >= max(config.OpenFor, minProbeLease) {
		l.inFlightCount = 0 // long-running probes must not keep the breaker half-open
	}
	if l.hasRejected = l.inFlightCount >= config.Probes+l.extraPermits; l.hasRejected {
		return false
	}
	l.inFlightCount++
	l.lastIssuedAt = time.Now()
	return true
}

func (l *probeLimiter) releasePermit(sample Sample) {
	l.inFlightCount = max(l.inFlightCount-1, 0) // its lease may have expired
	if sample == Neutral && l.hasRejected {
		// The rejection may have cancelled the probe, as in an errgroup. No probe of
		// such a group completes until the limit is as large as the group.
		l.extraPermits++
	}
}
