package analysis

import (
	"go/ast"
	"go/constant"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
)

var formatVerbPattern = regexp.MustCompile(`%[-+# 0-9.*\[\]]*[a-zA-Z%]`)

// findFormatVerbs returns the span of each verb in format that takes an operand.
func findFormatVerbs(format string) [][]int {
	return slices.DeleteFunc(formatVerbPattern.FindAllStringIndex(format, -1), func(span []int) bool { return format[span[1]-1] == '%' })
}

// findWrappedOperands returns the operands that a call of fmt.Errorf may wrap.
func findWrappedOperands(call *flow.Call) []ssa.Value {
	if call.Name != "fmt.Errorf" {
		return nil
	}
	operands := flow.ListVariadicArgs(call.Args[1])
	literal, ok := call.Args[0].(*ssa.Const)
	if !ok {
		return operands
	}
	format := constant.StringVal(literal.Value)
	verbs := findFormatVerbs(format)
	inOrder := !slices.ContainsFunc(verbs, func(span []int) bool { return strings.ContainsAny(format[span[0]:span[1]], "*[") })
	var found []ssa.Value
	for i, span := range verbs {
		switch {
		case format[span[1]-1] != 'w':
		case !inOrder:
			return operands
		case i < len(operands):
			found = append(found, operands[i])
		}
	}
	return found
}

// suggestWrapVerb returns a fix that changes the error's %v or %s to %w, if that
// preserves the message and call wraps no other error.
func (e trackedError) suggestWrapVerb(call *flow.Call) []analysis.SuggestedFix {
	file := e.findFile(call.Pos())
	if call.Name != "fmt.Errorf" || len(findWrappedOperands(call)) > 0 || file == nil {
		return nil
	}
	operands := flow.ListVariadicArgs(call.Args[1])
	i := slices.IndexFunc(operands, func(v ssa.Value) bool { return slices.Contains(e.FindSources(v), e.err) })
	for n := range ast.Preorder(file) {
		expr, ok := n.(*ast.CallExpr)
		if !ok || expr.Lparen != call.Pos() {
			continue
		}
		format, ok := expr.Args[0].(*ast.BasicLit)
		if !ok || i < 0 || strings.ContainsAny(format.Value, "*[\r") {
			return nil
		}
		if verbs := findFormatVerbs(format.Value); len(verbs) == len(operands) && slices.Contains([]string{"%v", "%s"}, format.Value[verbs[i][0]:verbs[i][1]]) {
			pos := format.Pos() + token.Pos(verbs[i][0])
			return []analysis.SuggestedFix{{Message: "Wrap the error with %w", TextEdits: []analysis.TextEdit{{Pos: pos, End: pos + 2, NewText: []byte("%w")}}}}
		}
	}
	return nil
}
