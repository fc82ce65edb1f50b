package policy

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestBulkheadServesWaitersInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBulkhead(1)
		b.AcquireSlot(t.Context(), 0)
		var granted []int
		for i, maxWait := range []time.Duration{time.Hour, time.Second, time.Hour, time.Hour} {
			go func() {
				if ok, _ := b.AcquireSlot(t.Context(), maxWait); ok {
					granted = append(granted, i)
					b.ReleaseSlot()
				}
			}()
			synctest.Wait()
		}
		time.Sleep(time.Minute)
		b.ReleaseSlot()
		synctest.Wait()
		if expected := []int{0, 2, 3}; !slices.Equal(granted, expected) || b.CountInUse() != 0 {
			t.Errorf("acquisition order %v with %d slots in use, expected %v and 0", granted, b.CountInUse(), expected)
		}
	})
}

func TestBulkheadLeaksNoSlotWhenWaitersTimeOut(t *testing.T) {
	const size = 2
	b := NewBulkhead(size)
	var inFlight atomic.Int64
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			for range 2000 {
				if ok, _ := b.AcquireSlot(context.Background(), time.Duration(i)*time.Microsecond); ok {
					if n := inFlight.Add(1); n > size {
						t.Errorf("%d concurrent calls", n)
					}
					runtime.Gosched()
					inFlight.Add(-1)
					b.ReleaseSlot()
				}
			}
		})
	}
	wg.Wait()
	if b.CountInUse() != 0 || b.queue.Len() != 0 {
		t.Errorf("%d slots are in use and %d callers wait, expected none", b.CountInUse(), b.queue.Len())
	}
}

func TestResizedBulkheadCountsSlotsInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBulkhead(3)
		var acquired atomic.Int64
		for range 7 {
			go func() {
				if ok, _ := b.AcquireSlot(t.Context(), time.Hour); ok {
					acquired.Add(1)
				}
			}()
		}
		for i, step := range []struct {
			do              func()
			acquired, inUse int
		}{
			{func() {}, 3, 3},
			{func() { b.SetSize(1) }, 3, 3},
			{b.ReleaseSlot, 3, 2},
			{b.ReleaseSlot, 3, 1},
			{b.ReleaseSlot, 4, 1},
			{func() { b.SetSize(3) }, 6, 3},
			{func() { b.SetSize(math.MaxInt) }, 7, 4},
		} {
			step.do()
			if synctest.Wait(); int(acquired.Load()) != step.acquired || b.CountInUse() != step.inUse {
				t.Fatalf("step %d: %d acquired and %d in use, expected %d and %d", i, acquired.Load(), b.CountInUse(), step.acquired, step.inUse)
			}
		}
	})
}
