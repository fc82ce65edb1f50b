package policy

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"
)

type noResources struct{}

func (noResources) ReleaseResources()                                {}
func (noResources) AcquireResources(context.Context, time.Time) bool { return true }

// simulation offers Poisson traffic to a provider, through one throttle per replica.
type simulation struct {
	replicaCount   int
	callsPerSecond float64 // of all replicas together
	pause          time.Duration
	isAccepted     func() bool // called under mu

	mu                                       sync.Mutex
	callCount, acceptedCount, throttledCount float64
}

const simulatedSeconds = 60

func (s *simulation) runTraffic() {
	throttles := make([]*Throttle, s.replicaCount)
	for i := range throttles {
		throttles[i] = NewThrottle()
	}
	random, end := rand.New(rand.NewPCG(1, 2)), time.Now().Add(simulatedSeconds*time.Second)
	var calls sync.WaitGroup
	for ; time.Now().Before(end); s.callCount++ {
		time.Sleep(time.Duration(random.ExpFloat64() / s.callsPerSecond * float64(time.Second)))
		throttle, latency := throttles[random.IntN(len(throttles))], 10*time.Millisecond+time.Duration(random.Int64N(1e7))
		calls.Go(func() {
			permit, _, ok := throttle.AcquirePermit(context.Background(), 5*time.Second, noResources{})
			if !ok {
				return
			}
			time.Sleep(latency)
			s.mu.Lock()
			isAccepted, pause := s.isAccepted(), time.Duration(0)
			if !isAccepted {
				s.throttledCount, pause = s.throttledCount+1, s.pause
			} else if time.Now().Before(end) {
				s.acceptedCount++
			}
			s.mu.Unlock()
			time.Sleep(latency)
			throttle.RecordResponse(permit, !isAccepted, pause)
		})
	}
	calls.Wait()
}

func newFixedWindow(perSecond, seconds int) func() bool {
	var window int64
	var count int
	return func() bool {
		if current := time.Now().Unix() / int64(seconds); current != window {
			window, count = current, 0
		}
		count++
		return count <= perSecond*seconds
	}
}

func TestThrottleUsesTheQuotaUnderOverload(t *testing.T) {
	for name, newQuota := range map[string]func(perSecond int) func() bool{
		"token bucket":       func(n int) func() bool { return rate.NewLimiter(rate.Limit(n), n).Allow },
		"small token bucket": func(n int) func() bool { return rate.NewLimiter(rate.Limit(n), n/5).Allow },
		"1 s window":         func(n int) func() bool { return newFixedWindow(n, 1) },
		"20 s window":        func(n int) func() bool { return newFixedWindow(n, 20) },
	} {
		for _, size := range []struct{ quota, replicaCount int }{{20, 1}, {25, 4}, {100, 1}, {100, 4}} {
			for _, pause := range []time.Duration{0, time.Second} {
				t.Run(fmt.Sprintf("%s %+v pause %v", name, size, pause), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						s := simulation{replicaCount: size.replicaCount, callsPerSecond: 3 * float64(size.quota), pause: pause, isAccepted: newQuota(size.quota)}
						s.runTraffic()
						used, throttled := s.acceptedCount/float64(size.quota*simulatedSeconds), s.throttledCount/(s.throttledCount+s.acceptedCount)
						t.Logf("%.2f of the quota used, %.3f of the requests throttled", used, throttled)
						if used < 0.8 || throttled > 0.1 {
							t.Error("expected at least 0.8 and at most 0.1")
						}
					})
				})
			}
		}
	}
}

func TestThrottleToleratesUnrelatedThrottling(t *testing.T) {
	for _, test := range []struct {
		callsPerSecond float64
		pause          time.Duration
	}{{10, 0}, {100, 0}, {1000, 0}, {10, time.Second}, {50, time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(3, 4))
			s := simulation{replicaCount: 1, callsPerSecond: test.callsPerSecond, pause: test.pause, isAccepted: func() bool { return random.IntN(100) != 0 }}
			s.runTraffic()
			if actual := s.acceptedCount / s.callCount; actual < 0.95 {
				t.Errorf("%+v: %.3f of the calls succeeded, expected at least 0.95", test, actual)
			}
		})
	}
}

func TestThrottleRecoversWhenTheOverloadEnds(t *testing.T) {
	for name, isAccepted := range map[string]func() bool{"no quota": func() bool { return false }, "a small quota": rate.NewLimiter(20, 20).Allow} {
		synctest.Test(t, func(t *testing.T) {
			start, lateCount := time.Now(), 0
			s := simulation{replicaCount: 1, callsPerSecond: 100, isAccepted: func() bool {
				if time.Since(start) > 50*time.Second {
					lateCount++
				}
				return time.Since(start) > 15*time.Second || isAccepted()
			}}
			if s.runTraffic(); lateCount < 900 {
				t.Errorf("after %s, %d requests were sent in the last 10 s, expected about 1000", name, lateCount)
			}
		})
	}
}

func TestLongerPauseRejectsTheWaitersAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle, start := NewThrottle(), time.Now()
		throttle.RecordResponse(SendPermit{}, true, time.Second)
		var waiters sync.WaitGroup
		for range 3 {
			waiters.Go(func() {
				if _, wait, ok := throttle.AcquirePermit(t.Context(), 5*time.Second, noResources{}); ok || wait != MaxUnconfirmedPause-time.Second || time.Since(start) != time.Second {
					t.Errorf("actual %v with a wait of %v after %v, expected a rejection after 1s", ok, wait, time.Since(start))
				}
			})
		}
		synctest.Wait()
		throttle.RecordResponse(SendPermit{}, true, 1000*time.Hour)
		waiters.Wait()
	})
}
