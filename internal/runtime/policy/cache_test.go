package policy

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestCacheEvictsIdleAndLeastRecentlyUsedEntries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := NewCache[int](func(_ bool, idleTime time.Duration) bool { return idleTime >= 2*time.Minute })
		for key := range CacheCapacity + 1 {
			cache.GetValue(key, func() bool { return true })
			cache.GetValue(0, nil)
		}
		if cache.CountEntries() != CacheCapacity || !cache.GetValue(0, nil) || cache.GetValue(1, nil) {
			t.Errorf("actual %d entries, expected %d with key 0 and without key 1", cache.CountEntries(), CacheCapacity)
		}
		time.Sleep(150 * time.Second)
		cache.GetValue(0, nil)
		for _, expected := range []int{1, 1, 0} {
			if time.Sleep(time.Minute); cache.CountEntries() != expected {
				t.Errorf("actual %d entries, expected %d", cache.CountEntries(), expected)
			}
		}
	})
}
