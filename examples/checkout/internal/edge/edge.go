// Package edge is the service's HTTP API. Its handlers return their errors, and
// package problem converts each to a status code, a problem document and one log line.
package edge

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/problem"

	"example.com/checkout/internal/core/payment"
)

const maxBodyBytes = 4 << 10

// MountRoutes serves one bank's payments under /{bank}/payments.
func MountRoutes(mux *http.ServeMux, bank string, payments *payment.Service, queue Queue) {
	h := handlers{payments, queue}
	mux.Handle("POST /"+bank+"/payments", problem.HandlerFunc(h.registerPayment))
	mux.Handle("GET /"+bank+"/payments/{id}", problem.HandlerFunc(h.getStatus))
	mux.Handle("POST /"+bank+"/payments/{id}/refunds", problem.HandlerFunc(h.refundPayment))
	mux.Handle("GET /"+bank+"/tickets/payments/{ticket}", problem.HandlerFunc(h.getChargeResult))
	mux.Handle("GET /"+bank+"/tickets/refunds/{ticket}", problem.HandlerFunc(h.getRefundResult))
}

type handlers struct {
	payments *payment.Service
	queue    Queue
}

func (h handlers) registerPayment(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		OrderID  string           `json:"orderId"`
		Amount   int64            `json:"amount"`
		Currency payment.Currency `json:"currency"`
	}
	if err := decodeBody(w, r, &body); err != nil {
		return err
	}
	p, err := h.selectWriteService(r).Register(r.Context(), payment.RegisterCommand{
		OrderID: body.OrderID,
		Amount:  payment.Money{Minor: body.Amount, Currency: body.Currency},
		Key:     r.Header.Get("Idempotency-Key"),
	})
	if err != nil {
		return err
	}
	return writePayment(w, http.StatusCreated, toView(p))
}

func (h handlers) getStatus(w http.ResponseWriter, r *http.Request) error {
	ctx, report := outguard.Watch(r.Context())
	p, err := h.payments.GetStatus(ctx, payment.ID(r.PathValue("id")))
	if err != nil {
		return err
	}
	view := toView(p)
	view.Stale = report.Fallback() != nil
	return writePayment(w, http.StatusOK, view)
}

func (h handlers) refundPayment(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Amount   int64            `json:"amount"`
		Currency payment.Currency `json:"currency"`
	}
	if err := decodeBody(w, r, &body); err != nil {
		return err
	}
	err := h.selectWriteService(r).Refund(r.Context(), payment.RefundCommand{
		PaymentID: payment.ID(r.PathValue("id")),
		Amount:    payment.Money{Minor: body.Amount, Currency: body.Currency},
		Key:       r.Header.Get("Idempotency-Key"),
	})
	if err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// paymentView is a payment as clients see it. Amounts are in minor units.
type paymentView struct {
	ID       payment.ID       `json:"id"`
	OrderID  string           `json:"orderId"`
	Status   payment.Status   `json:"status"`
	Amount   int64            `json:"amount"`
	Refunded int64            `json:"refunded"`
	Currency payment.Currency `json:"currency"`
	// Stale is true if the bank did not respond and this is the last known state.
	Stale bool `json:"stale,omitzero"`
}

func toView(p payment.Payment) paymentView {
	return paymentView{
		ID: p.ID, OrderID: p.OrderID, Status: p.Status,
		Amount: p.Amount.Minor, Refunded: p.Refunded.Minor, Currency: p.Amount.Currency,
	}
}

func decodeBody(w http.ResponseWriter, r *http.Request, target any) error {
	err := json.UnmarshalRead(http.MaxBytesReader(w, r.Body, maxBodyBytes), target, json.RejectUnknownMembers(true))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fault.Invalid("body", fmt.Sprintf("must be at most %d bytes", maxBodyBytes))
	}
	if e, ok := errors.AsType[*json.SemanticError](err); ok && e.JSONPointer != "" {
		return fault.Invalid(e.JSONPointer.LastToken(), "is unknown or has the wrong type")
	}
	if err != nil {
		return fault.Invalid("body", "must be one JSON object")
	}
	return nil
}

func writePayment(w http.ResponseWriter, status int, view paymentView) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return json.MarshalWrite(w, view)
}
