package schema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

// maxComparedVariants is the largest union whose variants are compared pairwise to derive names.
const maxComparedVariants = 64

// buildUnion returns the type of s, whose values match the variants of set.
func (b *Builder) buildUnion(s *flatSchema, set variantSet, location typeLocation, key string) model.Type {
	if t, ok := b.typesByKey[key]; ok {
		return t
	}
	set.optional = set.optional || slices.ContainsFunc(set.variants, variant.acceptsNull)
	set.variants = slices.DeleteFunc(set.variants, variant.allowsOnlyNull)
	if !set.discriminator.IsPresent() {
		set.variants = set.deduplicateVariants(key)
	}
	if len(set.variants) < 2 {
		if b.report.MergeReport(&set.report); len(set.variants) == 0 {
			return &model.Any{} // null is the only value
		}
		soleVariant := set.variants[0].flatSchema
		t := b.resolveType(soleVariant, location)
		if named, ok := UnwrapNullable(t).(model.Named); ok && named.GetDecl().Doc == "" && !soleVariant.component.IsPresent() {
			named.GetDecl().Doc = s.getKeywordInComponent(s.component, "description").GetTrimmedText()
		}
		return wrapNullable(t, set.optional)
	}

	u := &model.Union{AnyOf: set.anyOf}
	b.typesByKey[key] = wrapNullable(u, set.optional)
	b.declareType(u, s, location, func() { b.populateUnion(u, set, location.allowsFiles) })
	return b.typesByKey[key]
}

// buildListOrItem returns the type of a schema that has "items" but not "type: array".
// Vendors use that form both for a list and for a single item.
func (b *Builder) buildListOrItem(s *flatSchema, location typeLocation, key string) model.Type {
	const cause = `the schema has "items", but its type is not array`
	if item := b.resolveSchemas(s.items...); s.tuple == nil && item.inferType() == "" && len(item.choices) == 0 {
		b.report.AddWarning(s.getReportNode(), cause, treatedAsFreeForm)
		return &model.Any{}
	}
	b.report.AddWarning(s.getReportNode(), cause, "the value is read as either a list or one item")
	u := &model.Union{AnyOf: true}
	b.typesByKey[key] = u
	b.declareType(u, s, location, func() {})
	list := b.buildList(s, typeLocation{owner: u, allowsFiles: location.allowsFiles})
	u.Variants = []*model.Variant{{Name: "List", Type: list}, {Name: "Item", Type: UnwrapNullable(list.Elem)}}
	b.typesByKey[key] = wrapNullable(u, UnwrapNullable(list.Elem) != list.Elem)
	return b.typesByKey[key]
}

func (b *Builder) populateUnion(u *model.Union, set variantSet, allowsFiles bool) {
	b.report.MergeReport(&set.report)
	u.Discriminator = b.selectDiscriminator(&set)
	var candidates [][]string
	for i, v := range set.variants {
		candidates = append(candidates, b.listVariantNames(v, set, i))
	}
	names := naming.NewScope("MarshalJSON", "UnmarshalJSON", "Unknown").AllocateNames(candidates)
	for i, v := range set.variants {
		location := typeLocation{owner: u, suffix: names[i], isNested: true, allowsFiles: allowsFiles}
		if v.parentComponent.IsPresent() {
			location.owner, location.prefix = nil, b.getComponentLocation(v.parentComponent, false).prefix
		}
		resolveVariantType := b.resolveType
		if !set.list.IsPresent() && set.discriminator.IsPresent() || u.Discriminator != "" && u.Discriminator == getDiscriminatorProperty(v.getKeyword("discriminator")) {
			resolveVariantType = b.resolveExactType // the tag already distinguishes the variant from its subtypes
		}
		u.Variants = append(u.Variants, &model.Variant{Name: names[i], Type: UnwrapNullable(resolveVariantType(v.flatSchema, location)), Tags: v.tags, Default: v.isDefault && u.Discriminator != ""})
	}
}

// listVariantNames returns the candidate field names for v, the variant at index i of set.
func (b *Builder) listVariantNames(v variant, set variantSet, i int) []string {
	var names []string
	addCandidate := func(name string) {
		if wordCount := len(naming.SplitWords(name)); wordCount > 0 && (wordCount <= maxTitleWords || names == nil && !strings.Contains(name, " ")) {
			names = append(names, naming.FormatExportedName(name))
		}
	}
	entrySchema := b.resolveSchemas(v.entry)
	if v.entry.GetChild("$ref").IsPresent() {
		addCandidate(b.componentNames[b.getRefTarget(v.entry)])
	}
	addCandidate(b.componentNames[cmp.Or(entrySchema.component, v.component, v.entry)])
	switch kind := v.inferType(); {
	case v.isBinary():
		addCandidate("File")
	case len(v.values) == 1 && v.values[0].GetText() == "":
		addCandidate("Empty")
	case kind == typeArray:
		if item := b.resolveSchemas(v.items...); item.component.IsPresent() {
			addCandidate(naming.FormatExportedName(b.componentNames[item.component]) + "List")
		} else if item.inferType() != typeObject && item.values == nil && item.inferType() != "" {
			addCandidate(item.inferType() + "List")
		}
		addCandidate("List")
	case kind == typeBoolean:
		addCandidate("Bool")
	case kind == "" && len(v.choices) == 0:
		addCandidate("Any")
	case kind != typeObject && kind != "":
		addCandidate(kind)
	default:
		if len(v.tags) > 0 {
			addCandidate(v.tags[0])
		}
		addCandidate(entrySchema.getKeywordInComponent(node{}, "title").GetText())
		if names == nil && len(set.variants) <= maxComparedVariants {
			addCandidate(findDistinguishingProperty(entrySchema, v.flatSchema, set.variants))
		}
		if names == nil && !slices.ContainsFunc(set.variants, func(other variant) bool { return other.flatSchema != v.flatSchema && other.inferType() == kind }) {
			addCandidate("Object")
		}
	}
	if names == nil {
		return []string{"Option" + strconv.Itoa(i+1)}
	}
	return append(names, names[0]+"Variant")
}

// findDistinguishingProperty returns a property that entrySchema requires or declares
// and no other object in variants does, or "".
func findDistinguishingProperty(entrySchema, mergedSchema *flatSchema, variants []variant) string {
	others := slices.DeleteFunc(slices.Clone(variants), func(v variant) bool { return v.flatSchema == mergedSchema || v.properties == nil })
	if len(others) == 0 {
		return ""
	}
	for _, name := range entrySchema.required {
		if !slices.ContainsFunc(others, func(other variant) bool { return slices.Contains(other.required, name) }) {
			return name
		}
	}
	shortestName := "" // independent of the order of the keys
	for _, prop := range entrySchema.properties {
		isShorter := shortestName == "" || compareByLength(prop.name, shortestName) < 0
		if isShorter && !slices.ContainsFunc(others, func(other variant) bool { return other.getPropertySchemas(prop.name) != nil }) {
			shortestName = prop.name
		}
	}
	return shortestName
}
