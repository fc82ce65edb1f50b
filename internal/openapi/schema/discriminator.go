package schema

import (
	"fmt"
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/document"
)

// maxNestedUnionDepth limits the search for tags in variants that are unions.
const maxNestedUnionDepth = 3

// getDiscriminatorProperty returns the property name of discriminator. In Swagger 2.0,
// the discriminator is that name itself.
func getDiscriminatorProperty(discriminator node) string {
	return discriminator.GetChild("propertyName").FallBackTo(discriminator).GetText()
}

// resolveMappingValue returns the schema that value, an entry of a discriminator mapping, references.
func (b *Builder) resolveMappingValue(value node, r *document.Report) node {
	if value.GetKind() != document.String {
		return node{}
	}
	if schema, ok := b.componentsByName[value.GetText()]; ok {
		return schema
	}
	return b.resolveRef(value, r, "that value of the discriminator is read as unknown")
}

// getTagsBySchema returns the tags that the mapping of discriminator lists for each schema.
func (b *Builder) getTagsBySchema(discriminator node) map[node][]string {
	if b.mappings[discriminator] == nil {
		b.mappings[discriminator] = map[node][]string{}
		for tag, value := range discriminator.GetChild("mapping").IterateEntries() {
			if schema := b.resolveMappingValue(value, &document.Report{}); schema.IsPresent() {
				b.mappings[discriminator][schema] = append(b.mappings[discriminator][schema], tag)
			}
		}
	}
	return b.mappings[discriminator]
}

// addMappedVariants adds to set the schemas that only the discriminator mapping lists.
func (b *Builder) addMappedVariants(set *variantSet) {
	included := map[node]bool{set.parent: true}
	for _, v := range set.variants {
		included[v.entry] = true
		for n := range v.seen {
			included[n] = true
		}
		for _, c := range v.choices {
			for _, inner := range c.list.ListItems() {
				included[b.getRefTarget(inner)] = true
			}
		}
	}
	addVariant := func(value node) {
		if schema := b.resolveMappingValue(value, &set.report); schema.IsPresent() && !included[schema] {
			included[schema] = true
			set.variants = append(set.variants, variant{flatSchema: b.resolveSchemas(schema), entry: schema})
		}
	}
	if set.list.IsPresent() && set.discriminator != set.parent.GetChild("discriminator") {
		return // an inherited mapping also lists schemas outside this union
	}
	for _, value := range set.discriminator.GetChild("mapping").IterateEntries() {
		addVariant(value)
	}
	addVariant(set.discriminator.GetChild("defaultMapping"))
}

// selectDiscriminator assigns tags to the variants of set and returns the discriminator
// property, or "" if the variants can be distinguished only by their structure.
func (b *Builder) selectDiscriminator(set *variantSet) string {
	discriminator := set.discriminator
	if !discriminator.IsPresent() {
		discriminator = set.variants[0].getKeyword("discriminator")
		if slices.ContainsFunc(set.variants, func(v variant) bool { return v.getKeyword("discriminator") != discriminator }) {
			discriminator = node{}
		}
	}
	if name := getDiscriminatorProperty(discriminator); name != "" {
		if b.assignTags(set.variants, name, discriminator) {
			return name
		}
		if set.discriminator.IsPresent() {
			b.report.AddWarning(discriminator, fmt.Sprintf("the discriminator %q does not distinguish every variant", name), "variants are distinguished by their properties")
		}
	}
	// A required property with disjoint enum values is an implicit discriminator.
	for _, name := range set.variants[0].required {
		isAlwaysRequired := !slices.ContainsFunc(set.variants, func(v variant) bool { return !slices.Contains(v.required, name) })
		if isAlwaysRequired && b.assignTags(set.variants, name, node{}) {
			return name
		}
	}
	return ""
}

// assignTags reports whether the property called name identifies each of variants
// uniquely, and if so sets their tags.
func (b *Builder) assignTags(variants []variant, name string, discriminator node) bool {
	defaultSchema := b.resolveMappingValue(discriminator.GetChild("defaultMapping"), &document.Report{})

	tagged := slices.Clone(variants)
	variantIndexByTag := map[string]int{}
	for i := range tagged {
		v := &tagged[i]
		if v.inferType() != typeObject && (v.inferType() != "" || len(v.choices) == 0) {
			return false
		}
		v.isDefault = v.isDefault || defaultSchema.IsPresent() && b.getRefTarget(v.entry) == defaultSchema
		v.tags = b.listVariantTags(*v, name, discriminator, 0)
		if v.isDefault {
			continue
		}
		for _, tag := range v.tags {
			if j, isAssigned := variantIndexByTag[tag]; isAssigned && j != i {
				return false
			}
			variantIndexByTag[tag] = i
		}
		if v.tags == nil {
			return false
		}
	}
	for i, v := range tagged {
		if v.isDefault {
			tagged[i].tags = slices.DeleteFunc(v.tags, func(tag string) bool { _, isAssigned := variantIndexByTag[tag]; return isAssigned })
		}
	}
	copy(variants, tagged)
	return true
}

// listVariantTags returns the tags that select v: those in the mapping, or else the enum
// values of its property called name, or else its component name if discriminator is present.
func (b *Builder) listVariantTags(v variant, name string, discriminator node, depth int) []string {
	entrySchema := b.resolveSchemas(v.entry)
	for _, source := range []node{discriminator, entrySchema.getKeyword("discriminator")} { // the union's, or the one that v inherits
		for _, schema := range []node{v.entry, b.getRefTarget(v.entry), entrySchema.component} {
			if tags := b.getTagsBySchema(source)[schema]; tags != nil && getDiscriminatorProperty(source) == name {
				return slices.Clone(tags)
			}
		}
	}
	target := b.getRefTarget(v.entry)
	if value := target.GetChild("x-ms-discriminator-value").FallBackTo(target.GetChild("x-discriminator-value")); value.IsPresent() {
		return []string{value.GetText()}
	}
	var tags []string
	if tagSchema := b.flattenSchemas(v.getPropertySchemas(name)); tagSchema.inferType() == typeString {
		for _, value := range tagSchema.values {
			tags = append(tags, value.GetText())
		}
	}
	if len(v.choices) == 1 && tags == nil && depth < maxNestedUnionDepth {
		for _, entry := range v.choices[0].list.ListItems() {
			for _, tag := range b.listVariantTags(variant{flatSchema: b.resolveSchemas(entry), entry: entry}, name, discriminator, depth+1) {
				if !slices.Contains(tags, tag) {
					tags = append(tags, tag)
				}
			}
		}
	}
	componentName, isComponent := b.componentNames[target]
	if !isComponent {
		componentName, isComponent = b.componentNames[entrySchema.component]
	}
	if discriminator.IsPresent() && isComponent && (tags == nil || slices.Contains(tags, componentName)) {
		return []string{componentName}
	}
	return tags
}
