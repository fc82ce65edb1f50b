package codec

import (
	"bytes"
	"reflect"
	"regexp"
	"strings"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// This file accepts the values that deviate from their declared type and have only one possible
// meaning. It applies to Wire mode, and only after strict decoding has failed.

var decimalPattern = regexp.MustCompile(`^\s*(?:(-)|\+)?0*([0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)\s*$`)

const overlayFix = "; if the provider's format differs from the document, correct the type with an overlay"

// convertScalar decodes a scalar whose JSON type or format differs from t's.
func (d *decoder) convertScalar(index uint32, t *plan.Type, v reflect.Value) error {
	kind := d.getKind(index)
	if kind != '"' && kind != '0' {
		return NewError("is not " + kindNames[t.Kind] + overlayFix)
	}
	switch text := d.getText(index); t.Kind {
	case plan.String:
		v.SetString(string(text))
		return nil
	case plan.Bool:
		if word := strings.ToLower(string(text)); word == "true" || word == "false" || word == "1" || word == "0" {
			v.SetBool(word == "true" || word == "1")
			return nil
		}
	case plan.Int, plan.Number:
		if match := decimalPattern.FindSubmatch(text); match != nil && t.Kind == plan.Number {
			v.SetString(string(match[1]) + string(match[2]))
			return nil
		} else if match != nil {
			return setInt(bytes.Join(match[1:], nil), t, v)
		}
	case plan.Time, plan.Date:
		if kind == '"' {
			return convertTime(string(text), d.zone, t, v)
		}
	}
	return NewError("is not " + kindNames[t.Kind] + overlayFix)
}

// isPlaceholder reports whether the value at index is an empty value that is not of type t,
// such as "" for a date-time or [] for an object. Providers send those instead of null.
func (d *decoder) isPlaceholder(index uint32, t *plan.Type) bool {
	if d.mode != Wire {
		return false
	}
	isEmpty := d.getNextIndex(index) == index+1
	switch expected := t.GetValueType().Kind; d.getKind(index) {
	case '"':
		text := d.getText(index)
		return len(text) == 0 || (expected == plan.Time || expected == plan.Date) && bytes.HasPrefix(text, []byte("0000-00-00"))
	case '[':
		return isEmpty && expected != plan.List
	case '{':
		return isEmpty && expected != plan.Struct && expected != plan.Map
	default:
		return false
	}
}

// recoverValue handles the error of decoding the value at index into v. It decodes a
// placeholder as null if t allows that, and otherwise returns err.
func (d *decoder) recoverValue(index uint32, t *plan.Type, v reflect.Value, err error) error {
	if d.isPlaceholder(index, t) && !d.isZeroAmbiguous(t) {
		v.SetZero()
		return d.decodeNull(t, v)
	}
	return err
}

// recoverProperty is like recoverValue for the property f. In partial decoding it never fails.
func (d *decoder) recoverProperty(index uint32, f *plan.Field, v reflect.Value, err error) error {
	if !d.isMandatory(f) {
		err = d.recoverValue(index, f.Type, v, err)
	}
	if err != nil && d.partial {
		v.SetZero()
		return nil
	}
	return WrapPropertyError(f.Name, err)
}
