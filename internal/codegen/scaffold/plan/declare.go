package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

// declareRecord returns the domain struct for t. A request and a response share a
// struct if they need the same fields, and so do all money types.
func (w walker) declareRecord(v *Value, t model.Named) *Decl {
	fields := FilterFields(v.Bindings)
	isMoney := slices.ContainsFunc(fields, func(m *Binding) bool { return strings.HasPrefix(m.Name, "Currency") }) && len(fields) == 2
	names, suffix := w.listTypeNames(t), "Result"
	if d := w.reuseRecord(v, fields, names[0], isMoney); d != nil {
		return d
	}
	for _, d := range w.Decls {
		if d.Kind == Record && (d.model == t || isMoney) && slices.EqualFunc(d.Fields, fields, isSameField) {
			return d
		}
	}
	if w.isRequest {
		suffix = "Input"
	}
	_, union := t.(*model.Union)
	d := &Decl{Kind: Record, Name: w.reserveTypeName(slices.Insert(names, len(names)-1, names[0]+suffix)...), Doc: t.GetDecl().Doc, Union: union, Fields: fields, model: t}
	w.Decls = append(w.Decls, d)
	return d
}

// declareEnum returns the domain type for e, or nil if the domain holds it as a code.
func (w walker) declareEnum(v *Value, e *model.Enum) *Decl {
	names := w.listTypeNames(e)
	if d := w.reuseEnum(v, e, names[0]); d != nil || w.isCode(e) {
		return d
	}
	if i := slices.IndexFunc(w.Decls, func(d *Decl) bool { return d.model == e }); i >= 0 {
		return w.Decls[i]
	}
	if d := w.shareEnum(e); d != nil {
		return d
	}
	d := &Decl{Kind: Enum, Name: w.reserveTypeName(names...), Doc: e.Doc, model: e, property: w.property}
	for _, value := range e.Values {
		name := w.names.AllocateName(d.Name + cmp.Or(strings.TrimPrefix(value.Name, e.Name), "Value"))
		d.Constants = append(d.Constants, Constant{name, w.formatter.Package + "." + value.Name, value.Value})
	}
	w.Decls = append(w.Decls, d)
	return d
}

// shareEnum returns the domain type of another enum that has the property name and the values
// of e, or nil. A name such as "status" does not show that the two mean the same.
func (w walker) shareEnum(e *model.Enum) *Decl {
	values := slices.DeleteFunc(slices.Clone(e.Values), func(v model.EnumValue) bool { return w.isRequest && v.Value == "" }) // "" only clears the property
	isSameValue := func(c Constant, value model.EnumValue) bool { return c.Text == value.Value }
	for _, d := range w.Decls {
		if d.Kind != Enum || d.property != w.property || len(naming.SplitWords(w.property)) < 2 || !slices.EqualFunc(d.Constants, values, isSameValue) {
			continue
		}
		shared := &Decl{Kind: Enum, Name: d.Name}
		for i, value := range values {
			shared.Constants = append(shared.Constants, Constant{d.Constants[i].Name, w.formatter.Package + "." + value.Name, value.Value})
		}
		return shared
	}
	return nil
}

func (w walker) declareBuiltIn(kind Kind, name string) *Decl {
	if d := w.reuseBuiltIn(kind, name, "Plain"+name); d != nil {
		return d
	}
	if i := slices.IndexFunc(w.Decls, func(d *Decl) bool { return d.Kind == kind }); i >= 0 {
		return w.Decls[i]
	}
	d := &Decl{Kind: kind, Name: w.reserveTypeName(name, "Plain"+name)}
	w.Decls = append(w.Decls, d)
	return d
}
