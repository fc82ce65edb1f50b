package guardtest_test

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/guardtest/internal/bankapi"
	"github.com/outguard-dev/outguard/wire"
)

type Price[T any] struct {
	Key, Currency string
	AmountMinor   int64
	Total         T
}

type pricePort[T any] struct {
	orders  *orderPort
	convert func(Price[T]) (bankapi.NewCharge, error)
}

func (p pricePort[T]) Send(ctx context.Context, price Price[T]) (Payment, error) {
	req, err := p.convert(price)
	if err != nil {
		return Payment{}, fault.Invalid("amount", err.Error())
	}
	req.Currency = &price.Currency
	return p.orders.createCharge(ctx, price.Key, req)
}

// checkConversion drills convert, and expects a failure that contains message or, if that is empty, none.
func checkConversion[T any](t *testing.T, name, message string, total T, convert func(Price[T]) (bankapi.NewCharge, error)) {
	t.Run(name, func(t *testing.T) {
		build := func(p *guardtest.Provider) (pricePort[T], error) {
			orders, err := newOrderBuilder(nil)(p)
			return pricePort[T]{orders, convert}, err
		}
		calls := guardtest.Calls[pricePort[T]]{"Send": func(ctx context.Context, p pricePort[T]) (any, error) {
			return p.Send(ctx, Price[T]{"order-1", "EUR", 2500, total})
		}}
		// Each test uses one of the command's two amounts, and needs no fault.
		actual := guardtest.CollectFailures(t, build, calls, guardtest.SkipScenario("Send/commands/two amounts"), guardtest.SkipScenario("Send/createCharge"),
			guardtest.SkipScenario("retry in the next second"))
		if message != "" {
			assertFailure(t, actual, message)
		} else if actual != "" {
			t.Error(actual)
		}
	})
}

func TestMinorUnitConversions(t *testing.T) {
	checkFormat := func(name, message string, format func(units int64, currency string) (string, error)) {
		checkConversion(t, name, message, false, func(p Price[bool]) (bankapi.NewCharge, error) {
			total, err := format(p.AmountMinor, p.Currency)
			return bankapi.NewCharge{Amount: 1, Total: &total}, err
		})
	}
	checkFormat("by the currency's scale", "", wire.FormatMinorUnits)
	checkFormat("with no leading zero", "1905 was sent as 19.5", func(units int64, _ string) (string, error) { return fmt.Sprint(units/100, ".", units%100), nil })
	checkFormat("with a constant scale", "1999 JPY was sent as 19.99", func(units int64, _ string) (string, error) { return wire.FormatMinorUnits(units, "EUR") })
	checkFormat("with no three-decimal currencies", "1999 KWD was sent as 19.99", func(units int64, currency string) (string, error) {
		if currency != "JPY" {
			currency = "EUR"
		}
		return wire.FormatMinorUnits(units, currency)
	})
	checkFormat("as major units", "5000 was sent as 5000.00", func(units int64, _ string) (string, error) { return fmt.Sprint(units, ".00"), nil })
}

func TestMajorUnitConversions(t *testing.T) {
	checkConversion(t, "a rounded float", "", 25.0, func(p Price[float64]) (bankapi.NewCharge, error) {
		return bankapi.NewCharge{Amount: int64(math.Round(p.Total * 100))}, nil
	})
	checkConversion(t, "a truncated float", "19.99 was sent as 1998", 25.0, func(p Price[float64]) (bankapi.NewCharge, error) {
		return bankapi.NewCharge{Amount: int64(p.Total * 100)}, nil
	})
	checkConversion(t, "a decimal parsed as a float", "19.99 was sent as 1998", "25.00", func(p Price[string]) (bankapi.NewCharge, error) {
		total, err := strconv.ParseFloat(p.Total, 64)
		return bankapi.NewCharge{Amount: int64(total * 100)}, err
	})
}

func TestTruncatedResultAmountIsReported(t *testing.T) {
	t.Parallel()
	build := func(p *guardtest.Provider) (*orderPort, error) {
		p.Reply("createPayout", bankapi.Payout{ID: "po_1", Amount: 2500, Status: bankapi.PayoutStatusSucceeded})
		return newOrderBuilder(newPayoutWithMapper(func(payout *bankapi.Payout) (Payment, error) {
			payout.Amount = int64(float64(float64(payout.Amount)/100) * 100)
			return mapPayout(payout)
		}))(p)
	}
	assertFailure(t, guardtest.CollectFailures(t, build, orderCalls), "confirmed the amount 1999, but the result has 1998 in Amount")
}
