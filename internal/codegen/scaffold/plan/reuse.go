package plan

import (
	"maps"
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// ExistingCode describes the user's code in an adapter that is being extended. The
// zero value describes a new adapter.
type ExistingCode struct {
	Names     []string // every name that the port's package declares
	Types     map[string]TypeInfo
	Functions []Function
}

// TypeInfo describes an existing domain type.
type TypeInfo struct {
	Underlying string            // field types, by field name
	Fields     map[string]string // constant names, by value
	Constants  map[string]string // their names, by value
}

// Function is a mapper function between a client type and a domain type.
type Function struct {
	Name, API, Domain       string
	IsRequest, ReturnsError bool
	ByPointer               bool // the parameter is a pointer
}

// findMapper returns the user's mapper function for the client type api. It returns
// nil if there are several, because the right one for a new method is unknown.
func (w walker) findMapper(api string) *Function {
	found := slices.DeleteFunc(slices.Clone(w.existing.Functions), func(f Function) bool { return f.API != api || f.IsRequest != w.isRequest })
	if len(found) != 1 {
		return nil
	}
	return &found[0]
}

// reuseResponseMapper assigns the user's mapper function, and its result type, to v.
func (w walker) reuseResponseMapper(v *Value) bool {
	f := w.findMapper(v.API)
	if f == nil || w.isRequest {
		return false
	}
	kind, ok := map[string]Kind{"struct": Record, "string": Enum}[w.existing.Types[f.Domain].Underlying]
	if ok {
		v.Kind, v.Decl, v.Mapper = kind, w.reuseDecl(kind, f.Domain), f
	}
	return ok
}

// reuseRecord returns an existing struct that has all of fields, or nil. A struct with more
// fields is used only with the user's mapper function, because a new one would drop them.
func (w walker) reuseRecord(v *Value, fields []*Binding, preferred string, isMoney bool) *Decl {
	names := w.listCandidateTypes(v, preferred)
	if isMoney {
		names = append(names, slices.Sorted(maps.Keys(w.existing.Types))...)
	}
	for _, name := range names {
		info, f := w.existing.Types[name], w.findMapperTo(v, name)
		isMissing := func(m *Binding) bool { return !m.isDeclared() || info.Fields[m.Name] != m.FormatType("") }
		if info.Underlying != "struct" || slices.ContainsFunc(fields, isMissing) || f == nil && len(info.Fields) > len(fields) {
			continue
		}
		d := w.reuseDecl(Record, name)
		_, d.Union = v.Model.(*model.Union)
		d.Fields, v.Mapper = fields, f
		return d
	}
	return nil
}

// reuseEnum returns an existing type that has a constant for each value of e, or nil.
func (w walker) reuseEnum(v *Value, e *model.Enum, preferred string) *Decl {
	for _, name := range w.listCandidateTypes(v, preferred) {
		info := w.existing.Types[name]
		isMissing := func(value model.EnumValue) bool { return info.Constants[value.Value] == "" }
		if info.Underlying != "string" || slices.ContainsFunc(e.Values, isMissing) {
			continue
		}
		d := *w.reuseDecl(Enum, name) // a copy, since two enums of the client may share the type
		for _, value := range e.Values {
			d.Constants = append(d.Constants, Constant{info.Constants[value.Value], w.formatter.Package + "." + value.Name, value.Value})
		}
		v.Mapper = w.findMapperTo(v, name)
		return &d
	}
	return nil
}

var builtInTypes = map[Kind]TypeInfo{
	Decimal:      {Underlying: "string"},
	Secret:       {Underlying: "string"},
	ClientSecret: {Underlying: "struct", Fields: map[string]string{"value": "*string"}},
	File:         {Underlying: "struct", Fields: map[string]string{"Name": "string", "ContentType": "string", "Content": "io.Reader"}},
}

func (w walker) reuseBuiltIn(kind Kind, names ...string) *Decl {
	for _, name := range names {
		if actual, expected := w.existing.Types[name], builtInTypes[kind]; actual.Underlying == expected.Underlying && maps.Equal(actual.Fields, expected.Fields) {
			return w.reuseDecl(kind, name)
		}
	}
	return nil
}

// listCandidateTypes returns the names of the domain types that may represent v, most likely first.
func (w walker) listCandidateTypes(v *Value, preferred string) []string {
	var names []string
	if f := w.findMapper(v.API); f != nil {
		names = append(names, f.Domain)
	}
	for _, f := range w.existing.Functions {
		if f.API == v.API {
			names = append(names, f.Domain)
		}
	}
	return append(names, w.trimPackagePrefix(preferred))
}

func (w walker) findMapperTo(v *Value, domain string) *Function {
	if f := w.findMapper(v.API); f != nil && f.Domain == domain {
		return f
	}
	return nil
}

func (p *Port) reuseDecl(kind Kind, name string) *Decl {
	if p.reused[name] == nil {
		p.reused[name] = &Decl{Kind: kind, Name: name}
	}
	return p.reused[name]
}

// isDeclared reports whether the type of m has a name yet. A recursive type that is
// still being built has none.
func (m *Binding) isDeclared() bool {
	if m.Elem != nil {
		return m.Elem.isDeclared()
	}
	return m.Kind != Record || m.Decl != nil
}
