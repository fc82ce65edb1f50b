package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

// DecodeExamples decodes the vendor's examples. It skips those that are invalid or null.
func DecodeExamples(examples ...json.RawMessage) []any {
	var values []any
	for _, example := range examples {
		if v, err := validate.ParseJSON(example); err == nil && v != nil {
			values = append(values, v)
		}
	}
	return values
}

func collectPropertyExamples(examples []any, wire string) []any {
	var values []any
	for _, example := range examples {
		if object, _ := example.(map[string]any); object[wire] != nil {
			values = append(values, object[wire])
		}
	}
	return values
}

func computeFrequency(examples []any, wire string) float64 {
	return float64(len(collectPropertyExamples(examples, wire))) / float64(max(len(examples), 1))
}

func collectItemExamples(examples []any) []any {
	var items []any
	for _, example := range examples {
		list, _ := example.([]any)
		items = append(items, list...)
	}
	return items
}

// filterVariantExamples returns the examples of u that are values of its variant v.
func filterVariantExamples(u *model.Union, v *model.Variant, examples []any) []any {
	return slices.DeleteFunc(slices.Clone(examples), func(example any) bool {
		if object, _ := example.(map[string]any); object[u.Discriminator] != nil {
			return !slices.Contains(v.Tags, fmt.Sprint(object[u.Discriminator]))
		}
		return !matchesType(example, v.Type)
	})
}

// matchesType reports whether example could be of type t. It checks one nesting level.
func matchesType(example any, t model.Type) bool {
	object, isObject := example.(map[string]any)
	switch t := schema.UnwrapNullable(t).(type) {
	case *model.Enum:
		return slices.ContainsFunc(t.Values, func(v model.EnumValue) bool { return v.Value == fmt.Sprint(example) })
	case *model.Struct:
		declaredCount := 0
		for _, f := range t.Fields {
			value, present := object[f.WireName]
			if _, isEnum := schema.UnwrapNullable(f.Type).(*model.Enum); present && isEnum && !matchesType(value, f.Type) {
				return false
			}
			if present {
				declaredCount++
			}
		}
		return isObject && declaredCount == len(object)
	case *model.List:
		_, isList := example.([]any)
		return isList
	case *model.Scalar:
		return !isObject
	default:
		return true
	}
}

// ListResponseExamples returns the vendor's examples of content and of its schema.
func ListResponseExamples(content *model.Content) []any {
	return listExamples(content.Type, content.Examples)
}

// listExamples returns the examples of a body, followed by that of its schema t.
func listExamples(t model.Type, examples []json.RawMessage) []any {
	if named, ok := t.(model.Named); ok {
		examples = append(slices.Clip(examples), named.GetDecl().Example)
	}
	return DecodeExamples(examples...)
}

// maxExampleCount limits the examples that are kept for one type, which also ends a cycle of unions.
const maxExampleCount = 256

type exampleKey struct {
	typ       model.Type
	isRequest bool
}

func (p *Port) collectOperationExamples(op *model.Operation) {
	if op.Body != nil {
		p.collectExamples(op.Body.Type, true, listExamples(op.Body.Type, op.Body.Examples))
	}
	if content := emit.FindSuccessContent(op); content != nil {
		p.collectExamples(content.Type, false, ListResponseExamples(content))
	}
}

// collectExamples adds examples to those of t, and their parts to those of the types that t contains.
func (p *Port) collectExamples(t model.Type, isRequest bool, examples []any) {
	key := exampleKey{schema.UnwrapNullable(t), isRequest}
	if len(examples) == 0 || len(p.examples[key]) >= maxExampleCount {
		return
	}
	switch t := key.typ.(type) {
	case *model.List:
		p.collectExamples(t.Elem, isRequest, collectItemExamples(examples))
	case *model.Struct:
		p.examples[key] = append(p.examples[key], examples...)
		for _, f := range t.Fields {
			p.collectExamples(f.Type, isRequest, collectPropertyExamples(examples, f.WireName))
		}
	case *model.Union:
		p.examples[key] = append(p.examples[key], examples...)
		for _, v := range t.Variants {
			p.collectExamples(v.Type, isRequest, filterVariantExamples(t, v, examples))
		}
	}
}

// listExampleKeys returns the sorted keys of every object named property in a response's example.
func (p *Port) listExampleKeys(property string) []string {
	var keys []string
	for key, examples := range p.examples {
		for _, example := range collectPropertyExamples(examples, property) {
			if object, ok := example.(map[string]any); ok && !key.isRequest {
				keys = slices.AppendSeq(keys, maps.Keys(object))
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
