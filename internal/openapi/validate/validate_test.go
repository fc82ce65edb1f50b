package validate

import (
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

func TestCheck(t *testing.T) {
	text, number := &model.Scalar{}, &model.Scalar{Kind: model.Number}
	order := &model.Struct{Closed: true, Fields: []*model.Field{
		{WireName: "id", Type: text, Required: true, ReadOnly: true},
		{WireName: "lines", Type: &model.List{Elem: &model.Map{Elem: number}, MaxItems: 1}},
		{WireName: "note", Type: &model.Nullable{Elem: text}},
	}}
	either := &model.Union{Variants: []*model.Variant{{Type: &model.Struct{}}, {Type: order, Tags: []string{"x"}}}}
	tagged := &model.Union{Discriminator: "note", Variants: either.Variants}
	for _, c := range []struct {
		rules           Rules
		t               model.Type
		value, expected string
	}{
		{Rules{}, order, `{"note":null}`, ""},
		{Rules{Response: true}, order, `{}`, "id is missing"},
		{Rules{Exact: true}, order, `{"id":"1"}`, "id is not sent in this direction"},
		{Rules{}, order, `{"lines":[{"a":"1"}]}`, "lines.0.a must be a number"},
		{Rules{}, order, `{"lines":[{},{}]}`, "lines must have at most 1 items"},
		{Rules{}, order, `{"nite":1}`, "nite is not a declared property"},
		{Rules{}, either, `{}`, ""},
		{Rules{Exact: true}, either, `{}`, "the value matches several variants"},
		{Rules{}, either, `1`, "the value matches no variant"},
		{Rules{}, tagged, `{"note":"y"}`, "note does not name a variant"},
		{Rules{}, tagged, `{"note":"x","id":1}`, "id must be a string"},
		{Rules{}, &model.Scalar{Kind: model.Int32}, `2147483648`, "the value must be a 32-bit integer"},
		{Rules{}, &model.Scalar{Kind: model.Number, MultipleOf: "0.01"}, `19.99`, ""},
		{Rules{}, &model.Scalar{Kind: model.Number, MultipleOf: "0.01"}, `19.999`, "the value must be a multiple of 0.01"},
		{Rules{}, &model.Scalar{Kind: model.Number, Min: "0", ExclusiveMin: true}, `0`, "the value must be above 0"},
		{Rules{}, &model.Scalar{Kind: model.Number, Max: "1"}, `1e-999999`, "the value has too many digits"},
		{Rules{}, &model.Scalar{MaxLength: 2}, `"éé"`, ""},
		{Rules{}, &model.Scalar{Format: "uuid"}, `"1"`, "the value must be in the format uuid"},
		{Rules{}, &model.Scalar{Pattern: `^\d{1,2048}$`}, `"x"`, `the value must match ^\d{1,2048}$`},
		{Rules{}, &model.Enum{Kind: model.Int64, Values: []model.EnumValue{{Value: "2"}}}, `3`, `the value must be one of "2"`},
	} {
		v, err := ParseJSON([]byte(c.value))
		if err != nil {
			t.Fatal(err)
		}
		actual := ""
		if m := c.rules.CheckValue(c.t, v); m != nil {
			actual = m.Error()
		}
		if actual != c.expected {
			t.Errorf("%+v, %s: mismatch %q, expected %q", c.rules, c.value, actual, c.expected)
		}
	}
}
