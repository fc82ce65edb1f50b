package codec

import (
	"bytes"
	"encoding"
	"encoding/base64"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// decodeScalar decodes a scalar. A type mismatch is an error, never a zero value.
func (d *decoder) decodeScalar(index uint32, t *plan.Type, v reflect.Value) error {
	switch {
	case d.decodeExactScalar(index, t, v):
		return nil
	case d.mode == Wire:
		return d.convertScalar(index, t, v)
	default:
		return newMismatchError(t)
	}
}

// decodeExactScalar decodes a scalar and returns true if it has the JSON type and the format of t.
func (d *decoder) decodeExactScalar(index uint32, t *plan.Type, v reflect.Value) bool {
	switch kind := d.getKind(index); {
	case t.Kind == plan.String && kind == '"', t.Kind == plan.Number && kind == '0':
		v.SetString(d.copyString(index))
	case t.Kind == plan.Bool && (kind == 't' || kind == 'f'):
		v.SetBool(kind == 't')
	case t.Kind == plan.Int && kind == '0':
		return setInt(d.getRawJSON(index), t, v) == nil
	default:
		return t.Kind >= plan.Time && kind == '"' && parseText(d.getText(index), t, v)
	}
	return true
}

func setInt(number []byte, t *plan.Type, v reflect.Value) error {
	n, ok := parseInt(number)
	if !ok || v.OverflowInt(n) {
		return NewError("is not an integer of " + strconv.Itoa(t.Go.Bits()) + " bits")
	}
	v.SetInt(n)
	return nil
}

func parseText(text []byte, t *plan.Type, v reflect.Value) bool {
	switch t.Kind {
	case plan.Time:
		return parseTime(text, v.Addr().Interface().(*time.Time))
	case plan.Date:
		return v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(text) == nil
	case plan.Bytes:
		alphabet := base64.RawStdEncoding
		if bytes.ContainsAny(text, "-_") {
			alphabet = base64.RawURLEncoding
		}
		data, err := alphabet.AppendDecode([]byte{}, bytes.TrimRight(text, "=\r\n"))
		v.SetBytes(data)
		return err == nil
	default:
		v.Set(reflect.ValueOf(plan.Upload{Content: strings.NewReader(string(text))}).Convert(t.Go))
		return true
	}
}

// parseInt parses a JSON number with an integer value, such as 12, 12.0 or 1.2e1.
func parseInt(text []byte) (int64, bool) {
	const maxSafeDigits = 18 // this many digits cannot overflow an int64
	n, i := int64(0), 0
	for ; i < min(len(text), maxSafeDigits) && isDigit(text[i]); i++ {
		n = n*10 + int64(text[i]-'0')
	}
	if i == len(text) {
		return n, true
	}
	if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		return n, true
	}
	r := parseRational(string(text))
	if r == nil || !r.IsInt() || !r.Num().IsInt64() {
		return 0, false
	}
	return r.Num().Int64(), true
}

// formatPlainDecimal formats a JSON number without an exponent.
func formatPlainDecimal(number string) (string, error) {
	if !strings.ContainsAny(number, "eE") {
		return number, nil
	}
	r := parseRational(number)
	if r == nil {
		return "", NewError("is too long to write in plain decimal")
	}
	digits, _ := r.FloatPrec()
	return r.FloatString(digits), nil
}

// parseRational returns the exact value of a JSON number, or nil if its length or exponent exceeds 1000.
func parseRational(number string) *big.Rat {
	const maxDigits = 1000
	if e := strings.IndexAny(number, "eE"); e >= 0 {
		if exponent, err := strconv.Atoi(number[e+1:]); err != nil || exponent < -maxDigits || exponent > maxDigits {
			return nil
		}
	}
	if len(number) > maxDigits {
		return nil
	}
	r, _ := new(big.Rat).SetString(number)
	return r
}

var kindNames = [...]string{
	plan.String: "a string", plan.Bool: "a boolean", plan.Int: "an integer", plan.Number: "a number",
	plan.Time: "an RFC 3339 date-time", plan.Date: "an RFC 3339 date", plan.Bytes: "base64 text", plan.File: "a string",
	plan.List: "an array", plan.Map: "an object", plan.Struct: "an object",
}

func newMismatchError(t *plan.Type) error { return NewError("is not " + kindNames[t.Kind]) }

// isKnownEnumValue reports whether the document lists the enum value v.
func isKnownEnumValue(v reflect.Value) bool { return v.Interface().(plan.Enum).Known() }
