package flow

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Origin describes the inputs of a value in terms of a function's parameters.
type Origin struct {
	Params        []Param
	VaryingSource string // the source that differs on each evaluation, such as "time.Now"
	Opaque        bool   // part of the value comes from external input, such as a file or a database
}

// Param is a parameter, or the nested field of it that the field indexes in Path select.
type Param struct {
	Index int
	Path  []int
}

func newParamOrigin(indexes ...int) (o Origin) {
	for _, i := range indexes {
		o.Params = append(o.Params, Param{Index: i})
	}
	return o
}

func (o *Origin) mergeOrigin(other Origin) {
	for _, param := range other.Params {
		o.Params = appendUnique(o.Params, param)
	}
	o.VaryingSource, o.Opaque = cmp.Or(o.VaryingSource, other.VaryingSource), o.Opaque || other.Opaque
}

// Trace describes the inputs of a value at the position where it is used.
type Trace struct {
	VaryingSource string
	Opaque        bool
	inputs        []paramInput
}

type paramInput struct {
	param *ssa.Parameter
	path  []int
}

// IsConstant reports whether the value is the same on every run.
func (t Trace) IsConstant() bool { return t.VaryingSource == "" && !t.Opaque && len(t.inputs) == 0 }

// DependsOnlyOnReceiver reports whether the value depends only on a method's
// receiver, although the method has parameters other than a context.
func (t Trace) DependsOnlyOnReceiver() bool {
	return t.VaryingSource == "" && !t.Opaque && len(t.inputs) > 0 && !slices.ContainsFunc(t.inputs, func(in paramInput) bool {
		fn := in.param.Parent()
		return fn.Signature.Recv() == nil || in.param != fn.Params[0] || !isEntryPoint(fn) || !hasNonContextParam(fn.Signature)
	})
}

func (t Trace) convertToOrigin(fn *ssa.Function) Origin {
	o := Origin{VaryingSource: t.VaryingSource, Opaque: t.Opaque}
	for _, in := range t.inputs {
		if i := slices.Index(fn.Params, in.param); i >= 0 {
			o.Params = appendUnique(o.Params, Param{i, in.path})
		} else {
			o.Opaque = true
		}
	}
	return o
}

// TraceOrigin traces o, an origin in the callee's summary, through the arguments of c.
// If scope is not nil, instructions outside that function are ignored.
func (p *Program) TraceOrigin(c *Call, o Origin, scope *ssa.Function) Trace {
	t := &tracer{Program: p}
	if scope != nil {
		t.scope = func(instr ssa.Instruction) bool { return EnclosesFunc(scope, instr.Parent()) }
	}
	t.applyOrigin(c, o, nil)
	return t.Trace
}

// listInputs returns the called function value, which may capture variables, and the arguments.
func (c *Call) listInputs() []ssa.Value {
	return append([]ssa.Value{c.Instr.Common().Value}, c.Args...)
}

// traceCall traces values, which are inputs of c.
func (p *Program) traceCall(c *Call, t *tracer, values []ssa.Value) Trace {
	t.Program, t.tracedCall = p, c.Instr
	for _, v := range values {
		t.walkValue(v, nil, nil)
	}
	return t.Trace
}

// traceResults returns the origin of the results of fn or, if path is not empty, of that field of its first result.
func (p *Program) traceResults(fn *ssa.Function, path []int) Origin {
	t := &tracer{Program: p}
	t.Opaque = mutatesReceiver(fn)
	for ret := range FilterInstructions[*ssa.Return](fn) {
		for i, result := range ret.Results {
			if i == 0 || len(path) == 0 {
				t.walkValue(result, path, nil)
			}
		}
	}
	return t.convertToOrigin(fn)
}

func (p *Program) traceResultFields(fn *ssa.Function) (origins []Origin) {
	results := fn.Signature.Results()
	if !p.IsUserCode || results.Len() == 0 || GetTypeName(results.At(0).Type()) == nil {
		return nil
	}
	if s, ok := GetTypeName(results.At(0).Type()).Type().Underlying().(*types.Struct); ok {
		for i := range s.NumFields() {
			origins = append(origins, p.traceResults(fn, []int{i}))
		}
	}
	return origins
}

// A value whose trace exceeds these limits is treated as opaque.
const (
	maxSteps = 2000
	maxDepth = 6 // for both call depth and field depth
)

const counterSource = "a counter"

// tracer walks backwards from a value to its inputs. It treats a pointer as the
// value that it points to, and ignores the order of writes.
type tracer struct {
	*Program
	Trace
	scope      func(ssa.Instruction) bool // nil means no restriction
	intercept  func(ssa.Value) bool       // returns true if it has handled the value, which the tracer then skips
	tracedCall ssa.CallInstruction        // the traced call, which is assumed not to modify its arguments
	seen       map[visitKey]bool
}

