package mapping

import (
	"fmt"
	"strings"

	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/bank/internal/mapper"
	"example.com/shop/helper"
	"example.com/shop/pay"
)

type (
	state   = bankapi.State
	wrapper struct{ bankapi.Charge }
)

func castValues(c bankapi.Charge, w wrapper, n bankapi.NewCharge, d pay.Draft, s pay.Status) []any {
	text := string(c.State)
	return []any{
		pay.Status(c.State),           // want `R-RES-OAS-4: bankapi.State is cast to pay.Status`
		state(s),                      // want `R-RES-OAS-4: pay.Status is cast to bankapi.State`
		pay.Status(text),              // want `R-RES-OAS-4`
		pay.Status(w.State),           // want `R-RES-OAS-4`
		pay.Status(bankapi.StatePaid), // want `R-RES-OAS-4`
		pay.Status(strings.ToUpper(string(c.State))),  // want `R-RES-OAS-4`
		pay.Status(mapper.FormatState(c.State)),       // want `R-RES-OAS-4`
		helper.CastString[pay.Status](c.State),        // want `R-RES-OAS-4`
		func() pay.Status { return pay.Status(text) }, // want `R-RES-OAS-4`
		pay.Draft(n),             // want `R-RES-OAS-4: bankapi.NewCharge is cast to pay.Draft`
		(*bankapi.NewCharge)(&d), // want `R-RES-OAS-4`

		pay.Status(c.ID),
		bankapi.State("open"),
		fmt.Errorf("undocumented state %s", string(c.State)),
		pay.Draft{Amount: n.Amount, Note: n.Note},
	}
}

func switchOnEnums[T any](s state, w wrapper, domainStatus pay.Status) {
	switch s { // want `R-RES-OAS-4: the switch on bankapi.State has no case for StatePaid;`
	case bankapi.StateOpen:
	default:
	}
	func() {
		switch string(w.State) { // want `R-RES-OAS-4: .* has no default`
		case "open", "paid":
		}
	}()
	switch s {
	case bankapi.StateOpen, bankapi.StatePaid:
	default:
	}
	switch domainStatus {
	case pay.Paid:
	}
}
