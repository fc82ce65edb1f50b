// Package plan designs the port of a new adapter: it selects the request and response
// properties that the port exposes, and the domain types that contain them. It
// generates no code.
package plan

import (
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// Kind is the way in which a value is converted between the client and the domain.
type Kind uint8

// The kinds.
const (
	Identical Kind = iota // both use the same standard type
	Decimal               // a number that is stored as its decimal digits
	Date
	File
	List
	Map
	Enum
	OpenEnum      // a string whose documented values have domain constants; any other value is kept
	Code          // an enum that the domain holds as a plain string or integer
	Secret        // card data, which the domain must not store
	ClientSecret  // a response's secret for the payer's device, which is dropped when it is encoded
	Record        // a struct, or a union with a field for each variant
	SingleVariant // a union of which the domain uses one scalar or enum variant
	Stream        // the raw bytes of a response
	Events
	Lines
)

// Value pairs a client type with a domain type, for one direction of conversion.
type Value struct {
	Kind     Kind
	Model    model.Type // nil if there is no schema, as for the parameters struct
	API      string     // the client's type
	Decl     *Decl      // the domain's type, if it is a declared one
	Elem     *Binding   // the item of a List, Map, Events or Lines; the variant of a SingleVariant
	Bindings []*Binding
	Mapper   *Function // the user's function that converts the value, or nil
	// Identifiers are what the mapper function checks in a nested transaction, or nil.
	Identifiers *Identifiers
	// Expansions are the object variants of a SingleVariant that is an id in a response.
	Expansions []Expansion

	isRequest bool
}

// Indirection is the wrapper, if any, around a value in the client's types.
type Indirection uint8

// The values of Indirection.
const (
	Direct Indirection = iota
	Pointer
	Nullable // in a wire.Nullable
)

// Binding is one use of a value: a field, an argument, a list item or a response.
type Binding struct {
	*Value
	Name, ClientField string // the field's name in the domain type and in the client type
	Wire, Doc         string
	Indirection       Indirection
	Required          bool
	Optional          bool   // the value is optional or nullable
	FixedValue        string // the client's constant that is always sent; the domain has no field for it
	Example           any
}

// Decl is a declared type of the domain.
type Decl struct {
	Name, Doc string
	Kind      Kind
	InputOf   string // the method whose command or query this type is, or ""
	Union     bool
	Fields    []*Binding
	Constants []Constant

	model    model.Type
	property string // the wire name of the property for which an enum was declared
}

// Constant is one value of an enum.
type Constant struct{ Name, API, Text string }

// FormatDomainType returns the domain type of v as Go source, with qualifier before a declared name.
func (v *Value) FormatDomainType(qualifier string) string {
	switch v.Kind {
	case Identical:
		return v.API
	case Code:
		if v.IsIntegerEnum() {
			return "int64"
		}
		return "string"
	case Date:
		return "time.Time"
	case Stream:
		return "[]byte"
	case List, Events, Lines:
		return "[]" + v.Elem.FormatType(qualifier)
	case Map:
		return "map[string]" + v.Elem.FormatType(qualifier)
	case SingleVariant:
		return v.Elem.FormatDomainType(qualifier)
	default:
		return qualifier + v.Decl.Name
	}
}

// FormatZeroValue returns the zero value of v's domain type as Go source.
func (v *Value) FormatZeroValue(qualifier string) string {
	switch {
	case v.Kind == SingleVariant:
		return v.Elem.FormatZeroValue(qualifier)
	case v.Kind == Code && v.IsIntegerEnum():
		return "0"
	case v.Kind == ClientSecret:
		return v.FormatDomainType(qualifier) + "{}"
	case v.Kind == Enum, v.Kind == Code, v.Kind == Decimal, v.API == "string":
		return `""`
	case v.API == "bool":
		return "false"
	case v.API == "int32", v.API == "int64":
		return "0"
	case v.Kind == Record, v.Kind == File, v.Kind == Date, v.API == "time.Time":
		return v.FormatDomainType(qualifier) + "{}"
	default:
		return "nil"
	}
}

// IsIntegerEnum reports whether the client type of v is an enum of integers.
func (v *Value) IsIntegerEnum() bool {
	e, ok := v.Model.(*model.Enum)
	return ok && e.Kind != model.String
}

// FormatType returns the domain type of m as Go source, as a pointer if m needs one.
func (m *Binding) FormatType(qualifier string) string {
	if m.NeedsPointer() {
		return "*" + m.FormatDomainType(qualifier)
	}
	return m.FormatDomainType(qualifier)
}

// NeedsPointer reports whether the domain needs nil to represent an absent m, because
// its zero value is meaningful: a refund of 0 differs from a refund with no amount.
func (m *Binding) NeedsPointer() bool {
	v := m.Value
	if v.Kind == SingleVariant {
		v = v.Elem.Value
	}
	switch v.Kind {
	case Record, File:
		return m.Optional
	case Code:
		return m.Optional && v.IsIntegerEnum()
	case Identical:
		return m.Optional && (v.API == "bool" || v.API == "int32" || v.API == "int64")
	default:
		return false
	}
}

// ContainsValue reports whether match returns true for v or for any value nested in v.
func (v *Value) ContainsValue(match func(*Value) bool) bool {
	seen := map[*Value]bool{}
	var visit func(*Value) bool
	visit = func(v *Value) bool {
		if seen[v] {
			return false
		}
		seen[v] = true
		return match(v) || v.Elem != nil && visit(v.Elem.Value) ||
			slices.ContainsFunc(FilterFields(v.Bindings), func(m *Binding) bool { return visit(m.Value) })
	}
	return visit(v)
}

// IsFallible reports whether the conversion of v can return an error.
func (v *Value) IsFallible() bool { return v.isFallible(map[*Value]bool{}) }

func (v *Value) isFallible(seen map[*Value]bool) bool {
	switch {
	case v.Mapper != nil:
		return v.Mapper.ReturnsError
	case v.Identifiers != nil, v.Kind == Enum, v.Kind == Code && v.isRequest, v.Kind == Stream, v.Kind == Events, v.Kind == Lines:
		return true
	case seen[v]:
		return false
	}
	seen[v] = true
	return v.Elem != nil && v.Elem.isFallible(seen) || slices.ContainsFunc(FilterFields(v.Bindings), func(m *Binding) bool { return m.isFallible(seen) })
}

// FilterFields returns the bindings that have a field in the domain type.
func FilterFields(bindings []*Binding) []*Binding {
	return slices.DeleteFunc(slices.Clone(bindings), func(m *Binding) bool { return m.FixedValue != "" })
}

// isSameField reports whether a and b have the same field declaration in the domain.
func isSameField(a, b *Binding) bool {
	if a.Name != b.Name || a.Optional != b.Optional || a.Kind != b.Kind {
		return false
	}
	switch {
	case a.Elem != nil:
		return isSameField(a.Elem, b.Elem)
	case a.Kind == Record, a.Kind == Enum, a.Kind == OpenEnum:
		return a.Decl != nil && b.Decl != nil && a.Decl.Name == b.Decl.Name // Decl is nil while the type is being built
	case a.Kind == Code:
		return a.IsIntegerEnum() == b.IsIntegerEnum()
	default:
		return a.API == b.API
	}
}
