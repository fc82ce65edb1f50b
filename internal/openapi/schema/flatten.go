package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/document"
)

type node = document.Node

// schemaPart is one of the schema objects that a value must satisfy.
type schemaPart struct {
	node
	component node // the nearest enclosing component, if any
}

// property is an object property, with every schema declared for it.
type property struct {
	name      string
	schemas   []node
	component node // the component that encloses the last of schemas
}

// choice is a oneOf or an anyOf.
type choice struct {
	parent, list node
	anyOf        bool
}

// enumValue is one value of an enum.
type enumValue struct {
	node
	doc string
}

// flatSchema is a schema with its $ref and allOf flattened.
type flatSchema struct {
	roots []node
	parts []schemaPart // the most specific first
	seen  map[node]bool

	types             []string // excluding "null"
	nullable          bool
	properties        []property
	propertyIndexes   map[string]int
	required          []string
	values            []enumValue
	items             []node // all of them apply to each item
	tuple             []node
	additionalSchemas []node // all of them apply to each undeclared property
	patternSchemas    []node
	open              bool
	closed            bool
	choices           []choice
	bases             []node // the parts that have a discriminator

	// key is equal for all schemas that have the same structural parts,
	// regardless of their annotations.
	key           string
	structuralIDs []int
	component     node // the component that has this key, if any
	document.Report
}

// resolveSchemas flattens the conjunction of schemas, of which the last is the most
// specific, and finds the component that is equivalent to the result.
func (b *Builder) resolveSchemas(schemas ...node) *flatSchema {
	s := b.flattenSchemas(schemas)
	for _, p := range s.parts {
		if p.component == p.node && b.flattenComponent(p.node).key == s.key {
			s.component = p.node // the innermost component takes precedence: the others are aliases
		}
	}
	return s
}

func (b *Builder) flattenComponent(n node) *flatSchema {
	if b.flatComponents[n] == nil {
		b.flatComponents[n] = b.flattenSchemas([]node{n})
	}
	return b.flatComponents[n]
}

func (b *Builder) flattenSchemas(schemas []node) *flatSchema {
	s := &flatSchema{roots: schemas, seen: map[node]bool{}}
	for _, n := range schemas {
		generalParts := s.parts
		s.parts = nil
		b.mergeSchema(s, n, node{}, 0)
		s.parts = append(s.parts, generalParts...)
	}
	// Drop the oneOf or anyOf that a variant inherits by extending its own union.
	s.choices = slices.DeleteFunc(s.choices, func(c choice) bool {
		return slices.ContainsFunc(c.list.ListItems(), func(variant node) bool {
			target := b.getRefTarget(variant)
			return s.seen[variant] || target != c.parent && s.seen[target] && b.extendsBase(target, c.parent)
		})
	})
	for _, c := range s.choices {
		s.structuralIDs = append(s.structuralIDs, b.getNodeID(c.list))
	}
	slices.Sort(s.structuralIDs)
	var key []byte
	for _, id := range s.structuralIDs {
		key = append(strconv.AppendInt(key, int64(id), 36), ' ')
	}
	s.key = string(key)
	return s
}

// extendsBase reports whether n includes base, through $ref and allOf.
func (b *Builder) extendsBase(n, base node) bool {
	s := &flatSchema{seen: map[node]bool{}}
	b.mergeSchema(s, n, node{}, 0)
	return s.seen[base]
}

// getRefTarget returns the schema that n references, or n if it is not a reference.
func (b *Builder) getRefTarget(n node) node {
	if ref := n.GetChild("$ref"); ref.GetKind() == document.String {
		return b.resolveRef(ref, &document.Report{}, treatedAsFreeForm)
	}
	return n
}

func (b *Builder) mergeSchema(s *flatSchema, n, component node, depth int) {
	if !n.IsPresent() || s.seen[n] || !b.consumeSteps(n, 1) {
		return
	}
	s.seen[n] = true
	switch {
	case depth > maxChainLength:
		b.reportLimitExceeded(n, fmt.Sprintf("a chain of $ref and allOf is longer than %d schemas", maxChainLength))
		return
	case n.GetKind() == document.String: // "id: string"
		b.mergeType(s, n)
		return
	case n.GetKind() == document.List || n.GetKind() == document.Number:
		s.AddWarning(n, "the value is not a schema", treatedAsFreeForm)
		return
	}
	if _, ok := b.componentNames[n]; ok {
		component = n
	}
	s.parts = append(s.parts, schemaPart{n, component})

	ref := n.GetChild("$ref").FallBackTo(n.GetChild("$dynamicRef")).FallBackTo(n.GetChild("$recursiveRef"))
	if ref.GetKind() == document.String {
		b.mergeSchema(s, b.resolveRef(ref, &s.Report, treatedAsFreeForm), node{}, depth+1)
	}
	for _, base := range listSchemas(n.GetChild("allOf")) {
		b.mergeSchema(s, base, component, depth+1)
	}
	if t := n.GetChild("type"); t.IsPresent() && (!ref.IsPresent() || s.types == nil || t.GetKind() == document.List) {
		b.mergeType(s, t)
	}
	isStructural := component == n && b.isSubtype(n, s.bases)
	for keyword, value := range n.IterateEntries() {
		isStructural = b.mergeKeyword(s, schemaPart{n, component}, keyword, value) || isStructural
	}
	if isStructural {
		s.structuralIDs = append(s.structuralIDs, b.getNodeID(n))
	}
}

