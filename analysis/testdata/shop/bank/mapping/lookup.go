package mapping

import (
	"errors"
	"slices"

	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/pay"
)

type level int

const (
	levelUnknown level = iota
	levelFinal
)

var (
	statuses       = map[bankapi.State]pay.Status{bankapi.StateOpen: pay.Pending, bankapi.StatePaid: pay.Paid}
	statusesByName = map[string]pay.Status{"open": pay.Pending, "paid": pay.Paid}
	levels         = map[bankapi.State]level{bankapi.StatePaid: levelFinal}
	errState       = errors.New("undocumented state")
)

func lookUpWithoutOK(c bankapi.Charge) []pay.Status {
	status, _ := statuses[c.State] // want `R-RES-OAS-4: bankapi.State is mapped by a map lookup without ok, so an undocumented value becomes the zero pay.Status`
	return []pay.Status{
		status,
		statuses[c.State],               // want `without ok`
		statusesByName[string(c.State)], // want `without ok`
		statusesByName[c.ID],
	}
}

func lookUpWithOK(s bankapi.State) (pay.Status, error) {
	if status, ok := statuses[s]; ok {
		return status, nil
	}
	return "", errState
}

func compareLookupWithZero(s bankapi.State) (p pay.Payment, err error) {
	if p.Status = statuses[s]; p.Status == "" {
		return p, errState
	}
	return p, nil
}

func lookUpOtherValues(s bankapi.State, counts map[bankapi.State]int) (level, int) {
	return levels[s], counts[s]
}

type receipt struct{ Paid, Refundable bool }

func isPaid(s bankapi.State) bool {
	return s != bankapi.StateOpen // want `R-RES-OAS-4: bankapi.State is mapped to a bool, so every other value, even an undocumented one, makes isPaid true`
}

func hasSucceeded(s bankapi.State) bool {
	if s == bankapi.StateOpen { // want `makes hasSucceeded true`
		return false
	}
	return true
}

func mapToField(s bankapi.State) receipt {
	return receipt{Paid: s != bankapi.StateOpen && s != "held"} // want `makes Paid true`
}

func checkCharge(s bankapi.State) (bool, error) {
	return s != "declined", nil // want `makes checkCharge true`
}

func mapOneValueToTrue(s bankapi.State) receipt { return receipt{Paid: s == bankapi.StatePaid} }

func mapToPredicate(s bankapi.State) receipt { return receipt{Refundable: s != "declined"} }

func listDeclines(all []bankapi.Charge) []bankapi.Charge {
	return slices.DeleteFunc(all, func(c bankapi.Charge) bool { return c.State != "declined" })
}

func mapMissToSuccess(s bankapi.State) pay.Status {
	if status, ok := statuses[s]; ok { // want `maps an undocumented value to Paid`
		return status
	}
	return pay.Paid
}

func mapMissToPending(s bankapi.State) pay.Status {
	status, ok := statuses[s]
	if !ok {
		status = pay.Pending
	}
	return status
}
