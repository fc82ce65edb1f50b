package policy

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func newTestBreaker() *Breaker {
	return NewBreaker(BreakerConfig{Window: 4, MinCalls: 3, Probes: 2, FailureRate: 0.5, SlowRate: 0.75, OpenFor: time.Minute})
}

// recordCalls records one call for each letter of calls: s success, f failure,
// n neutral, l slow success. A dot sleeps for the open period.
func recordCalls(t *testing.T, b *Breaker, calls string) {
	t.Helper()
	for i, c := range calls {
		if c == '.' {
			time.Sleep(time.Minute)
			continue
		}
		permit, _, ok := b.AcquirePermit()
		if !ok {
			t.Fatalf("%s: call %d was rejected", calls, i)
		}
		b.RecordSample(permit, map[rune]Sample{'s': Success, 'l': Success, 'f': Failure}[c], c == 'l')
	}
}

func TestBreakerStates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for calls, expected := range map[string]State{
			"ff":         Closed,
			"ffs":        Open,
			"ffnnnn":     Closed,
			"ssssssssf":  Closed,
			"ssssssssff": Open,
			"ssfsssf":    Closed, // the first failure has left the window
			"ssfssf":     Open,
			"lls":        Closed,
			"ssssslll":   Open,
			"fff.s":      HalfOpen,
			"fff.snnnn":  HalfOpen,
			"fff.ss":     Closed,
			"fff.ssff":   Closed, // with a new window
			"fff.sf":     Open,
			"fff.ll":     Open,
			"fff.sf.sl":  Closed,
		} {
			b := newTestBreaker()
			recordCalls(t, b, calls)
			if actual := b.GetState(); actual != expected {
				t.Errorf("%s: %v, expected %v", calls, actual, expected)
			}
		}
	})
}

func TestSetConfigKeepsRecentResults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, tt := range []struct {
			before         string
			window, probes int
			after          string
			expected       State
		}{
			{"ff", 4, 2, "s", Open},
			{"sssssf", 8, 2, "f", Closed}, // 2 failures in the 5 retained results
			{"sssssf", 8, 2, "ff", Open},
			{"sssssf", 3, 2, "sf", Open},
			{"ssfss", 3, 2, "f", Closed}, // the older failure is evicted first
			{"fff", 8, 2, "", Open},
			{"fff.s", 8, 1, "n", Closed},
			{"fff.s", 3, 3, "s", HalfOpen},
		} {
			b := newTestBreaker()
			recordCalls(t, b, tt.before)
			config := b.config
			config.Window, config.Probes = tt.window, tt.probes
			b.SetConfig(config)
			if recordCalls(t, b, tt.after); b.GetState() != tt.expected {
				t.Errorf("%+v: actual state %v", tt, b.GetState())
			}
		}
	})
}

func TestTransitionHookRunsWithNoLockHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newTestBreaker()
		var transitions []Transition
		b.SetTransitionHook(func(transition Transition) {
			b.GetWindowCounts() // deadlocks if the lock is held
			transitions = append(transitions, transition)
		})
		recordCalls(t, b, "sssff.ss")
		b.ForceState(ForcedClosed)
		recordCalls(t, b, "ffff")
		b.ClearForcedState()
		b.ClearForcedState()
		expected := []Transition{
			{Closed, Open, 0.5, 0}, {Open, HalfOpen, 0, 0}, {HalfOpen, Closed, 0, 0}, {Closed, ForcedClosed, 0, 0}, {ForcedClosed, Closed, 0, 0},
		}
		if !slices.Equal(transitions, expected) {
			t.Errorf("actual %v, expected %v", transitions, expected)
		}
	})
}

func TestStaleSampleIsIgnored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newTestBreaker()
		stale, _, _ := b.AcquirePermit()
		recordCalls(t, b, "fff.s")
		b.RecordSample(stale, Success, false)
		if actual := b.GetState(); actual != HalfOpen {
			t.Errorf("state after a sample from before the outage is %v, expected half_open", actual)
		}
	})
}

// acquirePermits requests count permits, and returns those that were granted.
func acquirePermits(b *Breaker, count int) (permits []Permit) {
	for range count {
		if permit, _, ok := b.AcquirePermit(); ok {
			permits = append(permits, permit)
		}
	}
	return permits
}

func TestHalfOpenBreakerClosesWhenRejectionCancelsProbes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for groupSize, expectedRounds := range map[int]int{2: 1, 4: 2, 100: 7} {
			b := newTestBreaker()
			recordCalls(t, b, "fff.")
			roundCount := 0
			for ; b.GetState() != Closed && roundCount < 20; roundCount++ {
				permits, sample := acquirePermits(b, groupSize), Success
				if len(permits) < groupSize {
					sample = Neutral
				}
				for _, permit := range permits {
					b.RecordSample(permit, sample, false)
				}
			}
			if roundCount != expectedRounds {
				t.Errorf("groups of %d calls: %v after %d rounds, expected closed after %d", groupSize, b.GetState(), roundCount, expectedRounds)
			}
		}
	})
}

func TestProbeLimitGrowsOnlyAfterRejection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newTestBreaker()
		recordCalls(t, b, "fff.nnnn")
		permits := acquirePermits(b, 10)
		b.RecordSample(permits[0], Neutral, false)
		recordCalls(t, b, "f.") // the next half-open period starts with the configured limit
		if first, second := len(permits), len(acquirePermits(b, 10)); first != 2 || second != 2 {
			t.Errorf("granted %d and %d permits, expected 2 and 2", first, second)
		}
	})
}

func TestLongProbeDoesNotKeepBreakerHalfOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for longProbeCount, calls := range map[int]string{1: "ss", 2: ".ss"} {
			b := newTestBreaker()
			recordCalls(t, b, "fff.")
			acquirePermits(b, longProbeCount)
			if recordCalls(t, b, calls); b.GetState() != Closed {
				t.Errorf("with %d probes in flight: %v, expected closed", longProbeCount, b.GetState())
			}
		}
	})
}
