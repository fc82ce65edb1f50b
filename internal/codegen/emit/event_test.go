package emit_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/courier"
	"github.com/outguard-dev/outguard/wire"
)

func TestParseWebhookEvent(t *testing.T) {
	for _, test := range []struct {
		eventType, body string
		expected        courier.WebhookEvent
		expectedError   string
	}{
		{"parcel.lost", `{"type":"parcel.lost","data":{"id":"p1","new":1}}`, courier.WebhookEvent{ParcelLost: &courier.ParcelChange{Type: "parcel.lost", Data: courier.Parcel{ID: "p1"}}}, ""},
		{"parcel.collected", `{"driver":"d1"}`, courier.WebhookEvent{OnPickup: &courier.OnPickupEvent{Driver: "d1"}}, ""},
		{"damage_claim", `{"amount":5,"action":"opened"}`, courier.WebhookEvent{DamageClaimOpened: &courier.DamageClaimOpenedEvent{Action: new(courier.DamageClaimOpenedEventActionOpened), Amount: new(int64(5))}}, ""},
		{"damage_claim", `{"action":"closed"}`, courier.WebhookEvent{DamageClaim: []byte(`{"action":"closed"}`)}, ""},
		{"parcel.weighed", `{"data":7}`, courier.WebhookEvent{}, ""},
		{"parcel.lost", `{"type":"parcel.lost","data":{}}`, courier.WebhookEvent{}, "decoding the event parcel.lost: data.id is required, but missing"},
		{"parcel.lost", `null`, courier.WebhookEvent{}, "the body is null"},
		{"damage_claim", `{"secret`, courier.WebhookEvent{}, "the body is not valid JSON"},
	} {
		actual, err := courier.ParseWebhookEvent(test.eventType, []byte(test.body))
		if diff := cmp.Diff(test.expected, actual); diff != "" {
			t.Errorf("%s:\n%s", test.body, diff)
		}
		checkEventError(t, test.body, err, test.expectedError)
	}
}

func TestDecodeEvent(t *testing.T) {
	for body, expectedError := range map[string]string{
		`{"object":1,"data":{"other":{"object":2},"object":{"total":7}}}`: "",
		`{"data":{"object":{}}}`:                 "decoding the event data.object: total is required, but missing",
		`{"data":{"object":{"total":"secret"}}}`: "total is not an integer",
		`{"data":{"object":null}}`:               "is null",
		`{"data":{},"object":{"total":7}}`:       "the property object is missing",
		`{"data":["object",{"total":7}]}`:        "the property object is missing",
		`{"data":{"object":secret`:               "not valid JSON",
		`{"data":{`:                              "not valid JSON",
		``:                                       "not valid JSON",
	} {
		invoice, err := wire.DecodeEvent[courier.Invoice]([]byte(body), "data", "object")
		if checkEventError(t, body, err, expectedError); err == nil && invoice.Total != 7 {
			t.Errorf("%s: decoded %+v", body, invoice)
		}
	}
}

func checkEventError(t *testing.T, body string, err error, expected string) {
	t.Helper()
	if (err == nil) != (expected == "") || err != nil && (!strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "secret") || fault.KindOf(err) != fault.Integration) {
		t.Errorf("%s: error %v, expected %q", body, err, expected)
	}
}
