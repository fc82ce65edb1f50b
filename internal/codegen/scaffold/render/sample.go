package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// sampleValue is one value in two forms: the provider's data and the domain's Go source.
type sampleValue struct {
	data            any      // an object, a []any, or a scalar that encoding/json can encode
	code            string   // "" if the domain has no field for the value
	ambiguous       bool     // it contains a union whose data may also match another variant
	ambiguousFields []string // the fields that contain such a union
}

// object is the properties of a struct, in document order.
type object []property

type property struct {
	field *model.Field
	data  any
}

// sampler builds the smallest valid value of a port's type, as data and as Go source.
// The scalars come from package sample.
type sampler struct {
	qualifier     string
	isRequest     bool
	formBody      model.Type // of a request that is a form, which cannot contain an empty object
	nestingCounts map[model.Type]int
	valueCount    int
}

// maxSampleValues is the size above which a sample gets no further optional property.
const maxSampleValues = 2000

func newSampler(port string, isRequest bool) *sampler {
	return &sampler{qualifier: port + ".", isRequest: isRequest, nestingCounts: map[model.Type]int{}}
}

// includesBinding reports whether the sample must contain m.
func (s *sampler) includesBinding(m *plan.Binding) bool {
	switch {
	case m == nil || m.FixedValue != "":
		return false
	case m.Required:
		return true
	case s.valueCount > maxSampleValues:
		return false
	case s.isRequest:
		return m.Example != nil
	default:
		return !m.ContainsValue(func(v *plan.Value) bool { return v.Kind == plan.Record && isUntaggedUnion(v.Model) })
	}
}

func isUntaggedUnion(t model.Type) bool {
	u, ok := t.(*model.Union)
	return ok && u.Discriminator == ""
}

// buildValue returns a sample of type t. m is its binding in the domain, or nil.
func (s *sampler) buildValue(m *plan.Binding, t model.Type) sampleValue {
	_, nullable := t.(*model.Nullable)
	if t = schema.UnwrapNullable(t); nullable && (m == nil || s.nestingCounts[t] > 0) || s.nestingCounts[t] > 2 {
		return sampleValue{}
	}
	s.nestingCounts[t]++
	s.valueCount++
	defer func() { s.nestingCounts[t]-- }()
	mapped := m != nil
	if !mapped {
		m = &plan.Binding{Value: &plan.Value{}}
	}

	var result sampleValue
	switch t := t.(type) {
	case *model.Scalar:
		result = s.buildScalar(m, t)
	case *model.Enum:
		result = s.buildEnum(m, t)
	case *model.List:
		result = s.buildList(m, t, mapped)
	case *model.Map:
		result = sampleValue{data: object{}, code: m.FormatDomainType(s.qualifier) + "{}"}
	case *model.Struct:
		result = s.buildStruct(m, t)
	case *model.Union:
		result = s.buildUnion(m, t)
	default:
		result = sampleValue{data: object{}, code: "json.RawMessage(`{}`)"}
	}
	if result.code = s.formatPointer(m, result.code); !mapped {
		return sampleValue{data: result.data}
	}
	return result
}

func (s *sampler) formatPointer(m *plan.Binding, code string) string {
	switch {
	case code == "" || !m.NeedsPointer():
		return code
	case strings.HasSuffix(code, "}"):
		return "&" + code
	default:
		return "new(" + code + ")"
	}
}

func (s *sampler) buildEnum(m *plan.Binding, e *model.Enum) sampleValue {
	i := slices.IndexFunc(e.Values, func(v model.EnumValue) bool { return v.Value != "" && v.Value == fmt.Sprint(m.Example) })
	if i < 0 {
		i = max(0, slices.IndexFunc(e.Values, func(v model.EnumValue) bool { return v.Value != "" }))
	}
	result := sampleValue{data: e.Values[i].Value}
	if e.Kind != model.String {
		result.data = json.Number(e.Values[i].Value)
	}
	switch {
	case m.Decl != nil:
		i = slices.IndexFunc(m.Decl.Constants, func(c plan.Constant) bool { return c.Text == e.Values[i].Value })
		result.code = s.qualifier + m.Decl.Constants[i].Name
	case e.Kind == model.String:
		result.code = strconv.Quote(e.Values[i].Value)
	default:
		result.code = "int64(" + e.Values[i].Value + ")"
	}
	return result
}

func (s *sampler) buildList(m *plan.Binding, l *model.List, mapped bool) sampleValue {
	if !mapped || s.nestingCounts[schema.UnwrapNullable(l.Elem)] > 0 {
		result := sampleValue{data: []any{}}
		if m.Kind == plan.Identical {
			result.code = m.API + "{}"
		}
		return result
	}
	elem := m.Elem
	if elem == nil {
		elem = &plan.Binding{Value: &plan.Value{API: strings.TrimPrefix(m.API, "[]")}, Wire: m.Wire}
	}
	item := s.buildValue(elem, l.Elem)
	const maxItems = 16
	n := min(max(l.MinItems, 1), maxItems)
	code := formatLiteral(m.FormatDomainType(s.qualifier), slices.Repeat([]string{elideType(item.code, elem.FormatType(s.qualifier))}, n))
	return sampleValue{data: slices.Repeat([]any{item.data}, n), code: code, ambiguous: item.ambiguous}
}

