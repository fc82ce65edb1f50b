package codec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"io"
	"reflect"
	"slices"
	"strconv"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// Element is a value in an untyped format: XML, a form or plain text. The target's plan
// determines which values are numbers and which are lists.
type Element struct {
	name      string
	text      []byte
	null      bool
	attribute bool
	children  []*Element // includes attributes
}

// NewTextElement returns an element that contains only the text data.
func NewTextElement(data []byte) *Element { return &Element{text: data} }

// AddText adds a child element that contains only text.
func (e *Element) AddText(name string, text []byte) {
	e.children = append(e.children, &Element{name: name, text: text})
}

// ParseXML parses a UTF-8 XML document, whatever encoding it declares. Names are matched without
// their namespaces. It subtracts the size of the result from opts.MaxMemory.
func ParseXML(data []byte, opts *Options) (_ *Element, err error) {
	defer recoverAbort(&err)
	b := newBudget(opts)
	defer func() { opts.MaxMemory = max(b.remainingBytes, 1) }()
	// Attributes are charged in advance, because one token contains all those of an element.
	b.chargeStep(int64(bytes.Count(data, []byte("="))) * elementSize)
	dec := xml.NewDecoder(bytes.NewReader(data))
	dec.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var stack []*Element
	for {
		b.chargeStep(0)
		tok, err := dec.Token()
		if err != nil {
			return nil, NewError("is not valid XML after byte " + strconv.FormatInt(dec.InputOffset(), 10))
		}
		switch tok := tok.(type) {
		case xml.StartElement:
			b.chargeStep(elementSize)
			if stack = append(stack, newElement(tok)); len(stack) > maxDepth {
				return nil, newDepthError()
			}
		case xml.CharData:
			if len(stack) > 0 {
				stack[len(stack)-1].text = append(stack[len(stack)-1].text, tok...)
			}
		case xml.EndElement:
			closed := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; len(stack) == 0 {
				return closed, nil
			}
			stack[len(stack)-1].children = append(stack[len(stack)-1].children, closed)
		}
	}
}

func newElement(start xml.StartElement) *Element {
	e := &Element{name: start.Name.Local}
	for _, attr := range start.Attr {
		switch {
		case attr.Name.Space == "http://www.w3.org/2001/XMLSchema-instance":
			e.null = e.null || attr.Name.Local == "nil" && (attr.Value == "true" || attr.Value == "1")
		case attr.Name.Space != "xmlns" && attr.Name.Local != "xmlns":
			e.children = append(e.children, &Element{name: attr.Name.Local, text: []byte(attr.Value), attribute: true})
		}
	}
	return e
}

// Decode decodes e into *target.
func (e *Element) Decode(target any, opts Options) (err error) {
	defer recoverAbort(&err)
	out := &elementSink{budget: newBudget(&opts)}
	e.writeJSON(out, plan.ForType(reflect.TypeOf(target).Elem()))
	return new(Arena).Decode(out.getText(), target, opts)
}

// elementSink receives the JSON equivalent of an element.
type elementSink struct {
	jsonSink
	budget
}

// writeText writes text as a string. It preserves invalid UTF-8, for the decoder to report.
func (s *elementSink) writeText(text string) {
	if s.writeString(text) != nil {
		s.data = append(s.data[:len(s.data)-len(`",`)], 0xff, '"', ',')
	}
}

// writeJSON writes e as the JSON that t expects, and leaves type mismatches for the decoder
// to report.
func (e *Element) writeJSON(out *elementSink, t *plan.Type) {
	out.chargeStep(0)
	t = e.selectScalarVariant(t.GetValueType())
	trimmed := string(bytes.TrimSpace(e.text))
	switch {
	case !e.null && t.Kind.IsScalar() && slices.ContainsFunc(e.children, func(child *Element) bool { return !child.attribute }):
		_ = out.writeLiteral(Literal, "[0]") // matches no scalar, and is not a placeholder
	case !e.null && trimmed != "" && len(e.children) == 0 && dropsText(t):
		out.writeText(trimmed)
	case e.null, trimmed == "" && t.Kind.IsScalar() && t.Kind != plan.String:
		_ = out.writeLiteral(Null, "null")
	case t.Kind == plan.List:
		writeList(out, filterChildren(e.children, false), t.Elem)
	case t.Kind == plan.Struct, t.Kind == plan.Map, !t.Kind.IsScalar() && len(e.children) > 0:
		e.writeObject(out, t)
	case t.Kind == plan.Bool && (trimmed == "0" || trimmed == "1"):
		_ = out.writeLiteral(Literal, strconv.FormatBool(trimmed == "1"))
	case (t.Kind == plan.Bool || t.Kind == plan.Int || t.Kind == plan.Number) && json.Valid([]byte(trimmed)):
		_ = out.writeLiteral(Literal, trimmed)
	case t.Kind == plan.String && !t.Enum:
		out.writeText(string(e.text))
	default:
		out.writeText(trimmed)
	}
}

