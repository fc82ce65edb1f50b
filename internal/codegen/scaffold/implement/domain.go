package implement

import (
	"go/constant"
	"go/types"
	"slices"
	"strings"
	"sync"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// newDomainNode returns the node for a variable or a field of the domain type t.
func (g *generator) newDomainNode(parent *node, name string, t types.Type) *node {
	n := &node{parent: parent, name: name, words: plan.FormatWords(name)}
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t, n.indirection = pointer.Elem(), plan.Pointer
	}
	n.goType, n.typeName = t, g.formatType(t)
	named, _ := types.Unalias(t).(*types.Named)
	if named != nil {
		switch named.String() {
		case "time.Time":
			n.kind = kindTime
			return n
		case "time.Duration", "encoding/json.RawMessage", "encoding/json/jsontext.Value":
			return n
		}
		n.doc = g.port.readDoc(named.Obj())
	}

	switch underlying := t.Underlying().(type) {
	case *types.Basic:
		g.fillBasic(n, underlying, named)
	case *types.Struct:
		n.listChildren = sync.OnceValue(func() []*node { return g.listFields(n, underlying) })
		if slices.ContainsFunc(slices.Collect(underlying.Fields()), (*types.Var).Exported) || underlying.NumFields() == 0 {
			n.kind = kindRecord
		}
	case *types.Slice:
		if !types.Identical(underlying.Elem(), types.Typ[types.Byte]) {
			n.kind, n.newElement = kindList, func(name string) *node { return g.newDomainNode(nil, name, underlying.Elem()) }
		}
	case *types.Map:
		if types.Identical(underlying.Key(), types.Typ[types.String]) {
			n.kind, n.newElement = kindMap, func(name string) *node { return g.newDomainNode(nil, name, underlying.Elem()) }
		}
	}
	methods := types.NewMethodSet(types.NewPointer(t))
	if n.kind == kindOpaque && methods.Lookup(nil, "String") != nil && methods.Lookup(nil, "UnmarshalText") != nil {
		n.kind = kindText
	}
	return n
}

func (g *generator) fillBasic(n *node, basic *types.Basic, named *types.Named) {
	switch info := basic.Info(); {
	case info&types.IsString != 0:
		n.kind = kindString
	case info&types.IsBoolean != 0:
		n.kind = kindBool
	case info&types.IsInteger != 0:
		n.kind = kindInteger
	case info&types.IsFloat != 0:
		n.kind = kindFloat
	default:
		return
	}
	if n.basic = types.Typ[basic.Kind()].Name(); named == nil || named.Obj().Pkg() == nil {
		return
	}
	n.values = g.listConstants(named)
	typeWords := plan.FormatWords(named.Obj().Name())
	isCode := func(v enumValue) bool { return currencyCodePattern.MatchString(v.text) }
	switch {
	case n.kind == kindString && strings.Contains(typeWords, "currency") && slices.ContainsFunc(n.values, isCode): // any ISO 4217 code is valid
	case len(n.values) > 1 && !amountPattern.MatchString(typeWords) && (n.kind == kindString || n.kind == kindInteger):
		n.kind = kindEnum
	}
}

// listConstants returns the exported constants of named in source order, one for each value.
func (g *generator) listConstants(named *types.Named) (values []enumValue) {
	pkg := named.Obj().Pkg()
	var constants []*types.Const
	for _, name := range pkg.Scope().Names() {
		if c, ok := pkg.Scope().Lookup(name).(*types.Const); ok && c.Exported() && types.Identical(c.Type(), named) {
			constants = append(constants, c)
		}
	}
	slices.SortStableFunc(constants, func(a, b *types.Const) int { return int(a.Pos() - b.Pos()) })
	typeWords := strings.Fields(plan.FormatWords(named.Obj().Name()))
	for _, c := range constants {
		text := c.Val().ExactString()
		if c.Val().Kind() == constant.String {
			text = constant.StringVal(c.Val())
		}
		words := strings.Fields(plan.FormatWords(c.Name()))
		for len(words) > 1 && slices.Contains(typeWords, words[0]) {
			words = words[1:]
		}
		if !slices.ContainsFunc(values, func(v enumValue) bool { return v.text == text }) {
			values = append(values, enumValue{code: g.qualifyPackage(pkg) + "." + c.Name(), text: text, words: strings.Join(words, " ")})
		}
	}
	return values
}

func (g *generator) listFields(parent *node, s *types.Struct) (children []*node) {
	for field := range s.Fields() {
		if !field.Exported() {
			continue
		}
		child := g.newDomainNode(parent, field.Name(), field.Type())
		child.doc += g.port.readDoc(field)
		child.isElidable = field.Embedded() && !child.isMoney()
		children = append(children, child)
	}
	return children
}

// getTypeWords returns the name of n's declared type as words, or "" if it has none.
func (n *node) getTypeWords() string {
	if named, ok := n.model.(model.Named); ok {
		return plan.FormatWords(named.GetDecl().Name)
	}
	if named, ok := types.Unalias(n.goType).(*types.Named); ok {
		return plan.FormatWords(named.Obj().Name())
	}
	return ""
}

func (g *generator) formatType(t types.Type) string { return types.TypeString(t, g.qualifyPackage) }

// qualifyPackage returns the name under which the generated code imports pkg.
func (g *generator) qualifyPackage(pkg *types.Package) string {
	if pkg.Path() == "" { // the adapter's own package
		return ""
	}
	for name, path := range g.code.Imports {
		if path == pkg.Path() {
			return name
		}
	}
	name := g.importNames.AllocateName(pkg.Name(), pkg.Name()+"pkg")
	g.code.Imports[name] = pkg.Path()
	return name
}
