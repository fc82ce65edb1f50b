package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Call is a call instruction paired with one of its possible callees.
type Call struct {
	Callee
	Instr ssa.CallInstruction
	Args  []ssa.Value // a method's receiver first
}

// Callee is a called function. The zero value is an unresolved callee.
type Callee struct {
	Name string        // fully qualified, as "(*net/http.Client).Do"; empty for a function literal
	Obj  *types.Func   // nil for a function literal
	Body *ssa.Function // nil if it is in another package

	boundArgs []ssa.Value // the receiver of a method value
	isFactory bool        // the callee is the function that this one returns
}

// Pos returns the position of the call.
func (c *Call) Pos() token.Pos { return c.Instr.Common().Pos() }

// GetPackagePath returns the import path of the callee's package, or "" if it is unknown.
func (c Callee) GetPackagePath() string {
	if c.Obj == nil || c.Obj.Pkg() == nil {
		return ""
	}
	return c.Obj.Pkg().Path()
}

// String returns the callee's name as a diagnostic shows it.
func (c Callee) String() string {
	if c.Obj == nil || c.Obj.Pkg() == nil || c.isFactory {
		return "the function"
	}
	if recv := c.Obj.Signature().Recv(); recv != nil {
		if n := GetTypeName(recv.Type()); n != nil {
			return n.Name() + "." + c.Obj.Name()
		}
	}
	return c.Obj.Pkg().Name() + "." + c.Obj.Name()
}

// FindContextArg returns the call's first context argument, or nil.
func (c *Call) FindContextArg() ssa.Value {
	if i := slices.IndexFunc(c.Args, func(v ssa.Value) bool { return IsContext(v.Type()) }); i >= 0 {
		return c.Args[i]
	}
	return nil
}

// FindErrorResult returns the call's error result, or nil if it has none or the result is unused.
func (c *Call) FindErrorResult() ssa.Value {
	call := c.Instr.Value()
	if call == nil {
		return nil
	}
	if IsError(call.Type()) {
		return call
	}
	for _, use := range listReferrers(call) {
		if result, ok := use.(*ssa.Extract); ok && IsError(result.Type()) {
			return result
		}
	}
	return nil
}

// ListCalls returns the calls in fns.
func (p *Program) ListCalls(fns ...*ssa.Function) []*Call {
	var calls []*Call
	for _, fn := range fns {
		for instr := range FilterInstructions[ssa.CallInstruction](fn) {
			calls = append(calls, p.calls[instr]...)
		}
	}
	return calls
}

// FindProducer returns the call of which v is a result, or nil.
func (p *Program) FindProducer(v ssa.Value) *Call {
	if call, _ := splitCallResult(v); call != nil && len(p.calls[call]) > 0 {
		return p.calls[call][0]
	}
	return nil
}

func splitCallResult(v ssa.Value) (call *ssa.Call, index int) {
	if result, ok := v.(*ssa.Extract); ok {
		v, index = result.Tuple, result.Index
	}
	call, _ = v.(*ssa.Call)
	return call, index
}

func (p *Program) resolveCall(instr ssa.CallInstruction) []*Call {
	common := instr.Common()
	var callees []Callee
	if common.IsInvoke() {
		for _, method := range append([]*types.Func{common.Method}, p.findImplementations(common)...) {
			callee := p.newCallee(method)
			callee.boundArgs = []ssa.Value{common.Value}
			callees = append(callees, callee)
		}
	} else if callees = p.ResolveCallees(common.Value); len(callees) == 0 {
		callees = []Callee{{}}
	}
	calls := make([]*Call, len(callees))
	for i, callee := range callees {
		calls[i] = &Call{callee, instr, slices.Concat(callee.boundArgs, common.Args)}
	}
	return calls
}