// dropsText reports whether t expects child elements, and has no field for the text of its own element.
func dropsText(t *plan.Type) bool {
	isTextField := func(f *plan.Field) bool { return f.XML.Text }
	return t.Kind == plan.List || t.Kind == plan.Map || t.Kind == plan.Struct && len(t.Fields) > 0 && !slices.ContainsFunc(t.Fields, isTextField)
}

// selectScalarVariant returns the first scalar variant if t is a union and e has no children; otherwise t.
func (e *Element) selectScalarVariant(t *plan.Type) *plan.Type {
	if t.Kind != plan.Union || len(e.children) > 0 {
		return t
	}
	for _, variant := range t.Fields {
		if v := variant.Type.GetValueType(); v.Kind.IsScalar() {
			return v
		}
	}
	return t
}

// filterChildren returns the attributes among children if attributes is true; otherwise the elements.
func filterChildren(children []*Element, attributes bool) []*Element {
	return slices.DeleteFunc(slices.Clone(children), func(e *Element) bool { return e.attribute != attributes })
}

func writeList(out *elementSink, items []*Element, t *plan.Type) {
	out.beginComposite(Array)
	for _, item := range items {
		item.writeJSON(out, t)
	}
	out.endComposite(Array)
}

func (e *Element) writeObject(out *elementSink, t *plan.Type) {
	var names []string
	groups := map[string][]*Element{}
	for _, child := range e.children {
		out.chargeStep(0)
		if groups[child.name] == nil {
			names = append(names, child.name)
		}
		groups[child.name] = append(groups[child.name], child)
	}
	out.beginComposite(Object)
	for _, f := range t.Fields {
		present := f.Required || len(bytes.TrimSpace(e.text)) > 0
		if f.XML.Text && present && f.Type.GetValueType().Kind != plan.Struct && groups[f.Name] == nil {
			_ = out.writeName(f.Name, nil)
			NewTextElement(e.text).writeJSON(out, f.Type)
		}
	}
	for _, name := range names {
		f, group := findElementField(t, name), groups[name]
		if group[0].attribute != group[len(group)-1].attribute { // attributes come first
			group = filterChildren(group, f.XML.Attribute)
		}
		_ = out.writeName(f.Name, nil)
		switch value := f.Type.GetValueType(); {
		case value.Kind == plan.List && !f.XML.Wrapped:
			writeList(out, group, value.Elem)
		case value.Kind == plan.Raw && len(group) > 1:
			writeList(out, group, value)
		default:
			group[len(group)-1].writeJSON(out, value)
		}
	}
	out.endComposite(Object)
}

// findElementField returns the field of t that receives the elements called name.
func findElementField(t *plan.Type, name string) *plan.Field {
	if f := t.FindProperty(func(t *plan.Type) *plan.Field {
		for _, f := range t.Fields {
			elementName := cmp.Or(f.XML.Name, f.Name)
			if !f.XML.Wrapped {
				elementName = cmp.Or(f.XML.Item, elementName)
			}
			if t.Kind == plan.Struct && elementName == name {
				return f
			}
		}
		return nil
	}); f != nil {
		return f
	}
	switch {
	case t.Kind == plan.Map:
		return &plan.Field{Name: name, Type: t.Elem}
	case t.Extra != nil:
		return &plan.Field{Name: name, Type: t.Extra.Type.Elem}
	default:
		return &plan.Field{Name: name, Type: rawPlan}
	}
}
