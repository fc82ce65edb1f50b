package queued

import (
	"context"
	"database/sql"
	"errors"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/webhook"

	"example.com/checkout/internal/core/payment"
)

// ParseEvent returns the payment that an event reports and its idempotency key, or "" to ignore the event.
type ParseEvent func(webhook.Event) (key string, p payment.Payment, err error)

// DefineInbox returns an inbox whose events resolve the gateway's charges.
func (g *Gateway) DefineInbox(q *durable.Queue, name string, parseEvent ParseEvent) *durable.Inbox {
	return durable.DefineInbox(q, durable.InboxSpec{
		Name: name,
		HandleEvent: func(ctx context.Context, _ *sql.Tx, event webhook.Event) error {
			key, p, err := parseEvent(event)
			if err != nil || key == "" {
				return err
			}
			if err := g.register.ResolveApplied(ctx, key, p); !errors.Is(err, fault.ErrNotFound) {
				return err
			}
			return nil // the charge was not submitted to this gateway
		},
	})
}
