package transport_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/outguard-dev/outguard/internal/runtime/transport"
)

func sendRequest(t *testing.T, pool *transport.Transport, method, url, body string) (transport.Delivery, error) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Idempotency-Key", "k") // makes http.Transport treat the request as replayable
	if body != "" {
		req.Body, req.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	}
	resp, delivery, err := pool.SendRequest(req)
	if err == nil {
		_, _ = io.Copy(io.Discard, resp.Body)
		_ = resp.Body.Close()
	}
	return delivery, err
}

func newTransport(t *testing.T, server *httptest.Server, config transport.Config) *transport.Transport {
	config.ConnectTimeout = 5 * time.Second
	config.TLS = server.Client().Transport.(*http.Transport).TLSClientConfig
	pool := transport.NewTransport(config)
	t.Cleanup(func() {
		pool.Close()
		server.CloseClientConnections()
		server.Close()
	})
	return pool
}

func runWithEachBody(t *testing.T, test func(t *testing.T, body string)) {
	t.Run("with a body", func(t *testing.T) { test(t, "10 EUR") })
	t.Run("without a body", func(t *testing.T) { test(t, "") })
}

func TestHTTP1NeverReplays(t *testing.T) {
	runWithEachBody(t, func(t *testing.T, body string) {
		for _, startServer := range []func(http.Handler) *httptest.Server{httptest.NewServer, httptest.NewTLSServer} {
			for _, method := range []string{http.MethodPost, http.MethodDelete, http.MethodGet} {
				var dropped atomic.Int32
				barrier := make(chan struct{})
				server := startServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
					if r.URL.Path == "/drop" {
						dropped.Add(1)
						panic(http.ErrAbortHandler)
					}
					select { // two at a time, so that two connections are left idle
					case barrier <- struct{}{}:
					case <-barrier:
					}
				}))
				pool := newTransport(t, server, transport.Config{})
				done := make(chan struct{})
				go func() {
					defer close(done)
					_, _ = sendRequest(t, pool, http.MethodGet, server.URL, "")
				}()
				_, _ = sendRequest(t, pool, http.MethodGet, server.URL, "")
				<-done

				delivery, err := sendRequest(t, pool, method, server.URL+"/drop", body)
				server.Close()
				if err == nil || delivery != transport.Sent || dropped.Load() != 1 {
					t.Errorf("%s arrived %d times; delivery %d, error %v", method, dropped.Load(), delivery, err)
				}
			}
		}
	})
}

// brokenConn fails every write while broken is set, like a connection that was reset.
type brokenConn struct {
	net.Conn
	broken *atomic.Bool
}

func (c brokenConn) Write(p []byte) (int, error) {
	if c.broken.Load() {
		return 0, syscall.EPIPE
	}
	return c.Conn.Write(p)
}

func TestNothingWrittenIsUnprocessed(t *testing.T) {
	runWithEachBody(t, func(t *testing.T, body string) {
		for _, startServer := range []func(http.Handler) *httptest.Server{httptest.NewServer, httptest.NewTLSServer} {
			var broken atomic.Bool
			server := startServer(http.NotFoundHandler())
			pool := newTransport(t, server, transport.Config{Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := new(net.Dialer).DialContext(ctx, network, address)
				return brokenConn{conn, &broken}, err
			}})
			_, _ = sendRequest(t, pool, http.MethodGet, server.URL, "")
			broken.Store(true)
			if delivery, err := sendRequest(t, pool, http.MethodPost, server.URL, body); err == nil || delivery != transport.Unprocessed {
				t.Errorf("delivery %d, error %v", delivery, err)
			}
		}
	})
}

