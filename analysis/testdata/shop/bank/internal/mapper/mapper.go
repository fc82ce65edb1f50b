// Package mapper may export generated types: only its adapter can import it.
package mapper

import (
	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/pay"
)

func ConvertPayment(c *bankapi.Charge, err error) (pay.Payment, error) {
	if err != nil {
		return pay.Payment{}, err
	}
	return pay.Payment{ID: c.ID, Next: c.Next}, nil
}

func FormatState(state bankapi.State) string { return string(state) }

type Page struct{ Charges []*bankapi.Charge }
