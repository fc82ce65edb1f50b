package orbit

import (
	"fmt"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"

	"example.com/checkout/internal/adapter/orbit/internal/orbitapi"
	"example.com/checkout/internal/core/payment"
)

func toNewCharge(cmd payment.RegisterCommand) (orbitapi.NewCharge, error) {
	amount, err := toBankMoney(cmd.Amount)
	return orbitapi.NewCharge{Reference: cmd.OrderID, Amount: amount}, err
}

func toBankMoney(m payment.Money) (orbitapi.Money, error) {
	switch m.Currency {
	case payment.RUB:
		return orbitapi.Money{Value: m.Minor, Currency: orbitapi.CurrencyRUB}, nil
	case payment.EUR:
		return orbitapi.Money{Value: m.Minor, Currency: orbitapi.CurrencyEUR}, nil
	default:
		return orbitapi.Money{}, fault.Invalid("currency", "is not supported by this bank")
	}
}

func toPayment(charge *orbitapi.Charge) (payment.Payment, error) {
	status, err := toStatus(charge.State)
	if err != nil {
		return payment.Payment{}, err
	}
	amount, err := toMoney(charge.Amount)
	if err != nil {
		return payment.Payment{}, err
	}
	return payment.Payment{
		ID:       payment.ID(charge.ID),
		OrderID:  charge.Reference,
		Status:   status,
		Amount:   amount,
		Refunded: payment.Money{Minor: charge.Refunded, Currency: amount.Currency},
	}, nil
}

func toStatus(state orbitapi.ChargeState) (payment.Status, error) {
	switch state {
	case orbitapi.ChargeStateProcessing:
		return payment.Pending, nil
	case orbitapi.ChargeStateCaptured:
		return payment.Paid, nil
	case orbitapi.ChargeStateReturned:
		return payment.Refunded, nil
	default:
		return "", fmt.Errorf("orbit: undocumented charge state %q", state)
	}
}

func toMoney(m orbitapi.Money) (payment.Money, error) {
	switch m.Currency {
	case orbitapi.CurrencyRUB:
		return payment.Money{Minor: m.Value, Currency: payment.RUB}, nil
	case orbitapi.CurrencyEUR:
		return payment.Money{Minor: m.Value, Currency: payment.EUR}, nil
	default:
		return payment.Money{}, fmt.Errorf("orbit: undocumented currency %q", m.Currency)
	}
}

// toError maps a rejection to its domain error. Other errors, and rejections with an
// undocumented code, already have the correct kind and outcome.
func toError(err error) error {
	rejection, ok := outguard.ErrorBody[orbitapi.Rejection](err)
	if !ok || fault.KindOf(err) != fault.Domain {
		return err
	}
	switch rejection.Code {
	case orbitapi.RejectionCodeCardDeclined:
		return fmt.Errorf("%w: %w", payment.ErrDeclined, err)
	case orbitapi.RejectionCodeKeyReused:
		return fmt.Errorf("%w: %w", payment.ErrKeyReused, err)
	case orbitapi.RejectionCodeNotFound:
		return fmt.Errorf("%w: %w", payment.ErrNotFound, err)
	case orbitapi.RejectionCodeNotRefundable:
		return fmt.Errorf("%w: %w", payment.ErrNotRefundable, err)
	default:
		return err
	}
}
