package style

import (
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/wire/internal/codec"
	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// FormatPathValue serializes a path parameter. It rejects a value that would make the
// path address a different resource.
func FormatPathValue(name string, n *codec.Node, enc plan.Encoding) (string, error) {
	w := writer{escape: EscapeComponent}
	if enc.Reserved {
		w.escape = EscapeLiteral
	}
	n, err := encodeAsMedia(n, enc.Media)
	if err != nil {
		return "", err
	}
	text := w.joinItems(n, w.getDelimiter(enc.Style), enc.Explode)
	if text == "" {
		return "", codec.NewError("must not be empty")
	}
	switch {
	case enc.Style == "label" && enc.Explode:
		text = "." + w.joinItems(n, ".", true)
	case enc.Style == "label":
		text = "." + text
	case enc.Style == "matrix":
		text = ""
		w.writePair = func(name, value string) { text += ";" + name + "=" + value }
		w.writePairs(name, n, enc)
	}
	for segment := range strings.SplitSeq(text, "/") {
		if unescaped := strings.ReplaceAll(strings.ToLower(segment), "%2e", "."); unescaped == "." || unescaped == ".." {
			return "", codec.NewError(`must not be "." or ".."`)
		}
	}
	return text, w.err
}

// FormatHeaderValue serializes a header parameter.
func FormatHeaderValue(n *codec.Node, enc plan.Encoding) (string, error) {
	n, err := encodeAsMedia(n, enc.Media)
	if err != nil {
		return "", err
	}
	w := writer{escape: escapeNothing}
	text := w.joinItems(n, w.getDelimiter(enc.Style), enc.Explode)
	if !IsValidHeaderValue(text) {
		return "", codec.NewError("contains a character that is invalid in a header")
	}
	return text, w.err
}

// Pairs is a query, a form or a Cookie header under construction.
type Pairs []byte

// AddPair appends a pair whose name and value are already escaped.
func (p *Pairs) AddPair(separator, name, value string) {
	if len(*p) > 0 {
		*p = append(*p, separator...)
	}
	*p = append(append(append(*p, name...), '='), value...)
}

// SetQueryValue appends a pair to a query and removes any other pair with that name.
func (p *Pairs) SetQueryValue(name, value string) {
	name = EscapeComponent(name)
	if strings.Contains(string(*p), name+"=") {
		others := slices.DeleteFunc(strings.Split(string(*p), "&"), func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
		*p = Pairs(strings.Join(others, "&"))
	}
	p.AddPair("&", name, EscapeComponent(value))
}

// AddQueryString appends a parameter that is the entire query: a form, or one escaped string.
func (p *Pairs) AddQueryString(n *codec.Node, media string) error {
	if n.Kind == codec.Object && !IsJSON(media) {
		return p.AddForm(n, func(string) plan.Encoding { return plan.Encoding{} })
	}
	n, err := encodeAsMedia(n, media)
	if err != nil {
		return err
	}
	if len(*p) > 0 {
		*p = append(*p, '&')
	}
	w := writer{escape: EscapeComponent}
	*p = append(*p, w.formatText(n)...)
	return w.err
}

// AddQueryParam appends a query parameter.
func (p *Pairs) AddQueryParam(name string, n *codec.Node, enc plan.Encoding) error {
	w := writer{escape: EscapeComponent, writePair: func(name, value string) { p.AddPair("&", name, value) }}
	if enc.Reserved {
		w.escape = escapeReserved
	}
	w.writeProperty(name, n, enc)
	return w.err
}

// AddCookieParam appends a cookie parameter.
func (p *Pairs) AddCookieParam(name string, n *codec.Node, enc plan.Encoding) error {
	w := writer{escape: EscapeComponent}
	if enc.Style == "cookie" {
		w.escape, w.unescapedNames = escapeNothing, true
	}
	isValid := true
	w.writePair = func(name, value string) {
		isValid = isValid && IsValidCookieText(name) && IsValidCookieText(value)
		p.AddPair("; ", name, value)
	}
	if w.writePairs(name, n, enc); !isValid {
		return codec.NewError("contains a character that is invalid in a cookie")
	}
	return w.err
}

// AddForm appends the properties of the object n. A property with no encoding is
// serialized as text, or as JSON if it is an object; an array repeats its name.
func (p *Pairs) AddForm(n *codec.Node, getEncoding func(property string) plan.Encoding) error {
	if err := checkForm(n, getEncoding); err != nil {
		return err
	}
	for i := range n.Children {
		property := &n.Children[i]
		enc := getEncoding(property.Name)
		if enc == (plan.Encoding{}) && property.Kind == codec.Object {
			enc.Media = "application/json"
		}
		if err := p.AddQueryParam(property.Name, property, enc); err != nil {
			return wrapPropertyError(property, err)
		}
	}
	return nil
}

// checkForm rejects a non-object, and an exploded map with a key that collides with
// another property, such as the amount or the idempotency key.
func checkForm(n *codec.Node, getEncoding func(property string) plan.Encoding) error {
	if n.Kind != codec.Object {
		return codec.NewError("is not an object, so it cannot be a form")
	}
	for i := range n.Children {
		property := &n.Children[i]
		if property.Kind != codec.Object {
			continue
		}
		if enc := getEncoding(property.Name); !enc.Explode || enc.Style == "deepObject" {
			continue
		}
		for _, entry := range property.Children {
			hasSameName := func(other codec.Node) bool { return other.Name == entry.Name }
			if entry.Field == nil && entry.Name != property.Name && slices.ContainsFunc(n.Children, hasSameName) {
				return wrapPropertyError(property, codec.NewError("has a key that is the name of another property of the form"))
			}
		}
	}
	return nil
}

func wrapPropertyError(property *codec.Node, err error) error {
	if property.Field == nil {
		return codec.WrapPropertyError("*", err)
	}
	return codec.WrapPropertyError(property.Name, err)
}

// IsJSON reports whether media is a JSON media type, ignoring case and parameters.
func IsJSON(media string) bool {
	media, _, _ = strings.Cut(strings.ToLower(media), ";")
	media = strings.TrimSpace(media)
	return strings.HasSuffix(media, "/json") || strings.HasSuffix(media, "+json")
}

// encodeAsMedia serializes n to a text node if the media type requires it; otherwise it returns n.
func encodeAsMedia(n *codec.Node, media string) (*codec.Node, error) {
	var text string
	var err error
	switch {
	case IsJSON(media):
		text, err = n.FormatJSON()
	case media != "" && n.Kind == codec.Object:
		text, err = n.FormatText()
	default:
		return n, nil
	}
	return &codec.Node{Kind: codec.Text, Text: text}, err
}

// writer serializes values in a style and records the first error.
type writer struct {
	escape         escaper
	unescapedNames bool
	writePair      func(name, value string)
	err            error
}

func (w *writer) escapeName(name string) string {
	if w.unescapedNames {
		return name
	}
	return EscapeComponent(name)
}

func (w *writer) formatText(n *codec.Node) string {
	text, err := n.FormatText()
	if w.err == nil {
		w.err = err
	}
	return w.escape(text)
}

func (w *writer) getDelimiter(style string) string {
	switch style {
	case "spaceDelimited":
		return w.escape(" ")
	case "pipeDelimited":
		return w.escape("|")
	case "tabDelimited":
		return w.escape("\t")
	default:
		return ","
	}
}

// joinItems serializes n as one delimited string. An exploded object has name=value pairs.
func (w *writer) joinItems(n *codec.Node, delimiter string, explode bool) string {
	if !n.IsComposite() {
		return w.formatText(n)
	}
	parts := make([]string, len(n.Children))
	for i := range n.Children {
		child := &n.Children[i]
		if parts[i] = w.formatText(child); !child.IsComposite() {
			w.checkItem(parts[i], delimiter)
		}
		if n.Kind == codec.Object && explode {
			parts[i] = w.checkItem(w.escape(child.Name), delimiter) + "=" + parts[i]
		} else if n.Kind == codec.Object {
			parts[i] = w.checkItem(w.escape(child.Name), delimiter) + delimiter + parts[i]
		}
	}
	return strings.Join(parts, delimiter)
}

// checkItem returns the escaped item, and records an error if it contains delimiter.
// A quoted string in a header, such as an entity tag, may contain the delimiter.
func (w *writer) checkItem(item, delimiter string) string {
	if w.err == nil && strings.Contains(item, delimiter) && !strings.HasSuffix(item, `"`) {
		w.err = codec.NewError("has an item that contains the list's delimiter, so the provider would parse it as two items")
	}
	return item
}

// writeProperty is writePairs for a parameter or a form property. It rejects a required object
// that would be omitted because it has no value to write.
func (w *writer) writeProperty(name string, n *codec.Node, enc plan.Encoding) {
	if enc.Media == "" && (enc.Style == "" || enc.Style == "deepObject" || enc.Explode) {
		w.err = checkEmptyObjects(n, enc.Style == "deepObject")
	}
	w.writePairs(name, n, enc)
}

// writePairs writes n as name-value pairs. The default style is an exploded form.
func (w *writer) writePairs(name string, n *codec.Node, enc plan.Encoding) {
	n, err := encodeAsMedia(n, enc.Media)
	switch {
	case err != nil:
		w.err = err
	case enc.Style == "deepObject":
		w.writeDeepObject(w.escapeName(name), n)
	case !n.IsComposite() || enc.Style != "" && !enc.Explode:
		w.writePair(w.escapeName(name), w.joinItems(n, w.getDelimiter(enc.Style), false))
	case n.Kind == codec.Array:
		for i := range n.Children {
			w.writePair(w.escapeName(name), w.formatText(&n.Children[i]))
		}
	default:
		for i := range n.Children {
			if property := &n.Children[i]; property.Kind == codec.Object {
				w.writeDeepObject(w.escapeName(property.Name), property)
			} else {
				w.writePairs(property.Name, property, plan.Encoding{})
			}
		}
	}
}

// writeDeepObject writes a value of any depth as name[property][0]=text. An empty array
// is written as name=, which such APIs use to clear a list. An empty object is omitted,
// because name= would clear properties that the caller did not set.
func (w *writer) writeDeepObject(name string, n *codec.Node) {
	if !n.IsComposite() {
		w.writePair(name, w.formatText(n))
		return
	}
	if n.Kind == codec.Array && len(n.Children) == 0 {
		w.writePair(name, "")
	}
	left, right := "%5B", "%5D"
	if w.unescapedNames {
		left, right = "[", "]"
	}
	for i := range n.Children {
		child := &n.Children[i]
		key := child.Name
		if n.Kind == codec.Array {
			key = strconv.Itoa(i)
		} else if child.Field == nil && strings.ContainsAny(key, "[]") && w.err == nil {
			w.err = codec.NewError("has a key with a square bracket, which the provider would parse as another property")
		}
		w.writeDeepObject(name+left+w.escapeName(key)+right, child)
	}
}
