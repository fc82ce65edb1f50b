package sber

import (
	"errors"
	"fmt"

	"github.com/outguard-dev/outguard/fault"

	"example.com/checkout/internal/adapter/sber/internal/sberapi"
	"example.com/checkout/internal/core/payment"
)

func toRegisterRequest(login Login, cmd payment.RegisterCommand) (sberapi.RegisterRequest, error) {
	currency, err := toBankCurrency(cmd.Amount.Currency)
	return sberapi.RegisterRequest{
		UserName:    login.User,
		Password:    login.Password,
		Amount:      cmd.Amount.Minor,
		Currency:    currency,
		Description: cmd.OrderID,
	}, err
}

func toRefundRequest(login Login, cmd payment.RefundCommand) (sberapi.RefundRequest, error) {
	currency, err := toBankCurrency(cmd.Amount.Currency)
	return sberapi.RefundRequest{
		UserName: login.User,
		Password: login.Password,
		OrderID:  string(cmd.PaymentID),
		Amount:   cmd.Amount.Minor,
		Currency: currency,
	}, err
}

func newStatusRequestByID(login Login, id payment.ID) sberapi.StatusRequest {
	return sberapi.StatusRequest{UserName: login.User, Password: login.Password, OrderID: new(string(id))}
}

func newStatusRequestByNumber(login Login, number string) sberapi.StatusRequest {
	return sberapi.StatusRequest{UserName: login.User, Password: login.Password, OrderNumber: &number}
}

func toPayment(order *sberapi.Order) (payment.Payment, error) {
	if order == nil {
		// The response has no error code either, so the outcome is unknown.
		return payment.Payment{}, fault.InDoubt(errors.New("sber: the response has neither an order nor an error"))
	}
	status, err := toStatus(order.OrderStatus)
	if err != nil {
		return payment.Payment{}, err
	}
	currency, err := toCurrency(order.Currency)
	if err != nil {
		return payment.Payment{}, err
	}
	return payment.Payment{
		ID:       payment.ID(order.OrderID),
		OrderID:  order.Description,
		Status:   status,
		Amount:   payment.Money{Minor: order.Amount, Currency: currency},
		Refunded: payment.Money{Minor: order.RefundedAmount, Currency: currency},
	}, nil
}

func toStatus(status sberapi.OrderStatus) (payment.Status, error) {
	switch status {
	case sberapi.OrderStatus0:
		return payment.Pending, nil
	case sberapi.OrderStatus2:
		return payment.Paid, nil
	case sberapi.OrderStatus4:
		return payment.Refunded, nil
	case sberapi.OrderStatus6:
		return payment.Declined, nil
	default:
		return "", fmt.Errorf("sber: undocumented order status %d", status)
	}
}

func toCurrency(currency sberapi.Currency) (payment.Currency, error) {
	switch currency {
	case sberapi.Currency643:
		return payment.RUB, nil
	case sberapi.Currency978:
		return payment.EUR, nil
	default:
		return "", fmt.Errorf("sber: undocumented currency %q", currency)
	}
}

func toBankCurrency(currency payment.Currency) (sberapi.Currency, error) {
	switch currency {
	case payment.RUB:
		return sberapi.Currency643, nil
	case payment.EUR:
		return sberapi.Currency978, nil
	default:
		return "", fault.Invalid("currency", "is not supported by this bank")
	}
}

var (
	errBadOrderNumber = fault.New(fault.Integration, "sber: the order number is taken or malformed")
	errSystem         = fault.New(fault.Integration, "sber: system error")
	errAccessDenied   = fmt.Errorf("sber: %w", fault.ErrCredentials)
)

// toError returns nil for a success.
func toError(code *sberapi.ErrorCode) error {
	if code == nil {
		return nil
	}
	switch *code {
	case sberapi.ErrorCode0:
		return nil
	case sberapi.ErrorCode1:
		return errBadOrderNumber
	case sberapi.ErrorCode2:
		return payment.ErrDeclined
	case sberapi.ErrorCode5:
		return errAccessDenied
	case sberapi.ErrorCode6:
		return payment.ErrNotFound
	case sberapi.ErrorCode7:
		return errSystem
	case sberapi.ErrorCode8:
		return payment.ErrNotRefundable
	default:
		return fmt.Errorf("sber: undocumented error code %q", *code)
	}
}
