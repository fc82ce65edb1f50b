package soak

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	keyHeader = "Idempotency-Key"
	// drainTimeout is how long connections are still read after the last call has returned.
	drainTimeout = 500 * time.Millisecond
)

// provider serves cleartext HTTP/1.1 and HTTP/2 over TLS. It implements both at the
// wire level, so that it can inject protocol faults. It handles every request that it
// reads, even if the client has disconnected.
type provider struct {
	Config
	ledger    *ledger
	endpoints [protocolCount]endpoint
	tls       *tls.Config

	draining context.Context
	stop     context.CancelFunc
	active   sync.WaitGroup
}

// endpoint is what a client needs to reach the provider.
type endpoint struct {
	url string
	tls *tls.Config
}

func startProvider(config Config, l *ledger) (*provider, error) {
	server, client, err := newTLSConfigs()
	if err != nil {
		return nil, err
	}
	p := &provider{Config: config, ledger: l, tls: server}
	p.draining, p.stop = context.WithCancel(context.Background())
	for proto, serve := range [protocolCount]func(*net.TCPConn){http1: p.serveHTTP1, http2TLS: p.serveHTTP2} {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback})
		if err != nil {
			p.drainRequests()
			return nil, err
		}
		scheme := [protocolCount]string{http1: "http://", http2TLS: "https://"}[proto]
		p.endpoints[proto] = endpoint{url: scheme + listener.Addr().String(), tls: client}
		p.active.Go(func() { p.acceptConnections(listener, serve) })
	}
	return p, nil
}

func (p *provider) acceptConnections(listener *net.TCPListener, serve func(*net.TCPConn)) {
	defer listener.Close()
	p.setDeadlineOnDrain(listener.SetDeadline)
	for {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		p.active.Go(func() {
			defer conn.Close()
			defer p.setDeadlineOnDrain(conn.SetDeadline)()
			serve(conn)
		})
	}
}

func (p *provider) setDeadlineOnDrain(setDeadline func(time.Time) error) (stop func() bool) {
	return context.AfterFunc(p.draining, func() { _ = setDeadline(time.Now().Add(drainTimeout)) })
}

// drainRequests returns when every request that was sent has been read and handled.
func (p *provider) drainRequests() {
	p.stop()
	p.active.Wait()
}

// peer is the client's end of one request.
type peer interface {
	writeResponse(response)
	closeConnection(reset bool) // closes the whole connection
}

type response struct {
	status         int
	location, body string
	truncated      bool // send only the first half of the body
}

func (r response) getSentBody() string {
	if r.truncated {
		return r.body[:len(r.body)/2]
	}
	return r.body
}

// serverRequest is one request that the provider has received.
type serverRequest struct {
	order
	provider *provider
	peer     peer
	key      uint32
	fault    *injectedFault
}

var (
	keyInUse     = &injectedFault{handle: respondWithStatus(http.StatusConflict)}
	unknownOrder = &injectedFault{handle: respondWithStatus(http.StatusNotFound)}
)

func (p *provider) receiveRequest(sender peer, path, key string) *serverRequest {
	received := &serverRequest{provider: p, peer: sender, fault: unknownOrder}
	id, err := parseOrderID(path)
	if err != nil || id < 0 || id >= p.Calls {
		return received
	}
	if received.order = newOrder(p.Seed, id); received.keyed {
		received.key = computeChecksum(key)
	}
	n, running := p.ledger.recordRequest(id, received.key)
	if received.fault = received.getFault(n); running {
		received.fault = keyInUse
	}
	return received
}

func (p *provider) serveHTTP1(conn *net.TCPConn) {
	for in := bufio.NewReader(conn); ; {
		req, err := http.ReadRequest(in)
		if err != nil {
			return
		}
		received := p.receiveRequest(socket{conn}, req.URL.Path, req.Header.Get(keyHeader))
		if !received.fault.onHeaders {
			if _, err := io.Copy(io.Discard, req.Body); err != nil {
				return
			}
		}
		// A write may continue after its response, while the connection serves the next request.
		p.active.Go(func() { received.fault.handle(received) })
		if received.fault.onHeaders {
			_, _ = io.Copy(io.Discard, in)
			return
		}
	}
}

// socket is an HTTP/1.1 peer.
type socket struct{ conn *net.TCPConn }

func (s socket) writeResponse(r response) {
	_, _ = fmt.Fprintf(s.conn, "HTTP/1.1 %d %s\r\nLocation: %s\r\nContent-Length: %d\r\n\r\n%s",
		r.status, http.StatusText(r.status), r.location, len(r.body), r.getSentBody())
	if r.truncated {
		s.closeConnection(false)
	}
}

func (s socket) closeConnection(reset bool) {
	if reset {
		_ = s.conn.SetLinger(0)
	}
	_ = s.conn.Close()
}

var loopback = net.IPv4(127, 0, 0, 1)

// newTLSConfigs returns the TLS configurations of the provider and of its clients, with a self-signed certificate.
func newTLSConfigs() (server, client *tls.Config, err error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{IPAddresses: []net.IP{loopback}, NotAfter: time.Now().Add(24 * time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, nil, err
	}
	cert, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(cert)
	// A run performs thousands of handshakes, so it uses the fastest curve.
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, NextProtos: []string{"h2"}},
		&tls.Config{RootCAs: roots, CurvePreferences: []tls.CurveID{tls.X25519}}, nil
}
