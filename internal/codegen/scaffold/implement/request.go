package implement

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

var keyPattern = regexp.MustCompile(`^(key|idempoten(cy|ce) (key|token|id))$`)

// listTargets returns a node for each argument of the client's method, after the context.
func (b *methodBuilder) listTargets() (targets []*node) {
	for _, param := range b.PathParams {
		n := b.newParamNode(nil, allocateLocal(b.locals, param.WireName), param)
		n.aliases = listPathAliases(b.Operation, param)
		targets = append(targets, n)
	}
	if len(b.Params) > 0 {
		params := &node{name: "params", kind: kindRecord, typeName: b.formatter.Package + "." + b.ParamsName, isRequired: true}
		params.listChildren = sync.OnceValue(func() (children []*node) {
			for _, param := range b.Params {
				children = append(children, b.newParamNode(params, param.Name, param))
			}
			return children
		})
		targets = append(targets, params)
	}
	if b.Body == nil {
		return targets
	}
	body := b.newClientNode(nil, "body", b.Body.Type, b.formatter.FormatType(b.Body.Type), true)
	switch clientType := b.formatter.FormatBody(b.Body); {
	case clientType == "io.Reader":
		body = &node{name: "body", typeName: clientType, aliases: []string{"content", "data", "file"}}
	case body.kind == kindRecord || body.kind == kindUnion:
		body.indirection = plan.Direct // formatArgument takes its address
	default:
		body.indirection = plan.DetectIndirection(clientType, body.typeName)
	}
	if body.isRequired = b.Body.Required; body.kind != kindRecord && body.kind != kindUnion {
		body.words = "body"
	}
	if children := body.getChildren(); b.Key != nil && b.Key.In == model.InBody { // the client sets the key
		children = filterNodes(children, func(n *node) bool { return n.wireName != b.Key.WireName })
		body.listChildren = func() []*node { return children }
	}
	return append(targets, body)
}

// selectKey sets b.key, and returns the other leaves of the inputs.
func (b *methodBuilder) selectKey(m *matcher) []*node {
	leaves := listLeaves(b.inputs)
	keys := filterNodes(leaves, func(n *node) bool {
		isNamedKey := keyPattern.MatchString(n.words) || n.getTypeWords() != "key" && keyPattern.MatchString(n.getTypeWords())
		return isNamedKey && (n.kind == kindString || n.kind == kindText) && len(m.findMatches(n)) == 0 && !slices.ContainsFunc(n.listPath()[1:], func(step *node) bool { return step.indirection != plan.Direct })
	})
	if keys = preferNodes(keys, func(n *node) bool { return n.words != "key" }); len(keys) != 1 || b.Class == model.Read {
		return leaves
	}
	b.key = keys[0]
	return filterNodes(leaves, func(n *node) bool { return n != b.key })
}

// writeRequest writes the statements that precede the verb, and returns the arguments of the client's method.
func (b *methodBuilder) writeRequest() (arguments []string) {
	targets := b.listTargets()
	m := newMatcher(targets, true)
	f := b.newFunction("to"+b.Name+"Request", true, b.locals)
	f.sources = b.inputs
	unsent := f.planRequest(b.selectKey(m), targets, m)
	b.requestPairs = f.sentPairs
	for _, n := range b.inputs {
		if n.kind == kindRecord && n.isElidable && n.indirection == plan.Pointer && !strings.Contains(n.words+n.getTypeWords(), "opt") {
			fmt.Fprintf(&b.body, "if %s == nil {\nreturn %sfault.Invalid(%[1]q, \"is required\")\n}\n", n.name, b.zeros)
			f.known = append(f.known, n.name+" != nil")
		}
	}
	if b.key != nil && b.Class == model.Once {
		fmt.Fprintf(&b.body, "// unmapped: %s: the operation takes no idempotency key, so it is sent once\n", b.key.name)
		b.code.Notes = append(b.code.Notes, fmt.Sprintf("%s: the operation takes no idempotency key, so a repeat with the same %s is applied again.", b.Name, b.key.name))
	}

	var variables []*node // the results of the mapper function
	for _, n := range targets {
		a := f.assignments[n]
		switch {
		case a.source != nil && n.kind == kindString && a.source.kind == kindString && !a.source.isCurrency() && !a.source.isAmount() && len(f.filterUnknown(a.source.listNilChecks())) == 0 && n.indirection == plan.Direct:
			arguments = append(arguments, f.formatString(a.source))
		case f.isWritten[n], len(unsent) > 0 && n == targets[len(targets)-1] && n.kind == kindRecord:
			variables, arguments = append(variables, n), append(arguments, b.formatArgument(n, n.name))
		case n.isRequired:
			arguments = append(arguments, b.formatArgument(n, n.formatZero()))
		default:
			arguments = append(arguments, "nil")
		}
		for _, child := range n.getChildren() {
			if !f.isWritten[child] && n.kind == kindRecord {
				b.OmittedFields = append(b.OmittedFields, child.name)
			}
		}
	}
	if len(variables) == 0 {
		b.body.WriteString(strings.Join(append(unsent, ""), "\n"))
	} else {
		b.writeRequestFunction(f, variables, unsent)
	}
	return arguments
}

// formatArgument returns value, or its address if the client takes the body n by pointer.
func (b *methodBuilder) formatArgument(n *node, value string) string {
	if n.name == "body" && b.formatter.FormatBody(b.Body) == "*"+n.formatType() {
		return "&" + value
	}
	return value
}

// writeRequestFunction writes the mapper function that returns variables, and its call.
func (b *methodBuilder) writeRequestFunction(f *function, variables []*node, unsent []string) {
	f.name, f.zeros = b.options.Names.AllocateName(f.name), formatZeros(variables)
	var names, resultTypes, inputs, params []string
	for _, n := range variables {
		names, resultTypes = append(names, n.name), append(resultTypes, n.formatType())
		f.writeLine("var %s %s", n.name, n.formatType())
	}
	for _, n := range b.inputs {
		if n != b.key {
			inputs, params = append(inputs, n.name), append(params, n.name+" "+n.formatType())
		}
	}
	index := len(b.code.Functions)
	b.code.Functions = append(b.code.Functions, "")
	f.writeTargets(variables)
	f.lines = append(f.lines, unsent...)

	b.code.Functions[index] = fmt.Sprintf("%s (%s, error) {\n%sreturn %s, nil\n}\n",
		f.declareMapper(params...), strings.Join(resultTypes, ", "), f.formatBody(), strings.Join(names, ", "))
	fmt.Fprintf(&b.body, "%s, err := %s\nif err != nil {\nreturn %serr\n}\n", strings.Join(names, ", "), b.formatMapperCall(f.name, inputs...), b.zeros)
}
