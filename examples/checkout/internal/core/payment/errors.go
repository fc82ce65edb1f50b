package payment

import "github.com/outguard-dev/outguard/fault"

// A bank's rejections. Each means that no money moved, and is never retried.
var (
	ErrDeclined      = fault.New(fault.Domain, "the card was declined")
	ErrNotFound      = fault.NotFound("there is no such payment")
	ErrNotRefundable = fault.New(fault.Domain, "the payment does not have that much left to refund")
	ErrKeyReused     = fault.Conflict("the key belongs to a different payment")
)

// OrderTooLargeError rejects an order above the limit for its currency.
type OrderTooLargeError struct{ Limit Money }

func (OrderTooLargeError) Error() string { return "the order is above the limit" }

// Kind classifies the error as a rejection by a business rule.
func (OrderTooLargeError) Kind() fault.Kind { return fault.Domain }

// Problem adds the limit to the error response.
func (e OrderTooLargeError) Problem() (typeURI, title string, extensions map[string]any) {
	return "https://example.com/problems/order-too-large", "Order too large", map[string]any{"limit": e.Limit.Minor}
}
