package schema

import (
	"slices"
	"strconv"

	"github.com/outguard-dev/outguard/internal/openapi/document"
)

// variant is one alternative of a union.
type variant struct {
	*flatSchema
	entry           node // the item of the oneOf or anyOf list
	parentComponent node // the component that lists the variant, if that is a nested union
	tags            []string
	isDefault       bool
}

// acceptsNull reports whether null matches v, which includes a variant without constraints.
func (v variant) acceptsNull() bool {
	return v.nullable || v.key == "" && v.types == nil && v.inferType() == ""
}

// variantSet is the alternatives of a oneOf, an anyOf, a tuple or a list of types.
type variantSet struct {
	choice
	variants      []variant
	optional      bool // null is one of the alternatives
	discriminator node
	report        document.Report // the problems found while collecting the variants
}

// collectVariantSets returns the choices of s that affect its type.
func (b *Builder) collectVariantSets(s *flatSchema) []variantSet {
	var sets []variantSet
	for _, c := range s.choices {
		set := variantSet{choice: c, discriminator: c.parent.GetChild("discriminator")}
		if len(s.choices) == 1 {
			set.discriminator = s.getKeyword("discriminator")
		}
		b.collectVariants(&set, c, map[node]bool{c.list: true})
		b.addMappedVariants(&set)
		affectsType := slices.ContainsFunc(set.variants, func(v variant) bool { return addsTypeInformation(s, v.flatSchema) })
		if affectsType || set.optional && s.inferType() == "" {
			sets = append(sets, set)
			continue
		}
		b.report.MergeReport(&set.report)
		for _, v := range set.variants {
			b.report.MergeReport(&v.Report)
		}
	}
	return sets
}

// collectVariants adds the variants of c to set, and flattens nested unions that have no other structure.
func (b *Builder) collectVariants(set *variantSet, c choice, seen map[node]bool) {
	for _, entry := range c.list.ListItems() {
		v := b.resolveSchemas(entry)
		set.optional = set.optional || v.nullable
		isPlainUnion := len(v.choices) == 1 && v.properties == nil && v.items == nil && v.values == nil
		switch {
		case v.allowsOnlyNull(), b.getRefTarget(entry) == c.parent, isPlainUnion && seen[v.choices[0].list]:
		case isPlainUnion && !set.discriminator.IsPresent() && !v.getKeyword("discriminator").IsPresent() && len(seen) < maxChainLength:
			seen[v.choices[0].list] = true
			set.anyOf = set.anyOf || v.choices[0].anyOf
			set.report.MergeReport(&v.Report)
			startIndex := len(set.variants)
			b.collectVariants(set, v.choices[0], seen)
			for i := startIndex; i < len(set.variants); i++ {
				set.variants[i].parentComponent = set.variants[i].parentComponent.FallBackTo(v.component)
			}
		default:
			set.variants = append(set.variants, variant{flatSchema: v, entry: entry})
		}
	}
}

// addsTypeInformation reports whether v adds type information to base, rather than
// only validation constraints.
func addsTypeInformation(base, v *flatSchema) bool {
	switch {
	case len(v.choices) > 0:
		return true
	case base.properties != nil && (v.inferType() == typeObject || v.inferType() == ""):
		return v.component.IsPresent() && v.properties != nil ||
			slices.ContainsFunc(v.properties, func(prop property) bool { return !declaresPropertyType(base, prop.name) })
	case v.inferType() == "":
		return false
	case v.inferType() != base.inferType():
		return true
	}
	return v.properties != nil || v.open || base.items == nil && (v.items != nil || v.tuple != nil) || base.values == nil && v.values != nil
}

// declaresPropertyType reports whether s declares a type for the property called name.
func declaresPropertyType(s *flatSchema, name string) bool {
	return slices.ContainsFunc(s.getPropertySchemas(name), func(n node) bool {
		if t := n.GetChild("type").GetText(); t == typeObject || t == typeArray {
			return n.GetChild("properties").FallBackTo(n.GetChild("items")).FallBackTo(n.GetChild("additionalProperties")).IsPresent()
		}
		return n.GetChild("type").FallBackTo(n.GetChild("$ref")).FallBackTo(n.GetChild("allOf")).FallBackTo(n.GetChild("oneOf")).FallBackTo(n.GetChild("anyOf")).FallBackTo(n.GetChild("enum")).IsPresent()
	})
}

