package emit

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// tag holds the options of a wire struct tag, from which package wire compiles its plans.
type tag []string

func (t *tag) addFlag(optionName string, set bool) {
	if set {
		*t = append(*t, optionName)
	}
}

func (t *tag) addOption(optionName, text string) {
	var b strings.Builder
	for i, r := range text {
		if r < 0x7f && r > ' ' && !strings.ContainsRune("%,\"`\\", r) || unicode.IsLetter(r) {
			b.WriteRune(r)
			continue
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		for _, c := range []byte(text[i : i+size]) {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	*t = append(*t, optionName+"="+b.String())
}

func (t *tag) addNonEmptyOption(optionName, text string) {
	if text != "" {
		t.addOption(optionName, text)
	}
}

// formatCells returns a field's cells: its name, its type and, if it has any, its tags.
func (t tag) formatCells(name, typ, json string) []string {
	var tags []string
	if json != "" {
		tags = append(tags, `json:"`+json+`"`)
	}
	if len(t) > 0 {
		tags = append(tags, `wire:"`+strings.Join(t, ",")+`"`)
	}
	if len(tags) == 0 {
		return []string{name, typ}
	}
	return []string{name, typ, "`" + strings.Join(tags, " ") + "`"}
}

// isValidJSONTagName reports whether a json tag can represent the property name.
func isValidJSONTagName(name string) bool {
	return name != "" && name != "-" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~", r)
	})
}

func buildPropertyTags(f *model.Field) (json string, t tag) {
	switch {
	case !isValidJSONTagName(f.WireName):
		json = "-"
		t.addOption("name", f.WireName)
		t.addFlag("required", f.Required)
	case isAlwaysPresent(f):
		json = f.WireName
	default:
		json = f.WireName + ",omitzero"
		if scalar, ok := f.Type.(*model.Scalar); ok && scalar.Kind == model.DateTime && !f.Required {
			json = f.WireName + ",omitempty" // omitzero would also drop a pointer to the zero time
		}
		t.addFlag("required", f.Required)
	}
	t.addFlag("nullable", f.Required && isNullable(f.Type))
	t.addFlag("readonly", f.ReadOnly)
	t.addFlag("writeonly", f.WriteOnly)
	if scalar, ok := f.Type.(*model.Scalar); ok {
		t.addFlag("nonempty", f.Required && scalar.Kind == model.String && scalar.MinLength > 0)
	}
	t.addConstant(f.Type)

	t.addNonEmptyOption("xml", f.XML.Name)
	t.addNonEmptyOption("ns", f.XML.Namespace)
	t.addNonEmptyOption("prefix", f.XML.Prefix)
	t.addFlag("attr", f.XML.Attribute)
	t.addFlag("wrapped", f.XML.Wrapped)
	t.addFlag("text", f.XML.Text)
	if list, ok := schema.UnwrapNullable(f.Type).(*model.List); ok {
		t.addNonEmptyOption("item", list.XMLItem.Name)
	}
	return json, t
}

func (t *tag) addConstant(typ model.Type) {
	if enum, ok := schema.UnwrapNullable(typ).(*model.Enum); ok && len(enum.Values) == 1 {
		t.addOption("const", enum.Values[0].Value)
	}
}

func buildParamTag(p *model.Param) (t tag) {
	t.addOption(string(p.In), p.WireName)
	if p.Required {
		t.addFlag("required", true)
		t.addConstant(p.Type)
	}
	if !hasDefaultStyle(p) {
		t.addNonEmptyOption("style", string(p.Style))
		t.addFlag("explode", p.Explode)
	}
	t.addFlag("reserved", p.AllowReserved)
	t.addNonEmptyOption("media", p.MediaType)
	return t
}

// hasDefaultStyle reports whether p is serialized in the default style of its location.
func hasDefaultStyle(p *model.Param) bool {
	switch p.Style {
	case model.Simple:
		return !p.Explode || isScalarOrEnum(p.Type)
	case model.Form:
		return p.Explode || isScalarOrEnum(p.Type)
	default:
		return p.Style == ""
	}
}

func isScalarOrEnum(t model.Type) bool {
	switch schema.UnwrapNullable(t).(type) {
	case *model.Scalar, *model.Enum:
		return true
	default:
		return false
	}
}
