package payment

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/outguard-dev/outguard/fault"
)

// orderLimits holds the largest order in each currency, in minor units.
var orderLimits = map[Currency]int64{RUB: 500_000_00, EUR: 5_000_00}

// Service validates each request before it calls the bank.
type Service struct{ bank Gateway }

// NewService returns the service that pays through bank.
func NewService(bank Gateway) *Service { return &Service{bank} }

// Register pays for an order.
func (s *Service) Register(ctx context.Context, cmd RegisterCommand) (Payment, error) {
	err := errors.Join(checkName("key", cmd.Key), checkName("orderId", cmd.OrderID), checkMoney(cmd.Amount))
	if err != nil {
		return Payment{}, err
	}
	if limit := orderLimits[cmd.Amount.Currency]; cmd.Amount.Minor > limit {
		return Payment{}, OrderTooLargeError{Limit: Money{limit, cmd.Amount.Currency}}
	}
	return s.bank.Register(ctx, cmd)
}

// GetStatus returns a payment.
func (s *Service) GetStatus(ctx context.Context, id ID) (Payment, error) {
	if err := checkID(id); err != nil {
		return Payment{}, err
	}
	return s.bank.GetStatus(ctx, id)
}

// Refund refunds all or part of a payment.
func (s *Service) Refund(ctx context.Context, cmd RefundCommand) error {
	if err := errors.Join(checkID(cmd.PaymentID), checkMoney(cmd.Amount)); err != nil {
		return err
	}
	return s.bank.Refund(ctx, cmd)
}

// namePattern matches the identifiers that every bank accepts, including a UUID.
var namePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,36}$`)

func checkName(field, name string) error {
	if !namePattern.MatchString(name) {
		return fault.Invalid(field, "must be 1 to 36 letters, digits, - or _")
	}
	return nil
}

// checkID accepts a name, which may follow the name of its bank and a colon.
func checkID(id ID) error {
	bank, name, hasBank := strings.Cut(string(id), ":")
	if hasBank && namePattern.MatchString(bank) {
		return checkName("id", name)
	}
	return checkName("id", string(id))
}

func checkMoney(m Money) error {
	var errs []error
	if m.Minor <= 0 {
		errs = append(errs, fault.Invalid("amount", "must be above 0"))
	}
	if _, ok := orderLimits[m.Currency]; !ok {
		errs = append(errs, fault.Invalid("currency", "must be RUB or EUR"))
	}
	return errors.Join(errs...)
}
