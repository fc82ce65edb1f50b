package edge

import (
	"context"
	"net/http"

	"github.com/outguard-dev/outguard/problem"

	"example.com/shop/bank"
	"example.com/shop/helper"
	"example.com/shop/pay"
)

type writer = http.ResponseWriter

type Edge struct {
	*bank.Adapter
	port pay.Gateway
}

func (e *Edge) HandleError(w writer, r *http.Request, err error) {
	e.Refund(r.Context(), "1")                         // want `R-ERR-RETRY-X1: Adapter.Refund runs a verb in the edge's error handler`
	e.port.Get(r.Context(), "1")                       // want `R-ERR-RETRY-X1`
	refundPayment[int](r.Context(), e)                 // want `R-ERR-RETRY-X1`
	helper.RetryOperation(func() error { return nil }) // want `R-ERR-RETRY-X1: helper.RetryOperation retries at the edge`
	problem.Write(w, r, err)
}

func refundPayment[T any](ctx context.Context, e *Edge) { e.Refund(ctx, "1") }

func (e *Edge) RecoverPanic(w http.ResponseWriter, r *http.Request) {
	defer func() {
		if recover() != nil {
			e.Refund(r.Context(), "1") // want `R-ERR-RETRY-X1`
		}
	}()
}

func AddRetryMiddleware(next problem.HandlerFunc) problem.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) (err error) {
		for range 3 {
			if err = next(w, r); err == nil { // want `R-ERR-RETRY-X1: a loop retries at the edge`
				break
			}
		}
		return err
	}
}

func (e *Edge) HandleRefund(w http.ResponseWriter, r *http.Request) {
	if err := e.Refund(r.Context(), "1"); err != nil {
		problem.Write(w, r, err)
	}
}
