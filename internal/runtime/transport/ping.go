package transport

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"
)

// pinger retires an HTTP/2 connection that has become silent, whether or not its callers
// wait for their timeouts. It sends at most one PING for each request, and none on an
// idle connection, because some servers close a connection that sends too many.
type pinger struct {
	conn *conn
	// timeout limits the wait for a PING's acknowledgement. A PING is sent after half as long a silence.
	timeout time.Duration

	isWatching       atomic.Bool
	lastRequestAt    atomicDuration
	lastPingAt       atomicDuration // 0 before the first PING
	hasFailedRequest atomic.Bool    // during the silence that followed the latest PING
}

// watchRequest schedules a check for a request that starts at now.
func (p *pinger) watchRequest(now time.Duration) {
	p.lastRequestAt.Store(now)
	if !p.isWatching.Load() && !p.isWatching.Swap(true) {
		time.AfterFunc(p.timeout/2, p.checkSilence)
	}
}

func (p *pinger) checkSilence() {
	c := p.conn
	requestAt, readAt := p.lastRequestAt.Load(), c.socket.lastReadAt.Load()
	if c.Err() != nil {
		return
	}
	if c.refCount.Load() > 0 || readAt < requestAt {
		if remaining := readAt + p.timeout/2 - c.getAge(); remaining > 0 {
			time.AfterFunc(remaining, p.checkSilence)
			return
		}
		p.hasFailedRequest.Store(false)
		p.lastPingAt.Store(c.getAge())
		// Any frame proves that the path works: the PING may be queued behind an upload.
		if p.sendPing(context.Background()) != nil && p.isSilent() {
			// Requests in flight keep waiting: closing c would leave their writes in doubt.
			c.closeGracefully()
			return
		}
	}
	p.isWatching.Store(false)
	if latest := p.lastRequestAt.Load(); latest != requestAt && !p.isWatching.Swap(true) {
		time.AfterFunc(p.timeout/2, p.checkSilence)
	}
}

// isSilent reports whether nothing has been received since the latest PING.
func (p *pinger) isSilent() bool { return p.conn.socket.lastReadAt.Load() < p.lastPingAt.Load() }

// sendPing sends a PING and waits for its acknowledgement.
func (p *pinger) sendPing(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	// net/http implements golang.org/x/net/http2.ClientConn.Ping with this request.
	_, err := p.conn.RoundTrip((&http.Request{Method: ":ping"}).WithContext(ctx)) //nolint:bodyclose // there is no response
	return err
}

// waitForSettings reports whether the server's SETTINGS frame has been processed. It
// is the first frame, so a PING's acknowledgement or a response follows it.
func (c *conn) waitForSettings() bool {
	return c.pinger.sendPing(c.firstResponse) == nil || c.hasResponded.Load()
}
