package policy

import (
	"container/list"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// Bulkhead limits the number of concurrent calls. Waiters get slots in FIFO order,
// and a call takes no lock if a slot is free and the queue is empty.
type Bulkhead struct {
	// slots packs the size in its high 32 bits and the slots in use in its low 32
	// bits, so that a slot is never acquired against a stale size.
	slots   atomic.Uint64
	waiting atomic.Bool // the queue is not empty

	mu    sync.Mutex
	queue list.List // of chan struct{}, each closed when its waiter has a slot
}

// NewBulkhead returns a bulkhead with size slots.
func NewBulkhead(size int) *Bulkhead {
	b := new(Bulkhead)
	b.SetSize(size)
	return b
}

// AcquireSlot acquires a slot, waiting for at most maxWait or until ctx is done.
func (b *Bulkhead) AcquireSlot(ctx context.Context, maxWait time.Duration) (ok, waited bool) {
	if !b.waiting.Load() && b.tryAcquireSlot() {
		return true, false
	}
	return b.waitForSlot(ctx, maxWait), true
}

func (b *Bulkhead) tryAcquireSlot() bool {
	for {
		packed := b.slots.Load()
		if uint32(packed) >= uint32(packed>>32) {
			return false
		}
		if b.slots.CompareAndSwap(packed, packed+1) {
			return true
		}
	}
}

func (b *Bulkhead) waitForSlot(ctx context.Context, maxWait time.Duration) bool {
	granted := make(chan struct{})
	b.mu.Lock()
	element := b.queue.PushBack(granted)
	b.waiting.Store(true) // before grantSlots, or a release between the two would be missed
	b.grantSlots()
	b.mu.Unlock()

	timer := time.NewTimer(maxWait)
	defer timer.Stop()
	select {
	case <-granted:
		return true
	case <-timer.C:
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case <-granted:
		return true
	default:
		b.queue.Remove(element)
		b.grantSlots()
		return false
	}
}

// grantSlots assigns the free slots to the waiters. The caller holds b.mu.
func (b *Bulkhead) grantSlots() {
	for b.queue.Len() > 0 && b.tryAcquireSlot() {
		close(b.queue.Remove(b.queue.Front()).(chan struct{}))
	}
	b.waiting.Store(b.queue.Len() > 0)
}

// ReleaseSlot releases a slot that AcquireSlot acquired.
func (b *Bulkhead) ReleaseSlot() {
	b.slots.Add(math.MaxUint64) // subtracts one
	if b.waiting.Load() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.grantSlots()
	}
}

// SetSize changes the number of slots. Slots in use stay acquired and count against size.
func (b *Bulkhead) SetSize(size int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.slots.Add(uint64(min(size, math.MaxInt32)-b.GetSize()) << 32)
	b.grantSlots()
}

// GetSize returns the number of slots.
func (b *Bulkhead) GetSize() int { return int(b.slots.Load() >> 32) }

// CountInUse returns the number of acquired slots.
func (b *Bulkhead) CountInUse() int { return int(uint32(b.slots.Load())) }
