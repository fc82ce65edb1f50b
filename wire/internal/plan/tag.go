package plan

import (
	"net/url"
	"reflect"
	"strings"
)

// tag is a field's parsed wire tag: comma-separated options, each either name or
// name=value with a percent-encoded value.
type tag map[string][]string

func parseTag(field reflect.StructField) tag {
	text := field.Tag.Get("wire")
	if text == "" {
		return nil
	}
	options := tag{}
	for option := range strings.SplitSeq(text, ",") {
		optionName, value, _ := strings.Cut(option, "=")
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		options[optionName] = append(options[optionName], value)
	}
	return options
}

func (t tag) hasOption(optionName string) bool { return len(t[optionName]) > 0 }

func (t tag) getOption(optionName string) string {
	if !t.hasOption(optionName) {
		return ""
	}
	return t[optionName][0]
}

// newField builds a Field from field's struct tags. A property's name comes from the json
// tag, or from the name option if a json tag cannot represent it.
func newField(field reflect.StructField, options tag) *Field {
	name, flags, _ := strings.Cut(field.Tag.Get("json"), ",")
	f := &Field{
		Name:      name,
		Index:     field.Index[0],
		Required:  flags == "" && name != "" && !options.hasOption("name") || options.hasOption("required"),
		Nullable:  options.hasOption("nullable"),
		ReadOnly:  options.hasOption("readonly"),
		WriteOnly: options.hasOption("writeonly"),
		NonEmpty:  options.hasOption("nonempty"),
		Constant:  options.hasOption("const"),
		Const:     options.getOption("const"),
		Tags:      options["tag"],
		Default:   options.hasOption("default"),
		Encoding: Encoding{
			Style:    options.getOption("style"),
			Explode:  options.hasOption("explode"),
			Reserved: options.hasOption("reserved"),
			Media:    options.getOption("media"),
		},
		XML: XML{
			Name:      options.getOption("xml"),
			Namespace: options.getOption("ns"),
			Prefix:    options.getOption("prefix"),
			Item:      options.getOption("item"),
			Attribute: options.hasOption("attr"),
			Wrapped:   options.hasOption("wrapped"),
			Text:      options.hasOption("text"),
		},
	}
	if options.hasOption("name") {
		f.Name = options.getOption("name")
	}
	for _, in := range [...]string{"query", "querystring", "header", "cookie"} {
		if options.hasOption(in) {
			f.In, f.Name = in, options.getOption(in)
		}
	}
	return f
}
