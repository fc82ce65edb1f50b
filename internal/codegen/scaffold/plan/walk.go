package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// walker is the state of a traversal of a request or response schema.
type walker struct {
	*Port
	isRequest bool
	depth     int    // the number of enclosing structs
	tag       string // the enclosing union's discriminator property, which the client sets
	tagValue  string // the value of tag

	property     string // the wire name of the property or the parameter that holds the value
	owner        string // the short name of the enclosing struct, or the method's name
	variant      string // the name of the union variant that the value is, or ""
	outcomeDepth int    // the number of enclosing properties that were selected for their statuses
	actionDepth  int    // 1 in a next action, plus 1 for each enclosing struct inside it; otherwise 0
}

type valueKey struct {
	typ       model.Type
	isRequest bool
	tag       string
	isCode    bool
	isAction  bool
}

// buildBinding returns the binding for a value of t that the client declares as clientType.
func (w walker) buildBinding(t model.Type, clientType string, required bool, examples []any) *Binding {
	_, nullable := t.(*model.Nullable)
	v := w.buildValue(schema.UnwrapNullable(t), examples)
	m := &Binding{Value: v, Indirection: DetectIndirection(clientType, v.API), Required: required, Optional: nullable || !required}
	if len(examples) > 0 {
		m.Example = examples[0]
	}
	return m
}

// DetectIndirection returns the wrapper that clientType puts around baseType.
func DetectIndirection(clientType, baseType string) Indirection {
	switch clientType {
	case baseType:
		return Direct
	case "*" + baseType:
		return Pointer
	default:
		return Nullable
	}
}

func (w walker) buildItem(t model.Type, examples []any) *Binding {
	w.tag, w.variant = "", ""
	return w.buildBinding(t, w.formatter.FormatType(t), true, examples)
}

func (w walker) buildValue(t model.Type, examples []any) *Value {
	key := valueKey{t, w.isRequest, w.tag, w.isCode(t), w.actionDepth > 0}
	if v := w.values[key]; v != nil {
		return v
	}
	v := &Value{Model: t, API: w.formatter.FormatType(t), isRequest: w.isRequest}
	if named, ok := t.(model.Named); ok {
		w.values[key], w.inProgress[t] = v, true
		defer delete(w.inProgress, t)
		examples = append(slices.Clip(examples), DecodeExamples(named.GetDecl().Example)...)
		if w.isRequest {
			examples = append(examples, w.examples[exampleKey{t, true}]...)
		}
		if w.reuseResponseMapper(v) {
			return v
		}
	}
	switch t := t.(type) {
	case *model.Scalar:
		w.fillScalar(v, t.Kind)
	case *model.List:
		v.setElement(List, w.buildItem(t.Elem, collectItemExamples(examples)))
	case *model.Map:
		v.setElement(Map, w.buildItem(t.Elem, nil))
	case *model.Enum:
		if v.Kind, v.Decl = Enum, w.declareEnum(v, t); v.Decl == nil {
			v.Kind = Code
		}
	case *model.Struct:
		v.Kind = Record
		v.Bindings = w.buildFields(t, examples)
		v.Decl = w.declareRecord(v, t)
	case *model.Union:
		w.fillUnion(v, t, examples)
	}
	return v
}

// setElement makes v a List or a Map of item, unless item needs no conversion.
func (v *Value) setElement(kind Kind, item *Binding) {
	if item.Kind != Identical || item.Optional {
		v.Kind, v.Elem = kind, item
	}
}

func (w walker) fillScalar(v *Value, kind model.ScalarKind) {
	switch kind {
	case model.Number:
		v.Kind, v.Decl = Decimal, w.declareBuiltIn(Decimal, "Decimal")
	case model.File:
		v.Kind, v.Decl = File, w.declareBuiltIn(File, "File")
	case model.Date:
		v.Kind = Date
	default:
	}
}

func (w walker) listCandidates(s *model.Struct, examples []any) []candidate {
	candidates := make([]candidate, len(s.Fields))
	hasClientID := slices.ContainsFunc(s.Fields, func(f *model.Field) bool { return isClientID(f.WireName) })
	for i, f := range s.Fields {
		c := candidate{wire: f.WireName, typ: f.Type, required: f.Required, frequency: computeFrequency(examples, f.WireName)}
		hidden := f.IsKey || f.WireName == w.tag && w.actionDepth == 0 || w.isRequest && f.ReadOnly || !w.isRequest && f.WriteOnly
		c.mandatory = w.isRequest && f.Required && !hidden
		c.excluded = hidden || f.Deprecated || w.inProgress[unwrapType(f.Type)] || isCardData(f.WireName, s) || requiresCardData(f.Type, maxCardDepth) ||
			w.isRequest && isClientSecret(f.WireName) && !hasClientID && c.frequency == 0
		c.isOutcome = !w.isRequest && w.outcomeDepth < maxOutcomeDepth && HasNestedStatus(f.WireName, f.Type)
		_, isFreeForm := unwrapType(f.Type).(*model.Any)
		c.isAction = !isFreeForm && w.actionDepth > 0 && (w.actionDepth < maxActionDepth || isScalarOrEnum(unwrapType(f.Type)))
		candidates[i] = c
	}
	return candidates
}

