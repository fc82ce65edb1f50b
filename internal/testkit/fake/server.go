package fake

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

// Server serves a Provider on a TCP port.
type Server struct {
	addr         string
	provider     *Provider
	ctx          context.Context // canceled when the server stops, which ends every Hang
	stop         context.CancelCauseFunc
	portClosures chan time.Duration
	done         sync.WaitGroup
}

// Listen serves p at a TCP address until [Server.Close].
func Listen(p *Provider, addr string) (*Server, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	s := &Server{addr: listener.Addr().String(), provider: p, portClosures: make(chan time.Duration, 1)}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	p.mu.Lock()
	p.closePort = func(d time.Duration) {
		select {
		case s.portClosures <- d:
		default: // the port is already closing
		}
	}
	for _, r := range p.rules {
		if r.closesPort() {
			p.closePort(r.For)
		}
	}
	p.mu.Unlock()
	s.done.Go(func() { s.stop(s.runListenLoop(listener)) })
	return s, nil
}

// Addr returns the host and port.
func (s *Server) Addr() string { return s.addr }

// Done returns a channel that is closed when the server stops. If it failed, Close returns the error.
func (s *Server) Done() <-chan struct{} { return s.ctx.Done() }

// Close ends every Hang, waits for the other requests, and releases the port.
func (s *Server) Close() error {
	s.provider.stopWebhooks()
	s.stop(nil)
	s.done.Wait()
	if err := context.Cause(s.ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (s *Server) runListenLoop(listener net.Listener) error {
	for {
		closedFor, err := s.serveUntilClosed(listener)
		if err != nil {
			return err
		}
		select {
		case <-s.ctx.Done():
			return nil
		case <-time.After(closedFor):
		}
		if listener, err = net.Listen("tcp", s.addr); err != nil {
			return fmt.Errorf("reopening the port after the fault refuse: %w", err)
		}
	}
}

// serveUntilClosed serves until the port must close, and returns how long it must stay closed.
func (s *Server) serveUntilClosed(listener net.Listener) (closedFor time.Duration, err error) {
	ctx, endHangs := context.WithCancel(s.ctx)
	defer endHangs()
	var mu sync.Mutex
	unused := map[net.Conn]bool{} // connections that have sent nothing, which Shutdown would wait for
	server := &http.Server{
		Handler:           s.provider,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: time.Minute,
		ConnState: func(conn net.Conn, state http.ConnState) {
			mu.Lock()
			defer mu.Unlock()
			if delete(unused, conn); state == http.StateNew {
				unused[conn] = true
			}
		},
	}
	server.RegisterOnShutdown(func() {
		mu.Lock()
		defer mu.Unlock()
		for conn := range unused {
			_ = conn.Close()
		}
	})
	serveErr := make(chan error, 1)
	go func() { serveErr <- server.Serve(listener) }()
	select {
	case err = <-serveErr:
	case closedFor = <-s.portClosures:
	case <-ctx.Done():
	}
	endHangs()
	shutdownCtx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = server.Shutdown(shutdownCtx) // Close ends the requests that outlast the grace period
	_ = server.Close()
	if err == nil {
		<-serveErr //nolint:errcheck // always ErrServerClosed
	}
	return closedFor, err
}