// findFallbackFormProperty returns the optional property to set if the object m in a form would otherwise be empty, or nil.
func (s *sampler) findFallbackFormProperty(m *plan.Binding, t *model.Struct) *plan.Binding {
	if s.formBody == nil || s.formBody == model.Type(t) || s.nestingCounts[t] > 1 || slices.ContainsFunc(m.Bindings, s.includesBinding) {
		return nil
	}
	if i := slices.IndexFunc(m.Bindings, func(property *plan.Binding) bool { return property.FixedValue == "" }); i >= 0 {
		return m.Bindings[i]
	}
	return nil
}

func (s *sampler) buildStruct(m *plan.Binding, t *model.Struct) sampleValue {
	var result sampleValue
	data := object{}
	var elements []string
	filler := s.findFallbackFormProperty(m, t)
	for _, f := range slices.Concat(t.Fields, t.Choices) {
		var binding *plan.Binding
		if i := slices.IndexFunc(m.Bindings, func(m *plan.Binding) bool { return m.ClientField == f.Name }); i >= 0 {
			binding = m.Bindings[i]
		}
		isChoice := slices.Contains(t.Choices, f)
		isFiller := binding != nil && binding == filler
		if !isFiller && !s.includesBinding(binding) && (s.isRequest || !isChoice && (!f.Required || f.WriteOnly)) {
			continue
		}
		value := s.buildValue(binding, f.Type)
		if properties, ok := value.data.(object); isChoice && ok {
			data = properties.mergeProperties(data...)
		} else if !isChoice && (value.data != nil || f.Required) {
			data = append(data, property{f, value.data})
		}
		elements = append(elements, value.formatElement(binding)...)
		if value.ambiguous {
			result.ambiguous, result.ambiguousFields = true, append(result.ambiguousFields, binding.Name)
		}
	}
	if result.data = data; m.Decl != nil {
		result.code = formatLiteral(m.FormatDomainType(s.qualifier), elements)
	}
	return result
}

func (s *sampler) buildUnion(m *plan.Binding, u *model.Union) sampleValue {
	properties, variants := m.Bindings, u.Variants
	if m.Kind == plan.SingleVariant {
		single := *m.Elem
		single.Optional, single.Wire, single.Example = false, m.Wire, m.Example
		properties = []*plan.Binding{&single}
	}
	var binding *plan.Binding
	if len(properties) > 0 {
		binding = properties[max(0, slices.IndexFunc(properties, func(variant *plan.Binding) bool {
			return !variant.ContainsValue(func(v *plan.Value) bool { return v.Model == u })
		}))]
		variants = slices.DeleteFunc(slices.Clone(variants), func(v *model.Variant) bool { return v.Name != binding.ClientField })
	}
	variant := slices.MinFunc(variants, func(a, b *model.Variant) int { return cmp.Compare(s.estimateCost(a), s.estimateCost(b)) })
	result := s.buildValue(binding, variant.Type)
	if data, ok := result.data.(object); ok && len(variant.Tags) > 0 {
		tagged := slices.ContainsFunc(data, func(p property) bool {
			return p.field.WireName == u.Discriminator && slices.Contains(variant.Tags, fmt.Sprint(p.data))
		})
		if !tagged {
			result.data = data.mergeProperties(property{&model.Field{WireName: u.Discriminator}, variant.Tags[0]})
			result.ambiguous = result.ambiguous || len(variant.Tags) > 1
		}
	}
	if result.ambiguousFields = nil; m.Kind == plan.Record {
		result.code = formatLiteral(m.FormatDomainType(s.qualifier), result.formatElement(binding))
		result.ambiguous = result.ambiguous || len(variant.Tags) == 0
	}
	return result
}

// estimateCost returns the lowest number for the variant whose sample is likely to be the smallest.
func (s *sampler) estimateCost(v *model.Variant) int {
	if _, ok := v.Type.(model.Named); ok {
		return 1 + s.nestingCounts[v.Type]
	}
	return 0
}

// mergeProperties returns o with overrides, which replace any properties of the same names.
func (o object) mergeProperties(overrides ...property) object {
	return append(slices.Clip(overrides), slices.DeleteFunc(o, func(old property) bool {
		return slices.ContainsFunc(overrides, func(p property) bool { return p.field.WireName == old.field.WireName })
	})...)
}

// formatElement returns the sample as the element for m in a struct literal, or nil if it has no code.
func (result sampleValue) formatElement(m *plan.Binding) []string {
	if result.code == "" {
		return nil
	}
	return []string{m.Name + ": " + result.code}
}

func formatLiteral(typ string, elements []string) string {
	if line := strings.Join(elements, ", "); len(line) <= 60 && !strings.Contains(line, "\n") {
		return typ + "{" + line + "}"
	}
	return typ + "{\n" + strings.Join(elements, ",\n") + ",\n}"
}

// elideType returns the code of a list item without typ, which the list's literal already declares.
func elideType(code, typ string) string {
	if rest, ok := strings.CutPrefix(code, strings.Replace(typ, "*", "&", 1)+"{"); ok {
		return "{" + rest
	}
	return code
}