// enterProperty returns the walker for the value of c, a property of s.
func (w walker) enterProperty(s *model.Struct, c candidate) walker {
	inner := walker{Port: w.Port, isRequest: w.isRequest, depth: w.depth + 1, property: c.wire, owner: w.owner, outcomeDepth: w.outcomeDepth}
	if w.depth > 0 || !w.isRequest {
		inner.owner = w.listTypeNames(s)[0]
	}
	if c.isOutcome { // a transaction needs as much detail at any depth
		inner.depth, inner.outcomeDepth = 1, w.outcomeDepth+1
	}
	if w.actionDepth > 0 || !w.isRequest && isNextAction(c.wire, s) {
		inner.actionDepth = w.actionDepth + 1
	}
	return inner
}

func (w walker) buildField(s *model.Struct, f *model.Field, c candidate, examples []any) *Binding {
	if w.isRequest && isConstant(f.Type) {
		return w.buildConstant(f.Type, w.formatter.FormatField(f))
	}
	// The provider cannot tell which variant a request is without its "type", even if the schema has a default.
	isRequired := f.Required || w.isRequest && w.variant != "" && c.wire == "type" && c.frequency == 1
	inner := w.enterProperty(s, c)
	m := inner.buildBinding(f.Type, w.formatter.FormatField(f), isRequired, append(collectPropertyExamples(examples, c.wire), DecodeExamples(f.Example)...))
	inner.protectSecret(m, s)
	inner.declareDocumentedStatus(m, f.Doc)
	switch {
	case c.wire == w.tag:
		m.Example = w.tagValue
	case w.isRequest && !isRequired && c.frequency > 0 && c.frequency < 0.5:
		m.Example = nil // the test sends the typical request, not a mixture of all examples
	}
	if c.isOutcome && (m.Kind == List || w.depth > 0 || len(filterIdentifiers(s)) > 0) { // not an envelope, which the method checks
		w.requireNestedIdentifiers(m)
	}
	return m
}

func (w walker) buildFields(s *model.Struct, examples []any) []*Binding {
	candidates, selectProperties := w.listCandidates(s, examples), selectResponseProperties
	if w.isRequest {
		selectProperties = selectRequestProperties
	}
	var bindings []*Binding
	for _, i := range selectProperties(candidates, w.depth) {
		f := s.Fields[i]
		m := w.buildField(s, f, candidates[i], examples)
		m.Name, m.ClientField, m.Wire, m.Doc, m.Optional = f.Name, f.Name, f.WireName, f.Doc, m.Optional || f.Indirect
		bindings = append(bindings, m)
	}
	if !w.isRequest && isTransaction(s) {
		bindings = append(bindings, w.buildTokenEntries(s, bindings)...)
	}
	for _, f := range s.Choices {
		if w.isRequest {
			m := w.enterProperty(s, candidate{}).buildBinding(f.Type, w.formatter.FormatType(f.Type), true, examples)
			m.Name, m.ClientField, m.Doc = f.Name, f.Name, f.Doc
			bindings = append(bindings, m)
		}
	}
	return bindings
}

// buildTokenEntries returns a binding for the id of a stored payment method that is in a map of strings
// of s, under a key that only the vendor's examples show. The other entries may hold card data.
func (w walker) buildTokenEntries(s *model.Struct, bindings []*Binding) (entries []*Binding) {
	for _, f := range s.Fields {
		if w.formatter.FormatField(f) != "map[string]string" {
			continue
		}
		for _, key := range w.listExampleKeys(f.WireName) {
			name := naming.FormatExportedName(key[strings.LastIndex(key, ".")+1:])
			isTaken := slices.ContainsFunc(slices.Concat(bindings, entries), func(m *Binding) bool { return m.Name == name })
			if storedMethodPattern.MatchString(FormatWords(name)) && !isTaken {
				entries = append(entries, &Binding{
					Value: &Value{API: "string"}, Name: name, ClientField: f.Name + "[" + strconv.Quote(key) + "]", Wire: key, Optional: true,
				})
			}
		}
	}
	return entries
}

// buildConstant returns the binding for a single-value enum, which the mapper sets for the caller.
func (w walker) buildConstant(t model.Type, clientType string) *Binding {
	e := schema.UnwrapNullable(t).(*model.Enum)
	v := &Value{Kind: Enum, Model: e, API: w.formatter.FormatType(e)}
	return &Binding{Value: v, Indirection: DetectIndirection(clientType, v.API), Required: true, FixedValue: w.formatter.Package + "." + e.Values[0].Name}
}

func (w walker) fillUnion(v *Value, u *model.Union, examples []any) {
	v.Kind = Record
	selected := w.selectVariants(u, examples)
	for _, variant := range selected {
		inner := w
		if inner.variant = variant.Name; len(variant.Tags) == 1 {
			inner.tag, inner.tagValue = u.Discriminator, variant.Tags[0]
		}
		m := inner.buildBinding(variant.Type, w.formatter.FormatOptional(variant.Type), false, filterVariantExamples(u, variant, examples))
		m.Name, m.ClientField = variant.Name, variant.Name
		v.Bindings = append(v.Bindings, m)
	}
	if only := v.Bindings[0]; len(selected) == 1 && (only.API == "string" || w.isRequest && (isScalarOrEnum(only.Model) || only.API == "map[string]string")) {
		v.Kind, v.Elem, v.Bindings = SingleVariant, only, nil
		if !w.isRequest {
			v.Expansions = w.listExpansions(u)
		}
		return
	}
	v.Decl = w.declareRecord(v, u)
}
