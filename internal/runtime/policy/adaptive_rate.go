package policy

import (
	"math"
	"time"
)

const (
	// A throttled response adds 1 to a score and an accepted one subtracts acceptedCredit.
	// firstOverloadScore starts a limit, so isolated 429s do not; overloadScore lowers it.
	firstOverloadScore, overloadScore = 5, 3
	acceptedCredit                    = 0.05
	// decreaseFactor multiplies the rate on each overload.
	decreaseFactor = 0.8
	// convergenceFactor also multiplies it if the overload came earlier than the last one.
	convergenceFactor = 0.85
	// initialRate and minRate are lower bounds of the first rate and of any rate, per second.
	initialRate, minRate = 5, 0.25
	// The rate returns to that of the last overload after recoveryRequests requests, but
	// within these bounds in seconds.
	recoveryRequests                       = 500
	minRecoverySeconds, maxRecoverySeconds = 10, 30
	// rateLifetime is how long a rate applies after the last proof of overload.
	rateLifetime = 2 * time.Minute
)

// adaptiveRate estimates the send rate that a provider accepts, as TCP's CUBIC estimates
// a window: exponential growth until the first overload, then a multiplicative decrease
// and a cubic curve that is flat around the rate of that overload.
type adaptiveRate struct {
	perSecond float64 // 0 if there is no limit
	expiresAt time.Time
	// generation changes with each decrease, so that the requests that were already in
	// flight do not cause another.
	generation uint32
	score      float64

	overloadRate   float64 // perSecond at the last decrease; 0 during exponential growth
	sendingSeconds float64 // spent sending at the limit since the last decrease
	hasAccepted    bool    // a request was accepted since the last decrease

	acceptedRate float64 // a moving average over one second
	acceptedAt   time.Time
}

// getLimit returns the requests per second, or 0 if there is no limit.
func (r *adaptiveRate) getLimit(now time.Time) float64 {
	if r.perSecond > 0 && !now.Before(r.expiresAt) {
		r.perSecond = 0
	}
	return r.perSecond
}

func (r *adaptiveRate) getAcceptedRate(now time.Time) float64 {
	return r.acceptedRate * math.Exp(-now.Sub(r.acceptedAt).Seconds())
}

// estimateSendTime returns how long it takes to send count requests.
func (r *adaptiveRate) estimateSendTime(now time.Time, count int) time.Duration {
	if r.getLimit(now) == 0 {
		return 0
	}
	seconds := float64(count) / r.perSecond
	if r.overloadRate == 0 && r.hasAccepted {
		seconds = math.Log1p(seconds)
	}
	return time.Duration(seconds * float64(time.Second))
}

// recordAccepted raises the rate only if the request waited for it: a limit that is
// not reached has not been tested.
func (r *adaptiveRate) recordAccepted(now time.Time, permit SendPermit) {
	r.acceptedRate, r.acceptedAt = r.getAcceptedRate(now)+1, now
	r.score = max(r.score-acceptedCredit, 0)
	if r.getLimit(now) == 0 || permit.generation != r.generation {
		return
	}
	r.hasAccepted = true
	switch {
	case !permit.hasWaited:
	case r.overloadRate == 0:
		r.perSecond++
	default:
		r.sendingSeconds += 1 / r.perSecond
		recoverySeconds := min(max(recoveryRequests/r.overloadRate, minRecoverySeconds), maxRecoverySeconds)
		x := r.sendingSeconds/recoverySeconds - 1
		if x > 0 {
			x *= recoverySeconds / minRecoverySeconds
		}
		r.perSecond = max(r.overloadRate*(1+(1-decreaseFactor)*x*x*x), minRate)
	}
}

// recordThrottled lowers the rate on overload. Once there is a limit, a single response
// that asks for a pause lowers it too, because each pause leaves quota unused.
func (r *adaptiveRate) recordThrottled(now time.Time, permit SendPermit, hasPause bool) {
	if permit.generation != r.generation {
		return
	}
	isLimited := r.getLimit(now) > 0
	if r.score++; r.score >= firstOverloadScore || isLimited && r.score >= overloadScore {
		r.expiresAt = now.Add(rateLifetime)
	} else if !isLimited || !hasPause {
		return
	}
	switch {
	case !isLimited:
		r.perSecond, r.overloadRate = max(r.getAcceptedRate(now), initialRate), 0
	case r.hasAccepted: // otherwise the provider accepts nothing, which says nothing about its rate
		if r.overloadRate == 0 || r.perSecond < r.overloadRate {
			r.perSecond *= convergenceFactor
		}
		r.perSecond, r.overloadRate = max(r.perSecond*decreaseFactor, minRate), r.perSecond
	}
	r.generation++
	r.score, r.sendingSeconds, r.hasAccepted = 0, 0, false
}
