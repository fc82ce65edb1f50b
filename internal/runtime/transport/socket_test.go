package transport_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/outguard-dev/outguard/internal/runtime/transport"
)

type countingConn struct {
	net.Conn
	writeCount *atomic.Int32
}

func (c countingConn) Write(p []byte) (int, error) {
	c.writeCount.Add(1)
	return c.Conn.Write(p)
}

func TestLargeBodyInMemoryTakesOneWrite(t *testing.T) {
	body := bytes.Repeat([]byte("0123456789"), 100_000)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if actual, err := io.ReadAll(r.Body); err != nil || !bytes.Equal(actual, body) {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	var writeCount atomic.Int32
	pool := newTransport(t, server, transport.Config{Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return countingConn{conn, &writeCount}, err
	}})
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	resp, _, err := pool.SendRequest(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	// The first write has the header and the start of the body.
	if resp.StatusCode != http.StatusOK || writeCount.Load() > 2 {
		t.Errorf("actual status %d after %d writes, expected 200 after at most 2", resp.StatusCode, writeCount.Load())
	}
}
