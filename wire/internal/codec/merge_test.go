package codec_test

import (
	"reflect"
	"testing"

	"github.com/outguard-dev/outguard/wire/internal/codec"
)

func TestKeyReplacesEntriesInAnyLetterCase(t *testing.T) {
	body := map[string]string{"IdempotencyKey": "a", "idempotencyKey": "b", "note": "n"}
	actual, err := codec.EncodeJSON(reflect.ValueOf(body), codec.Wire, &codec.Key{Name: "IdempotencyKey", Value: "k"})
	if expected := `{"IdempotencyKey":"k","note":"n"}`; err != nil || string(actual) != expected {
		t.Errorf("actual %s, %v; expected %s", actual, err, expected)
	}
}
