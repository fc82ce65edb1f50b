// Package plan describes generated types to the codecs. A plan is compiled from
// a type's struct tags on first use, so a generated client contains no
// encoding or decoding code.
package plan

import (
	"encoding"
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"sync"
	"time"

	"encoding/json/jsontext"
)

// Kind determines how a type is encoded.
type Kind uint8

// The kinds. String through File are scalars.
const (
	String Kind = iota
	Bool
	Int
	Number
	Time
	Date
	Bytes
	File // a struct that converts to [Upload]
	Raw
	List
	Map
	Pointer
	Nullable // a struct of a pointer and a null flag; Elem is the pointer
	Struct
	Union
)

// IsScalar reports whether k is a scalar kind.
func (k Kind) IsScalar() bool { return k <= File }

// Upload has the fields of wire.File.
type Upload struct {
	Name        string
	ContentType string
	Content     io.Reader
}

// Enum is implemented by generated enum types.
type Enum interface{ Known() bool }

// Type is the plan of a Go type.
type Type struct {
	Kind Kind
	Go   reflect.Type
	Size int64 // of the Go type, in bytes
	Enum bool
	Elem *Type

	Fields   []*Field // a struct's properties, or a union's variants
	Required []*Field
	Extra    *Field   // the map of a struct's undeclared properties
	Choices  []*Field // the unions whose properties are merged into the struct's object

	fieldsByName fieldTable
	HasConstant  bool // at least one of Fields is Constant

	Unknown       int // the index of the union's field that holds an unknown variant
	Discriminator string
	ByTag         map[string][]*Field // the variants that each discriminator value selects
	AnyOf         bool
}

// Field is a property, a parameter or a variant.
type Field struct {
	Name       string // the serialized name; for a variant, its Go name
	QuotedName string // a property's name as a JSON string, followed by a colon
	Index      int    // the index in the Go struct
	Position   int    // the index in Type.Fields
	Type       *Type

	Required, Nullable  bool
	ReadOnly, WriteOnly bool
	NonEmpty            bool // "" is not a valid value
	Constant            bool // Const is its only value
	Const               string

	Tags    []string // the discriminator values that select this variant
	Default bool

	In       string // a parameter's location
	Encoding Encoding
	XML      XML
}

// Encoding describes how a parameter or a form property is serialized: as Media if
// that is set, otherwise in Style. The zero value is the default for its location.
type Encoding struct {
	Style             string
	Explode, Reserved bool
	Media             string
	PartHeaders       string // the additional header lines of a multipart part, each ending in CRLF
}

// XML describes how a value is serialized in XML. The zero value is the default.
type XML struct {
	Name, Namespace, Prefix string
	Item                    string // the name of a list's items
	Attribute, Wrapped      bool
	Text                    bool // the property is the character data of its object's element
}

// GetValueType returns the plan of the value in t, after removing pointers and Nullable wrappers.
func (t *Type) GetValueType() *Type {
	for t.Kind == Pointer || t.Kind == Nullable {
		t = t.Elem
	}
	return t
}

// GetProperty returns the property called name that t, or one of its nested variants
// or choices, declares. It returns nil if there is none.
func (t *Type) GetProperty(name []byte) *Field {
	return t.FindProperty(func(t *Type) *Field { return t.GetField(name) })
}

// FindProperty returns the first non-nil result of calling find on t and on its nested
// variants and choices.
func (t *Type) FindProperty(find func(*Type) *Field) *Field {
	var seen [8]*Type
	return t.searchProperty(find, seen[:0])
}

func (t *Type) searchProperty(find func(*Type) *Field, ancestors []*Type) *Field {
	if f := find(t); f != nil {
		return f
	}
	if slices.Contains(ancestors, t) {
		return nil
	}
	parts := t.Choices
	if t.Kind == Union {
		parts = t.Fields
	}
	for _, part := range parts {
		if f := part.Type.GetValueType().searchProperty(find, append(ancestors, t)); f != nil {
			return f
		}
	}
	return nil
}

