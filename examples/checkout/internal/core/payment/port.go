// Package payment is the service's core: its business rules, and the port through which
// it calls a bank. It does not depend on HTTP or on any bank's API.
package payment

import "context"

// Gateway is the port to one bank. When a method fails, fault.OutcomeOf(err)
// reports whether money moved.
type Gateway interface {
	// Register charges the customer. A repeat of the command charges nothing
	// more, and returns the same payment.
	Register(ctx context.Context, cmd RegisterCommand) (Payment, error)
	// GetStatus returns the bank's current state of a payment.
	GetStatus(ctx context.Context, id ID) (Payment, error)
	// Refund returns money to the customer. The bank has no key for it, so each call is a
	// new refund: after an unknown outcome, call GetStatus before retrying.
	Refund(ctx context.Context, cmd RefundCommand) error
}

// RegisterCommand requests the payment of an order.
type RegisterCommand struct {
	OrderID string
	Amount  Money
	// Key identifies this payment attempt. The client chooses it, and resends the same
	// key until it gets a definite outcome.
	Key string
}

// RefundCommand requests a full or partial refund of a payment.
type RefundCommand struct {
	PaymentID ID
	Amount    Money
	// Key identifies the refund in a durable gateway. It is not sent to the bank.
	Key string
}
