package banksim

import (
	"fmt"
	"slices"
)

// Entry is one money transfer.
type Entry struct {
	Kind     string // "charge" or "refund"
	OrderID  string
	Amount   int64
	Currency string
}

func (e Entry) String() string {
	return fmt.Sprintf("%s %s %d.%02d %s", e.Kind, e.OrderID, e.Amount/100, e.Amount%100, e.Currency)
}

// chargeParams are the parameters of a merchant's charge request.
type chargeParams struct {
	orderID  string
	amount   int64
	currency string
}

// isDeclined reports whether the card is declined, which happens for an amount that ends in 51.
func (params chargeParams) isDeclined() bool { return params.amount%100 == 51 }

type charge struct {
	chargeParams
	id, key  string
	refunded int64
}

type ledger struct {
	prefix  string
	charges []*charge
	entries []Entry
}

// recordCharge records a charge, and adds a ledger entry unless the card is declined.
func (l *ledger) recordCharge(key string, params chargeParams) *charge {
	c := &charge{chargeParams: params, key: key, id: fmt.Sprintf("%s-%d", l.prefix, len(l.charges)+1)}
	l.charges = append(l.charges, c)
	if !params.isDeclined() {
		l.entries = append(l.entries, Entry{"charge", params.orderID, params.amount, params.currency})
	}
	return c
}

func (l *ledger) recordRefund(c *charge, amount int64, currency string) (ok bool) {
	if c.isDeclined() || currency != c.currency || amount <= 0 || amount > c.amount-c.refunded {
		return false
	}
	c.refunded += amount
	l.entries = append(l.entries, Entry{"refund", c.orderID, amount, currency})
	return true
}

func (l *ledger) findChargeByID(id string) *charge {
	return l.findCharge(func(c *charge) bool { return c.id == id })
}

func (l *ledger) findChargeByKey(key string) *charge {
	return l.findCharge(func(c *charge) bool { return c.key == key })
}

func (l *ledger) findCharge(match func(*charge) bool) *charge {
	if i := slices.IndexFunc(l.charges, match); i >= 0 {
		return l.charges[i]
	}
	return nil
}
