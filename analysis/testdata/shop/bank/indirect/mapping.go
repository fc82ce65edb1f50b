package indirect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/pay"
)

func mapLowerCase(c *bankapi.Charge) pay.Status {
	switch strings.ToLower(string(c.State)) { // want `R-RES-OAS-4: .* no case for StateOpen`
	case "paid":
		return pay.Paid
	default:
		return pay.Unknown
	}
}

func mapByFallthrough(c *bankapi.Charge) pay.Status {
	switch c.State { // want `R-RES-OAS-4: .* an undocumented value to Paid`
	case bankapi.StateOpen:
		return pay.Pending
	default:
		fallthrough
	case bankapi.StatePaid:
		return pay.Paid
	}
}

func mapByInitialValue(c *bankapi.Charge) pay.Payment {
	p := pay.Payment{Status: pay.Paid}
	switch c.State { // want `R-RES-OAS-4: .* an undocumented value to Paid`
	case bankapi.StateOpen:
		p.Status = pay.Pending
	case bankapi.StatePaid:
	default:
	}
	return p
}

func mapWithErrorText(c *bankapi.Charge) (pay.Status, error) {
	switch c.State {
	case bankapi.StateOpen:
		return pay.Pending, nil
	case bankapi.StatePaid:
		return pay.Paid, nil
	default:
		return "", fmt.Errorf("state %q is neither %s nor %s", c.State, pay.Pending, pay.Paid)
	}
}

func mapByList(c *bankapi.Charge) pay.Status {
	if slices.Contains([]bankapi.State{bankapi.StateOpen}, c.State) { // want `R-RES-OAS-4: .* becomes Paid`
		return pay.Pending
	}
	return pay.Paid
}

func isOpen(state bankapi.State) bool { return state == bankapi.StateOpen }

func mapByPredicate(c *bankapi.Charge) pay.Status {
	if isOpen(c.State) { // want `R-RES-OAS-4: .* becomes Paid`
		return pay.Pending
	}
	return pay.Paid
}

var statuses = map[bankapi.State]pay.Status{bankapi.StateOpen: pay.Pending, bankapi.StatePaid: pay.Paid}

func mapWithDefaults(c *bankapi.Charge) (safe, unsafe pay.Status) {
	safe = cmp.Or(statuses[c.State], pay.Unknown)
	return safe, cmp.Or(statuses[c.State], pay.Paid) // want `R-RES-OAS-4: .* an undocumented value to Paid`
}
