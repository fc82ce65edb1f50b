package flow

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

func (t *tracer) walkCallResult(c *Call, index int, path []int, f *frame) {
	_, builtin := c.Instr.Common().Value.(*ssa.Builtin)
	switch s := t.importedSummaries[c.Obj]; {
	case isNondeterministic(c.Callee):
		t.VaryingSource = cmp.Or(t.VaryingSource, c.String())
	case c.FindContextArg() != nil && t.mayLoadInput(c) || c.isFactory:
		t.Opaque = true
	case c.Body != nil:
		t.Opaque = t.Opaque || mutatesReceiver(c.Body)
		inner := t.pushFrame(c, f)
		for ret := range FilterInstructions[*ssa.Return](c.Body) {
			t.walkValue(ret.Results[index], path, inner)
		}
	case s != nil && c.Obj.Name() == "String" && !t.IsUserPackage(c.Obj.Pkg()) && len(c.Args) == 1: // a dependency formats its UUID
		t.walkValue(c.Args[0], nil, f)
	case s != nil:
		o := s.Result
		if len(path) == 1 && index == 0 && path[0] < len(s.ResultFields) {
			o = s.ResultFields[path[0]]
		} else if len(path) > 0 { // the summary has no origins for nested fields
			o = Origin{Opaque: true}
		}
		if o.VaryingSource != "" {
			o.VaryingSource, o.Opaque = c.String(), o.Opaque && len(c.Args) > 0 // a generator without arguments loads no item
		}
		t.applyOrigin(c, o, f)
	case builtin || t.isPure(c.Callee):
		for _, arg := range c.Args {
			t.walkValue(arg, nil, f)
		}
	case isInjectedGenerator(c):
		t.VaryingSource = cmp.Or(t.VaryingSource, c.String())
	default:
		t.Opaque = true
	}
}

// mayLoadInput reports whether c, a call with a context, may return stored data, such as a key that it generated earlier.
func (p *Program) mayLoadInput(c *Call) bool {
	if c.Body == nil || c.Instr.Common().IsInvoke() || len(slices.Collect(FilterInstructions[*ssa.Lookup](c.Body))) > 0 {
		return true
	}
	return slices.ContainsFunc(p.ListCalls(ListFuncTree(c.Body)...), func(inner *Call) bool {
		return inner.Name != "(context.Context).Value" && (inner.FindContextArg() != nil || inner.Body == nil && inner.hasNamePrefix("Load", "Query", "Get"))
	})
}

// isInjectedGenerator reports whether c calls an injected clock or ID generator: a
// field of the receiver that takes no arguments and returns one value.
func isInjectedGenerator(c *Call) bool {
	common := c.Instr.Common()
	load, ok := common.Value.(*ssa.UnOp)
	if !ok || len(common.Args) > 0 {
		return false
	}
	field, ok := load.X.(*ssa.FieldAddr)
	for ok { // the field may be in a nested struct, such as the adapter's options
		outer, isNested := field.X.(*ssa.FieldAddr)
		if !isNested {
			break
		}
		field = outer
	}
	fn := c.Instr.Parent()
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if !ok || fn.Signature.Recv() == nil || GetTypeName(field.X.Type()) != GetTypeName(fn.Signature.Recv().Type()) || common.Signature().Results().Len() != 1 {
		return false
	}
	result := common.Signature().Results().At(0).Type()
	_, isArray := result.Underlying().(*types.Array)
	return isArray || IsBasicType(result, types.IsString) || IsNamedType(result, "time", "Time")
}
