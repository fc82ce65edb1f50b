package flow

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

func isReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Interface:
		return true
	}
	return false
}

// walkWrites visits the values written to the memory that ref points to. isShared
// is true if ref was itself loaded from memory.
func (t *tracer) walkWrites(ref ssa.Value, path []int, f *frame, isShared bool) {
	if !t.markVisited(ref, path, f, true) {
		return
	}
	if _, isPointer := ref.Type().(*types.Pointer); isPointer && t.isScanTarget(ref, f) {
		t.Opaque = true
		return
	}
	for _, use := range listReferrers(ref) {
		switch use := use.(type) {
		case *ssa.Store:
			if use.Addr == ref && t.isInScope(use, f) {
				t.walkStore(use, path, f)
			}
		case *ssa.MapUpdate:
			if use.Map == ref && t.isInScope(use, f) {
				t.walkValue(use.Value, path, f)
			}
		case *ssa.FieldAddr:
			if len(path) == 0 {
				t.walkWrites(use, nil, f, isShared)
			} else if path[0] == use.Field {
				t.walkWrites(use, path[1:], f, isShared)
			}
		case *ssa.IndexAddr, *ssa.Slice, *ssa.MakeInterface, *ssa.ChangeInterface, *ssa.ChangeType:
			t.walkWrites(use.(ssa.Value), path, f, isShared)
		case *ssa.UnOp:
			if isReference(use.Type()) {
				t.walkWrites(use, path, f, true)
			}
		case *ssa.MakeClosure:
			t.walkWrites(use.Fn.(*ssa.Function).FreeVars[slices.Index(use.Bindings, ref)], path, f, isShared)
		case ssa.CallInstruction:
			if use != t.tracedCall && t.isInScope(use, f) {
				for _, c := range t.calls[use] {
					t.walkCalleeWrites(c, ref, path, f, isShared)
				}
			}
		}
	}
}

func (t *tracer) walkStore(store *ssa.Store, path []int, f *frame) {
	// In code that runs once, appending to a string key does not make it a counter.
	if (t.scope != nil || IsBasicType(store.Val.Type(), types.IsInteger)) && t.isIncrementOf(store.Val, t.getLocation(store.Addr)) && t.outlivesScope(store.Addr, f) {
		t.VaryingSource = cmp.Or(t.VaryingSource, counterSource)
	}
	t.walkValue(store.Val, path, f)
}

// isIncrementOf reports whether v advances the value stored at location, as n+1 or list[1:] does.
func (t *tracer) isIncrementOf(v ssa.Value, location any) bool {
	switch v := v.(type) {
	case *ssa.BinOp:
		return (v.Op == token.ADD || v.Op == token.SUB) && t.isIncrementOf(v.X, location)
	case *ssa.Slice:
		return t.isIncrementOf(v.X, location)
	case *ssa.UnOp:
		return location != nil && t.getLocation(v.X) == location
	}
	return false
}

// outlivesScope reports whether the memory at addr was allocated before the traced code started.
func (t *tracer) outlivesScope(addr ssa.Value, f *frame) bool {
	switch addr := addr.(type) {
	case *ssa.FreeVar:
		return t.outlivesScope(t.bindings[addr], nil)
	case *ssa.FieldAddr:
		return t.outlivesScope(addr.X, f)
	case *ssa.Alloc:
		return !t.isInScope(addr, f)
	case *ssa.IndexAddr:
		return t.outlivesScope(addr.X, f)
	case *ssa.Parameter:
		if f != nil && f.call.Body == addr.Parent() {
			return t.outlivesScope(f.call.GetArg(slices.Index(addr.Parent().Params, addr)), f.caller)
		}
	}
	return true
}

// isScanTarget reports whether addr is a variadic argument that a call writes to, as rows.Scan does.
func (t *tracer) isScanTarget(addr ssa.Value, f *frame) bool {
	for _, use := range listReferrers(addr) {
		boxed, ok := use.(*ssa.MakeInterface)
		if !ok || !t.isInScope(boxed, f) {
			continue
		}
		for _, instr := range boxed.Block().Instrs {
			call, ok := instr.(*ssa.Call)
			if !ok || !call.Call.Signature().Variadic() || !slices.Contains(ListVariadicArgs(call.Call.Args[len(call.Call.Args)-1]), ssa.Value(boxed)) {
				continue
			}
			if c := t.FindProducer(call); c != nil && c.FindErrorResult() != nil && c.Name != "fmt.Errorf" {
				return true
			}
		}
	}
	return false
}

// walkCalleeWrites visits the values that c may write through its argument ref.
func (t *tracer) walkCalleeWrites(c *Call, ref ssa.Value, path []int, f *frame, isShared bool) {
	i := slices.Index(c.Args, ref)
	_, builtin := c.Instr.Common().Value.(*ssa.Builtin)
	_, isParam := ref.(*ssa.Parameter)
	switch pkg := c.GetPackagePath(); {
	case i < 0 || c.isFactory || i == len(c.Args)-1 && c.Instr.Common().Signature().Variadic():
	case isNondeterministic(c.Callee):
		t.VaryingSource = cmp.Or(t.VaryingSource, c.String())
	case c.Body != nil:
		if !isShared && i < len(c.Body.Params) && c.FindContextArg() == nil {
			t.walkWrites(c.Body.Params[i], path, t.pushFrame(c, f), false)
		}
	case builtin || t.isPure(c.Callee) || pkg == "io":
		if writesToArg(c, i) {
			t.Opaque = t.Opaque || pkg == "io" && c.hasNamePrefix("Read") && !isRandomReader(c.Args[0])
			for _, arg := range c.Args {
				t.walkValue(arg, nil, f)
			}
		}
	case !isShared && !isParam && t.GetSummary(c.Callee).Verbs|t.GetSummary(c.Callee).Requests == 0 && !c.isServiceReceiver(ref):
		t.Opaque = true
	}
}

func isRandomReader(v ssa.Value) bool {
	return GetGlobal(v) != nil && GetGlobal(v).Pkg().Path() == "crypto/rand"
}

// writesToArg reports whether c, a standard-library call, writes to its argument at index i.
func writesToArg(c *Call, i int) bool {
	if c.Obj == nil {
		return i == 0 && c.Instr.Common().Value.Name() == "copy"
	}
	return i == 0 && c.hasNamePrefix("Write", "Fprint", "Copy", "Encode", "Set", "Add") || i > 0 && c.hasNamePrefix("Read", "Unmarshal", "Decode", "Put")
}

func (c Callee) hasNamePrefix(prefixes ...string) bool {
	return c.Obj != nil && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(c.Obj.Name(), prefix) })
}

// isServiceReceiver reports whether ref is the receiver of c and is not a local
// variable that the method may set.
func (c *Call) isServiceReceiver(ref ssa.Value) bool {
	_, variable := ref.(*ssa.Alloc)
	return !variable && c.Obj != nil && c.Obj.Signature().Recv() != nil && c.Args[0] == ref
}

// mutatesReceiver reports whether fn sets a field of its first parameter, as a queue's Pop does.
func mutatesReceiver(fn *ssa.Function) bool {
	for store := range FilterInstructions[*ssa.Store](fn) {
		if field, ok := store.Addr.(*ssa.FieldAddr); ok && len(fn.Params) > 0 && field.X == fn.Params[0] {
			return true
		}
	}
	return false
}
