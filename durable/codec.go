package durable

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/outguard-dev/outguard/fault"
)

// maxEncodedSize is the maximum size of a command or result, in bytes of JSON.
const maxEncodedSize = 1 << 20

// encodeLossless returns v as JSON, or an error if decoding that JSON would not restore v.
func encodeLossless[T any](v T) ([]byte, error) {
	data, err := json.Marshal(&v)
	if err != nil {
		return nil, err
	}
	if len(data) > maxEncodedSize {
		return nil, fmt.Errorf("its JSON encoding has %d bytes, and the limit is %d", len(data), maxEncodedSize)
	}
	var decoded T
	if err := json.Unmarshal(data, &decoded); err != nil {
		return nil, fmt.Errorf("%T cannot be decoded from its own JSON", v) // err may contain a value
	}
	if path, differs := findDifference(reflect.ValueOf(&v).Elem(), reflect.ValueOf(&decoded).Elem()); differs {
		return nil, fmt.Errorf("%T%s does not round-trip through encoding/json; use an exported field of a concrete type", v, path)
	}
	return data, nil
}

// decodeCommand rejects a JSON property that has no field in C, because the
// request would omit its value.
func decodeCommand[C any](data []byte) (cmd C, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&cmd); err != nil {
		return cmd, fault.Wrap(fault.Technical, fmt.Errorf("the stored command cannot be decoded as %T: %w", cmd, err))
	}
	return cmd, nil
}

// encodeResult returns result as JSON, unless the call that produced it returned err.
func encodeResult[R any](result R, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	data, err := encodeLossless(result)
	if err != nil {
		return nil, unstorableResultError{err}
	}
	return data, nil
}

func decodeResult[R any](data []byte) (R, error) {
	var result, zero R
	if err := json.Unmarshal(data, &result); err != nil {
		return zero, classifiedError{fmt.Errorf("the stored result cannot be decoded as %T: %w", zero, err), fault.Technical, fault.Applied}
	}
	return result, nil
}

// isSameCommand re-encodes stored as a C before comparing, because C may have
// gained a field since stored was encoded.
func isSameCommand[C any](stored, submitted []byte) (bool, error) {
	cmd, err := decodeCommand[C](stored)
	if err != nil {
		return false, err
	}
	stored, err = json.Marshal(&cmd)
	return bytes.Equal(stored, submitted), err
}

// findDifference returns the path of a value in a that differs in b. Unlike reflect.DeepEqual
// it treats nil as empty, and skips a struct with its own unmarshaler, such as time.Time.
func findDifference(a, b reflect.Value) (path string, found bool) {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return "", a.IsValid() || b.IsValid()
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		return findDifference(a.Elem(), b.Elem())
	case reflect.Struct:
		if hasUnmarshaler(a.Type()) {
			return "", false
		}
		for i := range a.NumField() {
			if path, found := findDifference(a.Field(i), b.Field(i)); found {
				return "." + a.Type().Field(i).Name + path, true
			}
		}
	case reflect.Slice, reflect.Array:
		if a.Type() == reflect.TypeFor[json.RawMessage]() {
			return "", false // only its whitespace changes
		}
		if a.Len() != b.Len() {
			return "", true
		}
		for i := range a.Len() {
			if path, found := findDifference(a.Index(i), b.Index(i)); found {
				return fmt.Sprintf("[%d]%s", i, path), true
			}
		}
	case reflect.Map:
		for key, value := range a.Seq2() {
			if path, found := findDifference(value, b.MapIndex(key)); found {
				return "[...]" + path, true
			}
		}
	case reflect.Func:
		return "", !a.IsNil()
	default:
		return "", !a.Equal(b)
	}
	return "", false
}

// hasUnmarshaler reports whether t implements JSON or text unmarshaling. It returns false
// for a struct that embeds such a type beside other fields, which the promoted method would drop.
func hasUnmarshaler(t reflect.Type) bool {
	for f := range t.Fields() {
		if f.Anonymous && t.NumField() > 1 && f.Type.Kind() == reflect.Struct && hasUnmarshaler(f.Type) {
			return false
		}
	}
	p := reflect.PointerTo(t)
	return p.Implements(reflect.TypeFor[json.Unmarshaler]()) || p.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}
