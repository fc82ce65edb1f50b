package codec_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outguard-dev/outguard/wire/internal/codec"
)

// Response buffers are reused and small values share blocks, so aliasing would corrupt values.
func TestDecodedValuesDoNotAlias(t *testing.T) {
	type item struct {
		Tags   []string          `json:"tags"`
		Note   *string           `json:"note"`
		Number json.Number       `json:"number"`
		Raw    json.RawMessage   `json:"raw"`
		Bytes  []byte            `json:"bytes"`
		Map    map[string]string `json:"map"`
	}
	const text = `{"tags":["a","b\n"],"note":"c","number":1.50,"raw":[1],"bytes":"AQI=","map":{"k":"v"}}`
	var arena codec.Arena
	var actual [2]item
	for i := range actual {
		data := []byte(text)
		if err := arena.Decode(data, &actual[i], codec.Options{}); err != nil {
			t.Fatal(err)
		}
		clear(data)
		actual[i].Tags = append(actual[i].Tags, "more")
	}
	expected := item{[]string{"a", "b\n", "more"}, new("c"), "1.50", json.RawMessage("[1]"), []byte{1, 2}, map[string]string{"k": "v"}}
	if diff := cmp.Diff([2]item{expected, expected}, actual); diff != "" {
		t.Error(diff)
	}
}
