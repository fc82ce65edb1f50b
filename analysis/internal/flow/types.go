package flow

import (
	"go/types"
	"strings"
)

// Import paths of the packages that the rules recognise.
const (
	RuntimePath = "github.com/outguard-dev/outguard"
	FaultPath   = RuntimePath + "/fault"
)

// Verb is a bit set of verbs, or of the request classes that they may send.
type Verb uint8

// The bits of a [Verb].
const (
	Read Verb = 1 << iota
	Keyed
	Once
	// SameWrite is set with Once if the caller's arguments determine the request.
	SameWrite
	// Fallback marks the callback of a fallback.
	Fallback

	Write   = Keyed | Once
	AnyVerb = Read | Write
)

var verbsByName = map[string]Verb{"Read": Read, "Keyed": Keyed, "Once": Once}

func isOutguardPackage(pkg *types.Package) bool {
	return pkg != nil && (pkg.Path() == RuntimePath || strings.HasPrefix(pkg.Path(), RuntimePath+"/"))
}

// GetTypeName returns the declaration of t or of the type that t points to, or nil.
func GetTypeName(t types.Type) *types.TypeName {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	if n, ok := types.Unalias(t).(*types.Named); ok && n.Obj().Pkg() != nil {
		return n.Obj()
	}
	return nil
}

// IsNamedType reports whether t is pkg.name or a pointer to it.
func IsNamedType(t types.Type, pkg, name string) bool {
	n := GetTypeName(t)
	return n != nil && n.Name() == name && n.Pkg().Path() == pkg
}

// GetContextVerb returns the verb whose context type is t, or 0.
func GetContextVerb(t types.Type) Verb {
	if n := GetTypeName(t); n != nil && n.Pkg().Path() == RuntimePath {
		if verb, ok := strings.CutSuffix(n.Name(), "Context"); ok {
			return verbsByName[verb]
		}
	}
	return 0
}

// IsContext reports whether t is a context.Context or the context of a verb.
func IsContext(t types.Type) bool {
	if param, ok := t.(*types.TypeParam); ok {
		t = param.Constraint()
	}
	return IsNamedType(t, "context", "Context") || GetContextVerb(t) != 0
}

// IsError reports whether t is the type error.
func IsError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

// ImplementsError reports whether t has the method of the type error.
func ImplementsError(t types.Type) bool {
	return types.Implements(t, types.Universe.Lookup("error").Type().Underlying().(*types.Interface))
}

// IsBasicType reports whether the underlying type of t is a basic type with one of the flags in info.
func IsBasicType(t types.Type, info types.BasicInfo) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && b.Info()&info != 0
}

// FindMethod returns the exported method of t with that name, or nil.
func FindMethod(t types.Type, name string) *types.Func {
	obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	method, _ := obj.(*types.Func)
	return method
}

// HasParam reports whether matches accepts the type of one of sig's parameters.
func HasParam(sig *types.Signature, matches func(types.Type) bool) bool {
	for v := range sig.Params().Variables() {
		if matches(v.Type()) {
			return true
		}
	}
	return false
}

func hasNonContextParam(sig *types.Signature) bool {
	return HasParam(sig, func(t types.Type) bool { return !IsContext(t) })
}

// IsHandler reports whether sig is the signature of an HTTP handler: it takes a
// ResponseWriter, or a framework's context that contains one.
func IsHandler(sig *types.Signature) bool {
	return HasParam(sig, func(t types.Type) bool {
		if isResponseWriter(t) {
			return true
		}
		for _, name := range []string{"Writer", "Response"} {
			switch fieldOrMethod, _, _ := types.LookupFieldOrMethod(t, true, nil, name); fieldOrMethod := fieldOrMethod.(type) {
			case *types.Var:
				return isResponseWriter(fieldOrMethod.Type())
			case *types.Func:
				results := fieldOrMethod.Signature().Results()
				return results.Len() == 1 && isResponseWriter(results.At(0).Type())
			}
		}
		return false
	})
}

func isResponseWriter(t types.Type) bool {
	header := FindMethod(t, "Header")
	return header != nil && FindMethod(t, "WriteHeader") != nil &&
		header.Signature().Results().Len() == 1 && IsNamedType(header.Signature().Results().At(0).Type(), "net/http", "Header")
}

// isRoundTrip reports whether sig is the signature of http.Client.Do.
func isRoundTrip(sig *types.Signature) bool {
	return sig.Params().Len() == 1 && IsNamedType(sig.Params().At(0).Type(), "net/http", "Request") &&
		sig.Results().Len() == 2 && IsNamedType(sig.Results().At(0).Type(), "net/http", "Response")
}

func isFunc(t types.Type) bool {
	if param, ok := t.(*types.TypeParam); ok {
		constraint := param.Underlying().(*types.Interface)
		if constraint.NumEmbeddeds() != 1 {
			return false
		}
		union, ok := constraint.EmbeddedType(0).(*types.Union)
		return ok && isFunc(union.Term(0).Type())
	}
	_, ok := t.Underlying().(*types.Signature)
	return ok
}
