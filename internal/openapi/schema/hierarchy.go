package schema

import (
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// A hierarchy is a base schema with a discriminator, and the subtypes that extend it
// with allOf. Wherever the base is referenced, the value may be any subtype.

// isSubtype reports whether the discriminator of one of bases can select component.
// Such a component is a distinct type even if it adds no property.
func (b *Builder) isSubtype(component node, bases []node) bool {
	return component.GetChild("allOf").IsPresent() && slices.ContainsFunc(bases, func(p node) bool {
		discriminator := p.GetChild("discriminator")
		if discriminator.GetChild("mapping").IsPresent() {
			return b.getTagsBySchema(discriminator)[component] != nil
		}
		return !p.GetChild("oneOf").FallBackTo(p.GetChild("anyOf")).IsPresent()
	})
}

// findHierarchyBase returns the hierarchy base that s is or extends inline, or an absent node.
func (b *Builder) findHierarchyBase(s *flatSchema) node {
	name := getDiscriminatorProperty(s.getKeyword("discriminator"))
	if name == "" || len(s.choices) > 0 {
		return node{}
	}
	base := s.component
	if !base.IsPresent() {
		i := slices.IndexFunc(s.parts, func(p schemaPart) bool {
			return p.component == p.node && b.flattenComponent(p.node).getKeyword("discriminator").IsPresent()
		})
		if i < 0 || len(s.getPropertySchemas(name)) > len(b.flattenComponent(s.parts[i].node).getPropertySchemas(name)) {
			return node{} // a schema that redeclares the discriminator property is an anonymous subtype
		}
		base = b.resolveSchemas(s.parts[i].node).component
	}
	if len(b.listSubtypes(base)) > 0 || len(b.getTagsBySchema(base.GetChild("discriminator"))) > 0 {
		if !slices.ContainsFunc(b.listSubtypes(base), func(subtype node) bool { return s.seen[subtype] }) {
			return base
		}
	}
	return node{}
}

// listSubtypes returns the components that extend base.
func (b *Builder) listSubtypes(base node) []node {
	if b.subtypes == nil {
		b.subtypes = map[node][]node{}
		for _, schema := range b.declaredComponents {
			if target := b.getRefTarget(schema); b.componentNames[target] == b.componentNames[schema] {
				schema = target
			}
			subtype := b.flattenComponent(schema)
			for _, p := range subtype.parts {
				if p.component == p.node && schema.GetChild("allOf").IsPresent() && b.flattenComponent(p.node).key != subtype.key {
					b.subtypes[p.node] = append(b.subtypes[p.node], schema)
				}
			}
		}
	}
	return b.subtypes[base]
}

// buildHierarchyUnion returns the union of the subtypes of base, with s as the default variant.
func (b *Builder) buildHierarchyUnion(s *flatSchema, base node, location typeLocation) model.Type {
	key := s.key + "subtypes"
	if t, ok := b.typesByKey[key]; ok {
		return t
	}
	if s.component == base {
		s, location = b.resolveSchemas(base), b.getComponentLocation(base, false)
	}
	set := variantSet{parent: base, discriminator: s.getKeyword("discriminator")}
	for _, subtype := range b.listSubtypes(base) {
		set.variants = append(set.variants, variant{flatSchema: b.resolveSchemas(subtype), entry: subtype})
	}
	if base.GetChild("discriminator").IsPresent() {
		b.addMappedVariants(&set)
	}
	if set.variants == nil {
		return b.resolveExactType(s, location)
	}
	for i, v := range set.variants {
		if s.component != base || !v.seen[base] && !subsumesBase(v.flatSchema, s) {
			set.variants[i].flatSchema = b.resolveSchemas(append(slices.Clip(s.roots), v.entry)...)
		}
	}
	set.variants = append(set.variants, variant{flatSchema: s, entry: base, isDefault: !set.discriminator.GetChild("defaultMapping").IsPresent()})

	u := &model.Union{}
	b.typesByKey[key] = u
	b.declareType(u, s, location, func() { b.populateUnion(u, set, false) })
	return u
}
