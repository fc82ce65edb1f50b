package codec

import (
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// NodeKind is the kind of a [Node].
type NodeKind uint8

// The kinds of node.
const (
	Null NodeKind = iota
	Text
	Number // in plain decimal
	Literal
	File
	Object
	Array
)

// Node is a validated request value that can be serialized in any format.
type Node struct {
	Kind     NodeKind
	Name     string      // set for a property
	Field    *plan.Field // set for a declared property or a parameter
	Text     string
	File     *plan.Upload
	Children []Node
}

// BuildTree returns v as a tree. key may be nil.
func BuildTree(v reflect.Value, key *Key) (Node, error) {
	t := plan.ForType(v.Type())
	if t.Kind == plan.String && key == nil {
		return Node{Kind: Text, Text: v.String()}, nil
	}
	out := treeSinks.Get().(*treeSink)
	defer out.returnToPool()
	e := encoder{sink: out, mode: Wire}
	if err := e.encodeRoot(t, v, key); err != nil {
		return Node{}, err
	}
	return out.nodes[0], nil
}

// BuildParameterTree returns the value of a parameter as a tree. Unlike a body
// property, a required parameter may not be an empty string or list.
func BuildParameterTree(f *plan.Field, v reflect.Value) (Node, error) {
	kind := f.Type.Kind
	switch {
	case !f.Required:
	case f.Constant && v.IsZero():
		return Node{Kind: Text, Text: f.Const}, nil
	case kind == plan.List && v.Len() == 0,
		kind != plan.Struct && v.IsZero() && (kind == plan.String && !f.Type.Enum || !isZeroValid(f, v)):
		return Node{}, NewError("is required")
	}
	node, err := BuildTree(reflect.Indirect(v), nil)
	node.Field = f
	return node, err
}

// IsComposite reports whether n is an object or an array.
func (n *Node) IsComposite() bool { return n.Kind >= Object }

// FormatText returns a scalar as text, null as "", and an object or array as JSON.
func (n *Node) FormatText() (string, error) {
	switch {
	case n.IsComposite():
		return n.FormatJSON()
	case n.Kind == File:
		return readFileText(*n.File)
	default:
		return n.Text, nil
	}
}

// FormatJSON returns n as JSON.
func (n *Node) FormatJSON() (string, error) {
	out := new(jsonSink)
	err := n.writeJSON(out)
	return string(out.getText()), err
}

func (n *Node) writeJSON(out *jsonSink) error {
	switch n.Kind {
	case Null:
		return out.writeLiteral(Null, "null")
	case Text:
		return out.writeString(n.Text)
	case File:
		return out.writeFile(*n.File)
	case Number, Literal:
		return out.writeLiteral(n.Kind, n.Text)
	}
	out.beginComposite(n.Kind)
	for i := range n.Children {
		child := &n.Children[i]
		if n.Kind == Object {
			if err := out.writeName(child.Name, nil); err != nil {
				return err
			}
		}
		if err := child.writeJSON(out); err != nil {
			return err
		}
	}
	out.endComposite(n.Kind)
	return nil
}

type treeSink struct {
	nodes       []Node // each open node, followed by its children so far
	openIndexes []int
	next        Node // the name and field of the next value
}

var treeSinks = sync.Pool{New: func() any { return new(treeSink) }}

// returnToPool is safe after the root is copied, because each node owns its Children slice.
func (s *treeSink) returnToPool() {
	const maxPooledNodes = 256
	if cap(s.nodes) <= maxPooledNodes {
		clear(s.nodes)
		*s = treeSink{nodes: s.nodes[:0], openIndexes: s.openIndexes[:0]}
		treeSinks.Put(s)
	}
}

func (s *treeSink) addNode(kind NodeKind, text string) {
	s.nodes = append(s.nodes, Node{Kind: kind, Name: s.next.Name, Field: s.next.Field, Text: text})
	s.next.Name, s.next.Field = "", nil
}

func (s *treeSink) beginComposite(kind NodeKind) {
	s.openIndexes = append(s.openIndexes, len(s.nodes))
	s.addNode(kind, "")
}

func (s *treeSink) endComposite(NodeKind) {
	parent := s.openIndexes[len(s.openIndexes)-1]
	s.nodes[parent].Children = slices.Clone(s.nodes[parent+1:])
	clear(s.nodes[parent+1:])
	s.nodes, s.openIndexes = s.nodes[:parent+1], s.openIndexes[:len(s.openIndexes)-1]
}

func (s *treeSink) writeName(name string, field *plan.Field) error {
	s.next.Name, s.next.Field = name, field
	return nil
}

func (s *treeSink) writeString(text string) error {
	s.addNode(Text, text)
	return nil
}

func (s *treeSink) writeLiteral(kind NodeKind, text string) (err error) {
	switch kind {
	case Null:
		text = ""
	case Number:
		text, err = formatPlainDecimal(text)
	}
	s.addNode(kind, text)
	return err
}

func (s *treeSink) writeInteger(n int64) { s.addNode(Number, strconv.FormatInt(n, 10)) }

func (s *treeSink) writeTimestamp(text []byte) { s.addNode(Text, string(text)) }

func (s *treeSink) writeFile(f plan.Upload) error {
	if f.Content == nil {
		return NewError("has no content")
	}
	s.addNode(File, "")
	s.nodes[len(s.nodes)-1].File = &f
	return nil
}

func (s *treeSink) writeRawJSON(data []byte) error {
	t, err := parseTape(data, nil, &Options{})
	if err != nil {
		return err
	}
	defer t.returnToPool()
	return s.writeTapeValue(t, 0)
}

func (s *treeSink) writeTapeValue(t *tape, index uint32) error {
	kind := Array
	switch t.getKind(index) {
	case 'n':
		return s.writeLiteral(Null, "")
	case '"':
		return s.writeString(string(t.getText(index)))
	case '0':
		return s.writeLiteral(Number, string(t.getRawJSON(index)))
	case 't', 'f':
		return s.writeLiteral(Literal, string(t.getRawJSON(index)))
	case '{':
		kind = Object
	}
	s.beginComposite(kind)
	for i := index + 1; i < t.getNextIndex(index); i = t.getNextIndex(i) {
		if kind == Object {
			s.next.Name = string(t.getText(i))
			i++
		}
		if err := s.writeTapeValue(t, i); err != nil {
			return err
		}
	}
	s.endComposite(kind)
	return nil
}
