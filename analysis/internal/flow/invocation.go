package flow

import (
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// invocation is a call that an outer call runs: itself, or one in a helper or a function argument.
type invocation struct {
	*Call
	frames  frames
	isAsync bool // it runs in another goroutine, or from a timer
}

// frames holds the descriptions of the arguments of each function that an invocation has entered.
type frames map[*ssa.Function][]string

const maxInvocationDepth = 4

// listInvocations returns c and the calls that it runs in this package. It omits a call that
// is under outguard.Resumed or follows a lookup, because that call is not a blind repetition.
func (p *Program) listInvocations(c *Call) []invocation { return p.listUnresolvedInvocations(c, nil) }

// listUnresolvedInvocations is like listInvocations. In a helper that receives or captures err, it
// also omits the calls that run only after the helper has established NotApplied.
func (p *Program) listUnresolvedInvocations(c *Call, err ssa.Value) []invocation {
	var found []invocation
	var visit func(inv invocation, err ssa.Value, depth int)
	visit = func(inv invocation, err ssa.Value, depth int) {
		if depth > maxInvocationDepth || len(found) > maxSteps || p.IsResumed(inv.Call) {
			return
		}
		_, isGo := inv.Instr.(*ssa.Go)
		inv.isAsync = inv.isAsync || isGo || inv.Obj != nil && slices.Contains([]string{"Go", "TryGo", "AfterFunc"}, inv.Obj.Name())
		found = append(found, inv)
		enterFunc := func(fn *ssa.Function, args []string, err ssa.Value) {
			inner := frames{}
			maps.Copy(inner, inv.frames)
			inner[fn] = args
			var unresolved Region
			if err != nil {
				unresolved = p.FindUnresolvedRegion(fn.Blocks[0], err)
			}
			for _, next := range p.ListCalls(fn) {
				if !p.followsLookup(next.Instr) && (err == nil || unresolved.Blocks[next.Instr.Block()]) {
					visit(invocation{next, inner, inv.isAsync}, err, depth+1)
				}
			}
		}
		if inv.Body != nil && !inv.isFactory {
			innerErr := err
			if i := slices.IndexFunc(inv.Args, func(arg ssa.Value) bool { return p.IsSameError(arg, err) }); i >= 0 && i < len(inv.Body.Params) {
				innerErr = inv.Body.Params[i]
			}
			enterFunc(inv.Body, p.describeValues(inv.Args, inv.frames), innerErr)
		}
		for _, arg := range inv.Args {
			for _, callee := range p.ResolveCallees(arg) {
				if callee.Body != nil && !callee.isFactory {
					enterFunc(callee.Body, p.describeValues(callee.boundArgs, inv.frames), err)
				}
			}
		}
	}
	visit(invocation{Call: c}, err, 0)
	return found
}

func (p *Program) followsLookup(instr ssa.Instruction) bool {
	return slices.ContainsFunc(p.ListCalls(instr.Parent()), func(c *Call) bool { return DominatesInstruction(c.Instr, instr) && p.IsLookup(c) })
}

// isSameInvocation reports whether a and b call the same function with the same arguments.
func (p *Program) isSameInvocation(a, b invocation) bool {
	if a.Obj == nil || a.Obj != b.Obj || !hasNonContextParam(a.Obj.Signature()) {
		return false
	}
	return slices.Equal(p.describeValues(a.Args, a.frames), p.describeValues(b.Args, b.frames))
}

func (p *Program) describeValues(values []ssa.Value, f frames) []string {
	descriptions := make([]string, len(values))
	for i, v := range values {
		descriptions[i] = p.describeValue(v, f)
	}
	return descriptions
}

// describeValue returns a text that is equal for expressions that have the same value. All contexts count as equal.
func (p *Program) describeValue(v ssa.Value, f frames) string {
	var describe func(v ssa.Value, depth int) string
	dereference := func(pointer ssa.Value, depth int) string {
		text := describe(pointer, depth)
		if target, ok := strings.CutPrefix(text, "&"); ok {
			return target
		}
		return "*" + text
	}
	describe = func(v ssa.Value, depth int) string {
		if IsContext(v.Type()) {
			return "context"
		}
		args, isEntered := f[v.Parent()]
		identity := fmt.Sprintf("%p", v)
		if isEntered { // each activation of a function computes its own values
			identity += fmt.Sprintf("@%p", f)
		}
		if depth++; depth > 2*maxDepth {
			return identity
		}
		switch v := v.(type) {
		case *ssa.Const, *ssa.Global:
			return v.String()
		case *ssa.Parameter:
			if i := slices.Index(v.Parent().Params, v); i < len(args) {
				return args[i]
			}
		case *ssa.FreeVar:
			if binding := p.bindings[v]; binding != nil {
				return describe(binding, depth)
			}
		case *ssa.MakeInterface, *ssa.ChangeInterface, *ssa.ChangeType, *ssa.Convert:
			return describe(*v.(ssa.Instruction).Operands(nil)[0], depth)
		case *ssa.MakeClosure:
			parts := []string{fmt.Sprintf("%p", v.Fn)}
			for _, binding := range v.Bindings {
				parts = append(parts, describe(binding, depth))
			}
			return strings.Join(parts, ",")
		case *ssa.BinOp:
			return fmt.Sprint("(", describe(v.X, depth), v.Op, describe(v.Y, depth), ")")
		case *ssa.Call:
			if c := p.FindProducer(v); c != nil && p.isDeterministic(c) {
				parts := []string{c.Name}
				for _, arg := range expandArgs(c) {
					parts = append(parts, describe(arg, depth))
				}
				return "(" + strings.Join(parts, ",") + ")"
			}
		case *ssa.Field:
			return fmt.Sprint(describe(v.X, depth), ".", v.Field)
		case *ssa.FieldAddr:
			return fmt.Sprint("&", dereference(v.X, depth), ".", v.Field)
		case *ssa.Alloc:
			fields := listFieldStores(v)
			if stores := p.stores[v]; len(stores) == 1 && len(fields) == 0 {
				return "&" + describe(stores[0].Val, depth)
			} else if len(stores) == 0 && v.Comment == "complit" && len(fields) > 0 {
				var parts []string
				for _, store := range fields {
					parts = append(parts, fmt.Sprint(store.Addr.(*ssa.FieldAddr).Field, ":", describe(store.Val, depth)))
				}
				return "&{" + strings.Join(parts, ",") + "}"
			}
			return "mutable" + identity
		case *ssa.UnOp:
			if text := dereference(v.X, depth); v.Op == token.MUL && !strings.HasPrefix(text, "*mutable") {
				return text
			}
		}
		return identity
	}
	return describe(v, 0)
}

// isDeterministic reports whether c returns the same result whenever it gets the same arguments.
func (p *Program) isDeterministic(c *Call) bool {
	if c.Obj == nil || c.FindContextArg() != nil || c.Instr.Common().IsInvoke() || slices.ContainsFunc(expandArgs(c), func(arg ssa.Value) bool {
		_, isBoxed := arg.(*ssa.MakeInterface)
		return isReference(arg.Type()) && !isBoxed
	}) {
		return false
	}
	// The arguments are compared separately.
	t := &tracer{Program: p, intercept: func(v ssa.Value) bool { return slices.Contains(c.Args, v) }}
	t.walkCallResult(c, 0, nil, nil)
	return !t.Opaque && t.VaryingSource == ""
}

// expandArgs returns the arguments of c, with the elements of a variadic argument in place of their slice.
func expandArgs(c *Call) []ssa.Value {
	if last := len(c.Args) - 1; c.Instr.Common().Signature().Variadic() && len(ListVariadicArgs(c.Args[last])) > 0 {
		return slices.Concat(c.Args[:last], ListVariadicArgs(c.Args[last]))
	}
	return c.Args
}

func listFieldStores(variable *ssa.Alloc) (stores []*ssa.Store) {
	for _, use := range listReferrers(variable) {
		if field, ok := use.(*ssa.FieldAddr); ok {
			for _, use := range listReferrers(field) {
				if store, ok := use.(*ssa.Store); ok && store.Addr == field {
					stores = append(stores, store)
				}
			}
		}
	}
	return stores
}
