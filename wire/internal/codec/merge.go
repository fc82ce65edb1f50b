package codec

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// property is a property that is collected before it is written, because its object has several
// sources: a struct, its choices and extra properties, a discriminator and an idempotency key.
type property struct {
	name       string
	field      *plan.Field // nil if it is not declared
	t          *plan.Type
	v          reflect.Value
	overrides  bool       // overrides any other property with the same name
	duplicates []property // other objects with the same name, whose properties are merged into this one
}

func newStringProperty(name, text string) property {
	return property{name: name, t: stringPlan, v: reflect.ValueOf(text), overrides: true}
}

func (p property) isUnset() bool { return p.field != nil && p.v.IsZero() }

// encodeMerged writes one object: properties first, then the properties of sources.
func (e *encoder) encodeMerged(properties []property, sources ...property) (err error) {
	if e.depth++; e.depth > maxValueDepth {
		return newDepthError()
	}
	defer func() { e.depth-- }()
	initial := properties
	for _, source := range sources {
		if properties, err = e.collectProperties(source.t, source.v, properties, 0); err != nil {
			return err
		}
	}
	for _, override := range initial { // many providers match names case-insensitively
		properties = slices.DeleteFunc(properties, func(p property) bool {
			return !p.overrides && p.field == nil && strings.EqualFold(p.name, override.name)
		})
	}
	index := make(map[string]int, len(properties))
	unique := properties[:0]
	for _, p := range properties {
		if i, seen := index[p.name]; !seen {
			index[p.name] = len(unique)
			unique = append(unique, p)
		} else if err := unique[i].mergeDuplicate(p); err != nil {
			return WrapPropertyError(p.name, err)
		}
	}
	return e.encodeObject(unique)
}

// mergeDuplicate resolves a name collision between p and a later property. Declared
// properties take precedence over undeclared ones.
func (p *property) mergeDuplicate(later property) error {
	hasSameValue := func(other property) bool { return reflect.DeepEqual(other.v.Interface(), later.v.Interface()) }
	switch {
	case p.overrides:
	case later.overrides, p.field == nil && later.field != nil && !later.isUnset(),
		p.isUnset() && (!later.isUnset() || later.field.Required && !p.field.Required):
		*p = later
	case later.isUnset(), later.field == nil, hasSameValue(*p), slices.ContainsFunc(p.duplicates, hasSameValue):
	case isObject(p.t, p.v) && isObject(later.t, later.v):
		p.duplicates = append(p.duplicates, later)
	case p.t == later.t, p.t.GetValueType().Kind.IsScalar() && p.t.GetValueType().Kind == later.t.GetValueType().Kind && !bytes.Equal(p.encodeJSON(), later.encodeJSON()):
		return NewError("is set twice, to different values")
	}
	return nil
}

func (p property) encodeJSON() []byte {
	out := new(jsonSink)
	if (&encoder{sink: out, mode: Plain}).encodeValue(p.t, p.v) != nil {
		return nil // the error is reported when the property is encoded
	}
	return out.getText()
}

func (e *encoder) encodeObject(properties []property) error {
	e.beginComposite(Object)
	for _, p := range properties {
		if err := e.encodeProperty(p); err != nil && p.field != nil {
			return WrapPropertyError(p.name, err)
		} else if err != nil {
			return wrapEntryError(err)
		}
	}
	e.endComposite(Object)
	return nil
}

func (e *encoder) encodeProperty(p property) error {
	if p.field != nil && (p.duplicates == nil || p.field.ReadOnly && e.mode == Wire) {
		return e.encodeField(p.field, p.v)
	}
	if err := e.writeName(p.name, p.field); err != nil {
		return err
	}
	if p.duplicates != nil {
		return e.encodeMerged(nil, append([]property{p}, p.duplicates...)...)
	}
	return e.encodeValue(p.t, p.v)
}

// collectProperties appends the properties of v, including duplicate and unset ones.
func (e *encoder) collectProperties(t *plan.Type, v reflect.Value, properties []property, depth int) ([]property, error) {
	if depth > maxDepth {
		return nil, newDepthError()
	}
	switch t.Kind {
	case plan.Nullable:
		return e.collectProperties(t.Elem, v.Field(0), properties, depth)
	case plan.Pointer:
		if v.IsNil() {
			return properties, nil
		}
		return e.collectProperties(t.Elem, v.Elem(), properties, depth)
	case plan.Map:
		return appendMapEntries(t, v, properties), nil
	case plan.Raw:
		return appendRawProperties(v.Bytes(), properties)
	case plan.Union:
		return e.collectUnionProperties(t, v, properties, depth)
	case plan.Struct:
		return e.collectStructProperties(t, v, properties, depth)
	default:
		return nil, NewError("is not an object")
	}
}

