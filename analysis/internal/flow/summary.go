package flow

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// Effects describes the possible side effects of running some code.
type Effects struct {
	Verbs    Verb
	Requests Verb     // the verbs required by the generated methods that the code calls outside its own verbs
	Ports    []string // the methods of user-defined interfaces that the code calls
	Sends    bool     // the code sends with an HTTP client outside its own verbs
	Bypass   string   // how the code accesses the network without a System, or ""
}

func (e *Effects) mergeEffects(other Effects) {
	e.Verbs |= other.Verbs
	e.Requests |= other.Requests
	e.Ports = mergeSorted(e.Ports, other.Ports)
	e.Sends = e.Sends || other.Sends
	e.Bypass = cmp.Or(e.Bypass, other.Bypass)
}

// MayRunVerb reports whether the code may run a verb or a generated method.
func (e Effects) MayRunVerb() bool { return e.Verbs|e.Requests != 0 || len(e.Ports) > 0 }

func mergeSorted[T cmp.Ordered](a, b []T) []T {
	if len(b) == 0 {
		return a
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Summary describes a function for its callers. Parameters are identified by
// index; a method's receiver has index 0.
type Summary struct {
	Effects
	Detached        bool       // the function runs a verb on a context that is not derived from its caller's
	Callbacks       []Callback // the function parameters that it runs under a verb
	RetriedParams   []int      // the function parameters that it calls again after they fail
	ConvertedParams []int      // the parameters that it returns after only a type conversion

	ContextMarkers         []string // the markers of the context that it returns
	ReturnsNewContext      bool     // the context that it returns has no parent
	ResumesWrites          bool     // it sends its writes under outguard.Resumed
	ReturnsUnguardedClient bool     // it returns an HTTP client or transport that belongs to no System
	ClassifiesError        bool     // it reads the outcome or the kind of an error
	FailsOver              bool     // it calls one of its function arguments after another one fails with an unknown outcome
	WaitsOnChannel         bool     // it receives from a channel and runs no verb

	// ResultsByOutcome holds, for each result, its values for each outcome of the function's error parameter.
	ResultsByOutcome []resultsByOutcome

	Result       Origin
	ResultFields []Origin // the origin of each field of its first result, if that is a struct
	Keys         []Origin // the origins of the Keyed keys that depend on its parameters
	SystemNames  []Origin // the origins of the NewSystem names that depend on its parameters
	Request      Origin   // the origin of the keyed requests that it sends outside its own verbs
}

// Callback is a function parameter that is run under a verb.
type Callback struct {
	ParamIndex int
	Verb       Verb
}

// AFact marks Summary as an analysis fact.
func (*Summary) AFact() {}

// GetSummary returns the summary of c.
func (p *Program) GetSummary(c Callee) *Summary {
	s := p.importedSummaries[c.Obj]
	if c.Body != nil {
		s = p.summarizeFunc(c.Body)
	} else if s == nil {
		s = p.getBuiltinSummary(c)
	}
	if c.isFactory {
		return &Summary{Effects: s.Effects}
	}
	return s
}

// GetDirectEffects returns the effects of c, excluding those of its function arguments.
func (p *Program) GetDirectEffects(c *Call) Effects {
	e := p.GetSummary(c.Callee).Effects
	e.mergeEffects(p.getNetworkEffects(c))
	if port := p.findPortName(c); port != "" {
		e.mergeEffects(Effects{Ports: []string{port}})
	}
	return e
}

// GetEffects returns the effects of c, including those of its function arguments.
func (p *Program) GetEffects(c *Call) Effects {
	s, e := p.GetSummary(c.Callee), p.GetDirectEffects(c)
	if strings.HasPrefix(c.GetPackagePath(), RuntimePath+"/") {
		return e // durable and guardtest run their callbacks later, under their own rules
	}
	for i, arg := range c.Args {
		funcEffects := p.GetFuncEffects(arg)
		if slices.ContainsFunc(s.Callbacks, func(callback Callback) bool { return callback.ParamIndex == i && callback.Verb != Fallback }) {
			if funcEffects.Requests == Read && !funcEffects.Sends {
				e.Verbs &^= SameWrite
			}
			funcEffects.Requests, funcEffects.Sends = 0, false
		}
		funcEffects.Verbs &^= SameWrite
		funcEffects.Requests &^= SameWrite
		e.mergeEffects(funcEffects)
	}
	return e
}

// GetFuncEffects returns the effects of the function value v. An HTTP handler has
// no effects for the code that registers it.
func (p *Program) GetFuncEffects(v ssa.Value) Effects {
	var e Effects
	if sig, ok := v.Type().Underlying().(*types.Signature); ok && IsHandler(sig) {
		return e
	}
	for _, callee := range p.ResolveCallees(v) {
		e.mergeEffects(p.GetSummary(callee).Effects)
		if port := p.findPortName(&Call{Callee: callee, Args: callee.boundArgs}); port != "" {
			e.mergeEffects(Effects{Ports: []string{port}})
		}
	}
	return e
}

func (p *Program) summarizeFunc(fn *ssa.Function) *Summary {
	if s, ok := p.summaries[fn]; ok {
		return s // incomplete if fn is recursive
	}
	s := new(Summary)
	p.summaries[fn] = s
	for _, c := range p.ListCalls(fn) {
		e := p.GetEffects(c)
		if (e.Verbs|e.Requests)&SameWrite != 0 && (len(p.findEnclosingLoops(c)) > 0 || p.traceCall(c, &tracer{}, c.listInputs()).Opaque) {
			e.Verbs &^= SameWrite
			e.Requests &^= SameWrite
		}
		s.mergeEffects(e)
	}
	for ret := range FilterInstructions[*ssa.Return](fn) {
		for _, result := range ret.Results {
			funcEffects := p.GetFuncEffects(result)
			s.mergeEffects(Effects{Verbs: funcEffects.Verbs, Ports: funcEffects.Ports})
			if len(ret.Results) == 1 {
				s.ConvertedParams = mergeSorted(s.ConvertedParams, findParamIndexes(fn, p.ListConversionSources(result)))
			}
		}
	}
	p.summarizeContexts(fn, s)
	s.WaitsOnChannel = !s.MayRunVerb() && slices.ContainsFunc(fn.Blocks, func(b *ssa.BasicBlock) bool { return len(listChannelOperations(b, types.RecvOnly)) > 0 })
	s.FailsOver = p.failsOverParams(fn)
	s.Detached = s.Verbs != 0 && len(p.FindDetachedCalls(fn)) > 0
	for _, c := range p.ListCalls(ListFuncTree(fn)...) {
		p.inheritFromCallee(fn, s, c)
	}
	if slices.ContainsFunc(fn.Params, func(v *ssa.Parameter) bool { return isFunc(v.Type()) }) {
		for _, inner := range ListFuncTree(fn) {
			for _, r := range p.FindRepetitions(inner) {
				if r.AfterFailure {
					s.RetriedParams = mergeSorted(s.RetriedParams, findParamIndexes(fn, p.findFuncParams(r.Func)))
				}
			}
		}
	}
	return s
}

// inheritFromCallee adds to s, the summary of fn, the parts of c's summary that depend on fn's parameters.
func (p *Program) inheritFromCallee(fn *ssa.Function, s *Summary, c *Call) {
	callee := p.GetSummary(c.Callee)
	s.ClassifiesError = s.ClassifiesError || callee.ClassifiesError
	for _, callback := range callee.Callbacks {
		for _, i := range findParamIndexes(fn, p.findFuncParams(c.GetArg(callback.ParamIndex))) {
			s.Callbacks = appendUnique(s.Callbacks, Callback{i, callback.Verb})
		}
	}
	for _, key := range callee.Keys {
		if t := p.TraceOrigin(c, key, nil); len(t.inputs) > 0 && t.VaryingSource == "" && !t.DependsOnlyOnReceiver() {
			s.Keys = appendUnique(s.Keys, t.convertToOrigin(fn))
		}
	}
	for _, name := range callee.SystemNames {
		if t := p.TraceOrigin(c, name, nil); !t.Opaque && len(t.inputs) > 0 {
			s.SystemNames = appendUnique(s.SystemNames, t.convertToOrigin(fn))
		}
	}
	if s.Verbs == 0 && p.IsUserCode {
		s.Request.mergeOrigin(p.TraceRequest(c, fn).convertToOrigin(fn))
	}
}

// GetArg returns the argument at index i, or the constant nil if i is out of range.
func (c *Call) GetArg(i int) ssa.Value {
	if i < len(c.Args) {
		return c.Args[i]
	}
	return ssa.NewConst(nil, types.Typ[types.UntypedNil])
}

func appendUnique[T any](list []T, v T) []T {
	if slices.ContainsFunc(list, func(other T) bool { return reflect.DeepEqual(v, other) }) {
		return list
	}
	return append(list, v)
}

// findParamIndexes returns the indexes of the parameters of fn that are in values.
func findParamIndexes(fn *ssa.Function, values []ssa.Value) []int {
	var indexes []int
	for i, param := range fn.Params {
		if slices.Contains(values, ssa.Value(param)) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// findFuncParams returns the parameters that the function value v refers to or wraps.
func (p *Program) findFuncParams(v ssa.Value) []ssa.Value {
	var params []ssa.Value
	seen := map[ssa.Value]bool{}
	var visit func(ssa.Value)
	visit = func(v ssa.Value) {
		if seen[v] || !isFunc(v.Type()) {
			return
		}
		seen[v] = true
		for _, source := range p.FindSources(v) {
			switch source := source.(type) {
			case *ssa.Parameter:
				params = append(params, source)
			case *ssa.MakeClosure:
				for instr := range FilterInstructions[ssa.CallInstruction](source.Fn.(*ssa.Function)) {
					visit(instr.Common().Value)
				}
			case *ssa.Call:
				for _, arg := range source.Call.Args {
					visit(arg)
				}
			}
		}
	}
	visit(v)
	return params
}
