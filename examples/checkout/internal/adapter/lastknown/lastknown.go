// Package lastknown caches the last read state of each payment. The adapters use it
// as a fallback while a bank is unavailable.
package lastknown

import (
	"context"
	"sync"

	"github.com/outguard-dev/outguard"

	"example.com/checkout/internal/core/payment"
)

const capacity = 10_000

// Payments is a bounded cache, safe for concurrent use. The zero value is empty.
type Payments struct {
	mu   sync.Mutex
	byID map[payment.ID]payment.Payment
}

// StorePayment caches p. If the cache is full, it evicts an arbitrary payment.
func (c *Payments) StorePayment(p payment.Payment) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byID == nil {
		c.byID = map[payment.ID]payment.Payment{}
	}
	delete(c.byID, p.ID)
	for id := range c.byID {
		if len(c.byID) < capacity {
			break
		}
		delete(c.byID, id)
	}
	c.byID[p.ID] = p
}

// EvictPayment removes a payment that a write may have changed. A stale copy could
// tell a client that its refund was never applied.
func (c *Payments) EvictPayment(id payment.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byID, id)
}

// NewFallback returns an option that replaces a failed read with the cached payment. The
// caller detects this through [outguard.Watch]. On a cache miss, the read's error is returned.
func (c *Payments) NewFallback(id payment.ID) outguard.Option[payment.Payment] {
	return outguard.Fallback(func(_ context.Context, cause error) (payment.Payment, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if p, ok := c.byID[id]; ok {
			return p, nil
		}
		return payment.Payment{}, cause
	})
}
