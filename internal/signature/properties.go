package signature

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"strings"
)

// errNotObject replaces the decoder's error, which may quote the body.
var errNotObject = errors.New("the body is not a JSON object")

// Properties holds JSON values by dotted path. An absent or null property has no entry.
type Properties map[string]jsontext.Value

// ReadProperties validates the JSON object data and returns its values at paths. The
// values refer to data.
func ReadProperties(data []byte, paths ...string) (Properties, error) {
	properties := Properties{}
	return properties, properties.collectValues(data, "", paths)
}

// collectValues adds the values of those paths that start with prefix, the path of the object data.
func (p Properties) collectValues(data []byte, prefix string, paths []string) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return errNotObject
	}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return errNotObject
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return errNotObject
		}
		end := int(decoder.InputOffset())
		value = data[end-len(value) : end : end]
		nestedPrefix := ""
		for _, path := range paths {
			rest, hasPrefix := strings.CutPrefix(path, prefix)
			switch first, _, isNested := strings.Cut(rest, "."); {
			case !hasPrefix || first != name || value.Kind() == 'n':
			case !isNested:
				p[path] = value
			case value.Kind() == '{':
				nestedPrefix = prefix + first + "."
			}
		}
		if nestedPrefix != "" {
			if err := p.collectValues(value, nestedPrefix, paths); err != nil {
				return err
			}
		}
	}
	if _, err := decoder.ReadToken(); err != nil {
		return errNotObject
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errNotObject
	}
	return nil
}

// GetText returns the string at path, the JSON text of any other value, or "".
func (p Properties) GetText(path string) string {
	value := p[path]
	if value.Kind() == '"' {
		value, _ = jsontext.AppendUnquote(nil, value) // ReadProperties validated it
	}
	return string(value)
}

// SetProperty sets the value at the dotted path in object. It creates each
// intermediate object, replacing any other value.
func SetProperty(object map[string]any, path string, value any) {
	name, rest, isNested := strings.Cut(path, ".")
	if !isNested {
		object[name] = value
		return
	}
	nested, ok := object[name].(map[string]any)
	if !ok {
		nested = map[string]any{}
		object[name] = nested
	}
	SetProperty(nested, rest, value)
}
