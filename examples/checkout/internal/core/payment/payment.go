package payment

// ID is the bank's identifier for a payment.
type ID string

// Payment is one charge for an order.
type Payment struct {
	ID       ID
	OrderID  string
	Status   Status
	Amount   Money
	Refunded Money
}

// Status is the state of a payment.
type Status string

// The statuses. A payment that is refunded in part is still Paid.
const (
	Pending  Status = "pending"
	Paid     Status = "paid"
	Refunded Status = "refunded"
	Declined Status = "declined"
)

// Money is a whole number of a currency's minor units: kopecks or cents.
type Money struct {
	Minor    int64
	Currency Currency
}

// Currency is an ISO 4217 code.
type Currency string

// The supported currencies.
const (
	RUB Currency = "RUB"
	EUR Currency = "EUR"
)
