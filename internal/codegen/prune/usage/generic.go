package usage

import (
	"go/token"
	"go/types"
	"slices"
)

// typeArgument is a type that is substituted for a type parameter of the analyzed code.
type typeArgument struct {
	param    *types.TypeParam
	argument types.Type
}

// escapedParam identifies one kind of escape of a type parameter.
type escapedParam struct {
	param     *types.TypeParam
	isDecoded bool
}

// opaqueGenerics lists the generic declarations of other modules that only copy the values
// of a type argument, unless its constraint is comparable. nil stands for a whole package.
var opaqueGenerics = map[string][]string{
	runtimePath:   {"ErrorBody", "Fallback", "Keyed", "Once", "Option", "Read", "WaitUntil"},
	wirePath:      {"Events", "Lines", "Null", "Nullable", "Some"},
	"errors":      {"AsType"},
	"iter":        nil,
	"maps":        nil,
	"slices":      nil,
	"sync":        {"OnceValue", "OnceValues"},
	"sync/atomic": {"Pointer"},
}

// recordInstance handles the instantiation of generic at pos.
func (a *analysis) recordInstance(generic types.Object, instance types.Instance, pos token.Pos) {
	path, name := generic.Pkg().Path(), generic.Name()
	opaqueNames, isListed := opaqueGenerics[path]
	isOpaque := isListed && (opaqueNames == nil || slices.Contains(opaqueNames, name))
	if method, ok := generic.(*types.Func); ok {
		generic = method.Origin()
	}
	params := generic.Type().(interface{ TypeParams() *types.TypeParamList }).TypeParams()
	for i := range instance.TypeArgs.Len() {
		param, argument := params.At(i), instance.TypeArgs.At(i)
		switch {
		case a.isAnalyzed[generic.Pkg()]:
			a.typeArguments = append(a.typeArguments, typeArgument{param, argument})
		case path == wirePath && name == "DecodeEvent":
			a.markEscape(argument, escape{pos: pos, isDecoded: true})
		case !isOpaque:
			a.markEscape(argument, escape{pos: pos, reason: "is a type argument of " + generic.Pkg().Name() + "." + name})
		case types.Comparable(param):
			a.markComparison(argument, pos)
		}
	}
}

// recordReceiver links the type parameters of a generic type to their copies in its method.
func (a *analysis) recordReceiver(method *types.Func) {
	params := method.Signature().RecvTypeParams()
	if params.Len() == 0 {
		return
	}
	receiver := types.Unalias(method.Signature().Recv().Type())
	if pointer, ok := receiver.(*types.Pointer); ok {
		receiver = types.Unalias(pointer.Elem())
	}
	for i := range params.Len() {
		a.typeArguments = append(a.typeArguments, typeArgument{params.At(i), receiver.(*types.Named).Origin().TypeParams().At(i)})
	}
}

// propagateTypeArguments applies each escape of a type parameter to its type arguments.
func (a *analysis) propagateTypeArguments() {
	for count := 0; count != len(a.escapedParams); {
		count = len(a.escapedParams)
		for _, t := range a.typeArguments {
			for _, isDecoded := range []bool{false, true} {
				if e, ok := a.escapedParams[escapedParam{t.param, isDecoded}]; ok {
					a.markEscape(t.argument, e)
				}
			}
		}
	}
}
