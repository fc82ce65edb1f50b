package wire

import (
	"net/http"
	"reflect"
	"testing"

	"github.com/outguard-dev/outguard/wire/internal/codec"
)

func TestDecodeUnquotedJSONString(t *testing.T) {
	for body, expected := range map[string]string{"pay_1": "pay_1", `"pay_1"`: "pay_1", `""`: "", "": "error", "\r\n": "error", "null": "error"} {
		var actual string
		if decodeBody(JSON, http.Header{}, []byte(body), reflect.ValueOf(&actual).Elem(), codec.Options{}) != nil {
			actual = "error"
		}
		if actual != expected {
			t.Errorf("%q: actual %q, expected %q", body, actual, expected)
		}
	}
}
