// Package usage finds what an adapter's code needs from its generated client.
//
// It type-checks the packages under the adapter's directory against the full client. Only
// they can import the client, which is internal. Other code can obtain the client's types
// only from their exported declarations, and a type that those expose stays whole.
package usage

import (
	"context"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/codegen/prune"
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

const (
	runtimePath = "github.com/outguard-dev/outguard"
	wirePath    = runtimePath + "/wire"
)

// FindUsage analyzes the adapter in dir, with its tests and under every build constraint
// that its files have. client is its full client, which need not be on disk.
func FindUsage(ctx context.Context, dir string, client *project.Output) (prune.Usage, error) {
	usage := prune.Usage{
		Fields: map[string]map[string]bool{}, Declared: map[string]bool{}, Decoded: map[string]bool{}, Whole: map[string]diag.Problem{},
	}
	l, err := newLoader(dir, client)
	if err != nil {
		return usage, err
	}
	return usage, l.loadPrograms(ctx, func(p *program) {
		a := &analysis{program: p, usage: usage, api: client.API, owners: map[*types.Var]string{}, escapedParams: map[escapedParam]escape{}}
		a.analyzeProgram()
	})
}

// analysis adds the usage of one program to usage.
type analysis struct {
	*program
	usage prune.Usage
	api   *model.API

	owners        map[*types.Var]string // the type that declares each field of the client
	typeArguments []typeArgument
	escapedParams map[escapedParam]escape
}

func (a *analysis) analyzeProgram() {
	for client := range a.clients {
		for _, name := range client.Scope().Names() {
			object := client.Scope().Lookup(name)
			if s, ok := object.Type().Underlying().(*types.Struct); ok && a.isGenerated(object.Pos()) && isTypeName(object) {
				for field := range s.Fields() {
					a.owners[field] = name
				}
			}
		}
	}
	for _, pkg := range a.packages {
		for file := range inspector.New(pkg.Syntax).Root().Children() {
			if !a.isGenerated(file.Node().Pos()) {
				a.analyzeFile(pkg, file)
			}
		}
		a.findExports(pkg)
	}
	a.findInstructions()
	a.propagateTypeArguments()
}

func (a *analysis) analyzeFile(pkg *packages.Package, file inspector.Cursor) {
	info := pkg.TypesInfo
	for cursor := range file.Preorder() {
		switch n := cursor.Node().(type) {
		case *ast.Ident:
			a.recordReference(info.Uses[n])
			if instance, ok := info.Instances[n]; ok {
				a.recordInstance(info.Uses[n], instance, n.Pos())
			}
		case *ast.FuncDecl:
			a.recordReceiver(info.Defs[n.Name].(*types.Func))
		case *ast.CompositeLit:
			if t := info.TypeOf(n); len(n.Elts) > 0 && isStruct(t) {
				if _, isKeyed := n.Elts[0].(*ast.KeyValueExpr); !isKeyed && a.findOwner(t) != "" {
					a.markEscape(t, escape{pos: n.Pos(), reason: "has a literal without field names"})
				}
			}
		case *ast.MapType:
			a.markComparison(info.TypeOf(n.Key), n.Pos())
		case *ast.SelectorExpr:
			if selection := info.Selections[n]; selection != nil {
				a.recordSelection(info, selection, cursor)
			}
		}
	}
}

func (a *analysis) recordReference(object types.Object) {
	if object == nil || !a.clients[object.Pkg()] {
		return
	}
	switch object := object.(type) {
	case *types.Var:
		if owner := a.owners[object]; owner != "" {
			if a.usage.Fields[owner] == nil {
				a.usage.Fields[owner] = map[string]bool{}
			}
			a.usage.Fields[owner][object.Name()] = true
		}
	case *types.TypeName, *types.Const:
		if named, ok := object.Type().(*types.Named); ok {
			a.usage.Declared[named.Obj().Name()] = true
		}
	}
}

// recordSelection handles the methods and fields that expose a value without a conversion in the adapter.
func (a *analysis) recordSelection(info *types.Info, selection *types.Selection, cursor inspector.Cursor) {
	object, pos := selection.Obj(), cursor.Node().Pos()
	switch name := object.Name(); {
	case name == "MarshalJSON" || name == "UnmarshalJSON":
		a.markEscape(selection.Recv(), escape{pos: pos, reason: "is passed to " + name})
	case name == "Body" && object.Pkg() != nil && isEmptyInterface(object.Type()) && !isAssertedOrCompared(info, cursor):
		reason := a.newProblem(pos, "can be in this Body, which is used as an interface value")
		for _, op := range a.api.Operations {
			responses := map[string][]*model.Response{wirePath: op.Successes, runtimePath: op.Failures}
			for _, r := range responses[object.Pkg().Path()] {
				if r.Content != nil {
					a.markWhole(getTypeName(r.Content.Type), reason)
				}
			}
		}
	}
}

// isAssertedOrCompared reports whether the interface value at cursor is only compared, or asserted to concrete types.
func isAssertedOrCompared(info *types.Info, cursor inspector.Cursor) bool {
	assertion, isAssertion := cursor.Parent().Node().(*ast.TypeAssertExpr)
	switch {
	case !isAssertion:
		_, isComparison := cursor.Parent().Node().(*ast.BinaryExpr)
		return isComparison
	case assertion.Type != nil:
		return !types.IsInterface(info.TypeOf(assertion.Type))
	}
	// In a default clause, or one with several types, the variable of a type switch is still an interface value.
	typeSwitch := cursor.Parent().Parent().Parent()
	for clause := range typeSwitch.ChildAt(edge.TypeSwitchStmt_Body, -1).Children() {
		variable := info.Implicits[clause.Node()]
		if variable == nil || !types.IsInterface(variable.Type()) {
			continue
		}
		for identifier := range clause.Preorder((*ast.Ident)(nil)) {
			if info.Uses[identifier.Node().(*ast.Ident)] == variable {
				return false
			}
		}
	}
	return true
}

// getTypeName returns the name of the named type in t, or "".
func getTypeName(t model.Type) string {
	switch t := t.(type) {
	case *model.Nullable:
		return getTypeName(t.Elem)
	case *model.List:
		return getTypeName(t.Elem)
	case *model.Map:
		return getTypeName(t.Elem)
	case model.Named:
		return t.GetDecl().Name
	default:
		return ""
	}
}

func (a *analysis) newProblem(pos token.Pos, cause string) diag.Problem {
	position := a.fset.Position(pos)
	return diag.Problem{Pos: diag.Pos{File: toDisplayPath(position.Filename), Line: position.Line, Column: position.Column}, Cause: cause}
}

func isTypeName(object types.Object) bool {
	_, ok := object.(*types.TypeName)
	return ok
}

func isEmptyInterface(t types.Type) bool {
	i, ok := types.Unalias(t).(*types.Interface)
	return ok && i.Empty()
}

// getStruct returns the struct that t is or points to, or nil.
func getStruct(t types.Type) *types.Struct {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	s, _ := t.Underlying().(*types.Struct)
	return s
}

func isStruct(t types.Type) bool { return getStruct(t) != nil }

// findOwner returns the name of the generated struct whose fields t has, or "". They are
// also the fields of a type that the adapter defines, as in `type charge api.Charge`.
func (a *analysis) findOwner(t types.Type) string {
	if s := getStruct(t); s != nil && s.NumFields() > 0 {
		return a.owners[s.Field(0)]
	}
	return ""
}
