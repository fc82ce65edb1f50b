package prune

import (
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// The decoder selects a variant by the discriminator, or else by how much of the value each
// variant stores. Removing a property changes that amount. So a variant is pruned only if
// the amount never decides, and it retains the properties that do decide.
// The values of a removed variant are stored in the field Unknown.

const ambiguityReason = "every property can affect which variant a union selects"

func (r *retention) retainVariants(u *model.Union) {
	roles := r.roles[u]
	if roles&untyped != 0 {
		r.recordReason(u, ambiguityReason)
		roles |= whole
	}
	if u.AnyOf && roles&sent != 0 {
		roles |= merged
	}
	// If the code reads Unknown, or an enclosing union matches u, it matters whether any variant matches.
	observesAll := roles&(whole|matched) != 0 || r.used[selector{u.Name, unknownVariant}]
	observed := slices.DeleteFunc(slices.Clone(u.Variants), func(v *model.Variant) bool { return !observesAll && !r.used[selector{u.Name, v.Name}] })
	isAmbiguous := map[*model.Variant]bool{}
	for i := 0; i < len(observed) && roles&(received|whole) == received; i++ {
		for _, other := range u.Variants {
			if other != observed[i] && areAmbiguous(u, observed[i], other) {
				isAmbiguous[observed[i]], isAmbiguous[other] = true, true
				if !slices.Contains(observed, other) {
					observed = append(observed, other)
				}
			}
		}
	}
	if u.Discriminator != "" && !hasExclusiveTags(u) {
		observed = u.Variants // another variant would accept the tags of a removed one
	}
	for _, v := range observed {
		variantRoles := roles &^ matched
		switch {
		case isAmbiguous[v]:
			r.recordReason(v.Type, ambiguityReason)
			variantRoles |= whole
		case roles&(received|whole) == received && !isSelectedByTag(u, v):
			variantRoles |= matched
		}
		r.retainField(u.Name, v.Name, v.Type, variantRoles)
		if u.Discriminator != "" {
			r.useProperty(v.Type, u.Discriminator)
		}
	}
}

// jsonKinds is a set of kinds of JSON value.
type jsonKinds uint8

const (
	scalarKind jsonKinds = 1 << iota
	arrayKind
	objectKind
)

func getJSONKinds(t model.Type) (kinds jsonKinds) {
	switch t := schema.UnwrapNullable(t).(type) {
	case *model.Scalar, *model.Enum:
		return scalarKind
	case *model.List:
		return arrayKind
	case *model.Struct, *model.Map:
		return objectKind
	case *model.Union:
		for _, v := range t.Variants { // the parser has removed every cycle of unions
			kinds |= getJSONKinds(v.Type)
		}
		return kinds
	default:
		return scalarKind | arrayKind | objectKind
	}
}

// areAmbiguous reports whether the choice between a and b can depend on how much each stores.
func areAmbiguous(u *model.Union, a, b *model.Variant) bool {
	commonKinds := getJSONKinds(a.Type) & getJSONKinds(b.Type)
	if commonKinds == 0 || commonKinds == objectKind && areSeparatedByTag(u, a, b) {
		return false
	}
	first, isFirstStruct := a.Type.(*model.Struct)
	second, isSecondStruct := b.Type.(*model.Struct)
	if !isFirstStruct || !isSecondStruct {
		return true
	}
	if areSeparatedByConstants(first, second) {
		return false
	}
	// A value can gain the other variant's properties. Then a oneOf depends on the amounts, but an anyOf sets both variants.
	return !u.AnyOf || u.Discriminator != "" || !hasOwnMandatoryProperty(u, first) || !hasOwnMandatoryProperty(u, second)
}

func areSeparatedByConstants(a, b *model.Struct) bool {
	return hasRejectingConstant(a, b) && hasRejectingConstant(b, a)
}

// hasRejectingConstant reports whether a constant of s rejects every valid value of other.
func hasRejectingConstant(s, other *model.Struct) bool {
	return slices.ContainsFunc(s.Fields, func(f *model.Field) bool {
		constant, isConstant := getConstant(f)
		if !isConstant {
			return false
		}
		otherField := findProperty(other, f.WireName)
		values := listEnumValues(otherField)
		return len(values) > 0 && isMandatory(otherField) && !slices.Contains(values, constant)
	})
}

// hasOwnMandatoryProperty reports whether s has a mandatory property that no other variant
// of u can store. An anyOf then sets s whenever it matches, whichever variant is the best.
func hasOwnMandatoryProperty(u *model.Union, s *model.Struct) bool {
	return slices.ContainsFunc(s.Fields, func(f *model.Field) bool {
		return isMandatory(f) && !slices.ContainsFunc(u.Variants, func(v *model.Variant) bool {
			other, isStruct := v.Type.(*model.Struct)
			if !isStruct {
				return getJSONKinds(v.Type)&objectKind != 0
			}
			return other != s && !areSeparatedByConstants(s, other) && (len(listGroupFields(other)) > 0 || findProperty(other, f.WireName) != nil)
		})
	})
}

// isSelectedByTag reports whether the discriminator alone selects v.
func isSelectedByTag(u *model.Union, v *model.Variant) bool {
	return areSeparatedByTag(u, v, nil) && !slices.ContainsFunc(u.Variants, func(other *model.Variant) bool {
		return other != v && getJSONKinds(other.Type)&objectKind != 0 && !areSeparatedByTag(u, v, other)
	})
}

// areSeparatedByTag reports whether the discriminator of every valid object excludes a or b.
// If b is nil, it reports whether every valid value of a has a discriminator that selects it.
func areSeparatedByTag(u *model.Union, a, b *model.Variant) bool {
	if u.Discriminator == "" || b != nil && hasCommonValue(a.Tags, b.Tags) {
		return false
	}
	if slices.ContainsFunc(u.Variants, func(v *model.Variant) bool { return v.Default }) {
		return true
	}
	hasTag := func(v *model.Variant) bool {
		f := findDiscriminator(u, v)
		return len(v.Tags) > 0 && f != nil && isMandatory(f)
	}
	if !hasTag(a) || b == nil {
		return hasTag(a)
	}
	// A value that no variant has as a tag selects each variant whose enum lists it.
	unmapped := slices.DeleteFunc(listEnumValues(findDiscriminator(u, a)), func(value string) bool {
		return slices.ContainsFunc(u.Variants, func(v *model.Variant) bool { return slices.Contains(v.Tags, value) })
	})
	return hasTag(b) && !hasCommonValue(unmapped, listEnumValues(findDiscriminator(u, b)))
}

// hasExclusiveTags reports whether each variant accepts only its own tags, whichever variants are removed.
func hasExclusiveTags(u *model.Union) bool {
	var tags []string
	for _, v := range u.Variants {
		if v.Default {
			return false
		}
		if getJSONKinds(v.Type)&objectKind == 0 {
			continue
		}
		values := listEnumValues(findDiscriminator(u, v))
		if len(values) == 0 || hasCommonValue(tags, v.Tags) || slices.ContainsFunc(values, func(value string) bool { return !slices.Contains(v.Tags, value) }) {
			return false
		}
		tags = append(tags, v.Tags...)
	}
	return true
}

// findDiscriminator returns the discriminator property of v, or nil if v is not a struct that declares it.
func findDiscriminator(u *model.Union, v *model.Variant) *model.Field {
	if s, ok := v.Type.(*model.Struct); ok {
		return findProperty(s, u.Discriminator)
	}
	return nil
}

// listEnumValues returns the values of f's enum. It returns nil if f is nil or not an enum.
func listEnumValues(f *model.Field) (values []string) {
	if f == nil {
		return nil
	}
	if enum, ok := schema.UnwrapNullable(f.Type).(*model.Enum); ok {
		for _, v := range enum.Values {
			values = append(values, v.Value)
		}
	}
	return values
}

func hasCommonValue(a, b []string) bool {
	return slices.ContainsFunc(a, func(value string) bool { return slices.Contains(b, value) })
}
