package codec

import (
	"bytes"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// Decode decodes the JSON text data into *target, which must be the zero value.
func Decode(data []byte, target any, mode Mode) error {
	return new(Arena).Decode(data, target, Options{Mode: mode})
}

// Decode is like the function [Decode], but successive calls share the arena's blocks.
func (a *Arena) Decode(data []byte, target any, opts Options) (err error) {
	defer recoverAbort(&err)
	v := reflect.ValueOf(target).Elem()
	rootType := plan.ForType(v.Type())
	t, err := parseTape(data, rootType, &opts)
	if err != nil {
		return err
	}
	defer t.returnToPool()
	d := decoder{tape: t, mode: opts.Mode, partial: opts.Partial, arena: a}
	err = d.decodeValue(0, rootType, v, nil)
	if err == nil || rootType.Kind == plan.Struct && (d.getKind(0) != '[' || slices.ContainsFunc(rootType.Required, d.isMandatory)) {
		return err // a struct cannot be null here, so only [] can stand for {}
	}
	return d.recoverValue(0, rootType, v, err)
}

type decoder struct {
	*tape
	mode       Mode
	partial    bool
	arena      *Arena
	unionDepth int // the current nesting depth of unions

	scoreCache map[cacheKey]matchScore
	scratch    map[*plan.Type]reflect.Value // reusable targets for trial decoding of scalars

	// When one object populates several structs, a property may be decoded many times. While
	// sharingDepth is positive each result is cached; otherwise the cost is exponential in the nesting.
	sharingDepth int
	valueCache   map[cacheKey]reflect.Value
}

// cacheKey identifies one value decoded as one type. If the type is a choice, or a
// variant of one, owner is the struct whose properties share the same object.
type cacheKey struct {
	index    uint32
	t, owner *plan.Type
}

// decodeValue decodes the value at index into v, which must be the zero value.
func (d *decoder) decodeValue(index uint32, t *plan.Type, v reflect.Value, owner *plan.Type) error {
	kind := d.getKind(index)
	switch {
	case t.Kind == plan.String && kind == '"': // fast path for the most common case
		if !d.validUTF8 && d.mode == Wire && !utf8.Valid(d.getRawJSON(index)) {
			return newInvalidTextError()
		}
		v.SetString(d.copyString(index))
		return nil
	case t.Kind == plan.Int && kind == '0':
		return setInt(d.getRawJSON(index), t, v)
	case t.Kind == plan.Raw:
		v.SetBytes(bytes.Clone(d.getRawJSON(index)))
		return nil
	case kind == 'n':
		return d.decodeNull(t, v)
	case t.Kind.IsScalar():
		return d.decodeScalar(index, t, v)
	case t == stringPointer && kind == '"' && d.validUTF8:
		d.chargeStep(t.Elem.Size)
		text := &allocateSlice(&d.arena.strings, 1)[0]
		*text = d.copyString(index)
		v.Set(reflect.ValueOf(text))
		return nil
	case t.Kind == plan.Pointer:
		d.chargeStep(t.Elem.Size)
		p := d.allocatePointer(t)
		v.Set(p)
		return d.decodeValue(index, t.Elem, p.Elem(), owner)
	case t.Kind == plan.Nullable:
		return d.decodeValue(index, t.Elem, v.Field(0), owner)
	case t.Kind == plan.Union:
		return d.decodeUnion(index, t, v, owner)
	case t.Kind == plan.List && kind == '[':
		return d.decodeList(index, t, v)
	case t.Kind == plan.Map && kind == '{':
		return d.decodeMap(index, t, v, owner)
	case t.Kind == plan.Struct && kind == '{':
		if d.sharingDepth > 0 {
			return d.decodeSharedObject(index, t, v, owner)
		}
		return d.decodeObject(index, t, v, owner)
	default:
		return newMismatchError(t)
	}
}

func (d *decoder) decodeNull(t *plan.Type, v reflect.Value) error {
	if d.mode == Wire && d.isZeroAmbiguous(t) {
		return NewError("is null")
	}
	if t.Kind == plan.Nullable {
		v.Field(1).SetBool(true)
	}
	return nil
}

// isZeroAmbiguous reports whether the zero value of t contains a scalar that is indistinguishable
// from one sent by the provider. A nil list or an empty union is recognizable as missing.
func (d *decoder) isZeroAmbiguous(t *plan.Type) bool {
	if t.Kind != plan.Struct {
		return t.Kind.IsScalar() && t.Kind != plan.Bytes
	}
	for _, f := range t.Fields {
		if d.isZeroAmbiguous(f.Type) {
			return true
		}
	}
	return false
}

// isExpected reports whether the input should contain the property f.
func (d *decoder) isExpected(f *plan.Field) bool {
	return f.Required && !f.WriteOnly && (d.mode == Wire || !f.ReadOnly)
}

// isMandatory reports whether the absence of the property f is an error.
func (d *decoder) isMandatory(f *plan.Field) bool {
	if !d.isExpected(f) || f.Nullable {
		return false
	}
	if f.Type.Kind == plan.Pointer {
		return d.isZeroAmbiguous(f.Type.Elem)
	}
	return d.isZeroAmbiguous(f.Type)
}

func (d *decoder) decodeList(index uint32, t *plan.Type, v reflect.Value) error {
	n := d.countChildren(index)
	if n == 0 {
		v.Set(reflect.MakeSlice(t.Go, 0, 0))
		return nil
	}
	d.chargeStep(int64(n) * t.Elem.Size)
	// Preallocation is bounded in proportion to the input size, so that a long list
	// of invalid items fails before it allocates much memory.
	v.SetZero()
	if t == stringList && n <= valuesPerBlock {
		list, _ := reflect.TypeAssert[*[]string](v.Addr())
		*list = allocateSlice(&d.arena.strings, n)
	} else {
		v.Grow(min(n, 1+8*len(d.getRawJSON(index))/max(1, int(t.Elem.Size))))
		v.SetLen(min(v.Cap(), n))
	}
	for i, item := 0, index+1; i < n; i, item = i+1, d.getNextIndex(item) {
		if i == v.Len() {
			v.Grow(1)
			v.SetLen(min(v.Cap(), n))
		}
		d.chargeStep(0)
		if err := d.decodeValue(item, t.Elem, v.Index(i), nil); err != nil && d.recoverValue(item, t.Elem, v.Index(i), err) != nil {
			return wrapItemError(i, err)
		}
	}
	return nil
}

// decodeMap fills a map with the object's properties that none of owners declares.
func (d *decoder) decodeMap(index uint32, t *plan.Type, v reflect.Value, owners ...*plan.Type) error {
	d.chargeStep(mapSize)
	var stringMap map[string]string // fast path without reflection
	if t == stringMapType {
		stringMap = map[string]string{}
		v.Set(reflect.ValueOf(stringMap))
	} else {
		v.Set(reflect.MakeMap(t.Go))
	}
	var key, elem reflect.Value
	for nameIndex, end := index+1, d.getNextIndex(index); nameIndex < end; nameIndex = d.getNextIndex(nameIndex + 1) {
		if d.isDeclared(nameIndex, owners...) || d.getKind(nameIndex+1) == 'n' && d.isZeroAmbiguous(t.Elem) {
			continue
		}
		d.chargeStep(mapEntrySize + 2*t.Elem.Size)
		if !d.validUTF8 && d.mode == Wire && !utf8.Valid(d.getRawJSON(nameIndex)) {
			return wrapEntryError(newInvalidTextError())
		}
		if stringMap != nil && d.getKind(nameIndex+1) == '"' && d.validUTF8 {
			stringMap[d.copyString(nameIndex)] = d.copyString(nameIndex + 1)
			continue
		}
		if !key.IsValid() {
			key, elem = reflect.New(t.Go.Key()).Elem(), reflect.New(t.Elem.Go).Elem()
		}
		elem.SetZero()
		if err := d.decodeValue(nameIndex+1, t.Elem, elem, nil); err != nil {
			if d.partial || d.isPlaceholder(nameIndex+1, t.Elem) {
				continue
			}
			return wrapEntryError(err)
		}
		key.SetString(d.copyString(nameIndex))
		v.SetMapIndex(key, elem)
	}
	return nil
}

// isDeclared reports whether one of types declares the property at nameIndex. It skips nil types.
func (d *decoder) isDeclared(nameIndex uint32, types ...*plan.Type) bool {
	for _, t := range types {
		if t != nil && t.GetProperty(d.getText(nameIndex)) != nil {
			return true
		}
	}
	return false
}

func (d *decoder) decodeSharedObject(index uint32, t *plan.Type, v reflect.Value, owner *plan.Type) error {
	if cached, ok := d.valueCache[cacheKey{index, t, owner}]; ok {
		v.Set(cached)
		return nil
	}
	if d.valueCache == nil {
		d.valueCache = map[cacheKey]reflect.Value{}
	}
	d.chargeStep(cacheEntrySize + t.Size)
	result := reflect.New(t.Go).Elem()
	if err := d.decodeObject(index, t, result, owner); err != nil {
		return err
	}
	d.valueCache[cacheKey{index, t, owner}] = result
	v.Set(result)
	return nil
}

func (d *decoder) decodeObject(index uint32, t *plan.Type, v reflect.Value, owner *plan.Type) error {
	if len(t.Choices) > 0 {
		d.sharingDepth++
		defer func() { d.sharingDepth-- }()
	}
	var present fieldSet
	undeclared, required := false, 0
	for nameIndex, end := index+1, d.getNextIndex(index); nameIndex < end; nameIndex = d.getNextIndex(nameIndex + 1) {
		f := d.findField(nameIndex, t)
		if f == nil {
			undeclared = true
			continue
		}
		if present.hasField(f) {
			v.Field(f.Index).SetZero() // the last occurrence of a duplicate name takes precedence
		} else if f.Required {
			required++
		}
		present.addField(f)
		if d.getKind(nameIndex+1) == 'n' {
			if d.mode == Wire && d.isMandatory(f) && !d.partial {
				return WrapPropertyError(f.Name, NewError("is required, but null"))
			}
			switch f.Type.Kind { // fast paths: nearly half of the properties in some APIs are null
			case plan.Pointer:
				continue
			case plan.Nullable:
				v.Field(f.Index).Field(1).SetBool(true)
				continue
			}
		}
		if err := d.decodeValue(nameIndex+1, f.Type, v.Field(f.Index), nil); err != nil {
			if err = d.recoverProperty(nameIndex+1, f, v.Field(f.Index), err); err != nil {
				return err
			}
		}
	}
	if d.mode == Wire && required < len(t.Required) && !d.partial {
		for _, f := range t.Required {
			if !present.hasField(f) && d.isMandatory(f) {
				return WrapPropertyError(f.Name, NewError("is required, but missing"))
			}
		}
	}
	for _, choice := range t.Choices {
		if err := d.decodeValue(index, choice.Type, v.Field(choice.Index), t); err != nil && !d.partial {
			return err
		}
	}
	if t.Extra == nil || !undeclared {
		return nil
	}
	return d.decodeMap(index, t.Extra.Type, v.Field(t.Extra.Index), t, owner)
}

// findField returns the field of t for the property at nameIndex, or nil.
func (d *decoder) findField(nameIndex uint32, t *plan.Type) *plan.Field {
	if number := d.tokens[nameIndex].fieldNumber; number > 0 {
		return t.Fields[number-1]
	}
	return t.GetField(d.getText(nameIndex))
}
