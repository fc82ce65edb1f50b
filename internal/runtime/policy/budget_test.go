package policy

import (
	"math"
	"testing"
	"testing/synctest"
	"time"
)

func TestBudgetAccruesAndRefills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(0.1)
		expectRetries := func(phase string, expected int) {
			t.Helper()
			actual := 0
			for b.AcquireRetry() {
				actual++
			}
			if actual != expected {
				t.Errorf("%s: %d retries, expected %d", phase, actual, expected)
			}
		}
		expectRetries("initially", 10)
		for range 10 {
			b.RecordSuccess()
		}
		expectRetries("after ten successes", 1)
		time.Sleep(time.Hour)
		expectRetries("after an idle hour", 10)
		for range 100_000 {
			b.RecordSuccess()
		}
		expectRetries("after many successes", 60)
	})
}

func TestBackoffNeverOverflows(t *testing.T) {
	for _, n := range []int{40, 64, 1000} {
		if wait := ComputeBackoff(n, time.Second, math.MaxInt64); wait < math.MaxInt64/4 {
			t.Errorf("retry %d waits %v", n, wait)
		}
	}
}
