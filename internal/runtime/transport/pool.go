package transport

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// sweepInterval is the period of the idle sweep, which closes a connection that has
// been idle for one to two intervals. That is below the usual idle timeouts of load
// balancers: a write sent just as the server closes the connection is left in doubt.
const sweepInterval = 12 * time.Second

// maxRetainedHosts limits the hosts with no connection whose history is kept.
const maxRetainedHosts = 64

// maxSharedDialFailures is how many failed dials of other callers a caller waits for
// before it dials for itself. It fails only for a dial of its own.
const maxSharedDialFailures = 2

type pool struct {
	dialer dialer

	mu         sync.Mutex
	hosts      map[origin]*hostPool
	sweepTimer *time.Timer // set while there are connections
}

type hostPool struct {
	conns      []*conn // copy-on-write, so that it can be searched without the lock
	addedCount int
	dials      []*pendingDial
	// streamLimit is how many concurrent requests the latest connection allowed, and so
	// how many callers wait for one dial. While it is 0, they all wait for the same one.
	streamLimit int
	history     closeHistory
}

type pendingDial struct {
	done        chan struct{}
	callerCount int
	hasFailed   bool
	isDiscarded bool // by closeConns: its connection serves only the caller that dialled it
}

// reserveConn returns a connection that is reserved for one request.
func (p *pool) reserveConn(ctx context.Context, target origin) (*conn, error) {
	for failedDialCount := 0; ctx.Err() == nil; {
		p.mu.Lock()
		h := p.getHostPool(target)
		conns, addedCount := h.conns, h.addedCount
		p.mu.Unlock()
		// Use the first available connection, so that the surplus from a burst becomes idle.
		for _, c := range conns {
			if c.tryReserve() {
				return c, nil
			}
		}

		p.mu.Lock()
		if p.hosts[target] != h || h.addedCount != addedCount && h.streamLimit != 1 {
			p.mu.Unlock()
			continue
		}
		index := slices.IndexFunc(h.dials, func(d *pendingDial) bool { return h.streamLimit == 0 || d.callerCount < h.streamLimit })
		if index < 0 || failedDialCount == maxSharedDialFailures {
			pending := &pendingDial{done: make(chan struct{}), callerCount: 1}
			h.dials = append(h.dials, pending)
			p.mu.Unlock()
			return p.dialAndAdd(ctx, target, h, pending)
		}
		pending := h.dials[index]
		pending.callerCount++
		p.mu.Unlock()
		select {
		case <-pending.done:
			if pending.hasFailed {
				failedDialCount++
			}
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

func (p *pool) getHostPool(target origin) *hostPool {
	h := p.hosts[target]
	if h == nil {
		if len(p.hosts) >= maxRetainedHosts {
			maps.DeleteFunc(p.hosts, func(_ origin, h *hostPool) bool { return len(h.conns)+len(h.dials) == 0 })
		}
		h = new(hostPool)
		if target.scheme == "http" {
			h.streamLimit = 1
		}
		p.hosts[target] = h
	}
	return h
}

// dialAndAdd dials a connection and adds it to the pool. The dial continues after
// ctx is done; otherwise callers whose deadlines are shorter than a handshake would
// never get a connection.
func (p *pool) dialAndAdd(ctx context.Context, target origin, h *hostPool, pending *pendingDial) (*conn, error) {
	reserved := make(chan *conn)
	var err error
	go func() {
		var c *conn
		c, err = p.dialer.dialConn(context.WithoutCancel(ctx), target, &h.history)
		// net/http assumes 100 streams until SETTINGS arrives, and stalls if more are reserved
		// than the server then allows. Until then the connection serves only this caller.
		needsSettings := c != nil && c.multiplexed
		if !needsSettings {
			p.finishDial(h, pending, c)
		}
		select {
		case reserved <- c:
		case <-ctx.Done():
			if c != nil {
				c.Release()
				c.releaseRef()
			}
		}
		if needsSettings {
			if !c.waitForSettings() || c.Err() != nil {
				c.closeGracefully()
				c = nil
			}
			p.finishDial(h, pending, c)
		}
	}()
	select {
	case c := <-reserved:
		return c, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// finishDial adds c to the pool, and wakes the callers that wait for it. c is nil if the dial failed.
func (p *pool) finishDial(h *hostPool, pending *pendingDial, c *conn) {
	defer close(pending.done)
	streamLimit := 1
	if c != nil && c.multiplexed {
		streamLimit = max(c.Available()+c.InFlight(), 1)
	}
	p.mu.Lock()
	h.dials = slices.DeleteFunc(h.dials, func(d *pendingDial) bool { return d == pending })
	pending.hasFailed = c == nil
	isDiscarded := pending.isDiscarded
	if c != nil && !isDiscarded {
		h.conns, h.streamLimit = append(filterUsableConns(h.conns), c), streamLimit
		h.addedCount++
		if p.sweepTimer == nil {
			p.sweepTimer = time.AfterFunc(sweepInterval, p.sweepConns)
		}
	}
	p.mu.Unlock()
	if c != nil && isDiscarded {
		c.closeGracefully()
	}
}

func filterUsableConns(conns []*conn) []*conn {
	return slices.DeleteFunc(slices.Clone(conns), func(c *conn) bool { return c.retired.Load() || c.Err() != nil })
}

// sweepConns retires the connections that are idle or have reached their lifetime.
func (p *pool) sweepConns() {
	p.retireConns(func(c *conn) bool { return !c.used.Swap(false) || c.getAge() >= c.lifetime })
}

// closeConns retires every connection, including those that are being dialled.
func (p *pool) closeConns() {
	p.mu.Lock()
	for _, h := range p.hosts {
		for _, pending := range h.dials {
			pending.isDiscarded = true
		}
	}
	p.mu.Unlock()
	p.retireConns(func(*conn) bool { return true })
}

// retireConns removes the connections that match shouldRetire from the pool, and
// closes each once it is idle.
func (p *pool) retireConns(shouldRetire func(*conn) bool) {
	var retired []*conn
	keptCount := 0
	p.mu.Lock()
	for _, h := range p.hosts {
		var kept []*conn
		for _, c := range h.conns {
			if shouldRetire(c) {
				retired = append(retired, c)
			} else {
				kept = append(kept, c)
			}
		}
		h.conns = kept
		keptCount += len(kept)
	}
	if p.sweepTimer != nil {
		p.sweepTimer.Stop()
		p.sweepTimer = nil
	}
	if keptCount > 0 {
		p.sweepTimer = time.AfterFunc(sweepInterval, p.sweepConns)
	}
	p.mu.Unlock()

	for _, c := range retired {
		c.closeGracefully()
	}
}
