package fake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

// formNode is a node of a parsed query or form. Its values are strings until they are
// decoded with a type. The name a[b][0] is a path through the children.
type formNode struct {
	texts           []string
	children        map[string]*formNode
	encodings       map[string]model.Encoding // by child name
	variantAttempts int                       // how many union variants the node has been decoded as
}

func parseForm(text string) (*formNode, error) {
	values, err := url.ParseQuery(text)
	form := &formNode{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		form.addValues(name, values[name]...)
	}
	return form, err
}

func parseMultipart(data []byte, boundary string) (*formNode, error) {
	form := &formNode{}
	for parts := multipart.NewReader(bytes.NewReader(data), boundary); ; {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a wrapped io.EOF means a truncated body
			return form, nil
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(part)
		}
		if err != nil {
			return nil, err
		}
		form.addValues(part.FormName(), string(content))
	}
}

// splitFormName splits name at its brackets. A trailing [] only marks a list, and is dropped.
func splitFormName(name string) []string {
	head, rest, nested := strings.Cut(strings.TrimSuffix(name, "[]"), "[")
	if !nested || !strings.HasSuffix(rest, "]") {
		return []string{strings.TrimSuffix(name, "[]")}
	}
	return append([]string{head}, strings.SplitN(rest[:len(rest)-1], "][", maxNesting)...)
}

func (f *formNode) addValues(name string, texts ...string) {
	for _, segment := range splitFormName(name) {
		if f.children == nil {
			f.children = map[string]*formNode{}
		}
		if f.children[segment] == nil {
			f.children[segment] = &formNode{}
		}
		f = f.children[segment]
	}
	f.texts = append(f.texts, texts...)
}

// findChild returns the child called name, or nil. The properties of an exploded
// object are direct children of f, so they are collected into a new node.
func (f *formNode) findChild(name string, t model.Type, encoding model.Encoding) *formNode {
	child := f
	for _, segment := range splitFormName(name) {
		if child = child.children[segment]; child == nil {
			break
		}
	}
	if s, ok := schema.UnwrapNullable(t).(*model.Struct); ok && child == nil && encoding.Explode && encoding.Style != model.DeepObject {
		exploded := maps.Clone(f.children)
		maps.DeleteFunc(exploded, func(name string, _ *formNode) bool { return findField(s, name) == nil })
		if len(exploded) > 0 {
			return &formNode{children: exploded}
		}
	}
	return child
}

// findOmittedValue returns the value of t that a form encodes by omitting it, if t has one.
func findOmittedValue(t model.Type) (any, bool) {
	for _, empty := range []any{map[string]any{}, []any{}, nil} {
		if (validate.Rules{}).CheckValue(t, empty) == nil {
			return empty, true
		}
	}
	return nil, false
}

// decodeValue decodes f as type t. Text that does not match t is returned undecoded, for the validator to report.
func (f *formNode) decodeValue(t model.Type, encoding model.Encoding) any {
	if len(f.texts) == 1 && strings.Contains(encoding.MediaType, "json") {
		if v, err := validate.ParseJSON([]byte(f.texts[0])); err == nil && (validate.Rules{}).CheckValue(t, v) == nil {
			return v
		}
	}
	switch t := t.(type) {
	case *model.Nullable:
		v := f.decodeValue(t.Elem, encoding)
		if v == "" && (validate.Rules{}).CheckValue(t.Elem, v) != nil {
			return nil
		}
		return v
	case *model.Scalar:
		return f.decodeScalar(t.Kind)
	case *model.Enum:
		return f.decodeScalar(t.Kind)
	case *model.List:
		return f.decodeList(t.Elem, encoding)
	case *model.Map:
		return f.decodeObject(&model.Struct{AdditionalProperties: &model.Field{Type: t}}, encoding)
	case *model.Struct:
		return f.decodeObject(t, encoding)
	case *model.Union:
		return f.decodeUnion(t, encoding)
	}
	return f.decodeScalar(model.String)
}

func (f *formNode) decodeScalar(kind model.ScalarKind) any {
	if len(f.texts) == 0 {
		return f.decodeObject(&model.Struct{}, model.Encoding{})
	}
	text := f.texts[len(f.texts)-1]
	switch kind {
	case model.Bool:
		if isTrue := strings.EqualFold(text, "true"); isTrue || strings.EqualFold(text, "false") {
			return isTrue
		}
	case model.Int32, model.Int64, model.Number:
		if v, err := validate.ParseJSON([]byte(text)); err == nil && v == any(json.Number(text)) {
			return v
		}
	}
	return text
}