// canUseChoiceFields reports whether s is an object whose sets add only new properties,
// so that each property belongs either to s or to exactly one set.
func canUseChoiceFields(s *flatSchema, sets []variantSet) bool {
	if s.properties == nil && len(sets) == 1 || s.open || len(s.types) > 1 {
		return false
	}
	setIndexByProperty := map[string]int{}
	for i, set := range sets {
		keys := map[string]bool{}
		for _, v := range set.variants {
			if keys[v.key] = true; v.properties == nil || v.inferType() != typeObject || len(v.choices) > 0 || v.open {
				return false
			}
			for _, prop := range v.properties {
				if j, isDeclared := setIndexByProperty[prop.name]; isDeclared && j != i || s.getPropertySchemas(prop.name) != nil {
					return false
				}
				setIndexByProperty[prop.name] = i
			}
		}
		if len(keys) < 2 || set.discriminator.IsPresent() {
			return false
		}
	}
	return true
}

// distributeOverVariants returns sets[0] with the rest of s merged into each variant.
func (b *Builder) distributeOverVariants(s *flatSchema, sets []variantSet) variantSet {
	set := sets[0]
	for i, v := range set.variants {
		if len(sets) > 1 || !subsumesBase(v.flatSchema, s) {
			merged := b.resolveSchemas(append(slices.Clip(s.roots), v.entry)...)
			merged.choices = slices.DeleteFunc(merged.choices, func(c choice) bool { return c.list == set.list })
			set.variants[i].flatSchema = merged
		}
	}
	return set
}

// subsumesBase reports whether v already contains all type information of base.
func subsumesBase(v, base *flatSchema) bool {
	switch {
	case v.inferType() == "" && len(v.choices) == 0:
		return base.inferType() == "" || base.key == ""
	case v.inferType() != "" && base.inferType() != "" && getJSONType(v.inferType()) != getJSONType(base.inferType()):
		return true // the variant is the more specific
	case v.inferType() == typeArray && v.types == nil && base.types != nil:
		return false // only the base declares the array type
	case base.items != nil || base.values != nil || base.open && !v.open:
		return false
	}
	return !slices.ContainsFunc(base.properties, func(prop property) bool { return !declaresPropertyType(v, prop.name) && !v.seen[prop.component] })
}

// splitByType returns a variant for each type that s lists.
func splitByType(s *flatSchema) variantSet {
	var set variantSet
	for _, t := range s.types {
		v := new(*s)
		v.types, v.component, v.choices = []string{t}, node{}, nil
		v.values = slices.DeleteFunc(slices.Clone(s.values), func(value enumValue) bool { return getJSONType(inferValuesType([]enumValue{value})) != getJSONType(t) })
		if len(v.values) == 0 {
			v.values = nil
		}
		set.variants = append(set.variants, variant{flatSchema: v})
	}
	return set
}

// deduplicateVariants returns the variants without duplicates, with one variant for
// all strings, one for all numbers and one for all booleans.
func (set *variantSet) deduplicateVariants(key string) []variant {
	var unique []variant
	indexByIdentity := map[string]int{}
	for i, v := range set.variants {
		kind, identity := getJSONType(v.inferType()), v.key+v.inferType()
		isScalar := len(v.choices) == 0 && len(v.types) < 2 && !v.isBinary() && (kind == typeString || kind == typeNumber || kind == typeBoolean)
		if isScalar {
			identity = kind
		} else if v.isBinary() || len(v.types) > 1 || v.tags != nil {
			identity += "#" + strconv.Itoa(i)
		}
		j, isDuplicate := indexByIdentity[identity]
		if !isDuplicate {
			indexByIdentity[identity], unique = len(unique), append(unique, v)
			continue
		}
		if set.report.MergeReport(&v.Report); isScalar && (v.key != unique[j].key || v.key == "") {
			unique[j] = variant{flatSchema: mergeScalars(unique[j].flatSchema, v.flatSchema, key+kind)}
		}
	}
	return unique
}

// mergeScalars returns the schema of a value that matches x or y.
func mergeScalars(x, y *flatSchema, key string) *flatSchema {
	s := &flatSchema{roots: x.roots, types: []string{x.inferType()}, Report: x.Report}
	if x.inferType() != y.inferType() {
		s.types[0] = typeNumber
	}
	if x.values != nil && y.values != nil {
		if s.key, s.values = key, x.values; x.key != key {
			s.values = x.listDocumentedValues()
		}
		s.values = append(s.values, y.listDocumentedValues()...)
	}
	return s
}

// listDocumentedValues returns the enum values of s. A single value gets the
// description or title of s as its documentation.
func (s *flatSchema) listDocumentedValues() []enumValue {
	values := slices.Clone(s.values)
	if len(values) == 1 {
		values[0].doc = s.getKeyword("description").FallBackTo(s.getKeyword("title")).GetTrimmedText()
	}
	return values
}
