package outguard_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
)

const relayRoundTrip = 40 * time.Millisecond

// relay is a network path with a round-trip time of relayRoundTrip.
type relay struct {
	dialUpstream func() (net.Conn, error)

	mu    sync.Mutex
	links []*relayLink
}

// relayLink is one connection through a relay.
type relayLink struct {
	client, upstream net.Conn
	isDropping       atomic.Bool
	isClientClosed   atomic.Bool
}

func newRelay(t *testing.T, dialUpstream func() (net.Conn, error)) *relay {
	r := &relay{dialUpstream: dialUpstream}
	t.Cleanup(func() {
		time.Sleep(10 * relayRoundTrip) // dials in progress
		for _, link := range r.getLinks() {
			_, _ = link.client.Close(), link.upstream.Close()
		}
		time.Sleep(2 * relayRoundTrip) // packets in transit
	})
	return r
}

func (r *relay) dialRelay(context.Context, string, string) (net.Conn, error) {
	time.Sleep(relayRoundTrip)
	upstream, err := r.dialUpstream()
	if err != nil {
		return nil, err
	}
	local, remote := net.Pipe()
	link := &relayLink{client: remote, upstream: upstream}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.links = append(r.links, link)
	go link.forwardPackets(link.client, link.upstream)
	go link.forwardPackets(link.upstream, link.client)
	return local, nil
}

func (r *relay) getLinks() []*relayLink {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.links)
}

// dropPackets makes the existing connections silent. Later connections are not affected.
func (r *relay) dropPackets() {
	for _, link := range r.getLinks() {
		link.isDropping.Store(true)
	}
}

// closeUpstreams closes the server's end of each connection, as a restart does.
func (r *relay) closeUpstreams() {
	for _, link := range r.getLinks() {
		_ = link.upstream.Close()
	}
}

func (l *relayLink) forwardPackets(source, destination net.Conn) {
	type packet struct {
		data      []byte // nil for the end of the stream
		arrivesAt time.Time
	}
	queue := make(chan packet, 1024)
	defer close(queue)
	go func() {
		for p := range queue {
			switch time.Sleep(time.Until(p.arrivesAt)); {
			case l.isDropping.Load():
			case p.data == nil:
				_ = destination.Close()
			default:
				_, _ = destination.Write(p.data)
			}
		}
	}()
	buffer := make([]byte, 16<<10)
	for {
		n, err := source.Read(buffer)
		if err != nil {
			if source == l.client {
				l.isClientClosed.Store(true)
			}
			queue <- packet{nil, time.Now().Add(relayRoundTrip / 2)}
			return
		}
		queue <- packet{slices.Clone(buffer[:n]), time.Now().Add(relayRoundTrip / 2)}
	}
}

// pipeListener is an in-memory net.Listener, so that its server can use synctest's clock.
type pipeListener struct {
	conns  chan net.Conn
	closed context.Context
	cancel context.CancelFunc
}

func (l pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

func (l pipeListener) Close() error { l.cancel(); return nil }
func (pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 443} }

func (l pipeListener) dialPipe() (net.Conn, error) {
	local, remote := net.Pipe()
	select {
	case l.conns <- remote:
		return local, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

// relayedBank is a bank that is reached with TLS through a relay.
type relayedBank struct {
	*bank
	*relay
	certificate *x509.Certificate
}

// startRelayedBank starts a bank in memory. It uses HTTP/2 if config.HTTP2 is set.
func startRelayedBank(t *testing.T, config *http.Server, script ...step) relayedBank {
	b := &bank{script: script, keys: map[string]bool{}}
	listener := pipeListener{conns: make(chan net.Conn)}
	listener.closed, listener.cancel = context.WithCancel(context.Background())
	config.Handler, config.ErrorLog = b, log.New(io.Discard, "", 0)
	server := &httptest.Server{Listener: listener, Config: config, EnableHTTP2: config.HTTP2 != nil}
	server.StartTLS()
	t.Cleanup(server.Close)
	b.url = server.URL
	return relayedBank{b, newRelay(t, listener.dialPipe), server.Certificate()}
}

func (b relayedBank) getTLSConfig() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(b.certificate)
	return &tls.Config{RootCAs: roots}
}

// newDefaultClient returns a client with the default policies.
func (b relayedBank) newDefaultClient(t *testing.T) client {
	b.dial = b.dialRelay
	return b.newClient(t, outguard.Settings{TLS: b.getTLSConfig()})
}