var (
	planCache    sync.Map // maps a reflect.Type to its complete *Type
	compileMutex sync.Mutex
)

// ForType returns the plan of t. It panics on a type that the generator never emits.
func ForType(t reflect.Type) *Type {
	if p, ok := planCache.Load(t); ok {
		return p.(*Type)
	}
	compileMutex.Lock()
	defer compileMutex.Unlock()
	newPlans := compiler{}
	p := newPlans.compileType(t)
	for t, p := range newPlans {
		planCache.Store(t, p)
	}
	return p
}

// compiler holds incomplete plans, which other goroutines must not read yet.
type compiler map[reflect.Type]*Type

var fixedKinds = map[reflect.Type]Kind{
	reflect.TypeFor[json.Number]():     Number,
	reflect.TypeFor[json.RawMessage](): Raw,
	reflect.TypeFor[time.Time]():       Time,
	reflect.TypeFor[[]byte]():          Bytes,
}

func (c compiler) compileType(t reflect.Type) *Type {
	if p, ok := planCache.Load(t); ok {
		return p.(*Type)
	}
	if p := c[t]; p != nil {
		return p
	}
	p := &Type{Go: t, Size: int64(t.Size()), Kind: getKind(t)}
	c[t] = p
	switch p.Kind {
	case String, Int:
		p.Enum = t.Implements(reflect.TypeFor[Enum]())
	case List, Map, Pointer:
		p.Elem = c.compileType(t.Elem())
	case Nullable:
		p.Elem = c.compileType(t.Field(0).Type)
	case Struct, Union:
		c.compileFields(p)
	}
	return p
}

func getKind(t reflect.Type) Kind {
	if kind, ok := fixedKinds[t]; ok {
		return kind
	}
	switch t.Kind() {
	case reflect.String:
		return String
	case reflect.Bool:
		return Bool
	case reflect.Int32, reflect.Int64:
		return Int
	case reflect.Slice:
		return List
	case reflect.Map:
		return Map
	case reflect.Pointer:
		return Pointer
	case reflect.Struct:
		return getStructKind(t)
	default:
		panic("wire: " + t.String() + " is not a generated type")
	}
}

// getStructKind identifies the special structs by the tag of their last field.
func getStructKind(t reflect.Type) Kind {
	if t.Implements(reflect.TypeFor[encoding.TextAppender]()) {
		return Date
	}
	if t.NumField() == 0 {
		return Struct
	}
	switch last := parseTag(t.Field(t.NumField() - 1)); {
	case last.hasOption("unknown"):
		return Union
	case last.hasOption("null"):
		return Nullable
	case last.hasOption("file"):
		return File
	default:
		return Struct
	}
}

func (c compiler) compileFields(p *Type) {
	if p.Kind == Union {
		p.ByTag = map[string][]*Field{}
	}
	for field := range p.Go.Fields() {
		options := parseTag(field)
		f := newField(field, options)
		f.Type, f.Position = c.compileType(field.Type), len(p.Fields)
		switch {
		case options.hasOption("unknown"):
			p.Unknown, p.Discriminator, p.AnyOf = f.Index, options.getOption("by"), options.hasOption("anyof")
		case options.hasOption("extra"):
			p.Extra = f
		case options.hasOption("choice"):
			p.Choices = append(p.Choices, f)
		case p.Kind == Union:
			f.Name = field.Name
			p.Fields = append(p.Fields, f)
			for _, value := range f.Tags {
				p.ByTag[value] = append(p.ByTag[value], f)
			}
		default:
			if quoted, err := jsontext.AppendQuote(nil, f.Name); err == nil {
				f.QuotedName = string(quoted) + ":"
			}
			p.HasConstant = p.HasConstant || f.Constant
			p.Fields = append(p.Fields, f)
			if f.Required {
				p.Required = append(p.Required, f)
			}
		}
	}
	if p.Kind == Struct {
		p.fieldsByName = newFieldTable(p.Fields)
	}
}
