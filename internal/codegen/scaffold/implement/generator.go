package implement

import (
	"errors"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

// Options describe the adapter into which the code goes.
type Options struct {
	API                   string            // the client's package name
	Type, Receiver, Field string            // the adapter's methods call Receiver.Field
	Imports               map[string]string // the import paths that are in use, by package name
	ReservedNames         []string          // the package-level names, which no import or variable may have
	Names                 *naming.Scope     // allocates the names of functions
	Functions             []plan.Function   // the adapter's existing mapper functions
	// RequireHelper returns the name of a helper function of mapper.go.tmpl, and adds it if it is missing.
	RequireHelper func(defaultName string) string
	// NonISOCurrencies are those for which the provider's minor unit differs from ISO 4217's.
	NonISOCurrencies []string
}

// Code is the generated source, and what the user must be told about it.
type Code struct {
	Methods   []Method
	Functions []string
	Imports   map[string]string // Options.Imports, and those of the domain's types
	Reused    []string          // the user's functions that the code calls
	Notes     []string          // the assumptions that the user should verify
}

// Method is one method of the adapter.
type Method struct {
	plan.MethodSpec          // Operation is nil if the method only returns an error
	Source          string   // the declaration
	TestBody        string   // the statements of its call in the drill, whose port is g
	Response        string   // the fake provider's response as JSON, or "" for its default
	OmittedFields   []string // the request's optional properties that are never set
}

type generator struct {
	port        *Port
	options     Options
	code        *Code
	formatter   emit.Formatter
	importNames *naming.Scope

	functionNames  map[string]string           // by a key that identifies the conversion
	responsePairs  map[string][]pair           // by function name
	operationPairs map[*model.Operation][]pair // the response values that an operation's methods read
	takesContext   map[string]bool             // by function name
	usesMinorUnits bool                        // the current operation documents an integer amount as minor units
}

// variableNames are the variables that the generated functions declare for themselves.
var variableNames = []string{"ctx", "err", "resp", "in", "out", "body", "params", "g"}

// GenerateCode implements each of specs, which must name methods of port.
func GenerateCode(port *Port, specs []plan.MethodSpec, options Options) (*Code, error) {
	g := &generator{
		port: port, options: options, code: &Code{Imports: maps.Clone(options.Imports)}, formatter: emit.Formatter{Package: options.API},
		importNames:   naming.NewLocalScope(slices.Concat(options.ReservedNames, variableNames, slices.Collect(maps.Keys(options.Imports)), []string{options.Receiver})...),
		functionNames: map[string]string{}, responsePairs: map[string][]pair{}, operationPairs: map[*model.Operation][]pair{},
		takesContext: map[string]bool{},
	}
	var errs []error
	for _, spec := range specs {
		fn := port.FindMethod(spec.Name)
		if spec.Operation == nil {
			g.code.Methods = append(g.code.Methods, g.buildUnsupportedMethod(fn))
		} else if err := errors.Join(port.checkSignature(fn), plan.CheckSize(spec.Operation)); err != nil {
			errs = append(errs, err)
		} else {
			g.code.Methods = append(g.code.Methods, g.buildMethod(fn, spec))
		}
	}
	return g.code, errors.Join(errs...)
}

func (g *generator) newLocalScope() *naming.Scope {
	names := slices.Concat(g.options.ReservedNames, variableNames, slices.Collect(maps.Keys(g.code.Imports)), []string{g.options.Receiver})
	for _, pkg := range g.port.Name.Pkg().Imports() {
		names = append(names, pkg.Name())
	}
	return naming.NewLocalScope(names...)
}

// formatDeclaration returns the declaration of fn as a method of the adapter. names are its parameters' names.
func (g *generator) formatDeclaration(fn *types.Func, names []string, doc, body string) string {
	signature := fn.Signature()
	var params, results []string
	for i, name := range names {
		typeName := g.formatType(signature.Params().At(i).Type())
		if signature.Variadic() && i == len(names)-1 {
			typeName = "..." + strings.TrimPrefix(typeName, "[]")
		}
		params = append(params, strings.TrimSpace(name+" "+typeName))
	}
	for result := range signature.Results().Variables() {
		results = append(results, g.formatType(result.Type()))
	}
	return fmt.Sprintf("%sfunc (%s *%s) %s(%s) (%s) {\n%s}\n", emit.FormatComment(fn.Name()+" "+doc), g.options.Receiver, g.options.Type, fn.Name(),
		strings.Join(params, ", "), strings.Join(results, ", "), body)
}

// buildUnsupportedMethod returns a method for which the provider has no operation.
func (g *generator) buildUnsupportedMethod(fn *types.Func) Method {
	signature := fn.Signature()
	body := fmt.Sprintf("_ = %s // %s has no operation, and cannot return an error\n", Marker, fn.Name())
	if returnsError(signature) {
		body = fmt.Sprintf("return %s%s(%q)\n", formatZeros(g.listResults(signature)), g.options.RequireHelper(plan.UnsupportedHelper), fn.Name())
	}
	return Method{Name: fn.Name(), Source: g.formatDeclaration(fn, make([]string, signature.Params().Len()), "has no operation at this provider.", body)}
}

// listResults returns a node for each result of signature but the final error.
func (g *generator) listResults(signature *types.Signature) (results []*node) {
	for i := range signature.Results().Len() - 1 {
		results = append(results, g.newVariableNode(signature.Results().At(i), "out"))
	}
	return results
}

// newVariableNode returns the node for a parameter or a result. Its type's name is one of
// its names, since a signature's names are often short or missing.
func (g *generator) newVariableNode(v *types.Var, name string) *node {
	n := g.newDomainNode(nil, name, v.Type())
	if n.words = plan.FormatWords(v.Name()); len(n.words) < 2 {
		n.words = n.getTypeWords()
	} else if n.kind != kindRecord && strings.HasSuffix(n.getTypeWords(), " "+n.words) { // id PaymentID
		n.aliases = []string{n.getTypeWords()}
	}
	return n
}

func formatZeros(nodes []*node) string {
	var b strings.Builder
	for _, n := range nodes {
		b.WriteString(n.formatZero() + ", ")
	}
	return b.String()
}
