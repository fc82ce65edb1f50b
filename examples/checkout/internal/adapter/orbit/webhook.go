package orbit

import (
	"github.com/outguard-dev/outguard/webhook"
	"github.com/outguard-dev/outguard/wire"

	"example.com/checkout/internal/adapter/orbit/internal/orbitapi"
	"example.com/checkout/internal/core/payment"
)

// NewVerifier returns the verifier of Orbit's webhooks.
func NewVerifier(secret string) (*webhook.Verifier, error) {
	return webhook.NewVerifier("standard-webhooks", secret)
}

// ParseChargeEvent returns the payment that event reports, and the idempotency
// key of its request. The key is "" for an event of another type.
func ParseChargeEvent(event webhook.Event) (key string, p payment.Payment, err error) {
	if event.Type != "charge.captured" {
		return "", p, nil
	}
	data, err := wire.DecodeEvent[orbitapi.ChargeEventData](event.Body, "data")
	if err != nil {
		return "", p, err
	}
	p, err = toPayment(&data.Charge)
	return data.Key, p, err
}
