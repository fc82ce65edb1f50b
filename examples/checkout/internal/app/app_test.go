package app_test

import (
	"context"
	"net"
	"net/http"
	"testing"

	"example.com/checkout/internal/app"
)

func TestShutdownWaitsForInFlightRequest(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	closed := make(chan struct{})
	stopped := make(chan error)
	go func() {
		stopped <- app.Serve(ctx, closeNotifyingListener{l, closed}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			stop()
			<-closed
			if r.Context().Err() == nil {
				w.WriteHeader(http.StatusCreated)
			}
		}))
	}()

	resp, err := http.Post("http://"+l.Addr().String(), "", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if err := <-stopped; err != nil || resp.StatusCode != http.StatusCreated {
		t.Errorf("the status is %d and Serve returned %v, expected 201 and nil", resp.StatusCode, err)
	}
}

type closeNotifyingListener struct {
	net.Listener
	closed chan struct{}
}

func (l closeNotifyingListener) Close() error {
	close(l.closed)
	return l.Listener.Close()
}
