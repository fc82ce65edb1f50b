package wire

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/wire/internal/codec"
)

// DecodeEvent decodes the JSON body of a webhook event into the generated type T, by the
// rules for a response: required properties are enforced, and unknown ones are ignored.
// path, if given, names the nested property to decode, as in
//
//	wire.DecodeEvent[stripeapi.PaymentIntent](event.Body, "data", "object")
//
// The error is of kind [fault.Integration], and contains no value from body.
func DecodeEvent[T any](body []byte, path ...string) (*T, error) {
	value := new(T)
	data, err := findProperty(body, path)
	if err == nil {
		err = decodeEventBody(data, value, nil)
	}
	if err != nil {
		return nil, newEventError(strings.Join(path, "."), err)
	}
	return value, nil
}

// EventField says which events set one field of a generated event struct.
type EventField struct {
	Name       string
	EventTypes []string
	// Property, if set, is a top-level string property that must also equal Value.
	Property, Value string
	TimeZone        string // as in [API]
}

// ParseEvent implements a generated event parser. It decodes body into the field of
// the struct T that matches, if one does. A field with a Property takes precedence.
func ParseEvent[T any](fields []EventField, eventType string, body []byte) (event T, err error) {
	var fieldName, zoneName string
	for _, field := range fields {
		if !slices.Contains(field.EventTypes, eventType) {
			continue
		}
		if field.Property == "" {
			fieldName, zoneName = field.Name, field.TimeZone
			continue
		}
		if value, err := findProperty(body, []string{field.Property}); errors.Is(err, errInvalidEvent) {
			return event, newEventError(eventType, err)
		} else if text, _ := jsontext.AppendUnquote(nil, value); string(text) == field.Value {
			fieldName, zoneName = field.Name, field.TimeZone
			break
		}
	}
	if fieldName == "" {
		return event, nil
	}
	zone, err := loadZone(zoneName)
	if err != nil {
		return event, newEventError(eventType, err)
	}
	var decoded T
	if err := decodeEventBody(body, reflect.ValueOf(&decoded).Elem().FieldByName(fieldName).Addr().Interface(), zone); err != nil {
		return event, newEventError(eventType, err)
	}
	return decoded, nil
}

// maxEventMemory limits the memory for decoding one event, in bytes.
const maxEventMemory = 256 << 20

func decodeEventBody(data []byte, target any, zone *time.Location) error {
	if string(bytes.TrimSpace(data)) == "null" {
		return errors.New("the body is null")
	}
	options := codec.Options{MaxMemory: maxEventMemory, Zone: zone}
	return formatDecodeError("the body", new(codec.Arena).Decode(data, target, options))
}

func newEventError(subject string, cause error) error {
	return fault.Wrap(fault.Integration, fmt.Errorf("decoding the %s: %w", strings.TrimSpace("event "+subject), cause))
}

// errInvalidEvent replaces the decoder's error, which may quote the body.
var errInvalidEvent = errors.New("the body is not valid JSON")

// findProperty returns the JSON text at path in data. It reads data only to the end of that value.
func findProperty(data []byte, path []string) ([]byte, error) {
	if len(path) == 0 {
		return data, nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for _, name := range path {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, errInvalidEvent
		}
		for isObject := token.Kind() == '{'; ; {
			if !isObject || decoder.PeekKind() == '}' {
				return nil, fmt.Errorf("the property %s is missing", name)
			}
			if token, err = decoder.ReadToken(); err == nil && token.String() == name {
				break
			}
			if err != nil || decoder.SkipValue() != nil {
				return nil, errInvalidEvent
			}
		}
	}
	value, err := decoder.ReadValue() // stays valid, because the decoder is not used again
	if err != nil {
		return nil, errInvalidEvent
	}
	return value, nil
}