// ResolveCallees returns the functions that v is known to refer to.
func (p *Program) ResolveCallees(v ssa.Value) []Callee {
	if !isFunc(v.Type()) {
		return nil
	}
	var callees []Callee
	for _, source := range p.findSourcesThroughSlices(v) {
		var bound []ssa.Value
		if closure, ok := source.(*ssa.MakeClosure); ok {
			source, bound = closure.Fn, closure.Bindings
		}
		if fn, ok := source.(*ssa.Function); ok {
			callee := Callee{Body: fn}
			if obj, ok := fn.Object().(*types.Func); ok {
				callee = p.newCallee(obj)
				callee.boundArgs = bound
			}
			callees = append(callees, callee)
		} else if call, _ := splitCallResult(source); call != nil && call.Call.StaticCallee() != nil {
			for _, factory := range p.ResolveCallees(call.Call.Value) {
				callees = append(callees, Callee{Obj: factory.Obj, Body: factory.Body, isFactory: true})
			}
		}
	}
	return callees
}

func (p *Program) newCallee(obj *types.Func) Callee {
	obj = obj.Origin()
	callee := Callee{Name: obj.FullName(), Obj: obj}
	if obj.Pkg() == p.pkg {
		if fn := p.ssa.FuncValue(obj); fn != nil && len(fn.Blocks) > 0 && !IsInTestFile(p.ssa.Fset, fn.Pos()) {
			callee.Body = fn
		}
	}
	return callee
}

// findImplementations returns the concrete methods that an interface call is known to dispatch to.
func (p *Program) findImplementations(common *ssa.CallCommon) []*types.Func {
	var candidates []types.Type
	for _, source := range p.FindSources(common.Value) {
		candidates = append(candidates, source.Type())
	}
	if common.Method.Pkg() == p.pkg && slices.ContainsFunc(candidates, types.IsInterface) &&
		HasParam(common.Signature(), func(t types.Type) bool { return IsContext(t) || !p.IsUserCode && GetTypeName(t) != nil }) {
		for _, t := range p.listDeclaredTypes() {
			candidates = append(candidates, types.NewPointer(t))
		}
	}
	iface, _ := common.Value.Type().Underlying().(*types.Interface)
	var methods []*types.Func
	for _, t := range candidates {
		obj, _, _ := types.LookupFieldOrMethod(t, true, common.Method.Pkg(), common.Method.Name())
		if method, ok := obj.(*types.Func); ok && !types.IsInterface(t) && types.Implements(t, iface) && !slices.Contains(methods, method) {
			methods = append(methods, method)
		}
	}
	return methods
}

// listDeclaredTypes returns the package's named types, except interfaces and generic types.
func (p *Program) listDeclaredTypes() []*types.Named {
	if p.namedTypes == nil {
		p.namedTypes = []*types.Named{}
		for _, name := range p.pkg.Scope().Names() {
			obj := p.pkg.Scope().Lookup(name)
			t, ok := obj.Type().(*types.Named)
			if ok && t.Obj() == obj && !types.IsInterface(t) && t.TypeParams() == nil && !IsInTestFile(p.ssa.Fset, obj.Pos()) {
				p.namedTypes = append(p.namedTypes, t)
			}
		}
	}
	return p.namedTypes
}

// FindBody returns the SSA body of obj, or nil if obj is not defined in this package.
func (p *Program) FindBody(obj *types.Func) *ssa.Function { return p.newCallee(obj).Body }

// ListCallers returns the package's calls of fn.
func (p *Program) ListCallers(fn *ssa.Function) []*Call { return p.callers[fn] }

// listArguments returns the values that the package's calls pass for param.
func (p *Program) listArguments(param *ssa.Parameter) (args []ssa.Value) {
	for _, c := range p.callers[param.Parent()] {
		args = append(args, c.GetArg(slices.Index(c.Body.Params, param)))
	}
	return args
}

// ListResults returns the values that fn returns at index.
func ListResults(fn *ssa.Function, index int) (results []ssa.Value) {
	for ret := range FilterInstructions[*ssa.Return](fn) {
		if index < len(ret.Results) {
			results = append(results, ret.Results[index])
		}
	}
	return results
}
