// Package implement generates the methods and the mapper of an adapter for a port that
// the user wrote. It matches the port's types with the operations' schemas, and writes
// a [Marker] wherever a match is not certain.
package implement

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
)

// Port is a type-checked interface of the user's module.
type Port struct {
	Name    *types.TypeName
	Methods []*types.Func // in source order

	fset *token.FileSet
	docs map[string]map[declarationKey]string // by file name
}

type declarationKey struct {
	name string
	line int
}

// NewPort returns the port for the interface name, whose positions are in fset.
func NewPort(name *types.TypeName, fset *token.FileSet) (*Port, error) {
	p := &Port{Name: name, fset: fset, docs: map[string]map[declarationKey]string{}}
	p.Methods = slices.SortedFunc(name.Type().Underlying().(*types.Interface).Methods(), func(a, b *types.Func) int { return int(a.Pos() - b.Pos()) })
	var problems diag.List
	if named, ok := name.Type().(*types.Named); ok && named.TypeParams().Len() > 0 {
		problems.AddProblem(p.getPosition(name), name.Name()+" has type parameters", "declare an interface that embeds one instantiation, and pass that one to --port")
	}
	for _, m := range p.Methods {
		switch {
		case !m.Exported():
			problems.AddProblem(p.getPosition(m), m.Name()+" is not exported, so another package cannot implement it", "export the method")
		case m.Name() == "System":
			problems.AddProblem(p.getPosition(m), "the method name System is reserved by the adapter", "rename the method")
		case strings.Contains(m.Type().String(), "invalid type"):
			problems.AddProblem(p.getPosition(m), "the signature of "+m.Name()+" has a type that cannot be resolved", "make the port's package compile, and run the command again")
		}
	}
	return p, problems.GetError()
}

// FindMethod returns the method with that name, or nil.
func (p *Port) FindMethod(name string) *types.Func {
	if i := slices.IndexFunc(p.Methods, func(m *types.Func) bool { return m.Name() == name }); i >= 0 {
		return p.Methods[i]
	}
	return nil
}

// String returns the interface's qualified name.
func (p *Port) String() string { return p.Name.Pkg().Name() + "." + p.Name.Name() }

// checkSignature returns an error unless a guarded call can implement m.
func (p *Port) checkSignature(m *types.Func) error {
	switch signature := m.Signature(); {
	case !slices.ContainsFunc(slices.Collect(signature.Params().Variables()), isContext):
		return diag.Problem{Pos: p.getPosition(m), Cause: fmt.Sprintf("%s has no context.Context, so a caller cannot cancel its request", m.Name()), SuggestedFix: "add one as the first parameter"}
	case !returnsError(signature):
		return diag.Problem{Pos: p.getPosition(m), Cause: fmt.Sprintf("%s cannot report a failed request", m.Name()), SuggestedFix: "add an error as the last result"}
	}
	return nil
}

func isContext(v *types.Var) bool { return types.Unalias(v.Type()).String() == "context.Context" }

func returnsError(signature *types.Signature) bool {
	results := signature.Results()
	return results.Len() > 0 && results.At(results.Len()-1).Type().String() == "error"
}

func (p *Port) getPosition(object types.Object) diag.Pos {
	position := p.fset.Position(object.Pos())
	return diag.Pos{File: position.Filename, Line: position.Line, Column: position.Column}
}

// readDoc returns the comments of a type's or a field's declaration, or "" if its source is unavailable.
func (p *Port) readDoc(object types.Object) string {
	position := p.fset.Position(object.Pos())
	if p.docs[position.Filename] == nil {
		p.docs[position.Filename] = readDocs(position.Filename)
	}
	return p.docs[position.Filename][declarationKey{object.Name(), position.Line}]
}

func readDocs(filename string) map[declarationKey]string {
	docs, fset := map[declarationKey]string{}, token.NewFileSet()
	file, err := parser.ParseFile(fset, filename, nil, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return docs
	}
	addDoc := func(name *ast.Ident, above, trailing *ast.CommentGroup) {
		docs[declarationKey{name.Name, fset.Position(name.Pos()).Line}] += above.Text() + trailing.Text()
	}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.GenDecl:
			if n.Tok == token.TYPE && len(n.Specs) == 1 {
				addDoc(n.Specs[0].(*ast.TypeSpec).Name, n.Doc, nil)
			}
		case *ast.TypeSpec:
			addDoc(n.Name, n.Doc, n.Comment)
		case *ast.Field:
			for _, name := range n.Names {
				addDoc(name, n.Doc, n.Comment)
			}
		}
	}
	return docs
}
