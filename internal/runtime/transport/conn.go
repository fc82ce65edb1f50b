package transport

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// The sweep retires a connection at a random age in this range, so that a change of the
// server's address takes effect, and the connections of a burst are not replaced at once.
const minLifetime, maxLifetime = 2 * time.Minute, 3*time.Minute - sweepInterval

// conn is a pooled connection. Its timestamps are ages: durations since createdAt.
type conn struct {
	*http.ClientConn
	originURL   url.URL
	socket      *socket
	multiplexed bool
	createdAt   time.Time
	lifetime    time.Duration
	history     *closeHistory
	lossCount   int // of history, at createdAt
	pinger      pinger

	used         atomic.Bool // since the last sweep
	retired      atomic.Bool
	hasResponded atomic.Bool
	// firstResponse is cancelled by the first response.
	firstResponse       context.Context
	signalFirstResponse context.CancelFunc
	// refCount counts the requests between their reservation and their response
	// headers. HTTP/1.1 reports a connection as idle before it has returned a
	// response with no body.
	refCount      atomic.Int32
	openBodyCount atomic.Int32
	lastUsedAt    atomicDuration // the latest start or end of a request
	// announcedTimeout is the server's Keep-Alive timeout, or noTimeout.
	announcedTimeout atomicDuration
}

type atomicDuration struct{ value atomic.Int64 }

func (d *atomicDuration) Load() time.Duration       { return time.Duration(d.value.Load()) }
func (d *atomicDuration) Store(value time.Duration) { d.value.Store(int64(value)) }

func newConn(target origin, history *closeHistory, connectTimeout time.Duration) *conn {
	c := &conn{
		originURL: url.URL{Scheme: target.scheme, Host: target.host},
		createdAt: time.Now(),
		lifetime:  minLifetime + rand.N(maxLifetime-minLifetime),
		history:   history,
		lossCount: history.getLossCount(),
	}
	c.pinger.conn, c.pinger.timeout = c, connectTimeout
	c.firstResponse, c.signalFirstResponse = context.WithCancel(context.Background())
	c.announcedTimeout.Store(noTimeout)
	return c
}

func (c *conn) getAge() time.Duration { return time.Since(c.createdAt) }

func (c *conn) isBusy() bool { return c.refCount.Load() > 0 || c.openBodyCount.Load() > 0 }

// getIdleTime returns how long c has had no request.
func (c *conn) getIdleTime() time.Duration {
	if c.isBusy() {
		return 0
	}
	return c.getAge() - c.lastUsedAt.Load()
}

// tryReserve reserves c for one request. On success the caller must call releaseRef.
func (c *conn) tryReserve() bool {
	if c.Available() == 0 || c.mayBeClosing() {
		return false
	}
	c.refCount.Add(1) // before retired is loaded, or c could be closed during the request
	if c.retired.Load() || c.Reserve() != nil {
		c.releaseRef()
		return false
	}
	c.used.Store(true)
	return true
}

// mayBeClosing reports whether a request could cross the server's close of c, which
// would leave a write in doubt.
func (c *conn) mayBeClosing() bool {
	idleTime := c.getIdleTime()
	if timeout := c.announcedTimeout.Load(); timeout != noTimeout && isNearTimeout(idleTime, timeout) || c.history.isLossSuspected(c) {
		c.closeGracefully()
		return true
	}
	// Otherwise c stays open: when the server closes it, or does not, the timeout is corrected.
	return c.history.isNearIdleTimeout(idleTime)
}

// beginRequest records a request that starts at now, and returns how long c was idle before it.
func (c *conn) beginRequest(now time.Duration) (idleTime time.Duration) {
	if c.refCount.Load() == 1 && c.openBodyCount.Load() == 0 {
		idleTime = now - c.lastUsedAt.Load()
	}
	c.lastUsedAt.Store(now)
	if c.multiplexed {
		c.pinger.watchRequest(now)
	}
	return idleTime
}

// trackResponse keeps c busy until the end of resp's body.
func (c *conn) trackResponse(resp *http.Response) {
	c.lastUsedAt.Store(c.getAge())
	if !c.hasResponded.Swap(true) {
		c.signalFirstResponse()
	}
	if timeout, ok := parseKeepAliveTimeout(resp.Header["Keep-Alive"]); ok && !c.multiplexed {
		c.announcedTimeout.Store(timeout)
	}
	if resp.Body != http.NoBody {
		c.openBodyCount.Add(1)
		resp.Body = &responseBody{ReadCloser: resp.Body, conn: c, ctx: resp.Request.Context()}
	}
}

func (c *conn) releaseRef() {
	if c.refCount.Add(-1) == 0 && c.retired.Load() {
		c.closeIfIdle(c.ClientConn)
	}
}

// closeGracefully makes c reject new requests, and closes it once it is idle.
func (c *conn) closeGracefully() {
	c.retired.Store(true)
	c.SetStateHook(c.closeIfIdle)
	c.closeIfIdle(c.ClientConn)
}

func (c *conn) closeIfIdle(cc *http.ClientConn) {
	// InFlight alone includes the streams that were cancelled on a silent connection,
	// and openBodyCount alone includes the bodies that a caller never closes.
	if c.refCount.Load() == 0 && (c.openBodyCount.Load() == 0 || cc.InFlight() == 0) && cc.Err() == nil {
		_ = cc.Close()
	}
}

// responseBody reports the end of a response to its connection.
type responseBody struct {
	io.ReadCloser
	conn     *conn
	ctx      context.Context // the request's
	hasEnded atomic.Bool
}

func (b *responseBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err == nil {
		return n, nil
	}
	if !errors.Is(err, io.EOF) && b.conn.multiplexed && !b.hasEnded.Load() {
		err = b.conn.correlateFailure(b.ctx, err, b.conn.getAge())
	}
	b.markEnded()
	return n, err
}

func (b *responseBody) Close() error {
	defer b.markEnded()
	return b.ReadCloser.Close()
}

func (b *responseBody) markEnded() {
	if c := b.conn; !b.hasEnded.Swap(true) {
		c.lastUsedAt.Store(c.getAge())
		if c.openBodyCount.Add(-1) == 0 && c.retired.Load() {
			c.closeIfIdle(c.ClientConn)
		}
	}
}
