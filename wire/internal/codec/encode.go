package codec

import (
	"cmp"
	"encoding"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// sink receives the tokens of a value, in order.
type sink interface {
	beginComposite(kind NodeKind)
	endComposite(kind NodeKind)
	// writeName precedes each property's value; field is nil for an undeclared property.
	writeName(name string, field *plan.Field) error
	writeString(s string) error
	writeLiteral(kind NodeKind, text string) error
	writeInteger(n int64)
	writeTimestamp(text []byte) // a formatted time or date, which needs no escaping
	writeRawJSON(data []byte) error
	writeFile(f plan.Upload) error
}

// Key is a property that is added to the outermost object and replaces any property with that name.
type Key struct{ Name, Value string }

// encoder traverses a value in a fixed order, so equal values produce equal bytes.
type encoder struct {
	sink
	mode    Mode
	depth   int
	buffer  []byte
	entries []entry
}

type entry struct{ key, text string }

func (e *encoder) encodeRoot(t *plan.Type, v reflect.Value, key *Key) error {
	if key == nil {
		return e.encodeValue(t, v)
	}
	return e.encodeMerged([]property{newStringProperty(key.Name, key.Value)}, property{t: t, v: v})
}

func (e *encoder) encodeValue(t *plan.Type, v reflect.Value) error {
	switch t.Kind {
	case plan.String:
		return e.writeString(v.String())
	case plan.Bool:
		return e.writeLiteral(Literal, strconv.FormatBool(v.Bool()))
	case plan.Int:
		e.writeInteger(v.Int())
		return nil
	case plan.Number:
		return e.encodeNumber(v.String())
	case plan.Time, plan.Date:
		return e.encodeTime(t, v)
	case plan.Bytes:
		return e.writeString(base64.StdEncoding.EncodeToString(v.Bytes()))
	case plan.File:
		return e.writeFile(v.Convert(reflect.TypeFor[plan.Upload]()).Interface().(plan.Upload))
	case plan.Raw:
		if v.Len() == 0 {
			return e.writeLiteral(Null, "null")
		}
		return e.writeRawJSON(v.Bytes())
	case plan.Nullable:
		return e.encodeValue(t.Elem, v.Field(0))
	case plan.Pointer:
		if v.IsNil() {
			return e.writeLiteral(Null, "null")
		}
		return e.encodeValue(t.Elem, v.Elem())
	default:
		if e.depth++; e.depth > maxValueDepth {
			return newDepthError()
		}
		err := e.encodeComposite(t, v)
		e.depth--
		return err
	}
}

func (e *encoder) encodeTime(t *plan.Type, v reflect.Value) (err error) {
	if t.Kind == plan.Date && e.mode == Wire && v.IsZero() {
		return newMismatchError(t)
	}
	if instant, ok := reflect.TypeAssert[time.Time](v); ok {
		e.buffer, err = instant.AppendText(e.buffer[:0])
	} else {
		date, _ := reflect.TypeAssert[encoding.TextAppender](v)
		e.buffer, err = date.AppendText(e.buffer[:0])
	}
	if err != nil {
		return newMismatchError(t)
	}
	e.writeTimestamp(e.buffer)
	return nil
}

func (e *encoder) encodeNumber(text string) error {
	if text == "" && e.mode == Plain {
		text = "0"
	}
	if text == "" || text[0] != '-' && !isDigit(text[0]) || !isDigit(text[len(text)-1]) || !json.Valid([]byte(text)) {
		return NewError("is not a number")
	}
	return e.writeLiteral(Number, text)
}

func (e *encoder) encodeComposite(t *plan.Type, v reflect.Value) error {
	switch {
	case t.Kind == plan.List:
		return e.encodeList(t, v)
	case t.Kind == plan.Union:
		return e.encodeUnion(t, v)
	case t.Kind == plan.Map:
		if stringMap, ok := reflect.TypeAssert[map[string]string](v); ok {
			return e.encodeStringMap(stringMap)
		}
		return e.encodeObject(appendMapEntries(t, v, nil))
	case len(t.Choices) > 0 || t.Extra != nil && v.Field(t.Extra.Index).Len() > 0:
		return e.encodeMerged(nil, property{t: t, v: v})
	}
	e.beginComposite(Object)
	for _, f := range t.Fields {
		if err := e.encodeField(f, v.Field(f.Index)); err != nil {
			return WrapPropertyError(f.Name, err)
		}
	}
	e.endComposite(Object)
	return nil
}

func (e *encoder) encodeList(t *plan.Type, v reflect.Value) error {
	e.beginComposite(Array)
	for i := range v.Len() {
		if err := e.encodeValue(t.Elem, v.Index(i)); err != nil {
			return wrapItemError(i, err)
		}
	}
	e.endComposite(Array)
	return nil
}

// encodeStringMap is the fast path, without reflection, for the most common map type.
func (e *encoder) encodeStringMap(stringMap map[string]string) error {
	e.entries = e.entries[:0]
	for key, text := range stringMap {
		e.entries = append(e.entries, entry{key, text})
	}
	slices.SortFunc(e.entries, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	e.beginComposite(Object)
	for _, entry := range e.entries {
		if err := cmp.Or(e.writeName(entry.key, nil), e.writeString(entry.text)); err != nil {
			return wrapEntryError(err)
		}
	}
	e.endComposite(Object)
	return nil
}

// encodeField writes a declared property, unless it must be omitted.
func (e *encoder) encodeField(f *plan.Field, v reflect.Value) error {
	var unset bool
	switch f.Type.Kind { // the specific methods are inlined, and IsZero is not
	case plan.Struct:
	case plan.Pointer, plan.List, plan.Map:
		unset = v.IsNil()
	case plan.String:
		unset = v.String() == ""
	case plan.Int:
		unset = v.Int() == 0
	default:
		unset = v.IsZero()
	}
	if f.ReadOnly && e.mode == Wire || unset && (!f.Required || (f.ReadOnly || f.WriteOnly) && e.mode == Plain) {
		return nil
	}
	if err := e.writeName(f.Name, f); err != nil {
		return err
	}
	switch {
	case !unset:
	case f.Nullable && f.Type.Kind != plan.Nullable:
		return e.writeLiteral(Null, "null")
	case e.mode == Plain:
	case f.Constant && f.Type.GetValueType().Kind == plan.Int:
		return e.writeLiteral(Number, f.Const)
	case f.Constant:
		return e.writeString(f.Const)
	case !isZeroValid(f, v):
		return NewError("is required")
	}
	return e.encodeValue(f.Type, v)
}

// isZeroValid reports whether the zero value v of the required property f is a valid
// value, as opposed to one that the caller did not set.
func isZeroValid(f *plan.Field, v reflect.Value) bool {
	switch f.Type.Kind {
	case plan.String, plan.Int:
		return !f.NonEmpty && (!f.Type.Enum || isKnownEnumValue(v))
	case plan.Bool, plan.Bytes, plan.List, plan.Map:
		return !f.NonEmpty
	default:
		return false
	}
}

var (
	rawPlan    = &plan.Type{Kind: plan.Raw}
	stringPlan = &plan.Type{Kind: plan.String}
)
