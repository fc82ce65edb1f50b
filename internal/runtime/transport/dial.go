package transport

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"
)

const maxHeaderBytes = 1 << 20

// ErrProxyAuthRequired means that the proxy rejected a tunnel with status 407.
var ErrProxyAuthRequired = errors.New("the proxy returned 407 Proxy Authentication Required")

type origin struct{ scheme, host string }

// connKey is the context key that passes the conn being dialled through net/http.
type connKey struct{}

type dialer struct {
	transport      *http.Transport
	connectTimeout time.Duration
}

func newDialer(config Config) dialer {
	dial := config.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			c := ctx.Value(connKey{}).(*conn)
			ctx, cancel := context.WithTimeout(ctx, config.ConnectTimeout)
			defer cancel()
			raw, err := dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			c.socket = &socket{Conn: raw, conn: c}
			return c.socket, nil
		},
		OnProxyConnectResponse: checkConnectResponse,
		TLSClientConfig:        config.TLS.Clone(),
		TLSHandshakeTimeout:    config.ConnectTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		// No SendPingTimeout: it pings idle connections, and its timer keeps each broken
		// connection in memory until it fires. See ping.go.
		ForceAttemptHTTP2: true,
	}
	if config.Proxy != nil {
		transport.Proxy = func(req *http.Request) (*url.URL, error) {
			req.URL = &req.Context().Value(connKey{}).(*conn).originURL // with its port, for NO_PROXY
			return config.Proxy(req)
		}
	}
	return dialer{transport, config.ConnectTimeout}
}

// checkConnectResponse keeps the status of a failed CONNECT. net/http would return only
// the proxy's reason phrase, which may be any text.
func checkConnectResponse(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
	switch resp.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusProxyAuthRequired:
		return ErrProxyAuthRequired
	default:
		return fmt.Errorf("the proxy returned %d to CONNECT", resp.StatusCode)
	}
}

// dialConn returns a new connection, reserved for one request.
func (d dialer) dialConn(ctx context.Context, target origin, history *closeHistory) (*conn, error) {
	c := newConn(target, history, d.connectTimeout)
	const phaseCount = 3 // the TCP connection, a proxy tunnel and the TLS handshake
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, connKey{}, c), phaseCount*d.connectTimeout)
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		TLSHandshakeDone: func(state tls.ConnectionState, _ error) { c.multiplexed = state.NegotiatedProtocol == "h2" },
	})
	var err error
	if c.ClientConn, err = d.transport.NewClientConn(ctx, target.scheme, net.JoinHostPort(c.originURL.Hostname(), c.originURL.Port())); err != nil {
		return nil, err
	}
	if err := c.Reserve(); err != nil {
		_ = c.Close()
		return nil, err
	}
	c.refCount.Store(1)
	c.used.Store(true)
	c.lastUsedAt.Store(c.getAge())
	return c, nil
}

// socket is the net.Conn of a conn. It records the traffic, and reports its closure.
type socket struct {
	net.Conn
	conn                    *conn
	bytesWritten, bytesRead atomic.Int64
	lastReadAt              atomicDuration // as an age of conn
	isClosed                atomic.Bool
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if n > 0 {
		s.bytesRead.Add(int64(n))
		s.lastReadAt.Store(s.conn.getAge())
	}
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	// Count before writing, so that a write in progress is never reported as 0 bytes.
	s.bytesWritten.Add(int64(len(p)))
	n, err := s.Conn.Write(p)
	if n < len(p) {
		s.bytesWritten.Add(int64(n - len(p)))
	}
	return n, err
}

// ReadFrom receives a request body from cleartext HTTP/1.1. It sends a body that is in memory
// with one write, where io.Copy would copy it and write every 32 KiB.
func (s *socket) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		if body, ok := limited.R.(*bytes.Reader); ok && int64(body.Len()) <= limited.N {
			n, err := body.WriteTo(s)
			limited.N -= n
			return n, err
		}
	}
	return io.Copy(struct{ io.Writer }{s}, r) // the struct hides this method
}

// Close is also called by net/http, with its locks held, as soon as the server closes.
func (s *socket) Close() error {
	if c := s.conn; !s.isClosed.Swap(true) && c.hasResponded.Load() && !c.retired.Load() {
		c.history.recordIdleClose(c.getIdleTime())
	}
	return s.Conn.Close()
}
