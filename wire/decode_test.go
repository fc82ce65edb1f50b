package wire

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/wire/internal/codec"
)

type receipt struct {
	Name   *string           `json:"name,omitzero"`
	Amount *int64            `json:"amount,omitzero"`
	Refund *receipt          `json:"refund,omitzero"`
	Labels map[string]string `json:"labels,omitzero"`
}

func TestBodyIsNeverSilentlyAltered(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	for _, test := range []struct {
		format                      Format
		contentType, body, expected string
	}{
		{Form, form + "; charset=windows-1251", "name=\xe4%E0", `{"name":"да"}`},
		{Form, form, "\xff\xfen\x00a\x00m\x00e\x00=\x00a\x00b\x00", `{"name":"ab"}`},
		{Form, form, "\ufeffamount=5", `{"amount":5}`},
		{Form, form, "refund=5", "refund is not an object"},
		{JSON, "", "\ufeffnull", "the body is null"},
		{JSON, "", `""`, "the value is not an object"},
		{JSON, "", `[]`, `{}`},
		{XML, "", `<r><amount unit="cent">5</amount><refund> </refund></r>`, `{"amount":5,"refund":{}}`},
		{XML, "", `<r><amount><value>5</value></amount></r>`, "amount is not an integer"},
		{XML, "", `<r><name>not <b>yet</b> paid</name></r>`, "name is not a string"},
		{XML, "", `<r><refund>5</refund></r>`, "refund is not an object"},
		{XML, "", `<r><labels>a</labels></r>`, "labels is not an object"},
	} {
		var decoded receipt
		err := decodeBody(test.format, http.Header{"Content-Type": {test.contentType}}, []byte(test.body), reflect.ValueOf(&decoded).Elem(), codec.Options{})
		actual, _ := json.Marshal(decoded)
		if err != nil {
			actual = []byte(err.Error())
		}
		if !strings.HasPrefix(string(actual), test.expected) {
			t.Errorf("%q: actual %s, expected %s", test.body, actual, test.expected)
		}
	}
}

func TestEmptyArrayBodyLacksRequiredProperties(t *testing.T) {
	var decoded struct {
		ID *string `json:"id,omitzero" wire:"required,readonly"`
	}
	for _, body := range []string{"{}", "[]"} {
		if decodeBody(JSON, http.Header{}, []byte(body), reflect.ValueOf(&decoded).Elem(), codec.Options{}) == nil {
			t.Errorf("%s: expected an error, because id is required", body)
		}
	}
}
