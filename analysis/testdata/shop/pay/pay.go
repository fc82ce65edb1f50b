// Package pay is the core.
package pay

import (
	"context"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

type Gateway interface {
	Charge(ctx context.Context, cmd Command) (Payment, error)
	Get(ctx context.Context, id string) (Payment, error)
	Refund(ctx context.Context, id string) error
}

// Store has no adapter that runs verbs.
type Store interface {
	Save(ctx context.Context, p Payment) error
	Next(ctx context.Context) (Command, error)
}

type Command struct {
	Key, Order string
	Amount     int64
	At         time.Time
}

type Payment struct {
	ID, Next string
	Status   Status
}

type Status string

const (
	Pending Status = "pending"
	Paid    Status = "paid"
)

type Draft struct {
	Amount int64
	Note   string
}

var (
	ErrDeclined = fault.New(fault.Domain, "declined")
	ErrNotFound = fault.New(fault.Domain, "not found")
)

// The statuses that only the application stores.
const (
	Failed  Status = "failed"
	Unknown Status = "unknown"
)

var ErrUnavailable = fault.New(fault.Integration, "unavailable")

// Orders has no adapter that runs verbs.
type Orders interface {
	SetStatus(ctx context.Context, id string, status Status) error
	MarkFailed(ctx context.Context, id string, cause error) error
}

func IsRejected(err error) bool { return fault.KindOf(err).IsRejection() }

func IsTransient(err error) bool { return fault.KindOf(err) == fault.Integration }

// CardError is a rejection.
type CardError struct{ Cause error }

func (e *CardError) Error() string    { return "card error" }
func (e *CardError) Unwrap() error    { return e.Cause }
func (e *CardError) Kind() fault.Kind { return fault.Domain }
