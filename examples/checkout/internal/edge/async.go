package edge

import (
	"context"
	"net/http"
	"strings"

	"example.com/checkout/internal/core/payment"
)

// Queue is a gateway whose writes may be resolved later and queried by ticket.
type Queue interface {
	payment.Gateway
	GetChargeResult(ctx context.Context, ticket string) (payment.Payment, error)
	GetRefundResult(ctx context.Context, ticket string) error
}

// selectWriteService returns the durable service only if the client accepts a 202 with
// Prefer: respond-async (RFC 7240), because a durable write may be applied after the response.
func (h handlers) selectWriteService(r *http.Request) *payment.Service {
	if strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Prefer"), ",")), "respond-async") {
		return payment.NewService(h.queue)
	}
	return h.payments
}

// getChargeResult responds with 202 while the charge is pending.
func (h handlers) getChargeResult(w http.ResponseWriter, r *http.Request) error {
	p, err := h.queue.GetChargeResult(r.Context(), r.PathValue("ticket"))
	if err != nil {
		return err
	}
	return writePayment(w, http.StatusOK, toView(p))
}

func (h handlers) getRefundResult(w http.ResponseWriter, r *http.Request) error {
	if err := h.queue.GetRefundResult(r.Context(), r.PathValue("ticket")); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
