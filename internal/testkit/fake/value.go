package fake

import (
	"maps"
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

// maxNesting is the maximum nesting depth of a request body.
const maxNesting = 100

func exceedsDepth(v any, maxDepth int) bool {
	isTooDeep := func(inner any) bool { return maxDepth == 0 || exceedsDepth(inner, maxDepth-1) }
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, isTooDeep)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(v)), isTooDeep)
	}
	return false
}

func findField(s *model.Struct, wireName string) *model.Field {
	if i := slices.IndexFunc(s.Fields, func(f *model.Field) bool { return f.WireName == wireName }); i >= 0 {
		return s.Fields[i]
	}
	return nil
}

// getExtraType returns the type of the additional properties of s, or nil if it allows none.
func getExtraType(s *model.Struct) model.Type {
	if s.AdditionalProperties != nil {
		if extra, ok := s.AdditionalProperties.Type.(*model.Map); ok {
			return extra.Elem
		}
	}
	return nil
}

// transformScalars returns a copy of v, a value of type t, in which each scalar and
// enum is replaced by the result of transform. A discriminator keeps its value.
func transformScalars(t model.Type, v any, transform func(t model.Type, v any) any) any {
	properties, isObject := v.(map[string]any)
	switch t := schema.UnwrapNullable(t).(type) {
	case *model.Scalar, *model.Enum:
		if v != nil {
			return transform(t, v)
		}
	case *model.List:
		if items, ok := v.([]any); ok {
			items = slices.Clone(items)
			for i := range items {
				items[i] = transformScalars(t.Elem, items[i], transform)
			}
			return items
		}
	case *model.Map:
		return transformScalars(&model.Struct{AdditionalProperties: &model.Field{Type: t}}, v, transform)
	case *model.Struct:
		if isObject {
			return transformProperties(t, maps.Clone(properties), transform)
		}
	case *model.Union:
		variant := validate.FindVariant(t, v)
		if variant == nil {
			return v
		}
		v = transformScalars(variant.Type, v, transform)
		transformed, ok := v.(map[string]any)
		if tag, tagged := properties[t.Discriminator]; tagged && ok {
			transformed[t.Discriminator] = tag
		}
	}
	return v
}

func transformProperties(t *model.Struct, properties map[string]any, transform func(model.Type, any) any) any {
	for name, property := range properties {
		if f := findField(t, name); f != nil {
			properties[name] = transformScalars(f.Type, property, transform)
		} else if extraType := getExtraType(t); extraType != nil {
			properties[name] = transformScalars(extraType, property, transform)
		}
	}
	var v any = properties
	for _, choice := range t.Choices {
		v = transformScalars(choice.Type, v, transform)
	}
	return v
}

// deleteOptionalProperties deletes from v, a value of type t, every property that t does
// not require. It leaves unions unchanged, because any property may select their variant.
func deleteOptionalProperties(t model.Type, v any) {
	switch t := schema.UnwrapNullable(t).(type) {
	case *model.List:
		items, _ := v.([]any)
		for _, item := range items {
			deleteOptionalProperties(t.Elem, item)
		}
	case *model.Struct:
		properties, _ := v.(map[string]any)
		for _, field := range t.Fields {
			if field.Required || len(t.Choices) > 0 {
				deleteOptionalProperties(field.Type, properties[field.WireName])
			} else {
				delete(properties, field.WireName)
			}
		}
	}
}
