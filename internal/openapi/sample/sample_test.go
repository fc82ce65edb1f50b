package sample

import (
	"bytes"
	"regexp"
	"strconv"
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

func newObject(fields ...*model.Field) *model.Struct { return &model.Struct{Fields: fields} }

func newRequiredField(wire string, t model.Type) *model.Field {
	return &model.Field{WireName: wire, Type: t, Required: true}
}

func newUnion(types ...model.Type) *model.Union {
	u := &model.Union{}
	for _, t := range types {
		u.Variants = append(u.Variants, &model.Variant{Type: t})
	}
	return u
}

func TestValuesSatisfyTheirTypes(t *testing.T) {
	text := &model.Scalar{}
	tagged := newUnion(newObject(newRequiredField("kind", text)), newObject(newRequiredField("kind", text), newRequiredField("n", &model.Scalar{Kind: model.Int32})))
	tagged.Discriminator, tagged.Variants[0].Tags, tagged.Variants[1].Tags = "kind", []string{"a"}, []string{"b"}
	tree := newObject()
	tree.Fields = []*model.Field{newRequiredField("left", newUnion(tree, text)), newRequiredField("right", newUnion(tree, text)), newRequiredField("up", &model.Nullable{Elem: tree})}

	for name, typ := range map[string]model.Type{
		"short":          &model.Scalar{MaxLength: 2},
		"long email":     &model.Scalar{Format: "email", MinLength: 40},
		"uuid":           &model.Scalar{Format: "uuid"},
		"milliseconds":   &model.Scalar{Kind: model.DateTime, Format: "date-time", Pattern: `\.\d{3}Z$`},
		"bytes":          &model.Scalar{Kind: model.Bytes, MinLength: 21},
		"long pattern":   &model.Scalar{Pattern: `^[A-Z]{2}\d+(-x)?$`, MinLength: 30, MaxLength: 31},
		"unanchored":     &model.Scalar{Pattern: `^ord_`, MinLength: 12},
		"open interval":  &model.Scalar{Kind: model.Number, Min: "0", Max: "1", ExclusiveMin: true, ExclusiveMax: true},
		"negative":       &model.Scalar{Kind: model.Number, Min: "-0.3", Max: "-0.2"},
		"cents":          &model.Scalar{Kind: model.Number, Min: "0.031", Max: "0.049", MultipleOf: "0.01"},
		"large multiple": &model.Scalar{Kind: model.Int64, Min: "9007199254740993", MultipleOf: "7"},
		"items":          &model.List{Elem: text, MinItems: 3, MaxItems: 3},
		"overlap":        newUnion(newObject(newRequiredField("a", text), newRequiredField("b", text)), newObject(newRequiredField("a", text))),
		"tagged":         tagged,
		"tree":           tree,
	} {
		for seed := range uint64(50) {
			opts := Options{Seed: seed, Full: seed%2 == 0}
			data := GenerateJSON(typ, opts)
			v, err := validate.ParseJSON(data)
			if m := (validate.Rules{Exact: true}).CheckValue(typ, v); err != nil || m != nil {
				t.Fatalf("%s, seed %d: %s: %v %v", name, seed, data, m, err)
			}
			if second := GenerateJSON(typ, opts); !bytes.Equal(data, second) {
				t.Fatalf("%s, seed %d: generated %s, then %s; expected equal values", name, seed, data, second)
			}
		}
	}
}

func TestPatternsWithUnsupportedSyntax(t *testing.T) {
	for pattern, expected := range map[string]string{
		`^[\u0041-\u0043]{3}$`:    `^[A-C]{3}$`,
		`^\d{1,2048}$`:            `^\d+$`,
		`^(?!0(0|x))[1-9]{2}-ok$`: `^[1-9]{2}-ok$`,
	} {
		if actual := GenerateValue(&model.Scalar{Pattern: pattern}, Options{}).(string); !regexp.MustCompile(expected).MatchString(actual) {
			t.Errorf("the sample %[2]q does not match the pattern %[1]s", pattern, actual)
		}
	}
}

func TestDirectionAndExamples(t *testing.T) {
	flag := &model.Scalar{Kind: model.Bool}
	typ := newObject(
		&model.Field{WireName: "id", Type: flag, Required: true, ReadOnly: true},
		&model.Field{WireName: "pin", Type: flag, Required: true, WriteOnly: true},
		&model.Field{WireName: "good", Type: &model.Scalar{}, Example: []byte(`"yes"`)},
		&model.Field{WireName: "invalid", Type: &model.Scalar{Pattern: "^x$"}, Example: []byte(`"y"`)},
	)
	for opts, expected := range map[Options]string{
		{}:                           `{"pin":true}`,
		{Response: true}:             `{"id":true}`,
		{Response: true, Full: true}: `{"good":"yes","id":true,"invalid":"x"}`,
	} {
		if actual := string(GenerateJSON(typ, opts)); actual != expected {
			t.Errorf("options %+v: generated %s, expected %s", opts, actual, expected)
		}
	}
}

func TestSizeIsBounded(t *testing.T) {
	graph := make([]*model.Struct, 60) // each struct has an optional property of every struct's type
	for i := range graph {
		graph[i] = newObject()
	}
	for _, s := range graph {
		for i, other := range graph {
			s.Fields = append(s.Fields, &model.Field{WireName: strconv.Itoa(i), Type: other})
		}
	}
	cycle := newObject()
	cycle.Fields = []*model.Field{newRequiredField("a", cycle), newRequiredField("b", cycle)}
	for name, typ := range map[string]model.Type{"graph": graph[0], "cycle": cycle, "list": &model.List{Elem: &model.Any{}, MinItems: 1 << 30}} {
		if n := len(GenerateJSON(typ, Options{Full: true})); n > 400_000 {
			t.Errorf("%s: %d bytes, expected at most 400000", name, n)
		}
	}
}
