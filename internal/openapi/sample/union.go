package sample

import (
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// maxVariants is the number of variants that are tried to find a value that matches only one.
const maxVariants = 8

func (s *sampler) generateUnion(t *model.Union, budget int) any {
	if s.depth > 2*infiniteHeight {
		return map[string]any{}
	}
	s.depth++
	defer func() { s.depth-- }()

	start := s.pickIndex(len(t.Variants))
	variants := slices.Concat(t.Variants[start:], t.Variants[:start])
	variants = slices.DeleteFunc(variants, func(v *model.Variant) bool { return s.measureHeight(v.Type) == infiniteHeight })
	if len(variants) == 0 {
		return map[string]any{}
	}
	if s.depth > maxRandomDepth {
		slices.SortStableFunc(variants, func(a, b *model.Variant) int { return s.measureHeight(a.Type) - s.measureHeight(b.Type) })
	}
	first := s.generateVariant(t, variants[0], budget)
	if s.rules.CheckValue(t, first) == nil || s.depth > 2*maxRandomDepth {
		return first
	}
	// Optional properties may either distinguish the variants or make them ambiguous.
	alternativeBudget := 0
	if budget <= 0 && s.depth <= maxRandomDepth {
		alternativeBudget = 1
	}
	for _, budget := range []int{budget, alternativeBudget} {
		for _, variant := range variants[:min(len(variants), maxVariants)] {
			if s.valueCount > maxValues/2 {
				return first
			}
			if v := s.generateVariant(t, variant, budget); s.rules.CheckValue(t, v) == nil {
				return v
			}
		}
	}
	return first
}

// generateVariant returns a value of v whose discriminator property selects v.
func (s *sampler) generateVariant(t *model.Union, v *model.Variant, budget int) any {
	value := s.generateValue(v.Type, budget)
	properties, ok := value.(map[string]any)
	if !ok || t.Discriminator == "" {
		return value
	}
	if tag, _ := properties[t.Discriminator].(string); slices.Contains(v.Tags, tag) {
		return properties
	}
	originalTag, hadTag := properties[t.Discriminator]
	for _, tag := range v.Tags {
		if properties[t.Discriminator] = tag; s.rules.CheckValue(v.Type, properties) == nil {
			return properties
		}
	}
	if hadTag && len(v.Tags) > 0 { // the property's own schema accepts none of the tags
		properties[t.Discriminator] = originalTag
	}
	return properties
}

// infiniteHeight is the height of a type that requires itself, or that nests deeper
// than any type in a real document.
const infiniteHeight = 24

// measureHeight returns the nesting depth of named types in the smallest value of t.
func (s *sampler) measureHeight(t model.Type) int {
	for depth := range infiniteHeight {
		if s.terminatesWithin(t, depth) {
			return depth
		}
	}
	return infiniteHeight
}

type terminationKey struct {
	t     model.Type
	depth int
}

func (s *sampler) terminatesWithin(t model.Type, depth int) bool {
	var terminates func() bool
	switch t := t.(type) {
	case *model.List:
		return t.MinItems == 0 || s.terminatesWithin(t.Elem, depth)
	case *model.Struct:
		preventsTermination := func(f *model.Field) bool {
			return f.Required && s.rules.IncludesField(f) && !s.terminatesWithin(f.Type, depth-1)
		}
		terminates = func() bool {
			return !slices.ContainsFunc(t.Fields, preventsTermination) && !slices.ContainsFunc(t.Choices, preventsTermination)
		}
	case *model.Union:
		terminates = func() bool {
			return slices.ContainsFunc(t.Variants, func(v *model.Variant) bool { return s.terminatesWithin(v.Type, depth-1) })
		}
	default:
		return true
	}
	result, ok := s.terminationCache[terminationKey{t, depth}]
	if !ok {
		result = depth > 0 && terminates()
		s.terminationCache[terminationKey{t, depth}] = result
	}
	return result
}
