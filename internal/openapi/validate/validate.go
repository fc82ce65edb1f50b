// Package validate checks a JSON value against a type of the model.
//
// A value is what [ParseJSON] returns: nil, a bool, a string, a [json.Number], a
// []any or a map[string]any.
package validate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// Rules configure validation. The zero value validates a request as a lenient
// provider would.
type Rules struct {
	// Response exempts writeOnly properties from being required, instead of readOnly properties.
	Response bool
	// Exact also rejects a readOnly property in a request, a writeOnly property in a
	// response, and a value that matches several variants of a oneOf.
	Exact bool
}

// IncludesField reports whether f is sent in the direction that r validates.
func (r Rules) IncludesField(f *model.Field) bool {
	if r.Response {
		return !f.WriteOnly
	}
	return !f.ReadOnly
}

// Mismatch describes where a value violates its type. It never contains the value.
type Mismatch struct {
	Path  []string // property names and list indexes
	Cause string   // a predicate, such as "is missing"
}

func (m *Mismatch) Error() string {
	if len(m.Path) == 0 {
		return "the value " + m.Cause
	}
	return strings.Join(m.Path, ".") + " " + m.Cause
}

func newMismatch(format string, args ...any) *Mismatch {
	return &Mismatch{Cause: fmt.Sprintf(format, args...)}
}

func (m *Mismatch) prependPath(segment string) *Mismatch {
	return &Mismatch{Path: slices.Concat([]string{segment}, m.Path), Cause: m.Cause}
}

// ParseJSON parses one JSON value. Numbers keep their exact digits.
func ParseJSON(data []byte) (any, error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	var v any
	if err := dec.Decode(&v); err != nil {
		return nil, err
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("unexpected data after the JSON value")
	}
	return v, nil
}

// maxSteps limits the number of variants that one check tries, because nested unions
// multiply it. Beyond the limit, a union accepts any value.
const maxSteps = 200_000

// CheckValue returns the first mismatch between v and t, or nil.
func (r Rules) CheckValue(t model.Type, v any) *Mismatch {
	c := checker{Rules: r}
	return c.checkValue(t, v)
}

type checker struct {
	Rules
	steps int
}

func (c *checker) checkValue(t model.Type, v any) *Mismatch {
	switch t := t.(type) {
	case *model.Nullable:
		if v != nil {
			return c.checkValue(t.Elem, v)
		}
	case *model.Scalar:
		return checkScalar(t, v)
	case *model.Enum:
		return checkEnum(t, v)
	case *model.List:
		return c.checkList(t, v)
	case *model.Map:
		return c.checkObject(&model.Struct{AdditionalProperties: &model.Field{Type: t}}, v)
	case *model.Struct:
		return c.checkObject(t, v)
	case *model.Union:
		return c.checkUnion(t, v)
	}
	return nil
}

func (c *checker) checkList(t *model.List, v any) *Mismatch {
	items, ok := v.([]any)
	switch {
	case !ok:
		return newMismatch("must be a list")
	case len(items) < t.MinItems:
		return newMismatch("must have at least %d items", t.MinItems)
	case t.MaxItems > 0 && len(items) > t.MaxItems:
		return newMismatch("must have at most %d items", t.MaxItems)
	}
	for i, item := range items {
		if m := c.checkValue(t.Elem, item); m != nil {
			return m.prependPath(strconv.Itoa(i))
		}
	}
	return nil
}

func (c *checker) checkObject(t *model.Struct, v any) *Mismatch {
	properties, ok := v.(map[string]any)
	if !ok {
		return newMismatch("must be an object")
	}
	for _, f := range t.Fields {
		var m *Mismatch
		switch property, present := properties[f.WireName]; {
		case !present && f.Required && c.IncludesField(f):
			m = newMismatch("is missing")
		case present && c.Exact && !c.IncludesField(f):
			m = newMismatch("is not sent in this direction")
		case present:
			m = c.checkValue(f.Type, property)
		}
		if m != nil {
			return m.prependPath(f.WireName)
		}
	}
	for _, choice := range t.Choices {
		if m := c.checkValue(choice.Type, v); m != nil && choice.Required {
			return m
		}
	}
	if len(t.Choices) > 0 || t.AdditionalProperties == nil && !t.Closed {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if slices.ContainsFunc(t.Fields, func(f *model.Field) bool { return f.WireName == name }) {
			continue
		}
		if t.AdditionalProperties == nil {
			return newMismatch("is not a declared property").prependPath(name)
		}
		if m := c.checkValue(t.AdditionalProperties.Type.(*model.Map).Elem, properties[name]); m != nil {
			return m.prependPath(name)
		}
	}
	return nil
}

func (c *checker) checkUnion(t *model.Union, v any) *Mismatch {
	if properties, ok := v.(map[string]any); ok && t.Discriminator != "" {
		variant := findTaggedVariant(t, properties[t.Discriminator])
		if variant == nil {
			return newMismatch("does not name a variant").prependPath(t.Discriminator)
		}
		if c.steps++; c.steps > maxSteps {
			return nil
		}
		return c.checkValue(variant.Type, v)
	}
	var deepest *Mismatch
	matchCount := 0
	for _, variant := range t.Variants {
		if c.steps++; c.steps > maxSteps {
			return nil
		}
		switch m := c.checkValue(variant.Type, v); {
		case m == nil && (t.AnyOf || !c.Exact):
			return nil
		case m == nil:
			matchCount++
		case deepest == nil || len(m.Path) > len(deepest.Path):
			deepest = m
		}
	}
	switch {
	case matchCount > 1:
		return newMismatch("matches several variants")
	case matchCount == 1:
		return nil
	case len(deepest.Path) == 0:
		return newMismatch("matches no variant")
	}
	return deepest
}

// findTaggedVariant returns the variant that the discriminator value tag selects, or nil.
func findTaggedVariant(t *model.Union, tag any) *model.Variant {
	var fallback *model.Variant
	for _, variant := range t.Variants {
		if slices.Contains(variant.Tags, fmt.Sprint(tag)) {
			return variant
		}
		if variant.Default {
			fallback = variant
		}
	}
	return fallback
}

// FindVariant returns the first variant of t for which v is a valid request or
// response value, or nil.
func FindVariant(t *model.Union, v any) *model.Variant {
	if properties, ok := v.(map[string]any); ok && t.Discriminator != "" {
		return findTaggedVariant(t, properties[t.Discriminator])
	}
	for _, variant := range t.Variants {
		if (Rules{}).CheckValue(variant.Type, v) == nil || (Rules{Response: true}).CheckValue(variant.Type, v) == nil {
			return variant
		}
	}
	return nil
}