func listSchemas(n node) []node {
	if n.GetKind() == document.Object {
		return []node{n}
	}
	return n.ListItems()
}

// mergeKeyword merges keyword into s and reports whether it affects the structure of the type.
func (b *Builder) mergeKeyword(s *flatSchema, p schemaPart, keyword string, value node) bool {
	switch keyword {
	case "nullable", "x-nullable":
		s.nullable = s.nullable || value.IsTrue()
	case "discriminator":
		s.bases = append(s.bases, p.node)
	case "oneOf", "anyOf":
		if len(value.ListItems()) > 0 {
			s.choices = append(s.choices, choice{p.node, value, keyword == "anyOf"})
		}
	case "properties":
		return b.mergeProperties(s, b.doc.FollowRefs(value, &s.Report, "those properties are omitted"), p.component, true)
	case "then", "else":
		return b.mergeProperties(s, b.getRefTarget(value).GetChild("properties"), p.component, false)
	case "dependentSchemas":
		for _, dependent := range value.IterateEntries() {
			b.mergeProperties(s, b.getRefTarget(dependent).GetChild("properties"), p.component, false)
		}
		return true
	case "required":
		s.required = append(s.required, value.ListTexts()...)
		return len(value.ListTexts()) > 0
	case "enum":
		return b.consumeSteps(value, len(value.ListItems())) && s.intersectValues(value.ListItems())
	case "const":
		return s.intersectValues([]node{value})
	case "items", "prefixItems":
		if value.GetKind() == document.List {
			s.tuple = value.ListItems()
		} else if value.GetKind() != document.Bool {
			s.items = append(s.items, value)
		}
		return true
	case "patternProperties":
		for _, schema := range value.IterateEntries() {
			s.patternSchemas = append(s.patternSchemas, schema)
		}
		return true
	case "additionalProperties", "unevaluatedProperties":
		if value.GetKind() == document.Object {
			s.additionalSchemas = append(s.additionalSchemas, value)
		}
		allowed := value.GetKind() == document.Object || value.IsTrue()
		s.open, s.closed = s.open || allowed, !allowed && !s.open
		return allowed
	}
	return false
}

// mergeProperties adds properties to s. canRefine is false for conditional
// properties, which do not refine a property that s already has.
func (b *Builder) mergeProperties(s *flatSchema, properties, component node, canRefine bool) (added bool) {
	for name, schema := range properties.IterateEntries() {
		if strings.HasPrefix(name, "x-") && schema.GetKind() != document.Object || !b.consumeSteps(schema, 1) {
			continue
		}
		if _, isKnown := s.propertyIndexes[name]; canRefine || !isKnown {
			s.addProperty(name, schema, component)
			added = true
		}
	}
	return added
}

func (s *flatSchema) addProperty(name string, schema, component node) {
	if s.propertyIndexes == nil {
		s.propertyIndexes = map[string]int{}
	}
	i, ok := s.propertyIndexes[name]
	if !ok {
		i, s.propertyIndexes[name] = len(s.properties), len(s.properties)
		s.properties = append(s.properties, property{name: name})
	}
	s.properties[i].schemas, s.properties[i].component = append(s.properties[i].schemas, schema), component
}

// intersectValues intersects the enum of s with values. If the intersection is empty,
// values replaces the enum. It reports whether values contains a non-null value.
func (s *flatSchema) intersectValues(values []node) bool {
	earlierValues := map[string]bool{}
	for _, v := range s.values {
		earlierValues[v.GetText()] = true
	}
	var allValues, commonValues []enumValue
	for _, v := range values {
		if v.GetKind() == document.Null {
			s.nullable = true
			continue
		}
		if allValues = append(allValues, enumValue{node: v}); earlierValues[v.GetText()] {
			commonValues = append(commonValues, enumValue{node: v})
		}
	}
	switch {
	case commonValues != nil:
		s.values = commonValues
	case allValues != nil:
		s.values = allValues
	case len(values) > 0 && s.types == nil:
		s.types = []string{} // only null
	}
	return allValues != nil
}

// getKeyword returns the value of keyword in the most specific part that has it.
func (s *flatSchema) getKeyword(keyword string) node {
	for _, p := range s.parts {
		if value := p.GetChild(keyword); value.IsPresent() {
			return value
		}
	}
	return node{}
}

// getKeywordInComponent is like getKeyword but searches only the parts inside
// component or, if component is absent, the parts outside any component.
func (s *flatSchema) getKeywordInComponent(component node, keyword string) node {
	for _, p := range s.parts {
		if value := p.GetChild(keyword); p.component == component && value.IsPresent() {
			return value
		}
	}
	return node{}
}

// getReportNode returns the node at which diagnostics for s are reported.
func (s *flatSchema) getReportNode() node {
	if s.component.IsPresent() || len(s.roots) == 0 {
		return s.component
	}
	return s.roots[len(s.roots)-1]
}

// getPropertySchemas returns the schemas of the property called name.
func (s *flatSchema) getPropertySchemas(name string) []node {
	if i, ok := s.propertyIndexes[name]; ok {
		return s.properties[i].schemas
	}
	return nil
}
