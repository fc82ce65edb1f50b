// Package document represents the files of an OpenAPI document as trees of nodes. It
// parses them within size limits, applies overlays and resolves references.
package document

import (
	"iter"
	"strings"

	"github.com/pb33f/go-yaml"

	"github.com/outguard-dev/outguard/internal/diag"
)

// Node is a value in one of a document's files. The zero Node is an absent
// value, and every method accepts it. Nodes are compared by identity, not by content.
type Node struct {
	yaml *yaml.Node
	file *file
}

// Kind is the JSON type of a value.
type Kind uint8

// The kinds of value.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	List
	Object
)

// GetKind returns the kind of n. A YAML timestamp is a String.
func (n Node) GetKind() Kind {
	switch {
	case n.yaml == nil:
		return Absent
	case n.yaml.Kind == yaml.MappingNode:
		return Object
	case n.yaml.Kind == yaml.SequenceNode:
		return List
	}
	switch n.yaml.ShortTag() {
	case "!!null":
		return Null
	case "!!bool":
		return Bool
	case "!!int", "!!float":
		if toJSONNumber(n.yaml.Value) != "" {
			return Number
		}
	}
	return String
}

// IsPresent reports whether n is present.
func (n Node) IsPresent() bool { return n.yaml != nil }

// GetPosition returns the file position of n.
func (n Node) GetPosition() diag.Pos {
	if n.yaml == nil {
		return diag.Pos{}
	}
	return diag.Pos{File: n.file.path, Line: n.yaml.Line, Column: n.yaml.Column}
}

// GetText returns the source text of a scalar, or "" for null and for a non-scalar.
func (n Node) GetText() string {
	if n.GetKind() == Absent || n.GetKind() == Null {
		return ""
	}
	return n.yaml.Value
}

// GetTrimmedText is [Node.GetText] with surrounding whitespace removed and CRLF converted to LF.
func (n Node) GetTrimmedText() string {
	return strings.TrimSpace(strings.ReplaceAll(n.GetText(), "\r\n", "\n"))
}

// IsTrue reports whether n is true, quoted or not.
func (n Node) IsTrue() bool { return strings.EqualFold(n.GetText(), "true") }

// GetChild returns the value of key in the object n, or an absent Node.
func (n Node) GetChild(key string) Node {
	if n.yaml != nil && n.yaml.Kind == yaml.MappingNode {
		for i := 0; i+1 < len(n.yaml.Content); i += 2 {
			if n.yaml.Content[i].Value == key {
				return Node{n.yaml.Content[i+1], n.file}
			}
		}
	}
	return Node{}
}

// IterateEntries yields the keys and values of an object in document order.
func (n Node) IterateEntries() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		if n.GetKind() != Object {
			return
		}
		for i := 0; i+1 < len(n.yaml.Content); i += 2 {
			if !yield(n.yaml.Content[i].Value, Node{n.yaml.Content[i+1], n.file}) {
				return
			}
		}
	}
}

// ListItems returns a list's items.
func (n Node) ListItems() []Node {
	if n.GetKind() != List {
		return nil
	}
	items := make([]Node, len(n.yaml.Content))
	for i, item := range n.yaml.Content {
		items[i] = Node{item, n.file}
	}
	return items
}

// ListTexts returns the text of each item of a list. A string is treated as a one-item list.
func (n Node) ListTexts() []string {
	if n.GetKind() == String {
		return []string{n.GetText()}
	}
	var texts []string
	for _, item := range n.ListItems() {
		texts = append(texts, item.GetText())
	}
	return texts
}

// FallBackTo returns n if it is present, and fallback otherwise.
func (n Node) FallBackTo(fallback Node) Node {
	if n.IsPresent() {
		return n
	}
	return fallback
}

// Report collects the problems of one part of a document.
type Report struct{ Warnings, Errors diag.List }

// AddWarning records a recoverable problem at n, and how the input was interpreted.
func (r *Report) AddWarning(n Node, cause, interpretation string) {
	r.Warnings.AddProblem(n.GetPosition(), cause, interpretation)
}

// AddError records a problem at n that has no safe interpretation.
func (r *Report) AddError(n Node, cause, suggestedFix string) {
	r.Errors.AddProblem(n.GetPosition(), cause, suggestedFix)
}

// MergeReport appends the problems of other to r.
func (r *Report) MergeReport(other *Report) {
	r.Warnings = append(r.Warnings, other.Warnings...)
	r.Errors = append(r.Errors, other.Errors...)
}
