package policy

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	// storeTimeout limits one request to a store. A store's client may ignore its context.
	storeTimeout = 250 * time.Millisecond
	// storeProbeInterval is how often one call tries a store that has failed.
	storeProbeInterval = time.Second
)

// RateStore has the method of outguard.RateLimitStore, which documents it.
type RateStore interface {
	ReserveToken(ctx context.Context, system string, perSecond float64, burst int, maxWait time.Duration) (time.Duration, error)
}

// SharedBucket is a token bucket in a store that several processes use.
type SharedBucket struct {
	Store  RateStore
	System string
	// OnError is called for each failed request. isFirst is true if the previous one succeeded.
	OnError func(err error, isFirst bool)

	mu        sync.Mutex
	nextProbe time.Time // zero while the store is available
}

// reserveToken returns false if the store is not available. Callers do not wait for a
// store that has failed, except for one in each storeProbeInterval.
func (b *SharedBucket) reserveToken(ctx context.Context, perSecond float64, burst int, maxWait time.Duration) (wait time.Duration, isAvailable bool) {
	if !b.shouldUseStore() {
		return 0, false
	}
	type reservation struct {
		wait time.Duration
		err  error
	}
	// The request outlives a caller with a short deadline, so that a failure is still detected.
	storeContext, cancel := context.WithTimeout(context.Background(), storeTimeout)
	results := make(chan reservation, 2)
	stopTimeout := context.AfterFunc(storeContext, func() {
		b.recordResult(fmt.Errorf("no response in %v", storeTimeout))
		results <- reservation{err: storeContext.Err()}
	})
	go func() {
		defer cancel()
		wait, err := b.callStore(storeContext, perSecond, burst, maxWait)
		if stopTimeout() {
			b.recordResult(err)
			results <- reservation{wait, err}
		}
	}()
	select {
	case r := <-results:
		return r.wait, r.err == nil
	case <-ctx.Done():
		return 0, false
	}
}

// callStore reports a panic as a failure of the store, because no caller could recover
// it in this goroutine.
func (b *SharedBucket) callStore(ctx context.Context, perSecond float64, burst int, maxWait time.Duration) (wait time.Duration, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("ReserveToken panicked with a %T", value)
		}
	}()
	return b.Store.ReserveToken(ctx, b.System, perSecond, burst, maxWait)
}

func (b *SharedBucket) shouldUseStore() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.nextProbe.IsZero() {
		return true
	}
	now := time.Now()
	if now.Before(b.nextProbe) {
		return false
	}
	b.nextProbe = now.Add(storeProbeInterval)
	return true
}

func (b *SharedBucket) recordResult(err error) {
	b.mu.Lock()
	wasAvailable := b.nextProbe.IsZero()
	if b.nextProbe = (time.Time{}); err != nil {
		b.nextProbe = time.Now().Add(storeProbeInterval)
	}
	b.mu.Unlock()
	if err != nil {
		b.OnError(err, wasAvailable)
	}
}
