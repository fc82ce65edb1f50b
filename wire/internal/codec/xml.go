package codec

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// EncodeXML returns n as an XML document.
func EncodeXML(n *Node, root plan.XML) ([]byte, error) {
	w := new(xmlWriter)
	w.WriteString(xml.Header)
	root.Wrapped = true
	err := w.writeElement(cmp.Or(root.Name, "root"), root, n)
	return w.Bytes(), err
}

type xmlWriter struct{ bytes.Buffer }

func (w *xmlWriter) writeElement(name string, options plan.XML, n *Node) error {
	if n.Kind == Null {
		return nil
	}
	if n.Kind == Array && !options.Wrapped {
		return w.writeItems(cmp.Or(options.Item, name), options, n)
	}
	tag, err := qualifyName(name, options)
	if err != nil {
		return err
	}
	w.WriteString("<" + tag)
	declared := map[string]bool{}
	if err := w.writeNamespace(options, declared); err != nil {
		return err
	}
	if err := w.writeProperties(n, true, declared); err != nil {
		return err
	}
	w.WriteByte('>')
	switch n.Kind {
	case Array:
		err = w.writeItems(cmp.Or(options.Item, name), plan.XML{Prefix: options.Prefix}, n)
	case Object:
		err = w.writeProperties(n, false, nil)
	default:
		err = w.writeText(n)
	}
	w.WriteString("</" + tag + ">")
	return err
}

func (w *xmlWriter) writeItems(name string, options plan.XML, n *Node) error {
	options.Wrapped = true // a nested list needs its own wrapper element
	for i := range n.Children {
		if err := w.writeElement(name, options, &n.Children[i]); err != nil {
			return wrapItemError(i, err)
		}
	}
	return nil
}

// writeProperties writes the attributes of the object n if attributes is true; otherwise its child elements.
func (w *xmlWriter) writeProperties(n *Node, attributes bool, declared map[string]bool) error {
	for i := range n.Children {
		child := &n.Children[i]
		options, segment := plan.XML{}, "*"
		if child.Field != nil {
			options, segment = child.Field.XML, child.Name
		}
		var err error
		switch name := cmp.Or(options.Name, child.Name); {
		case options.Attribute != attributes || child.Kind == Null:
		case attributes:
			if name, err = qualifyName(name, options); err == nil && options.Prefix != "" {
				err = w.writeNamespace(options, declared)
			}
			err = cmp.Or(err, w.writeAttribute(name, child))
		case options.Text && !child.IsComposite():
			err = w.writeText(child)
		default:
			err = w.writeElement(name, options, child)
		}
		if err != nil {
			return WrapPropertyError(segment, err)
		}
	}
	return nil
}

func (w *xmlWriter) writeNamespace(options plan.XML, declared map[string]bool) error {
	if options.Namespace == "" || declared[options.Prefix] {
		return nil
	}
	declared[options.Prefix] = true
	return w.writeAttribute(strings.TrimSuffix("xmlns:"+options.Prefix, ":"), &Node{Kind: Text, Text: options.Namespace})
}

func (w *xmlWriter) writeAttribute(name string, n *Node) error {
	w.WriteString(" " + name + `="`)
	defer w.WriteByte('"')
	return w.writeText(n)
}

func (w *xmlWriter) writeText(n *Node) error {
	text, err := n.FormatText()
	if err != nil {
		return err
	}
	isInvalidRune := func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff }
	if !utf8.ValidString(text) || strings.ContainsFunc(text, isInvalidRune) {
		return NewError("contains a character that is invalid in XML")
	}
	return xml.EscapeText(w, []byte(text))
}

func qualifyName(name string, options plan.XML) (string, error) {
	if options.Prefix != "" {
		name = options.Prefix + ":" + name
	}
	first, _ := utf8.DecodeRuneInString(name)
	isInvalidNameRune := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.:", r)
	}
	if !unicode.IsLetter(first) && first != '_' || strings.ContainsFunc(name, isInvalidNameRune) {
		return "", NewError("has a name that is not a valid XML name")
	}
	return name, nil
}
