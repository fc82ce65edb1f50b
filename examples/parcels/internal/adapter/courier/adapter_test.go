package courier

import (
	"context"
	"reflect"
	"testing"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"

	"example.com/parcels/internal/adapter/courier/internal/courierapi"
	"example.com/parcels/internal/core/shipping"
)

var order = shipping.Order{
	Speed:     shipping.SpeedExpress,
	Sender:    shipping.Party{Name: "Warehouse", Company: "Shop", Address: shipping.Address{Lines: []string{"Dock 1"}, City: "Ghent", PostalCode: "9000", Country: "BE"}},
	Recipient: shipping.Party{Name: "Reception", Email: "desk@example.com", Address: shipping.Address{Lines: []string{"Gate 2"}, City: "Bern", Region: "BE", PostalCode: "3000", Country: "CH"}},
	Parcels:   []shipping.Parcel{{Grams: 900, LengthMM: 300, WidthMM: 200, HeightMM: 100, Fragile: true, Insured: &shipping.Money{MinorUnits: 5000, Currency: "EUR"}}},
	Customs: &shipping.Customs{Invoice: "7", Items: []shipping.Item{
		{Description: "Teapot", TariffCode: "6911", Origin: "PT", Quantity: 1, Value: shipping.Money{MinorUnits: 4500, Currency: "EUR"}},
	}},
}

func buildGateway(p *guardtest.Provider) (shipping.Gateway, error) { return New(p.Config()) }

func TestDrill(t *testing.T) {
	guardtest.Drill(t, buildGateway, guardtest.Calls[shipping.Gateway]{
		"Book": func(ctx context.Context, g shipping.Gateway) (any, error) { return g.Book(ctx, "order-7", order) },
	})
}

func TestOrderRoundTripsThroughMapper(t *testing.T) {
	b, err := toBooking(order)
	if err != nil || b.Service != courierapi.ServiceNextDay || b.Sender.Phone != nil {
		t.Fatalf("toBooking returned %+v, %v", b, err)
	}
	actual, err := toShipment(courierapi.Shipment{
		State: courierapi.StateInTransit, Service: b.Service, Sender: b.Sender, Recipient: b.Recipient, Parcels: b.Parcels, Customs: b.Customs,
	})
	if expected := (shipping.Shipment{Order: order, Status: shipping.StatusUnderWay}); err != nil || !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual   %+v, %v\nexpected %+v", actual, err, expected)
	}
}

func TestUndocumentedEnumValuesAreErrors(t *testing.T) {
	p := guardtest.Serve(t)
	gateway, err := buildGateway(p)
	if err != nil {
		t.Fatal(err)
	}
	invalidOrder := order
	invalidOrder.Speed = "undocumented"
	if _, err := gateway.Book(t.Context(), "order-7", invalidOrder); fault.KindOf(err) != fault.Validation || len(p.Requests()) > 0 {
		t.Errorf("in a command: %v", err)
	}
	p.Inject(guardtest.Rule{Fault: guardtest.UnlistedEnum})
	if _, err := gateway.Book(t.Context(), "order-7", order); fault.KindOf(err) != fault.Integration || fault.OutcomeOf(err) != fault.Applied {
		t.Errorf("in a response: %v", err)
	}
}