type visitKey struct {
	value   ssa.Value
	path    string
	frame   *frame
	isWrite bool
}

// frame is a call that the tracer has entered.
type frame struct {
	call   *Call
	caller *frame
	depth  int
}

func (t *tracer) pushFrame(c *Call, outer *frame) *frame {
	f := &frame{call: c, caller: outer}
	if outer != nil {
		f.depth = outer.depth + 1
	}
	return f
}

func (t *tracer) markVisited(v ssa.Value, path []int, f *frame, writes bool) bool {
	if len(t.seen) > maxSteps || len(path) > maxDepth || f != nil && f.depth > maxDepth {
		t.Opaque = true
		return false
	}
	s := visitKey{value: v, frame: f, isWrite: writes}
	if len(path) > 0 {
		s.path = fmt.Sprint(path)
	}
	if t.seen[s] {
		return false
	}
	if t.seen == nil {
		t.seen = map[visitKey]bool{}
	}
	t.seen[s] = true
	return true
}

func (t *tracer) isInScope(instr ssa.Instruction, f *frame) bool {
	return t.scope == nil || f != nil || t.scope(instr)
}

func (t *tracer) applyOrigin(c *Call, o Origin, f *frame) {
	t.VaryingSource, t.Opaque = cmp.Or(t.VaryingSource, o.VaryingSource), t.Opaque || o.Opaque
	for _, param := range o.Params {
		t.walkValue(c.GetArg(param.Index), param.Path, f)
	}
}

// walkValue visits the inputs of the field of v that path selects.
func (t *tracer) walkValue(v ssa.Value, path []int, f *frame) {
	if v == nil || IsContext(v.Type()) || IsError(v.Type()) || !t.markVisited(v, path, f, false) {
		return
	}
	if isReference(v.Type()) {
		t.walkWrites(v, path, f, false)
	}
	if instr, ok := v.(ssa.Instruction); ok && !t.isInScope(instr, f) || f == nil && t.intercept != nil && t.intercept(v) {
		return
	}
	switch v := v.(type) {
	case *ssa.Parameter:
		if f != nil && f.call.Body == v.Parent() {
			t.walkValue(f.call.GetArg(slices.Index(v.Parent().Params, v)), path, f.caller)
		} else {
			t.inputs = append(t.inputs, paramInput{v, path})
		}
	case *ssa.FreeVar:
		for f != nil && !EnclosesFunc(f.call.Body, v.Parent().Parent()) {
			f = f.caller
		}
		t.walkValue(t.bindings[v], path, f)
	case *ssa.Global:
		t.walkGlobal(v, path)
	case *ssa.Field:
		t.walkValue(v.X, append([]int{v.Field}, path...), f)
	case *ssa.FieldAddr:
		if !t.isConstantField(GetField(v)) {
			t.walkValue(v.X, append([]int{v.Field}, path...), f)
		}
	case *ssa.MakeClosure:
		for i, captured := range v.Fn.(*ssa.Function).FreeVars {
			if slices.ContainsFunc(listReferrers(captured), func(use ssa.Instruction) bool { _, stores := use.(*ssa.Store); return !stores }) {
				t.walkValue(v.Bindings[i], nil, f)
			}
		}
	case *ssa.Select:
		t.Opaque = true
	case ssa.Instruction:
		t.walkOperands(v, path, f)
	}
}

func (t *tracer) walkOperands(instr ssa.Instruction, path []int, f *frame) {
	if call, index := splitCallResult(instr.(ssa.Value)); call != nil {
		for _, c := range t.calls[call] {
			t.walkCallResult(c, index, path, f)
		}
		return
	}
	if op, ok := instr.(*ssa.UnOp); ok && op.Op == token.ARROW {
		t.Opaque = true
	}
	for i, operand := range instr.Operands(nil) {
		if _, isPhi := instr.(*ssa.Phi); i > 0 && !isPhi {
			path = nil
		}
		t.walkValue(*operand, path, f)
	}
}

func (t *tracer) walkGlobal(g *ssa.Global, path []int) {
	switch {
	case g.Pkg.Pkg.Path() == "crypto/rand":
		t.VaryingSource = cmp.Or(t.VaryingSource, "rand.Reader")
	case len(t.stores[g]) == 0 && t.scope == nil:
		t.Opaque = true
	}
	for _, store := range t.stores[g] {
		if t.isInScope(store, nil) {
			t.walkStore(store, path, nil)
		}
	}
}

// isConstantField reports whether field is unexported and has exactly one
// assignment, of a constant.
func (t *tracer) isConstantField(field *types.Var) bool {
	if field == nil || field.Exported() || len(t.stores[field]) != 1 {
		return false
	}
	_, constant := t.stores[field][0].Val.(*ssa.Const)
	return constant
}
