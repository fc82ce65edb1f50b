// Package transport sends an HTTP request at most once, and reports whether the
// server may have processed a request that failed.
//
// http.Transport.RoundTrip resends a request when a reused HTTP/1.1 connection
// drops or an HTTP/2 peer resets the stream with PROTOCOL_ERROR, although neither
// proves that the server did not process it. For a request with no body the resend
// cannot be disabled, and the error that caused it is discarded. http.ClientConn
// never resends, so this package implements its own pool of ClientConns.
package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// Config describes the connections of a Transport.
type Config struct {
	ConnectTimeout time.Duration
	TLS            *tls.Config
	Proxy          func(*http.Request) (*url.URL, error)
	Dial           func(ctx context.Context, network, address string) (net.Conn, error)
}

// Transport sends requests over HTTP/1.1 and HTTP/2.
type Transport struct{ pool pool }

// NewTransport returns a transport with no connections.
func NewTransport(config Config) *Transport {
	return &Transport{pool{dialer: newDialer(config), hosts: map[origin]*hostPool{}}}
}

// Delivery is the delivery status of a failed request.
type Delivery uint8

const (
	// Sent means that the server may have processed the request.
	Sent Delivery = iota
	// Unprocessed means that the request had a connection, but the protocol proves
	// that the server did not process it: no byte was written, the stream was reset
	// with REFUSED_STREAM, or its ID was above the last stream ID of a GOAWAY.
	Unprocessed
	// Unconnected means that no connection was established.
	Unconnected
	// Invalid means that the request's URL or headers are invalid, so it was not sent.
	Invalid
)

var errInvalidURL = errors.New("the request URL is not an absolute http or https URL")

// SendRequest sends req at most once. The Delivery is meaningful only with an error.
func (t *Transport) SendRequest(req *http.Request) (*http.Response, Delivery, error) {
	target := origin{req.URL.Scheme, req.URL.Host}
	if target.host == "" || target.scheme != "http" && target.scheme != "https" {
		return nil, Invalid, errInvalidURL
	}
	c, err := t.pool.reserveConn(req.Context(), target)
	if err != nil {
		return nil, Unconnected, err
	}
	defer c.releaseRef()
	written, read := c.socket.bytesWritten.Load(), c.socket.bytesRead.Load()
	sentAt := c.getAge()
	idleTime, wasReused := c.beginRequest(sentAt), c.hasResponded.Load()
	resp, err := c.RoundTrip(req)
	if err == nil {
		c.trackResponse(resp)
		return resp, Sent, nil
	}
	c.lastUsedAt.Store(c.getAge())
	delivery := c.classifyDelivery(err, written)
	switch ctx := req.Context(); {
	case c.multiplexed && c.socket.bytesRead.Load() == read && isDeadlineExceeded(ctx):
		// The network path may be down, and each further write on c would be in doubt.
		c.closeGracefully()
	case wasReused && ctx.Err() == nil && c.Err() != nil && c.getAge()-sentAt < lossWindow:
		c.history.recordIdleClose(idleTime) // the request may have crossed the server's close
	}
	if delivery == Sent && (wasReused || c.multiplexed) {
		err = c.correlateFailure(req.Context(), err, sentAt)
	}
	return nil, delivery, err
}

// classifyDelivery returns the Delivery of a request that failed with err. written
// is the number of bytes that had been written to c before the request.
func (c *conn) classifyDelivery(err error, written int64) Delivery {
	switch {
	case strings.HasPrefix(err.Error(), "http: invalid header "):
		return Invalid
	case unprocessedPattern.MatchString(err.Error()):
		return Unprocessed
	case !c.multiplexed && c.socket.bytesWritten.Load() == written:
		// HTTP/1.1 returns an error only after its writer has stopped.
		return Unprocessed
	default:
		return Sent
	}
}

func isDeadlineExceeded(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ok && !time.Now().Before(deadline)
}

// unprocessedPattern matches net/http's unexported errors for a request that the
// server cannot have processed. If Go rewords one, such requests are reported as
// Sent, which is safe.
var unprocessedPattern = regexp.MustCompile(`^(http: server closed idle connection` +
	`|http2: client conn (not usable|could not be established)` +
	`|http2: Transport received (Server's graceful shutdown GOAWAY|GOAWAY from server ErrCode:\w+)` +
	`|stream error: stream ID \d+; REFUSED_STREAM; received from peer)$`)

// RoundTrip implements [http.RoundTripper]. It is SendRequest without the Delivery.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, _, err := t.SendRequest(req)
	if err != nil && req.Body != nil {
		_ = req.Body.Close()
	}
	return resp, err
}

// Close closes each connection once it is idle. A later request dials again.
func (t *Transport) Close() { t.pool.closeConns() }
