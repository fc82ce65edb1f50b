package policy

import (
	"container/list"
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// CacheCapacity is the maximum number of entries of a [Cache].
	CacheCapacity = 100_000
	// evictionInterval is how often a cache that is not empty looks for expired entries.
	evictionInterval = time.Minute
)

// Cache holds state by tenant or by operation. It evicts expired entries periodically,
// and the least recently used entry when it is full. An empty cache has no timer.
type Cache[K comparable, V any] struct {
	isExpired func(value V, idleTime time.Duration) bool
	size      atomic.Int64

	mu       sync.Mutex
	elements map[K]*list.Element
	entries  list.List // of *cacheEntry[K, V], most recently used first
}

type cacheEntry[K comparable, V any] struct {
	key   K
	value V
	// scanCount is the number of eviction scans since the last use. It replaces a
	// timestamp, so that a lookup does not read the clock.
	scanCount int
}

// NewCache returns an empty cache. isExpired receives a lower bound of the time since
// the value was last used, and must not use the cache.
func NewCache[K comparable, V any](isExpired func(value V, idleTime time.Duration) bool) *Cache[K, V] {
	return &Cache[K, V]{isExpired: isExpired}
}

// CountEntries returns the number of entries. It takes no lock.
func (c *Cache[K, V]) CountEntries() int { return int(c.size.Load()) }

// GetValue returns the value of key. If there is none, it stores and returns the result
// of create, or returns the zero value if create is nil.
func (c *Cache[K, V]) GetValue(key K, create func() V) (value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element := c.elements[key]; element != nil {
		c.entries.MoveToFront(element)
		entry := element.Value.(*cacheEntry[K, V])
		entry.scanCount = 0
		return entry.value
	}
	if create == nil {
		return value
	}
	if c.elements == nil {
		c.elements = map[K]*list.Element{}
		time.AfterFunc(evictionInterval, c.evictExpired)
	}
	if len(c.elements) == CacheCapacity {
		c.removeElement(c.entries.Back())
	}
	value = create()
	c.elements[key] = c.entries.PushFront(&cacheEntry[K, V]{key: key, value: value})
	c.size.Add(1)
	return value
}

func (c *Cache[K, V]) removeElement(element *list.Element) {
	delete(c.elements, c.entries.Remove(element).(*cacheEntry[K, V]).key)
	c.size.Add(-1)
}

func (c *Cache[K, V]) evictExpired() {
	c.mu.Lock()
	defer c.mu.Unlock()
	previousSize := len(c.elements)
	for _, element := range c.elements {
		entry := element.Value.(*cacheEntry[K, V])
		if c.isExpired(entry.value, time.Duration(entry.scanCount)*evictionInterval) {
			c.removeElement(element)
		}
		entry.scanCount++
	}
	if len(c.elements) == 0 {
		c.elements = nil
		return
	}
	if len(c.elements) < previousSize/2 { // a map never releases its buckets
		c.elements = maps.Collect(maps.All(c.elements))
	}
	time.AfterFunc(evictionInterval, c.evictExpired)
}

// VisitEntries calls visit for a snapshot of the entries, with no lock held.
func (c *Cache[K, V]) VisitEntries(visit func(K, V)) {
	c.mu.Lock()
	entries := make([]*cacheEntry[K, V], 0, len(c.elements))
	for element := c.entries.Front(); element != nil; element = element.Next() {
		entries = append(entries, element.Value.(*cacheEntry[K, V]))
	}
	c.mu.Unlock()
	for _, entry := range entries {
		visit(entry.key, entry.value)
	}
}
