package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/wire/internal/codec"
	"github.com/outguard-dev/outguard/wire/internal/plan"
	"github.com/outguard-dev/outguard/wire/internal/style"
)

// decodeBody decodes a complete body, whose declared format is format, into target.
func decodeBody(format Format, header http.Header, body []byte, target reflect.Value, options codec.Options) (err error) {
	t, contentType := plan.ForType(target.Type()).GetValueType(), header.Get("Content-Type")
	charset := detectCharset(contentType, body)
	if charset == "utf-8" && format != Text {
		body = bytes.TrimPrefix(body, []byte("\ufeff"))
	}
	original := body
	if body, err = convertToUTF8(body, charset); err != nil {
		return err
	}
	switch {
	case format != JSON:
	case t.Kind == plan.String && !style.IsJSON(contentType) && isUnquotedText(body):
		format = Text // providers often send a declared JSON string without quotes
	case strings.HasPrefix(contentType, defaultMediaTypes[Form]) && isForm(body):
		format = Form
	}
	var element *codec.Element
	switch {
	case format == Text && t.Kind == plan.String && target.Kind() == reflect.String:
		target.SetString(string(body))
		return nil
	case format != Text && isBlank(body):
		return checkEmptyBody(t)
	case format == JSON:
		if string(bytes.TrimSpace(body)) == "null" && target.Kind() == reflect.Struct {
			return errors.New("the body is null")
		}
		return new(codec.Arena).Decode(body, target.Addr().Interface(), options)
	case format == XML:
		element, err = codec.ParseXML(body, &options)
	case format == Form && strings.HasPrefix(charset, "utf-16"): // its separators are not single bytes
		element, err = parseForm(body, "")
	case format == Form:
		element, err = parseForm(original, charset)
	default:
		element = codec.NewTextElement(body)
	}
	if err != nil {
		return err
	}
	return element.Decode(target.Addr().Interface(), options)
}

// decodePartially returns a pointer to a value of type t, or of the type that t points to, with
// the properties of body that can be decoded. It returns nil if there are none.
func decodePartially(format Format, header http.Header, body []byte, t reflect.Type, options codec.Options) any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	target := reflect.New(t)
	options.Partial = true
	if decodeBody(format, header, body, target.Elem(), options) != nil || target.Elem().IsZero() {
		return nil
	}
	return target.Interface()
}

// parseForm parses a URL-encoded form whose bytes, percent-encoded or not, are in charset.
func parseForm(body []byte, charset string) (*codec.Element, error) {
	values, err := url.ParseQuery(string(bytes.TrimSpace(body))) // it limits the number of pairs
	if err != nil {
		return nil, errors.New("the body is not a valid form")
	}
	form := new(codec.Element)
	for name, texts := range values {
		convertedName, nameErr := convertToUTF8([]byte(name), charset)
		for _, text := range texts {
			converted, err := convertToUTF8([]byte(text), charset)
			if err = cmp.Or(nameErr, err); err != nil {
				return nil, err
			}
			form.AddText(string(convertedName), converted)
		}
	}
	return form, nil
}

func isBlank(body []byte) bool { return len(bytes.TrimSpace(body)) == 0 }

// isForm distinguishes a form from JSON that has the Content-Type of a form.
func isForm(body []byte) bool {
	name, _, hasValue := bytes.Cut(body, []byte("="))
	return hasValue && !bytes.ContainsAny(name, `{"`)
}

// isUnquotedText reports whether body is neither empty, null nor a quoted JSON string.
func isUnquotedText(body []byte) bool {
	body = bytes.TrimSpace(body)
	return len(body) > 0 && body[0] != '"' && string(body) != "null"
}

// checkEmptyBody accepts an empty body only if t is free-form or has no fields.
func checkEmptyBody(t *plan.Type) error {
	if t.Kind == plan.Raw || t.Kind == plan.Map && t.Elem.Kind == plan.Raw || t.Kind == plan.Struct && t.Go.NumField() == 0 {
		return nil
	}
	return errors.New("the body is empty")
}

// formatDecodeError gives a codec error a path that starts at the value called name.
func formatDecodeError(name string, err error) error {
	if e, ok := errors.AsType[*codec.Error](err); ok {
		return errors.New(e.FormatPath(name) + " " + e.Reason)
	}
	return err
}

// loadZone returns the time zone with the IANA name, or nil if name is "".
func loadZone(name string) (*time.Location, error) {
	if name == "" {
		return nil, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("time_zone: %w", err)
	}
	return zone, nil
}
