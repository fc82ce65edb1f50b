package fake

import (
	"context"
	"net"
	"sync"
	"syscall"
)

// Dialer connects an in-process client to a Server, so that a rule can refuse
// connections by count or at a rate.
type Dialer struct {
	Server *Server

	mu         sync.Mutex
	openConns  map[net.Conn]bool
	localAddrs map[string]bool
}

// Dial connects to the server, unless a Refuse rule matches the connection.
func (d *Dialer) Dial(ctx context.Context) (net.Conn, error) {
	if d.Server.provider.shouldRefuseConnection() {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", d.Server.addr)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.openConns == nil {
		d.openConns, d.localAddrs = map[net.Conn]bool{}, map[string]bool{}
	}
	d.openConns[conn], d.localAddrs[conn.LocalAddr().String()] = true, true
	return trackedConn{conn, d}, nil
}

// OwnsConnection reports whether exchange arrived on a connection that d opened.
func (d *Dialer) OwnsConnection(exchange Exchange) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.localAddrs[exchange.RemoteAddr]
}

// CloseConnections closes the open connections, so that the next request must dial.
func (d *Dialer) CloseConnections() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for conn := range d.openConns {
		_ = conn.Close()
	}
	clear(d.openConns)
}

type trackedConn struct {
	net.Conn
	dialer *Dialer
}

func (c trackedConn) Close() error {
	c.dialer.mu.Lock()
	delete(c.dialer.openConns, c.Conn)
	c.dialer.mu.Unlock()
	return c.Conn.Close()
}
