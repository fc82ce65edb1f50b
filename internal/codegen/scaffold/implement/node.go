package implement

import (
	"go/types"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// kind selects the conversions that apply to a value.
type kind uint8

const (
	kindOpaque kind = iota // it is assigned only to the identical type
	kindString
	kindBool
	kindInteger
	kindFloat
	kindNumber // json.Number
	kindTime
	kindDate
	kindText // a type with String and UnmarshalText methods, such as a UUID or a decimal
	kindEnum
	kindRecord
	kindUnion
	kindList
	kindMap
)

// node is a variable, or a field at any depth in it, of a domain type or a client type.
type node struct {
	parent      *node
	name        string // the Go name of the variable or the field
	words       string // the name as lower-case words
	aliases     []string
	isElidable  bool // a path through the node may omit its words
	doc         string
	kind        kind
	typeName    string // as Go source, without the indirection
	basic       string // the underlying type of a scalar or an enum
	indirection plan.Indirection
	values      []enumValue

	goType types.Type // set for a domain type

	model      model.Type // set for a client type, as are the following fields
	wireName   string
	isRequired bool
	isVariant  bool
	example    any

	selectsFullResponse bool // see plan.SelectsFullResponse
	// expandedIDs are the ids of the objects that a response may have in place of this string.
	expandedIDs []*node

	listChildren func() []*node
	newElement   func(name string) *node // returns a variable of a list's or a map's element type
}

// enumValue is one constant of an enum.
type enumValue struct {
	code  string // Go source
	text  string // the constant's value
	words string
}

// The limits on the search for a matching property.
const (
	maxSearchDepth = 5
	maxSearchNodes = 4000
)

func (n *node) getChildren() []*node {
	if n.listChildren == nil {
		return nil
	}
	return n.listChildren()
}

// listPath returns the nodes from the variable down to n.
func (n *node) listPath() []*node {
	if n == nil {
		return nil
	}
	return append(n.parent.listPath(), n)
}

func (n *node) getDepth() int { return len(n.listPath()) - 1 }

func (n *node) isRecursive() bool {
	return slices.ContainsFunc(n.parent.listPath(), func(ancestor *node) bool { return ancestor.typeName == n.typeName })
}

// listNodes returns roots and their descendants, breadth first.
func listNodes(roots []*node) []*node {
	nodes := slices.Clone(roots)
	for i := 0; i < len(nodes) && len(nodes) < maxSearchNodes; i++ {
		if n := nodes[i]; n.getDepth() < maxSearchDepth && !n.isRecursive() {
			nodes = append(nodes, n.getChildren()...)
		}
	}
	return nodes
}

// listLeaves returns the domain values that are matched individually, in source order. A
// recursive or deeply nested struct is a leaf, and gets its own mapper function.
func listLeaves(nodes []*node) (leaves []*node) {
	const maxInlineDepth = 3
	for _, n := range nodes {
		if n.kind == kindRecord && n.getDepth() < maxInlineDepth && !n.isRecursive() {
			leaves = append(leaves, listLeaves(n.getChildren())...)
		} else {
			leaves = append(leaves, n)
		}
	}
	return leaves
}

// formatSelector returns the expression that selects n, including its indirection.
func (n *node) formatSelector() string {
	if n.parent == nil {
		return n.name
	}
	return n.parent.formatPointer() + "." + n.name
}

// formatPointer is like formatSelector, but selects the pointer in a wire.Nullable.
func (n *node) formatPointer() string {
	if n.indirection == plan.Nullable {
		return n.formatSelector() + ".Value"
	}
	return n.formatSelector()
}

// formatValue returns the expression for the value of n, which must be present.
func (n *node) formatValue() string {
	if n.indirection == plan.Direct {
		return n.formatSelector()
	}
	return "*" + n.formatPointer()
}

// formatType returns the type of a variable that holds n.
func (n *node) formatType() string {
	if n.indirection == plan.Pointer {
		return "*" + n.typeName
	}
	return n.typeName
}

func (n *node) formatZero() string {
	switch {
	case n.indirection == plan.Pointer, n.kind == kindList, n.kind == kindMap:
		return "nil"
	case n.basic == "string":
		return `""`
	case n.basic == "bool":
		return "false"
	case n.basic != "":
		return "0"
	case n.kind == kindRecord, n.kind == kindUnion, n.kind == kindTime, n.kind == kindDate:
		return n.typeName + "{}"
	default:
		return "*new(" + n.typeName + ")"
	}
}

// listNilChecks returns the conditions under which the value of n can be read.
func (n *node) listNilChecks() (conditions []string) {
	for _, step := range n.listPath() {
		if step.indirection != plan.Direct {
			conditions = append(conditions, step.formatPointer()+" != nil")
		}
	}
	return conditions
}

// formatLabel returns the name of n in an error message: its path, without the variable's name.
func (n *node) formatLabel() string {
	var names []string
	for _, step := range n.listPath() {
		switch {
		case step.wireName != "":
			names = append(names, step.wireName)
		case step.goType != nil && step.parent != nil:
			names = append(names, step.name)
		}
	}
	if len(names) == 0 {
		return n.name
	}
	return strings.Join(names, ".")
}

func (n *node) findSibling(match func(*node) bool) *node {
	if n.parent == nil {
		return nil
	}
	return findNode(n.parent.getChildren(), match)
}

func findNode(nodes []*node, match func(*node) bool) *node {
	if i := slices.IndexFunc(nodes, match); i >= 0 {
		return nodes[i]
	}
	return nil
}

func filterNodes(nodes []*node, match func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !match(n) })
}