var delimiters = map[model.Style]string{model.SpaceDelimited: " ", model.PipeDelimited: "|", model.TabDelimited: "\t"}

// splitItems returns the list items in f.texts.
func (f *formNode) splitItems(encoding model.Encoding) []string {
	switch {
	case len(f.texts) != 1:
		return f.texts
	case f.texts[0] == "":
		return nil
	case encoding.Style == model.Simple || encoding.Style != "" && encoding.Style != model.DeepObject && !encoding.Explode:
		return strings.Split(f.texts[0], cmp.Or(delimiters[encoding.Style], ","))
	}
	return f.texts
}

func (f *formNode) decodeList(elem model.Type, encoding model.Encoding) any {
	items := []any{}
	for _, text := range f.splitItems(encoding) {
		items = append(items, (&formNode{texts: []string{text}}).decodeValue(elem, model.Encoding{MediaType: encoding.MediaType}))
	}
	compareIndexes := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	for _, index := range slices.SortedFunc(maps.Keys(f.children), compareIndexes) {
		if strings.Trim(index, "0123456789") != "" {
			return f.decodeScalar(model.String)
		}
		items = append(items, f.children[index].decodeValue(elem, model.Encoding{}))
	}
	return items
}

func (f *formNode) decodeObject(t *model.Struct, encoding model.Encoding) any {
	if len(f.texts) > 0 {
		return f.decodeObjectText(t, encoding)
	}
	properties, rest := map[string]any{}, maps.Clone(f.children)
	for _, field := range t.Fields {
		encoding := f.encodings[field.WireName]
		if child := f.findChild(field.WireName, field.Type, encoding); child != nil {
			properties[field.WireName] = child.decodeValue(field.Type, encoding)
			delete(rest, splitFormName(field.WireName)[0])
		} else if empty, ok := findOmittedValue(field.Type); ok && field.Required && !field.ReadOnly {
			properties[field.WireName] = empty
		}
	}
	remainder := &formNode{children: rest, encodings: f.encodings}
	elem := getExtraType(t)
	if elem == nil {
		elem = &model.Any{}
	}
	for name, child := range rest {
		properties[name] = child.decodeValue(elem, model.Encoding{})
	}
	for _, choice := range t.Choices {
		choiceProperties, _ := remainder.decodeValue(choice.Type, encoding).(map[string]any)
		maps.Copy(properties, choiceProperties)
	}
	return properties
}

// decodeObjectText decodes an object that is encoded as JSON, as a=1,b=2 or as a,1,b,2.
func (f *formNode) decodeObjectText(t *model.Struct, encoding model.Encoding) any {
	text := f.texts[len(f.texts)-1]
	if v, err := validate.ParseJSON([]byte(text)); err == nil && strings.HasPrefix(text, "{") {
		return v
	}
	items := f.splitItems(encoding)
	if encoding.Explode && encoding.Style == model.Simple {
		items = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '=' })
	}
	if len(items) == 0 || len(items)%2 != 0 {
		return text
	}
	pairs := &formNode{}
	for pair := range slices.Chunk(items, 2) {
		pairs.addValues(pair[0], pair[1])
	}
	return pairs.decodeObject(t, model.Encoding{})
}

// decodeUnion decodes f as the first variant that matches or, if none does, as the one whose mismatch is deepest.
func (f *formNode) decodeUnion(t *model.Union, encoding model.Encoding) any {
	const maxAttempts = 256 // a recursive union has exponentially many decodings
	var nearest any
	depth := -1
	for _, variant := range t.Variants {
		if f.variantAttempts++; f.variantAttempts > maxAttempts+len(t.Variants) {
			return f.decodeScalar(model.String)
		}
		v := f.decodeValue(variant.Type, encoding)
		mismatch := validate.Rules{}.CheckValue(t, v)
		if mismatch == nil {
			return v
		}
		if len(mismatch.Path) > depth {
			nearest, depth = v, len(mismatch.Path)
		}
	}
	return nearest
}
