package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/fault"
)

// sentinel is a package-level error variable that has a kind, or an error type whose kind is constant.
type sentinel struct {
	Name string
	Kind fault.Kind
}

func formatObjectName(obj types.Object) string { return obj.Pkg().Path() + "." + obj.Name() }

func (p *Program) addSentinels() {
	for store := range FilterInstructions[*ssa.Store](p.ssa.Package(p.pkg).Func("init")) {
		if g, ok := store.Addr.(*ssa.Global); ok && g.Object() != nil {
			if kind, ok := p.FindErrorKind(store.Val); ok {
				p.facts.Sentinels = append(p.facts.Sentinels, sentinel{formatObjectName(g.Object()), kind})
			}
		}
	}
	for _, fn := range p.Funcs {
		if fn.Name() != "Kind" || fn.Signature.Recv() == nil || len(fn.Blocks) != 1 {
			continue
		}
		for ret := range FilterInstructions[*ssa.Return](fn) {
			for _, result := range ret.Results {
				if kind, ok := result.(*ssa.Const); ok && IsNamedType(kind.Type(), FaultPath, "Kind") {
					p.facts.Sentinels = append(p.facts.Sentinels, sentinel{formatObjectName(GetTypeName(fn.Signature.Recv().Type())), fault.Kind(kind.Uint64())})
				}
			}
		}
	}
}

func (p *Program) findDeclaredKind(obj types.Object) (fault.Kind, bool) {
	name := formatObjectName(obj)
	if i := slices.IndexFunc(p.facts.Sentinels, func(s sentinel) bool { return s.Name == name }); i >= 0 {
		return p.facts.Sentinels[i].Kind, true
	}
	return 0, false
}

// FindErrorKind returns the kind of v, if v is a sentinel or a new error whose kind is known.
func (p *Program) FindErrorKind(v ssa.Value) (fault.Kind, bool) {
	if g := GetGlobal(v); g != nil {
		switch formatObjectName(g) {
		case FaultPath + ".ErrNotFound", FaultPath + ".ErrConflict", RuntimePath + "/durable.ErrNotApplied":
			return fault.Domain, true
		default:
			return p.findDeclaredKind(g)
		}
	}
	if boxed, ok := v.(*ssa.MakeInterface); ok && GetTypeName(boxed.X.Type()) != nil {
		return p.findDeclaredKind(GetTypeName(boxed.X.Type()))
	}
	c := p.FindProducer(v)
	if c == nil {
		return 0, false
	}
	switch c.Name {
	case FaultPath + ".New", FaultPath + ".Wrap":
		if kind, ok := c.Args[0].(*ssa.Const); ok {
			return fault.Kind(kind.Uint64()), true
		}
	case FaultPath + ".Conflict", FaultPath + ".NotFound":
		return fault.Domain, true
	case FaultPath + ".Invalid":
		return fault.Validation, true
	case "fmt.Errorf":
		for _, operand := range ListVariadicArgs(c.Args[1]) {
			if wrapped, ok := operand.(*ssa.ChangeInterface); ok {
				return p.FindErrorKind(wrapped.X)
			}
		}
	}
	return 0, false
}

// provesRejection reports whether a verb's error matches target only if nothing was applied.
func (p *Program) provesRejection(target ssa.Value) bool {
	if kind, ok := p.FindErrorKind(target); ok {
		return kind.IsRejection()
	}
	if boxed, ok := target.(*ssa.MakeInterface); ok {
		return p.isRejectionType(boxed.X.Type())
	}
	g := GetGlobal(target)
	return g == nil || !declaresTransportErrors(g.Pkg())
}

// isRejectionType is like provesRejection for an error type.
func (p *Program) isRejectionType(t types.Type) bool {
	name := GetTypeName(t)
	if name == nil {
		_, isTypeParam := t.(*types.TypeParam)
		return isTypeParam // a generic predicate is trusted, as one that receives its target is
	}
	if kind, ok := p.findDeclaredKind(name); ok && !kind.IsRejection() {
		return false
	}
	return (name.Pkg().Path() == FaultPath || !declaresTransportErrors(name.Pkg()) && !p.IsGeneratedPackage(name.Pkg())) &&
		FindMethod(t, "Timeout") == nil && FindMethod(t, "ProviderStatus") == nil
}

// declaresTransportErrors reports whether an error from pkg may be the cause of an unknown outcome.
func declaresTransportErrors(pkg *types.Package) bool {
	return isOutguardPackage(pkg) || slices.Contains([]string{"context", "crypto/tls", "io", "net", "net/url", "os", "syscall"}, pkg.Path())
}
