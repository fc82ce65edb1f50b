package schema

import (
	"encoding/base64"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

func (b *Builder) buildScalar(s *flatSchema, location typeLocation, key string) model.Type {
	if enum := b.buildEnum(s); enum != nil {
		b.typesByKey[key] = enum
		b.declareType(enum, s, location, func() {})
		return enum
	}
	t := &model.Scalar{
		Format: s.getKeyword("format").GetText(), Pattern: s.getKeyword("pattern").GetText(),
		MinLength: s.getKeyword("minLength").GetCount(), MaxLength: s.getKeyword("maxLength").GetCount(),
		MultipleOf: s.getKeyword("multipleOf").GetNumber(),
	}
	t.Min, t.ExclusiveMin = readBound(s.getKeyword("minimum"), s.getKeyword("exclusiveMinimum"))
	t.Max, t.ExclusiveMax = readBound(s.getKeyword("maximum"), s.getKeyword("exclusiveMaximum"))
	switch kind := s.inferType(); {
	case location.allowsFiles:
		t.Kind = model.File
	case kind == typeBoolean:
		t.Kind = model.Bool
	case kind == typeNumber:
		t.Kind = model.Number
	case kind == typeInteger:
		t.Kind = b.selectIntegerKind(s, t)
	default:
		t.Kind = b.selectStringKind(s)
	}
	return t
}

// readBound returns a minimum or maximum and whether it is exclusive. Before
// OpenAPI 3.1, the exclusive keyword is a boolean.
func readBound(inclusive, exclusive node) (json.Number, bool) {
	if limit := exclusive.GetNumber(); limit != "" {
		return limit, true
	}
	return inclusive.GetNumber(), exclusive.IsTrue() && inclusive.IsPresent()
}

func isInteger(text string, bits int) bool {
	_, err := strconv.ParseInt(text, 10, bits)
	return err == nil
}

// selectIntegerKind returns a kind that can represent the format, example and maximum of s.
func (b *Builder) selectIntegerKind(s *flatSchema, t *model.Scalar) model.ScalarKind {
	example := s.getExample()
	value, _ := example.GetNumber().Float64()
	limit, _ := t.Max.Float64()
	switch {
	case example.GetKind() == document.Number && !isInteger(example.GetText(), 64) && (value != math.Trunc(value) || math.Abs(value) >= 1<<63):
		b.report.AddWarning(example, fmt.Sprintf("the example %s is not a 64-bit integer", example.GetText()), "the value is read as a number")
		return model.Number
	case t.Format == "uint64":
		return model.Number
	case t.Format == "int32" && max(math.Abs(value), limit) <= math.MaxInt32:
		return model.Int32
	}
	return model.Int64
}

// selectStringKind returns the kind for the format of s, or String if the
// example of s does not match that format.
func (b *Builder) selectStringKind(s *flatSchema) model.ScalarKind {
	format, example := s.getKeyword("format").GetText(), s.getExample()
	var kind model.ScalarKind
	var err error
	switch {
	case format == "date-time":
		kind = model.DateTime
		_, err = time.Parse(time.RFC3339, example.GetText())
	case format == "date":
		kind = model.Date
		_, err = time.Parse(time.DateOnly, example.GetText())
	case format == "byte" || s.getKeyword("contentEncoding").GetText() == "base64":
		kind, format = model.Bytes, "base64"
		_, err = base64.StdEncoding.DecodeString(example.GetText())
	}
	if err != nil && example.GetText() != "" {
		b.report.AddWarning(example, fmt.Sprintf("the example %.40q is not in the format %s", example.GetText(), format), "the value is read as a plain string")
		return model.String
	}
	return kind
}

// buildEnum returns the enum of s, or nil if s does not enumerate strings or integers.
func (b *Builder) buildEnum(s *flatSchema) *model.Enum {
	if s.values == nil || s.inferType() != typeString && s.inferType() != typeInteger {
		return nil
	}
	enum := &model.Enum{}
	if s.inferType() == typeInteger {
		enum.Kind = model.Int64
		if s.getKeyword("format").GetText() == "int32" {
			enum.Kind = model.Int32
		}
	}
	seen := map[string]bool{}
	for _, v := range s.values {
		value := v.GetText()
		if enum.Kind != model.String {
			value = strings.TrimSuffix(string(v.GetNumber()), ".0")
		}
		if v.GetKind() >= document.List || enum.Kind != model.String && !isInteger(value, 64) {
			b.report.AddWarning(v.node, fmt.Sprintf("the enum value %.40s is not of the type %s", v.EncodeJSON(), s.inferType()), "the enum is ignored")
			return nil
		}
		if enum.Kind == model.Int32 && !isInteger(value, 32) {
			enum.Kind = model.Int64
		}
		if !seen[value] {
			seen[value] = true
			enum.Values = append(enum.Values, model.EnumValue{Value: value, Doc: v.doc})
		}
	}
	return enum
}

func (s *flatSchema) getExample() node { return findFirstExample(s.getKeyword) }

func (s *flatSchema) getExampleInComponent(component node) node {
	return findFirstExample(func(keyword string) node { return s.getKeywordInComponent(component, keyword) })
}

func findFirstExample(getKeyword func(keyword string) node) node {
	if examples := getKeyword("examples").ListItems(); len(examples) > 0 {
		return examples[0]
	}
	return getKeyword("example").FallBackTo(getKeyword("x-example"))
}

// selectSampleValue returns the example of s, or else its default, as a value of type t.
func (b *Builder) selectSampleValue(s *flatSchema, t model.Type) jsontext.Value {
	example := s.getExampleInComponent(node{})
	if _, isStruct := UnwrapNullable(t).(*model.Struct); !isStruct {
		example = s.getExample()
	}
	defaultNode := s.getKeyword("default")
	defaultValue := ConvertValue(defaultNode, t)
	if defaultValue == nil && defaultNode.GetKind() > document.Null {
		b.report.AddWarning(defaultNode, fmt.Sprintf("the default %.40s is not a valid value", defaultNode.EncodeJSON()), "it is ignored")
	}
	if exampleValue := ConvertValue(example, t); exampleValue != nil {
		return exampleValue
	}
	return defaultValue
}

// ConvertValue returns n as JSON for a value of type t, or nil if n does not match t.
// It corrects scalars that the vendor quoted or left unquoted incorrectly.
func ConvertValue(n node, t model.Type) jsontext.Value {
	if n.GetKind() <= document.Null {
		return nil
	}
	var expectedKind document.Kind
	switch t := UnwrapNullable(t).(type) {
	case *model.Scalar:
		return convertScalarValue(n, t.Kind)
	case *model.Enum:
		for _, v := range t.Values {
			if v.Value == n.GetText() {
				return convertScalarValue(n, t.Kind)
			}
		}
		return nil
	case *model.List:
		expectedKind = document.List
	case *model.Map, *model.Struct:
		expectedKind = document.Object
	default:
		expectedKind = n.GetKind()
	}
	if n.GetKind() != expectedKind {
		return nil
	}
	return n.EncodeJSON()
}

func convertScalarValue(n node, kind model.ScalarKind) jsontext.Value {
	switch {
	case n.GetKind() >= document.List:
	case kind == model.Bool:
		if n.IsTrue() || strings.EqualFold(n.GetText(), "false") {
			return strconv.AppendBool(nil, n.IsTrue())
		}
	case kind == model.Int32 || kind == model.Int64 || kind == model.Number:
		digits := string(n.GetNumber())
		if kind != model.Number {
			digits = strings.TrimSuffix(digits, ".0")
		}
		if kind == model.Number && digits != "" || isInteger(digits, 64) {
			return jsontext.Value(digits)
		}
	default:
		return document.AppendString(nil, n.GetText())
	}
	return nil
}

func readXMLName(xml node) model.XMLName {
	kind := xml.GetChild("nodeType").GetText()
	return model.XMLName{
		Name: xml.GetChild("name").GetText(), Namespace: xml.GetChild("namespace").GetText(), Prefix: xml.GetChild("prefix").GetText(),
		Attribute: xml.GetChild("attribute").IsTrue() || kind == "attribute",
		Wrapped:   xml.GetChild("wrapped").IsTrue(),
		Text:      kind == "text" || kind == "cdata" || xml.GetChild("x-text").IsTrue(),
	}
}
