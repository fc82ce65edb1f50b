package analysis

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var surfaceAnalyzer = newAnalyzer("surface", "report a generated type, at any depth, in a port or in an exported declaration", func(c *check) {
	for _, fn := range c.Funcs {
		c.checkResultFields(fn)
	}
	if c.IsAdapterInternal() || c.pass.Pkg.Name() == "main" {
		return
	}
	w := apiWalker{check: c, seen: map[types.Type]bool{}}
	scope := c.pass.Pkg.Scope()
	for _, name := range scope.Names() {
		if obj := scope.Lookup(name); obj.Exported() {
			w.visitObject(obj)
		}
	}
	for _, file := range c.listSourceFiles() {
		for n := range ast.Preorder(file) {
			// For `type Order api.Order`, the type checker records only the underlying type.
			if spec, ok := n.(*ast.TypeSpec); ok && w.seen[c.pass.TypesInfo.TypeOf(spec.Name)] && c.isGeneratedType(c.pass.TypesInfo.TypeOf(spec.Type)) {
				w.reportGeneratedType(c.pass.TypesInfo.Defs[spec.Name], spec.Pos(), c.pass.TypesInfo.TypeOf(spec.Type))
			}
		}
	}
})

// checkResultFields reports a generated value in an exported field of type any, in the exported struct that fn returns.
func (c *check) checkResultFields(fn *ssa.Function) {
	for store := range flow.FilterInstructions[*ssa.Store](fn) {
		boxed, isBoxed := store.Val.(*ssa.MakeInterface)
		field, isField := store.Addr.(*ssa.FieldAddr)
		if !isBoxed || !isField || !c.isGeneratedType(boxed.X.Type()) || types.NewMethodSet(boxed.Type()).Len() > 0 || !c.isUserType(field.X.Type()) {
			continue
		}
		owner := flow.GetTypeName(field.X.Type())
		isVisible := owner.Exported() && token.IsExported(getFieldName(field)) && (owner.Pkg() != c.pass.Pkg || !c.IsAdapterInternal())
		if isVisible && fn.Signature.Results().Len() > 0 && flow.GetTypeName(fn.Signature.Results().At(0).Type()) == owner {
			c.reportGeneratedType(flow.GetField(field), store.Pos(), boxed.X.Type())
		}
	}
}

// apiWalker visits every type that an importing package can reach.
type apiWalker struct {
	*check
	seen map[types.Type]bool
}

func (c *check) reportGeneratedType(owner types.Object, pos token.Pos, t types.Type) {
	c.reportFinding(pos, newFinding(rules.HiddenGeneratedTypes, owner.Name()+" exposes the generated type "+formatTypeName(t),
		"use a domain type, and convert to it in the mapper"))
}

func (w apiWalker) visitObject(obj types.Object) {
	w.visitType(obj.Type(), obj)
	fn, ok := obj.(*types.Func)
	if !ok || w.FindBody(fn) == nil {
		return
	}
	for ret := range flow.FilterInstructions[*ssa.Return](w.FindBody(fn)) {
		for _, v := range ret.Results {
			if boxed, ok := v.(*ssa.MakeInterface); ok && w.isGeneratedType(boxed.X.Type()) && !isTarget(v.Type()) {
				w.reportGeneratedType(obj, ret.Pos(), boxed.X.Type())
			}
		}
	}
}

// visitFieldOrMethod visits obj. A finding is attributed to the nearest declaration
// in this package.
func (w apiWalker) visitFieldOrMethod(obj, owner types.Object) {
	if obj.Pkg() == w.pass.Pkg {
		w.visitObject(obj)
	} else {
		w.visitType(obj.Type(), owner)
	}
}

func (w apiWalker) visitType(t types.Type, owner types.Object) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		w.visitNamedType(t, owner)
	case *types.Map:
		w.visitType(t.Key(), owner)
		w.visitType(t.Elem(), owner)
	case interface{ Elem() types.Type }:
		w.visitType(t.Elem(), owner)
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() || field.Embedded() {
				w.visitFieldOrMethod(field, owner)
			}
		}
	case *types.Signature:
		for param := range t.TypeParams().TypeParams() {
			w.visitType(param.Constraint(), owner)
		}
		for _, tuple := range []*types.Tuple{t.Params(), t.Results()} {
			for v := range tuple.Variables() {
				w.visitType(v.Type(), owner)
			}
		}
	case *types.Interface:
		for method := range t.ExplicitMethods() {
			if method.Exported() {
				w.visitFieldOrMethod(method, owner)
			}
		}
		for embedded := range t.EmbeddedTypes() {
			w.visitType(embedded, owner)
		}
	case *types.Union:
		for term := range t.Terms() {
			w.visitType(term.Type(), owner)
		}
	}
}

func (w apiWalker) visitNamedType(t *types.Named, owner types.Object) {
	pkg := t.Obj().Pkg()
	if w.IsGeneratedPackage(pkg) {
		w.reportGeneratedType(owner, owner.Pos(), t)
		return
	}
	for arg := range t.TypeArgs().Types() {
		w.visitType(arg, owner)
	}
	if t = t.Origin(); w.seen[t] || pkg == nil || !w.IsAnalysed(pkg) {
		return
	}
	w.seen[t] = true
	if pkg == w.pass.Pkg {
		owner = t.Obj()
	}
	w.visitType(t.Underlying(), owner)
	for method := range t.Methods() {
		if method.Exported() {
			w.visitFieldOrMethod(method, owner)
		}
	}
}
