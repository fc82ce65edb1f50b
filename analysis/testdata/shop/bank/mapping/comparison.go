package mapping

import (
	"errors"

	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/pay"
)

func mapWithElse(s bankapi.State) pay.Status {
	if s == bankapi.StateOpen { // want `R-RES-OAS-4: bankapi.State is mapped by if, so every other value, even an undocumented one, becomes Paid`
		return pay.Pending
	}
	return pay.Paid
}

func mapWithInitialValue(c bankapi.Charge) pay.Payment {
	p := pay.Payment{Status: pay.Pending}
	if string(c.State) == "paid" { // want `is mapped by if`
		p.Status = pay.Paid
	}
	return p
}

func mapWithoutTag(s bankapi.State) (status pay.Status) {
	switch {
	case s != bankapi.StateOpen: // want `is mapped by if`
		status = pay.Paid
	default:
		status = pay.Pending
	}
	return status
}

func rejectOneValue(c bankapi.Charge) (pay.Payment, error) {
	if c.State == bankapi.StateOpen { // want `becomes Paid`
		return pay.Payment{}, pay.ErrDeclined
	}
	return pay.Payment{Status: pay.Paid}, nil
}

func mapEveryValue(s bankapi.State) (pay.Status, error) {
	if s == bankapi.StateOpen {
		return pay.Pending, nil
	} else if s == bankapi.StatePaid {
		return pay.Paid, nil
	}
	return pay.Pending, errors.New("undocumented state")
}

func requireOneValue(s bankapi.State) (pay.Status, error) {
	if s != bankapi.StatePaid {
		return "", errors.New("unexpected state")
	}
	return pay.Paid, nil
}

func delegateOtherValues(c bankapi.Charge) (pay.Status, error) {
	if c.State == bankapi.StateOpen {
		return pay.Pending, nil
	}
	return mapEveryValue(c.State)
}

func isFinal(c bankapi.Charge) bool { return c.State != bankapi.StateOpen }

func mapDefaultToSuccess(s bankapi.State) pay.Status {
	switch s { // want `maps an undocumented value to Paid`
	case bankapi.StateOpen:
		return pay.Pending
	case bankapi.StatePaid:
		return pay.Paid
	default:
		return pay.Paid
	}
}
