package model

import (
	"encoding/json"
	"encoding/json/jsontext"

	"github.com/outguard-dev/outguard/internal/diag"
)

// Type is one of *Scalar, *List, *Map, *Nullable, *Any, *Struct, *Enum and
// *Union. Only the last three have names, and every cycle passes through one.
type Type interface{ isType() }

// Named is a *Struct, an *Enum or a *Union.
type Named interface {
	Type
	GetDecl() *Decl
}

// Decl holds the fields that are common to the named types.
type Decl struct {
	Name          string
	ComponentName string // the component's name in the document, or "" if inline
	Doc           string
	Deprecated    bool
	Example       jsontext.Value
	Pos           diag.Pos
}

// GetDecl returns d.
func (d *Decl) GetDecl() *Decl { return d }

// ScalarKind is the kind of a scalar value.
type ScalarKind uint8

// The scalar kinds.
const (
	String ScalarKind = iota
	Bool
	Int32
	Int64
	Number
	DateTime
	Date
	Bytes // base64 text
	File  // raw bytes: a whole body, or a part of a multipart one
)

// Scalar is a primitive value. Sample generation and the fake provider's
// validation use its constraints; a client does not enforce them.
type Scalar struct {
	Kind                       ScalarKind
	Format, Pattern            string
	MinLength, MaxLength       int // 0 means no limit
	Min, Max, MultipleOf       json.Number
	ExclusiveMin, ExclusiveMax bool
}

// List is an array.
type List struct {
	Elem               Type
	MinItems, MaxItems int // 0 means no limit
	UniqueItems        bool
	XMLItem            XMLName
}

// Map is an object with no declared properties.
type Map struct {
	Elem                         Type
	MinProperties, MaxProperties int // 0 means no limit
}

// Nullable is a value that may be null. Elem is never *Nullable or *Any.
type Nullable struct{ Elem Type }

// Any is a free-form value.
type Any struct{}

// Struct is an object with declared properties.
type Struct struct {
	Decl
	Fields []*Field
	// AdditionalProperties holds the undeclared properties, if the document
	// explicitly allows them. Its Type is a *Map.
	AdditionalProperties *Field
	// Choices hold each oneOf or anyOf that is a sibling of "properties". The Type of
	// each is a *Union of objects, whose properties are merged with those of the struct.
	Choices []*Field
	// Closed is true if the document forbids undeclared properties.
	Closed bool
}

// Field is the Go field for a property of an object.
type Field struct {
	Name, WireName      string
	Type                Type
	Required            bool
	ReadOnly, WriteOnly bool
	// IsKey marks the property that is set from the verb's idempotency key, not by
	// the caller. It is set only on a struct that has no other use.
	IsKey bool
	// Indirect marks a required struct or union that must be held by pointer
	// because it would otherwise contain itself.
	Indirect   bool
	Deprecated bool
	Doc        string
	Example    jsontext.Value // the property's example, or else its default
	Default    jsontext.Value
	XML        XMLName
}

// XMLName describes how a value is serialized in XML. The zero value is the default.
type XMLName struct {
	Name, Namespace, Prefix string
	Attribute, Wrapped      bool
	Text                    bool // the property is the character data of its object's element
}

// Enum is a string or integer type with enumerated values. A const is an Enum with one value.
type Enum struct {
	Decl
	Kind   ScalarKind // String, Int32 or Int64
	Values []EnumValue
}

// EnumValue is one value of an Enum; Name is its Go constant.
type EnumValue struct{ Name, Value, Doc string }

// Union is a oneOf or an anyOf with at least two variants.
type Union struct {
	Decl
	Variants      []*Variant
	AnyOf         bool   // several variants may match the same value
	Discriminator string // the wire name of the property that selects the variant, or ""
}

// Variant is one alternative; Name is its field in the union, never "Unknown".
type Variant struct {
	Name    string
	Type    Type     // never *Nullable: the union itself is wrapped instead
	Tags    []string // the discriminator values that select this variant
	Default bool     // selected if the discriminator is absent or has an unlisted value
}

func (*Scalar) isType()   {}
func (*List) isType()     {}
func (*Map) isType()      {}
func (*Nullable) isType() {}
func (*Any) isType()      {}
func (*Struct) isType()   {}
func (*Enum) isType()     {}
func (*Union) isType()    {}
