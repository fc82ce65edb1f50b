package prune

import (
	"cmp"
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

func (r *retention) retainProperties(s *model.Struct) {
	roles, groups := r.roles[s], listGroupFields(s)
	isUsed := func(f *model.Field) bool { return r.used[selector{s.Name, f.Name}] }
	// A choice or a map of additional properties depends on which names the struct declares.
	// So does a variant with no mandatory property: it matches if it declares any name in the value.
	retainsAll := roles&whole != 0 || slices.ContainsFunc(groups, isUsed) || roles&sent != 0 && len(s.Choices) > 0 ||
		roles&matched != 0 && !slices.ContainsFunc(s.Fields, isMandatory)
	for _, f := range s.Fields {
		_, isConstant := getConstant(f)
		isNeverSent := f.ReadOnly && roles&merged == 0
		if retainsAll || isUsed(f) ||
			roles&sent != 0 && (f.IsKey || f.Required) ||
			roles&copied == copied && !isNeverSent ||
			roles&matched != 0 && (isConstant || isMandatory(f)) ||
			roles&untyped != 0 && affectsOtherElements(s, f) {
			fieldRoles := roles &^ matched
			if isNeverSent {
				fieldRoles &^= sent
			}
			r.retainField(s.Name, f.Name, f.Type, fieldRoles)
		}
	}
	if !retainsAll {
		return
	}
	for _, f := range groups {
		groupRoles := roles &^ matched
		if f != s.AdditionalProperties && roles&received != 0 {
			r.recordReason(f.Type, ambiguityReason)
			groupRoles |= whole // a choice's variants share their object with s and with its other choices
		}
		if f != s.AdditionalProperties && roles&sent != 0 {
			groupRoles |= merged
		}
		r.retainField(s.Name, f.Name, f.Type, groupRoles)
	}
}

// retainMapValues retains a mandatory property in each value of a map. The decoder omits
// an entry that is null only if the value's type has one.
func (r *retention) retainMapValues() {
	for _, t := range r.api.Types {
		if s, isStruct := t.(*model.Struct); isStruct && r.mapValues[s] && r.findMandatoryPath(s, true) == nil {
			r.usePath(s, r.findMandatoryPath(s, false))
		}
	}
}

// findMandatoryPath returns the path through required structs to a mandatory property of s, or nil.
func (r *retention) findMandatoryPath(s *model.Struct, isRetainedOnly bool) []*model.Field {
	for _, f := range s.Fields {
		if isRetainedOnly && !r.retained[selector{s.Name, f.Name}] {
			continue
		}
		if isMandatory(f) {
			return []*model.Field{f}
		}
		if nested, isStruct := f.Type.(*model.Struct); isStruct && f.Required && !f.WriteOnly && !f.Indirect {
			if path := r.findMandatoryPath(nested, isRetainedOnly); path != nil {
				return append([]*model.Field{f}, path...)
			}
		}
	}
	return nil
}

// affectsOtherElements reports whether the XML for f would be an error, or be stored in
// another field, if s did not declare f.
func affectsOtherElements(s *model.Struct, f *model.Field) bool {
	names := []string{cmp.Or(f.XML.Name, f.WireName)}
	if list, ok := schema.UnwrapNullable(f.Type).(*model.List); ok {
		names = append(names, list.XMLItem.Name)
	}
	return f.XML.Text || slices.ContainsFunc(s.Fields, func(other *model.Field) bool { return other != f && slices.Contains(names, other.WireName) })
}

// listGroupFields returns the fields of s that each hold several properties.
func listGroupFields(s *model.Struct) []*model.Field {
	if s.AdditionalProperties == nil {
		return s.Choices
	}
	return append(slices.Clip(s.Choices), s.AdditionalProperties)
}

func findProperty(s *model.Struct, wireName string) *model.Field {
	if i := slices.IndexFunc(s.Fields, func(f *model.Field) bool { return f.WireName == wireName }); i >= 0 {
		return s.Fields[i]
	}
	return nil
}

// isMandatory reports whether decoding fails without f, whichever other fields are removed.
func isMandatory(f *model.Field) bool {
	scalar, isScalar := f.Type.(*model.Scalar)
	_, isEnum := f.Type.(*model.Enum)
	return f.Required && !f.WriteOnly && !f.IsKey && (isEnum || isScalar && scalar.Kind != model.Bytes)
}

func getConstant(f *model.Field) (value string, isConstant bool) {
	if enum, ok := schema.UnwrapNullable(f.Type).(*model.Enum); ok && len(enum.Values) == 1 {
		return enum.Values[0].Value, true
	}
	return "", false
}