func TestPostWithoutBodySendsContentLength(t *testing.T) {
	for _, h2 := range []bool{false, true} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if length := r.Header.Get("Content-Length"); length != "0" || r.ProtoAtLeast(2, 0) != h2 {
				t.Errorf("%s has the Content-Length %q", r.Proto, length)
			}
		}))
		server.EnableHTTP2 = h2
		server.StartTLS()
		if _, err := sendRequest(t, newTransport(t, server, transport.Config{}), http.MethodPost, server.URL, ""); err != nil {
			t.Error(err)
		}
	}
}

// serveFrames is a minimal HTTP/2 server that handles its second request with fail.
func serveFrames(conn *tls.Conn, requests *atomic.Int32, fail func(f *http2.Framer, stream uint32) (keepServing bool)) {
	_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
	f := http2.NewFramer(conn, conn)
	_ = f.WriteSettings()
	for {
		frame, err := f.ReadFrame()
		if err != nil {
			return
		}
		if endable, ok := frame.(interface{ StreamEnded() bool }); !ok || !endable.StreamEnded() {
			continue
		}
		stream := frame.Header().StreamID
		if requests.Add(1) == 2 {
			if !fail(f, stream) {
				return
			}
			continue
		}
		var block bytes.Buffer
		_ = hpack.NewEncoder(&block).WriteField(hpack.HeaderField{Name: ":status", Value: "200"})
		_ = f.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: block.Bytes(), EndHeaders: true, EndStream: true})
	}
}

func TestHTTP2NeverReplaysAndReportsDelivery(t *testing.T) {
	resetStream := func(code http2.ErrCode) func(*http2.Framer, uint32) bool {
		return func(f *http2.Framer, stream uint32) bool { return f.WriteRSTStream(stream, code) == nil }
	}
	for name, test := range map[string]struct {
		fail     func(*http2.Framer, uint32) bool
		expected transport.Delivery
	}{
		"REFUSED_STREAM": {resetStream(http2.ErrCodeRefusedStream), transport.Unprocessed},
		"PROTOCOL_ERROR": {resetStream(http2.ErrCodeProtocol), transport.Sent},
		"INTERNAL_ERROR": {resetStream(http2.ErrCodeInternal), transport.Sent},
		"dropped":        {func(*http2.Framer, uint32) bool { return false }, transport.Sent},
		"GOAWAY below the stream": {func(f *http2.Framer, stream uint32) bool {
			return f.WriteGoAway(stream-2, http2.ErrCodeNo, nil) == nil
		}, transport.Unprocessed},
		"GOAWAY at the stream": {func(f *http2.Framer, stream uint32) bool {
			_ = f.WriteGoAway(stream, http2.ErrCodeNo, []byte("http: server closed idle connection"))
			return false
		}, transport.Sent},
	} {
		t.Run(name, func(t *testing.T) {
			runWithEachBody(t, func(t *testing.T, body string) {
				var requests atomic.Int32
				server := httptest.NewUnstartedServer(nil)
				server.EnableHTTP2 = true
				server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
					"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) { serveFrames(conn, &requests, test.fail) },
				}
				server.StartTLS()
				pool := newTransport(t, server, transport.Config{})
				if _, err := sendRequest(t, pool, http.MethodGet, server.URL, ""); err != nil {
					t.Fatal(err)
				}
				if delivery, err := sendRequest(t, pool, http.MethodPost, server.URL, body); err == nil || delivery != test.expected {
					t.Errorf("delivery %d, expected %d; error %v", delivery, test.expected, err)
				}
				if _, err := sendRequest(t, pool, http.MethodGet, server.URL, ""); err != nil || requests.Load() != 3 {
					t.Errorf("the server received %d requests, expected 3; error %v", requests.Load(), err)
				}
			})
		})
	}
}

// startCountingServer starts a TLS server that counts its connections.
func startCountingServer(h2 bool, handler http.HandlerFunc) (*httptest.Server, *atomic.Int32) {
	server, connCount := httptest.NewUnstartedServer(handler), new(atomic.Int32)
	server.EnableHTTP2 = h2
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connCount.Add(1)
		}
	}
	server.StartTLS()
	return server, connCount
}

