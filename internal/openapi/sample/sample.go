// Package sample generates JSON values that satisfy a type of the model.
package sample

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

// Options select a value. Equal options produce equal values.
type Options struct {
	Seed uint64
	// Response omits writeOnly properties instead of readOnly properties.
	Response bool
	// Full adds optional properties: all those of the outermost object, and nested
	// ones up to a total of about 1,000 values.
	Full bool
	// First selects the first variant and the first enum value, regardless of Seed.
	First bool
	// NoExamples ignores the document's examples and defaults, which are
	// otherwise used if they are valid.
	NoExamples bool
	// Form avoids the values that a form cannot represent: an empty list, and an empty
	// object that is required or is an item.
	Form bool
}

const (
	fullBudget     = 1000    // the number of values that optional properties share
	maxValues      = 100_000 // beyond this count, even required properties are omitted
	maxFormDepth   = 16      // beyond this depth, a form may have an empty list, which ends a recursive type
	maxRandomDepth = 4       // beyond this depth, a union uses the variant with the least nesting
)

// GenerateJSON returns the JSON encoding of [GenerateValue].
func GenerateJSON(t model.Type, opts Options) json.RawMessage {
	data, _ := json.Marshal(GenerateValue(t, opts)) // a value contains only JSON types
	return data
}

// GenerateValue returns a value of t, in the form that [validate.ParseJSON] returns.
// If no value satisfies t, it returns an approximation.
func GenerateValue(t model.Type, opts Options) any {
	s := newSampler(opts)
	budget := 0
	if opts.Full {
		budget = fullBudget
	}
	return s.generateValue(t, budget)
}

type sampler struct {
	Options
	rules            validate.Rules
	rand             *rand.Rand
	valueCount       int
	depth            int                     // the number of enclosing structs and unions
	nestingCounts    map[*model.Struct]int   // how often each struct encloses the current value
	terminationCache map[terminationKey]bool // the cached results of terminatesWithin
	readable         bool                    // use ReadableWord and ReadableTime instead of random values
}

func newSampler(opts Options) *sampler {
	return &sampler{
		Options:          opts,
		rules:            validate.Rules{Response: opts.Response, Exact: true},
		rand:             rand.New(rand.NewPCG(opts.Seed, 0)),
		nestingCounts:    map[*model.Struct]int{},
		terminationCache: map[terminationKey]bool{},
	}
}

// generateValue returns a value of t. If budget is 0 or less, it contains only what t requires.
func (s *sampler) generateValue(t model.Type, budget int) any {
	s.valueCount++
	switch t := t.(type) {
	case *model.Scalar:
		return s.generateScalar(t)
	case *model.Enum:
		return toEnumValue(t.Kind, t.Values[s.pickIndex(len(t.Values))].Value)
	case *model.Nullable:
		if s.depth > 0 && (budget <= 0 && isComposite(t.Elem) || s.measureHeight(t.Elem) == infiniteHeight) {
			return nil
		}
		return s.generateValue(t.Elem, budget)
	case *model.List:
		return s.generateList(t, budget)
	case *model.Map:
		if budget <= 0 && isComposite(t.Elem) && s.depth > 0 || s.measureHeight(t.Elem) == infiniteHeight {
			return map[string]any{}
		}
		return map[string]any{"key": s.generateValue(t.Elem, budget/2)}
	case *model.Struct:
		return s.generateObject(t, budget)
	case *model.Union:
		return s.generateUnion(t, budget)
	}
	return map[string]any{} // a free-form value is most often an object
}

// pickIndex returns an index in [0, n).
func (s *sampler) pickIndex(n int) int {
	if s.First {
		return 0
	}
	return s.rand.IntN(n)
}

func toEnumValue(kind model.ScalarKind, value string) any {
	if kind == model.String {
		return value
	}
	return json.Number(value)
}

func isComposite(t model.Type) bool {
	switch t := t.(type) {
	case *model.Nullable:
		return isComposite(t.Elem)
	case *model.Scalar, *model.Enum, *model.Any:
		return false
	}
	return true
}

// generateList returns distinct items if possible, as uniqueItems requires.
func (s *sampler) generateList(t *model.List, budget int) []any {
	items := []any{}
	if s.measureHeight(t.Elem) == infiniteHeight {
		return items
	}
	const maxAttempts, maxCompared = 16, 64
	n := t.MinItems
	if budget > 0 || s.Form && s.depth <= maxFormDepth {
		n = max(n, 1)
	}
	defer func(first bool) { s.First = first }(s.First)
	for len(items) < n && s.valueCount < maxValues {
		item := s.generateValue(t.Elem, budget/n)
		for i := 0; i < maxAttempts && n <= maxCompared && slices.ContainsFunc(items, func(v any) bool { return reflect.DeepEqual(v, item) }); i++ {
			s.First = false
			item = s.generateValue(t.Elem, budget/n)
		}
		if s.isOmittedInForm(item) {
			item = s.generateValue(t.Elem, fullBudget)
		}
		items = append(items, item)
	}
	return items
}

func (s *sampler) generateObject(t *model.Struct, budget int) map[string]any {
	if s.nestingCounts[t] > 0 {
		budget = 0
	}
	s.nestingCounts[t]++
	s.depth++
	defer func() { s.nestingCounts[t]--; s.depth-- }()

	compositeCount := 1
	for _, f := range slices.Concat(t.Fields, t.Choices) {
		if isComposite(f.Type) {
			compositeCount++
		}
	}
	propertyBudget := (budget - len(t.Fields)) / max(compositeCount-1, 1)
	includesField := func(f *model.Field) bool {
		if s.valueCount > maxValues || !f.Required && budget <= 0 || !s.rules.IncludesField(f) {
			return false
		}
		return s.measureHeight(f.Type) != infiniteHeight || f.Required && s.nestingCounts[t] == 1
	}
	properties := map[string]any{}
	for _, f := range t.Fields {
		if includesField(f) {
			properties[f.WireName] = s.generateProperty(f, propertyBudget)
			if f.Required && s.isOmittedInForm(properties[f.WireName]) {
				properties[f.WireName] = s.generateProperty(f, fullBudget)
			}
		}
	}
	for _, choice := range t.Choices {
		if includesField(choice) {
			choiceProperties, _ := s.generateValue(choice.Type, propertyBudget).(map[string]any)
			maps.Copy(properties, choiceProperties)
		}
	}
	return properties
}

// isOmittedInForm reports whether s.Form is set and value is an object that contains only empty objects.
func (s *sampler) isOmittedInForm(value any) bool {
	if !s.Form {
		return false
	}
	object, isEmpty := value.(map[string]any)
	for _, property := range object {
		isEmpty = isEmpty && s.isOmittedInForm(property)
	}
	return isEmpty
}

// generateProperty prefers the example of a scalar property, because the example may
// satisfy constraints that the model does not represent.
func (s *sampler) generateProperty(f *model.Field, budget int) any {
	if f.Example != nil && !s.NoExamples && !isComposite(f.Type) {
		if v, err := validate.ParseJSON(f.Example); err == nil && s.rules.CheckValue(f.Type, v) == nil {
			return v
		}
	}
	return s.generateValue(f.Type, budget)
}
