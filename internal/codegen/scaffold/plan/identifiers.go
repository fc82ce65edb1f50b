package plan

import (
	"slices"
	"strconv"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// Identifiers are the properties that a meaningful response has, although the client accepts
// one without them. An empty string counts as absent.
type Identifiers struct {
	Envelope  *Binding   // the object that holds the resource, or nil
	Essential []*Binding // each must be present
	Fields    []*Binding // the resource's id and status, of which one must be present; empty if another check implies that

	Conditional *ConditionalID // nil if the id is always required, or never
	ID          *Binding       // the id that the error for an absent status reports, or nil
}

// ConditionalID is an id that must be present if Status is one of Values.
type ConditionalID struct {
	ID, Status *Binding
	Values     []string // the client's constants
}

func (p *Port) findIdentifiers(op *model.Operation, response *Binding) *Identifiers {
	if response == nil || response.Optional || response.Kind != Record {
		return nil
	}
	s, ok := response.Model.(*model.Struct)
	if !ok {
		return nil
	}
	var ids Identifiers
	value, examples := response.Value, ListResponseExamples(emit.FindSuccessContent(op))
	exampleCount := len(examples)
	if len(filterIdentifiers(s)) == 0 {
		objects := slices.DeleteFunc(slices.Clone(s.Fields), func(f *model.Field) bool {
			inner, ok := f.Type.(*model.Struct)
			return !ok || len(filterIdentifiers(inner)) == 0
		})
		if len(objects) != 1 || len(s.Fields) > 2 {
			return nil
		}
		ids.Envelope, s = p.describeClientField(objects[0]), objects[0].Type.(*model.Struct)
		if value, examples = value.requireField(objects[0]), collectPropertyExamples(examples, objects[0].WireName); value == nil {
			return nil
		}
	}
	if len(examples) < exampleCount {
		return nil
	}
	fields, resource := filterIdentifiers(s), value
	if value.Mapper != nil { // the user's function converts it, so it has no bindings
		resource = &Value{}
		for _, f := range fields {
			resource.Bindings = append(resource.Bindings, p.describeClientField(f))
		}
	}
	if isTransaction(s) {
		ids.requireStatus(resource, examples)
	}
	if id := resource.findIDField(); id != nil && (isTransaction(s) || !id.Optional && resource.FindStatus() != nil) {
		p.requireID(&ids, resource, examples)
	}
	if len(ids.Essential) > 0 || slices.ContainsFunc(fields, func(f *model.Field) bool { return f.Required }) {
		fields = nil
	}
	lacksIdentifier := func(example any) bool {
		return !slices.ContainsFunc(fields, func(f *model.Field) bool { return !isOmitted(example, f.WireName) })
	}
	if len(fields) > 0 && (slices.ContainsFunc(examples, lacksIdentifier) || value.requireField(fields[0]) == nil) {
		return nil
	}
	for _, f := range fields {
		ids.Fields = append(ids.Fields, p.describeClientField(f))
	}
	return &ids
}

// requireNestedIdentifiers makes the mapper check the status and the id of m, which holds
// transactions inside another object, so that neither is a silent empty string.
func (p *Port) requireNestedIdentifiers(m *Binding) {
	v := m.Value
	if v.Kind == List {
		v = v.Elem.Value
	}
	if v.Kind != Record || v.FindStatus() == nil {
		return
	}
	var ids Identifiers
	examples := p.examples[exampleKey{v.Model, false}]
	if ids.requireStatus(v, examples); v.findIDField() != nil {
		p.requireID(&ids, v, examples)
	}
	if len(ids.Essential) > 0 || ids.Conditional != nil {
		v.Identifiers = &ids
	}
}

// requireStatus makes the status of the transaction v essential, unless an example omits it.
func (ids *Identifiers) requireStatus(v *Value, examples []any) {
	status := v.FindStatus()
	if status != nil && status.CanBeAbsent() && !slices.ContainsFunc(examples, func(example any) bool { return isOmitted(example, status.Wire) }) {
		ids.Essential, status.Required = append(ids.Essential, status), true
		ids.ID = v.FindID()
	}
}

// requireID makes the id of v essential or, if some statuses may lack it, conditional on the others.
func (p *Port) requireID(ids *Identifiers, v *Value, examples []any) {
	id, status := v.findIDField(), v.FindStatus()
	omissions := slices.DeleteFunc(slices.Clone(examples), func(example any) bool { return !isOmitted(example, id.Wire) })
	isAttempt := status != nil && IsResultCode(status.Wire)
	isEssential := len(examples) > 0 || !id.Optional || status != nil && !isAttempt

	var values []string
	if constants := p.listStatusConstants(status); len(constants) > 0 {
		for _, c := range constants {
			hasStatus := func(example any) bool {
				object, _ := example.(map[string]any)
				return object[status.Wire] == c.Text
			}
			if (IsAcceptedStatus(c.Text) || !isAttempt && !failurePattern.MatchString(FormatWords(c.Text))) && !slices.ContainsFunc(omissions, hasStatus) {
				values = append(values, c.API)
			}
		}
		isEssential = len(values) == len(constants) || !isAttempt && (len(examples) > 0 || !id.Optional)
	}
	switch {
	case !id.CanBeAbsent():
	case isEssential && len(omissions) == 0:
		ids.Essential, id.Required = slices.Insert(ids.Essential, 0, id), true
	case len(values) > 0:
		ids.Conditional, id.Required = &ConditionalID{id, status, values}, true
	}
}

// listStatusConstants returns the client's values of status, which may be nil.
func (p *Port) listStatusConstants(status *Binding) (constants []Constant) {
	if status == nil {
		return nil
	}
	if e, ok := status.Model.(*model.Enum); ok {
		for _, v := range e.Values {
			constants = append(constants, Constant{API: p.formatter.Package + "." + v.Name, Text: v.Value})
		}
	} else if status.API == "string" {
		for _, text := range ListDocumentedValues(status.Doc) {
			constants = append(constants, Constant{API: strconv.Quote(text), Text: text})
		}
	}
	return constants
}

// MayFailInDoubt reports whether the function that converts v, a response's value, may return an error with
// the outcome Unknown, as it does for an unlisted status, or a nested transaction with no id or status.
func (v *Value) MayFailInDoubt() bool {
	return v.Identifiers != nil || v.Kind == Enum || v.Mapper != nil && v.Mapper.ReturnsError
}

// CanBeAbsent reports whether the client's value for m can be nil or an empty string.
func (m *Binding) CanBeAbsent() bool { return m.Indirection != Direct || m.API == "string" }

// isOmitted reports whether the example object has no value for property, or an empty string.
func isOmitted(example any, property string) bool {
	object, _ := example.(map[string]any)
	return object[property] == nil || object[property] == ""
}

// describeClientField returns the client's side of a binding for f, which the domain may lack.
func (p *Port) describeClientField(f *model.Field) *Binding {
	t := schema.UnwrapNullable(f.Type)
	api := p.formatter.FormatType(t)
	return &Binding{
		Value: &Value{Model: t, API: api}, ClientField: f.Name, Wire: f.WireName, Doc: f.Doc,
		Indirection: DetectIndirection(p.formatter.FormatField(f), api), Optional: !f.Required || t != f.Type,
	}
}

// findIDField returns the binding of the record's own id, of any scalar type, or nil.
func (v *Value) findIDField() *Binding {
	for _, m := range v.Bindings {
		if idPattern.MatchString(FormatWords(m.Wire)) && isScalarOrEnum(m.Model) {
			return m
		}
	}
	return nil
}

// FindID returns the binding of the record's own id if that is a string, or nil.
func (v *Value) FindID() *Binding {
	if m := v.findIDField(); m != nil && m.API == "string" {
		return m
	}
	return nil
}

// requireField makes the test's sample include f, and returns its value. It returns v
// if the user's function converts v, and nil if the domain has no field for f.
func (v *Value) requireField(f *model.Field) *Value {
	if v.Mapper != nil {
		return v
	}
	for _, m := range v.Bindings {
		if m.ClientField == f.Name {
			m.Required = true
			return m.Value
		}
	}
	return nil
}

// filterIdentifiers returns the id and the status of s, or nil if it has no id.
func filterIdentifiers(s *model.Struct) (fields []*model.Field) {
	hasID := false
	for _, f := range s.Fields {
		words := FormatWords(f.WireName)
		if isScalarOrEnum(f.Type) && !f.WriteOnly && (idPattern.MatchString(words) || statusPattern.MatchString(words)) {
			fields, hasID = append(fields, f), hasID || idPattern.MatchString(words)
		}
	}
	if !hasID {
		return nil
	}
	return fields
}