func TestConnectionsAreSharedAndReused(t *testing.T) {
	const callers = 8
	for h2, expected := range map[bool]int32{false: callers, true: 1} {
		var arrived sync.WaitGroup
		server, connCount := startCountingServer(h2, func(http.ResponseWriter, *http.Request) {
			arrived.Done()
			arrived.Wait()
		})
		pool := newTransport(t, server, transport.Config{})
		for range 3 {
			arrived.Add(callers)
			var group sync.WaitGroup
			for range callers {
				group.Go(func() {
					if _, err := sendRequest(t, pool, http.MethodGet, server.URL, ""); err != nil {
						t.Error(err)
					}
				})
			}
			group.Wait()
		}
		if actual := connCount.Load(); actual != expected {
			t.Errorf("HTTP/2 %v: opened %d connections, expected %d", h2, actual, expected)
		}
	}
}

func TestIdleConnectionIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		closed := make(chan time.Time)
		pool := transport.NewTransport(transport.Config{ConnectTimeout: time.Second, Dial: func(context.Context, string, string) (net.Conn, error) {
			clientConn, serverConn := net.Pipe()
			go func() {
				r := bufio.NewReader(serverConn)
				for _, err := http.ReadRequest(r); err == nil; _, err = http.ReadRequest(r) {
					_, _ = io.WriteString(serverConn, "HTTP/1.1 204 No Content\r\n\r\n")
				}
				closed <- time.Now()
			}()
			return clientConn, nil
		}})
		for range 10 {
			time.Sleep(10 * time.Second)
			if _, err := sendRequest(t, pool, http.MethodGet, "http://127.0.0.1", ""); err != nil {
				t.Fatal(err)
			}
		}
		last := time.Now()
		if idle := (<-closed).Sub(last); idle < 12*time.Second || idle > 24*time.Second {
			t.Errorf("closed after %v idle, expected 12s to 24s", idle)
		}
	})
}

func TestCloseKeepsResponseInFlight(t *testing.T) {
	for _, h2 := range []bool{false, true} {
		var pool atomic.Pointer[transport.Transport]
		server, _ := startCountingServer(h2, func(w http.ResponseWriter, _ *http.Request) {
			pool.Load().Close()
			w.WriteHeader(http.StatusNoContent)
		})
		pool.Store(newTransport(t, server, transport.Config{}))
		for range 20 {
			if _, err := sendRequest(t, pool.Load(), http.MethodPost, server.URL, ""); err != nil {
				t.Fatalf("HTTP/2 %v: %v", h2, err)
			}
		}
	}
}

// blackholeConn discards writes while dropping is set, like a network path that is down.
type blackholeConn struct {
	net.Conn
	dropping *atomic.Bool
}

func (c blackholeConn) Write(p []byte) (int, error) {
	if c.dropping.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestUnresponsiveHTTP2ConnectionIsRetired(t *testing.T) {
	var dropping atomic.Bool
	server, connCount := startCountingServer(true, func(http.ResponseWriter, *http.Request) {})
	pool := newTransport(t, server, transport.Config{Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if dropping.Load() {
			return conn, err
		}
		return blackholeConn{conn, &dropping}, err
	}})
	sendWithTimeout := func(timeout time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		req, _ := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
		resp, err := pool.RoundTrip(req)
		if err == nil {
			_ = resp.Body.Close()
		}
		return err
	}
	if err := sendWithTimeout(time.Minute); err != nil {
		t.Fatal(err)
	}
	dropping.Store(true)
	// The first request may still read the server's last frames, so send a second.
	if sendWithTimeout(50*time.Millisecond) != nil {
		_ = sendWithTimeout(50 * time.Millisecond)
	}
	if err := sendWithTimeout(5 * time.Second); err != nil || connCount.Load() < 2 {
		t.Errorf("opened %d connections; error %v", connCount.Load(), err)
	}
}
