package codec

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// decodeUnion decodes the variant that the discriminator selects, or else the best
// match. A value that matches no variant is stored as raw JSON in the Unknown field.
func (d *decoder) decodeUnion(index uint32, t *plan.Type, v reflect.Value, owner *plan.Type) error {
	if d.unionDepth++; d.unionDepth > maxValueDepth {
		return newDepthError()
	}
	defer func() { d.unionDepth-- }()

	candidates, discriminated := d.findCandidates(index, t)
	var best *plan.Field
	if discriminated {
		best = candidates[0]
	}
	if !discriminated || len(candidates) > 1 {
		best, _ = d.findBestVariant(index, candidates, owner)
	}
	if best == nil {
		v.Field(t.Unknown).SetBytes(bytes.Clone(d.getRawJSON(index)))
		return nil
	}
	chosen := []*plan.Field{best}
	if t.AnyOf && !discriminated && d.getKind(index) == '{' {
		chosen = d.addCoveringVariants(index, chosen, candidates, owner)
	}
	if len(chosen) > 1 {
		d.sharingDepth++
		defer func() { d.sharingDepth-- }()
	}
	for _, variant := range chosen {
		if err := d.decodeValue(index, variant.Type, v.Field(variant.Index), owner); err != nil {
			return err
		}
	}
	return nil
}

// findCandidates returns the possible variants of the value at index, and whether the
// discriminator selected them.
func (d *decoder) findCandidates(index uint32, t *plan.Type) (variants []*plan.Field, discriminated bool) {
	if t.Discriminator == "" || d.getKind(index) != '{' {
		return t.Fields, false
	}
	tag, tagged := d.findProperty(index, t.Discriminator)
	if tagged = tagged && d.getKind(tag) != 'n'; tagged {
		if variants = t.ByTag[string(d.getText(tag))]; variants != nil {
			return variants, true
		}
	}
	if i := slices.IndexFunc(t.Fields, func(f *plan.Field) bool { return f.Default }); i >= 0 {
		return t.Fields[i : i+1], true
	}
	if !tagged {
		return t.Fields, false
	}
	// The document's mapping may omit a value that a variant's own enum lists.
	for _, variant := range t.Fields {
		tagField := variant.Type.GetValueType().GetProperty([]byte(t.Discriminator))
		if tagField != nil && tagField.Type.GetValueType().Enum {
			if d.scoreValue(tag, tagField.Type, nil) == (matchScore{}) {
				variants = append(variants, variant)
			}
		} else if len(variant.Tags) == 0 {
			variants = append(variants, variant)
		}
	}
	return variants, false
}

// findBestVariant returns the first variant with the best score, or nil if none matches.
func (d *decoder) findBestVariant(index uint32, variants []*plan.Field, owner *plan.Type) (*plan.Field, matchScore) {
	var best *plan.Field
	score := noMatch
	for _, variant := range variants {
		if f := d.scoreVariant(index, variant, owner); f.isBetterThan(score) {
			best, score = variant, f
		}
		if score == (matchScore{}) {
			break
		}
	}
	return best, score
}

// scoreVariant is stricter than scoreValue: a struct does not match if one of its
// constants differs, or if it declares none of the object's properties.
func (d *decoder) scoreVariant(index uint32, variant *plan.Field, owner *plan.Type) matchScore {
	t := variant.Type.GetValueType()
	if t.Kind != plan.Struct || d.getKind(index) != '{' {
		if score := d.scoreValue(index, t, owner); !score.unknown {
			return score
		}
		return noMatch
	}
	hasDeclaredProperty, hasUnknownProperty := t.Extra != nil || len(t.Choices) > 0 || len(t.Fields) == 0, false
	for nameIndex, end := index+1, d.getNextIndex(index); nameIndex < end && (t.HasConstant || !hasDeclaredProperty); nameIndex = d.getNextIndex(nameIndex + 1) {
		d.chargeStep(0)
		f := d.findField(nameIndex, t)
		if f != nil && f.Constant && d.getKind(nameIndex+1) != 'n' && string(d.getText(nameIndex+1)) != f.Const {
			return noMatch
		}
		hasDeclaredProperty = hasDeclaredProperty || f != nil
		hasUnknownProperty = hasUnknownProperty || !hasDeclaredProperty && !d.isSiblingProperty(nameIndex, t, owner)
	}
	if hasUnknownProperty && !hasDeclaredProperty {
		return noMatch
	}
	return d.scoreValue(index, t, owner)
}

// isSiblingProperty reports whether the property at nameIndex belongs to owner or to another of
// owner's choices. A property of another variant of the same union does not: it would be dropped.
func (d *decoder) isSiblingProperty(nameIndex uint32, variant, owner *plan.Type) bool {
	if owner == nil {
		return false
	}
	text := d.getText(nameIndex)
	isVariant := func(f *plan.Field) bool { return f.Type.GetValueType() == variant }
	return owner.GetField(text) != nil || slices.ContainsFunc(owner.Choices, func(choice *plan.Field) bool {
		union := choice.Type.GetValueType()
		return union.GetProperty(text) != nil && !slices.ContainsFunc(union.Fields, isVariant)
	})
}

// addCoveringVariants appends to the chosen variants of an anyOf each other matching
// variant that stores a property which would otherwise be dropped.
func (d *decoder) addCoveringVariants(index uint32, chosen, others []*plan.Field, owner *plan.Type) []*plan.Field {
	storesProperty := func(variant *plan.Field, nameIndex uint32) bool {
		t := variant.Type.GetValueType()
		return t.Kind == plan.Map || t.Kind == plan.Raw || t.Extra != nil || d.isDeclared(nameIndex, t)
	}
	for nameIndex, end := index+1, d.getNextIndex(index); nameIndex < end; nameIndex = d.getNextIndex(nameIndex + 1) {
		if d.isSiblingProperty(nameIndex, chosen[0].Type.GetValueType(), owner) || slices.ContainsFunc(chosen, func(f *plan.Field) bool { return storesProperty(f, nameIndex) }) {
			continue
		}
		for _, other := range others {
			d.chargeStep(0)
			if storesProperty(other, nameIndex) && !d.scoreVariant(index, other, owner).invalid {
				chosen = append(chosen, other)
				break
			}
		}
	}
	return chosen
}
