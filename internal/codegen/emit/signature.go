package emit

import (
	"go/token"
	"go/types"
	"net/http"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// Arg is an argument of a method.
type Arg struct{ Name, Type string }

// FormatContext formats the least restrictive context type under which op is safe.
func (s *Formatter) FormatContext(op *model.Operation) string {
	return s.qualifyImportedName(runtimePath, getClassName(op.Class)+"Context")
}

// ListArgs lists the arguments of op's method after the context: one for each of
// its PathParams, then "params" and "body" if it has them.
func (s *Formatter) ListArgs(op *model.Operation) []Arg {
	var args []Arg
	for _, p := range op.PathParams {
		name := p.Name
		for isReservedArgName(op, name) || slices.ContainsFunc(args, func(a Arg) bool { return a.Name == name }) {
			name += "Value"
		}
		args = append(args, Arg{name, s.FormatParam(p)})
	}
	if op.ParamsName != "" {
		args = append(args, Arg{"params", s.qualifyGeneratedName(op.ParamsName)})
	}
	if op.Body != nil {
		args = append(args, Arg{"body", s.FormatBody(op.Body)})
	}
	return args
}

// FormatResult formats the type that op's method returns in addition to its error.
// It returns "" if there is none.
func (s *Formatter) FormatResult(op *model.Operation) string {
	switch content := FindSuccessContent(op); {
	case content == nil:
		return ""
	case op.ResultName != "":
		return "*" + s.qualifyGeneratedName(op.ResultName)
	default:
		return s.FormatResponse(content)
	}
}

// FormatSignature formats op's method as an interface would declare it.
func (s *Formatter) FormatSignature(op *model.Operation) string {
	return formatSignature(op.Name, s.FormatContext(op), s.ListArgs(op), formatResults(s.FormatResult(op)))
}

// FindSuccessContent returns the body of op's first success response that has one, or nil.
func FindSuccessContent(op *model.Operation) *model.Content {
	if op.Method == http.MethodHead {
		return nil
	}
	for _, r := range op.Successes {
		if r.Content != nil {
			return r.Content
		}
	}
	return nil
}

func formatSignature(name, context string, args []Arg, results string) string {
	var b strings.Builder
	b.WriteString(name + "(ctx " + context)
	for _, arg := range args {
		b.WriteString(", " + arg.Name + " " + arg.Type)
	}
	return b.String() + ") " + results
}

func formatResults(result string) string {
	if result == "" {
		return "error"
	}
	return "(" + result + ", error)"
}

func getClassName(class model.Class) string {
	switch class {
	case model.Read:
		return "Read"
	case model.Keyed:
		return "Keyed"
	default:
		return "Once"
	}
}

// reservedNames are the lower-case identifiers that the body of a generated method may use.
var reservedNames = []string{"c", "ctx", "params", "body", "in", "out", "err", "io", "iter", "context", "json", "time", "wire"}

func isReservedArgName(op *model.Operation, name string) bool {
	rest, hasTablePrefix := strings.CutPrefix(name, "op"+op.Name)
	return slices.Contains(reservedNames, name) || token.IsKeyword(name) || types.Universe.Lookup(name) != nil ||
		hasTablePrefix && !strings.HasSuffix(rest, "Value")
}