func (e *encoder) collectStructProperties(t *plan.Type, v reflect.Value, properties []property, depth int) (_ []property, err error) {
	properties = slices.Grow(properties, len(t.Fields))
	for _, f := range t.Fields {
		if field := v.Field(f.Index); f.Required || f.ReadOnly || !field.IsZero() {
			properties = append(properties, property{name: f.Name, field: f, t: f.Type, v: field})
		}
	}
	ownCount := len(properties)
	for _, choice := range t.Choices {
		if properties, err = e.collectProperties(choice.Type, v.Field(choice.Index), properties, depth+1); err != nil {
			return nil, err
		}
	}
	// An unknown variant holds the entire object, but the struct's own properties take precedence.
	kept := slices.DeleteFunc(properties[ownCount:], func(p property) bool { return p.t == rawPlan && t.GetField([]byte(p.name)) != nil })
	properties = properties[:ownCount+len(kept)]
	if t.Extra != nil {
		properties = appendMapEntries(t.Extra.Type, v.Field(t.Extra.Index), properties)
	}
	return properties, nil
}

func (e *encoder) collectUnionProperties(t *plan.Type, v reflect.Value, properties []property, depth int) ([]property, error) {
	setVariants, err := e.getSetVariants(t, v)
	if err != nil {
		return nil, err
	}
	if len(setVariants) == 0 {
		return appendRawProperties(v.Field(t.Unknown).Bytes(), properties)
	}
	for _, variant := range setVariants {
		if properties, err = e.collectProperties(variant.Type, v.Field(variant.Index), properties, depth+1); err != nil {
			return nil, err
		}
	}
	if t.Discriminator == "" {
		return properties, nil
	}
	return applyDiscriminator(t, setVariants[0], properties)
}

// applyDiscriminator adds the discriminator property, or validates the value that the caller set.
func applyDiscriminator(t *plan.Type, variant *plan.Field, properties []property) ([]property, error) {
	for _, p := range properties {
		if p.name != t.Discriminator || p.isUnset() {
			continue
		}
		selected := t.ByTag[strings.Trim(string(p.encodeJSON()), `"`)]
		if len(selected) > 0 && len(variant.Tags) > 0 && !slices.Contains(selected, variant) {
			return nil, WrapPropertyError(p.name, NewError("selects a variant other than "+variant.Name))
		}
		return properties, nil
	}
	tags := variant.Tags
	tagField := variant.Type.GetValueType().GetField([]byte(t.Discriminator))
	if tagField != nil && tagField.Constant {
		tags = []string{tagField.Const}
	}
	switch {
	case len(tags) == 0 || variant.Default && len(tags) > 1:
		return properties, nil
	case len(tags) > 1 && tagField != nil:
		return nil, WrapPropertyError(tagField.Name, NewError("is required, because several discriminator values select "+variant.Name))
	case tagField != nil && slices.Contains([]plan.Kind{plan.Bool, plan.Int, plan.Number}, tagField.Type.GetValueType().Kind):
		return append(properties, property{name: tagField.Name, t: rawPlan, v: reflect.ValueOf([]byte(tags[0])), overrides: true}), nil
	default:
		return append(properties, newStringProperty(t.Discriminator, tags[0])), nil
	}
}

// appendMapEntries appends the entries of the map v, sorted by key.
func appendMapEntries(t *plan.Type, v reflect.Value, properties []property) []property {
	start := len(properties)
	properties = slices.Grow(properties, v.Len())
	for entry := v.MapRange(); entry.Next(); {
		properties = append(properties, property{name: entry.Key().String(), t: t.Elem, v: entry.Value()})
	}
	slices.SortFunc(properties[start:], func(a, b property) int { return strings.Compare(a.name, b.name) })
	return properties
}

func appendRawProperties(data []byte, properties []property) ([]property, error) {
	if len(data) == 0 {
		return properties, nil
	}
	t, err := parseTape(data, nil, &Options{})
	if err != nil {
		return nil, err
	}
	defer t.returnToPool()
	if t.getKind(0) != '{' {
		return nil, NewError("is not an object")
	}
	for name := uint32(1); name < t.getNextIndex(0); name = t.getNextIndex(name + 1) {
		properties = append(properties, property{name: string(t.getText(name)), t: rawPlan, v: reflect.ValueOf(t.getRawJSON(name + 1))})
	}
	return properties, nil
}
