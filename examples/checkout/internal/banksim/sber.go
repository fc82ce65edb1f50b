package banksim

import (
	"cmp"

	"github.com/outguard-dev/outguard/guardtest"
)

type sberBank struct{ *ledger }

// sberForm has the fields of all three request bodies.
type sberForm struct {
	UserName, Password    string
	OrderID, OrderNumber  string
	Amount                int64
	Currency, Description string
}

// newSber builds a bank on a fake provider of sber.openapi.yaml.
func newSber(fake *guardtest.Provider) *Bank {
	bank := newBank("sber", fake)
	b := sberBank{&bank.ledger}
	requireLogin := func(respond func(sberForm) guardtest.Reply) func(guardtest.Request) guardtest.Reply {
		return newHandler(bank, func(_ guardtest.Request, form sberForm) guardtest.Reply {
			if form.UserName != sberUser || form.Password != sberPassword {
				return newSberErrorResponse("5", "access denied")
			}
			return respond(form)
		})
	}
	fake.Handle("register", requireLogin(b.registerOrder))
	fake.HandleRepeat("register", requireLogin(func(sberForm) guardtest.Reply { return sberDuplicateResponse }))
	fake.Handle("getOrderStatus", requireLogin(b.getOrderStatus))
	fake.Handle("refund", requireLogin(b.refundOrder))
	return bank
}

var (
	sberDuplicateResponse = newSberErrorResponse("1", "order number taken")
	sberCurrencies        = map[string]string{"643": "RUB", "978": "EUR"}
	sberCodes             = map[string]string{"RUB": "643", "EUR": "978"}
)

func (b sberBank) registerOrder(form sberForm) guardtest.Reply {
	if b.findChargeByKey(form.OrderNumber) != nil {
		return sberDuplicateResponse // a declined order keeps its number too
	}
	c := b.recordCharge(form.OrderNumber, chargeParams{form.Description, form.Amount, sberCurrencies[form.Currency]})
	if c.isDeclined() {
		return newSberErrorResponse("2", "declined")
	}
	return newSberOrderResponse(c, "charged")
}

func (b sberBank) getOrderStatus(form sberForm) guardtest.Reply {
	c := cmp.Or(b.findChargeByID(form.OrderID), b.findChargeByKey(form.OrderNumber))
	if c == nil {
		return newSberErrorResponse("6", "no such order")
	}
	return newSberOrderResponse(c, "found")
}

func (b sberBank) refundOrder(form sberForm) guardtest.Reply {
	c := b.findChargeByID(form.OrderID)
	if c == nil {
		return newSberErrorResponse("6", "no such order")
	}
	if !b.recordRefund(c, form.Amount, sberCurrencies[form.Currency]) {
		return newSberErrorResponse("8", "not refundable")
	}
	return guardtest.Reply{Body: map[string]string{"errorCode": "0"}, Note: "refunded"}
}

func newSberOrderResponse(c *charge, note string) guardtest.Reply {
	status := 2
	if c.isDeclined() {
		status = 6
	} else if c.refunded == c.amount {
		status = 4
	}
	return guardtest.Reply{Note: note, Body: map[string]any{"order": map[string]any{
		"orderId": c.id, "orderNumber": c.key, "orderStatus": status, "description": c.orderID,
		"amount": c.amount, "refundedAmount": c.refunded, "currency": sberCodes[c.currency],
	}}}
}

func newSberErrorResponse(code, message string) guardtest.Reply {
	body := map[string]string{"errorCode": code, "errorMessage": message}
	return guardtest.Reply{Body: body, Declined: true, Note: "error " + code + ": " + message}
}
