package analysis

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

// handlingFact describes what a function does with errors.
type handlingFact struct {
	HasNoEffect      bool  // it at most computes a result and writes telemetry
	HandlesOwnErrors bool  // it returns no error of a verb or a port without acting on it first
	StoresFailure    bool  // it always stores a failed state
	DroppedParams    []int // the error parameters for which it has no effect and may return nil
	FailureParams    []int // the error parameters that it turns into a definite failure
}

func (*handlingFact) AFact() {}

var writeErrorAnalyzer = func() *analysis.Analyzer {
	a := newAnalyzer("writeerror", "report a write's error that is dropped, only logged, or turned into a definite failure", func(c *check) {
		h := &handlingFinder{&lossFinder{check: c}, map[*ssa.Function]*handlingFact{}}
		for _, fn := range c.Funcs {
			if obj, ok := fn.Object().(*types.Func); ok && obj.Exported() {
				c.pass.ExportObjectFact(obj, h.getFact(flow.Callee{Body: fn}))
			}
			for _, call := range c.ListCalls(fn) {
				for _, source := range h.findErrorSources(call) {
					if e := c.getWriteEffects(source); e.MayRunVerb() && returnsError(call) {
						h.checkWriteError(call, source, e)
					}
				}
			}
		}
	})
	a.FactTypes = []analysis.Fact{new(handlingFact)}
	return a
}()

type handlingFinder struct {
	*lossFinder
	handlingByFunc map[*ssa.Function]*handlingFact
}

func returnsError(call *flow.Call) bool {
	results := call.Instr.Common().Signature().Results()
	return results.Len() > 0 && flow.IsError(results.At(results.Len()-1).Type())
}

// checkWriteError checks the error of call, which comes from source.
func (h *handlingFinder) checkWriteError(call, source *flow.Call, e flow.Effects) {
	// A queue stores a submitted write and reports its outcome later.
	if !source.IsSubmit() && h.passesOnErrors(source) && !h.IsResumed(call) && !h.IsHeartbeat(call) && h.traceHandling(call).isDropped {
		h.reportIfMatched(e, anyWrite, call.Pos(), newFinding(rules.RetryByKind,
			"the error of "+call.String()+" is dropped or only logged, although the write may have been applied",
			"return the error, or store the write as pending and look it up later"))
	}
	var failures []definiteFailure
	if !h.isInsideVerb(call.Instr.Parent()) {
		for _, site := range h.ListErrorSites(call) {
			failures = append(failures, h.findDefiniteFailures(site.Err, site.Block, true)...)
		}
	}
	for _, fallback := range h.FindFallbacks(call) {
		if call.Obj.Name() == "Keyed" { // the fallback of Once runs only if nothing was applied
			failures = append(failures, h.findDefiniteFailures(fallback.Params[len(fallback.Params)-1], fallback.Blocks[0], false)...)
		}
	}
	for _, failure := range failures {
		h.reportIfMatched(e, anyWrite, failure.pos, newDefiniteFailureFinding(call, failure.description))
	}
	for _, failure := range h.findFailuresAfterTimeout(call) {
		h.reportIfMatched(e, anyWrite, failure.pos, newTimeoutFailureFinding(call, failure.description))
	}
}

// passesOnErrors reports whether the error of call may be that of a write on which no code has acted.
func (h *handlingFinder) passesOnErrors(call *flow.Call) bool {
	if h.GetDirectEffects(call).MayRunVerb() {
		return !h.getFact(call.Callee).HandlesOwnErrors
	}
	return slices.ContainsFunc(call.Args, func(arg ssa.Value) bool {
		return slices.ContainsFunc(h.ResolveCallees(arg), func(callee flow.Callee) bool { return !h.getFact(callee).HandlesOwnErrors })
	})
}

func (h *handlingFinder) getFact(callee flow.Callee) *handlingFact {
	fn, fact := callee.Body, new(handlingFact)
	if fn == nil {
		if callee.Obj != nil {
			h.pass.ImportObjectFact(callee.Obj, fact)
		}
		return fact
	}
	if cached := h.handlingByFunc[fn]; cached != nil {
		return cached // incomplete if fn is recursive
	}
	h.handlingByFunc[fn] = fact
	fact.HasNoEffect = !slices.ContainsFunc(fn.Blocks, func(b *ssa.BasicBlock) bool { return slices.ContainsFunc(b.Instrs, h.hasEffect) })
	fact.HandlesOwnErrors = !slices.ContainsFunc(h.ListCalls(fn), func(call *flow.Call) bool {
		return slices.ContainsFunc(h.findErrorSources(call), func(source *flow.Call) bool {
			return h.GetEffects(source).MayRunVerb() && returnsError(call) && !h.IsLookup(source) && h.passesOnErrors(source) && h.traceHandling(call).isReturned
		})
	})
	for i, param := range fn.Params {
		if flow.IsError(param.Type()) && len(h.findDefiniteFailures(param, fn.Blocks[0], isComparedWithNil(param))) > 0 {
			fact.FailureParams = append(fact.FailureParams, i)
		}
		if flow.IsError(param.Type()) && fact.HasNoEffect && h.mayReturnNil(param) {
			fact.DroppedParams = append(fact.DroppedParams, i)
		}
	}
	fact.StoresFailure = h.storesFailure(fn)
	return fact
}

func isComparedWithNil(v ssa.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		op, ok := use.(*ssa.BinOp)
		return ok && isNilComparison(op)
	})
}

func isNilComparison(op *ssa.BinOp) bool {
	_, operand, ok := flow.SplitComparison(op)
	return ok && operand.IsNil()
}

// hasEffect reports whether instr changes state outside its function, other than telemetry and counters.
func (h *handlingFinder) hasEffect(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Send, *ssa.MapUpdate:
		return true
	case *ssa.Select:
		return slices.ContainsFunc(instr.States, func(state *ssa.SelectState) bool { return state.Dir == types.SendOnly })
	case *ssa.Panic:
		return instr.Pos().IsValid() // a select ends with an implicit panic that is unreachable
	case *ssa.Store:
		_, isLocal := instr.Addr.(*ssa.Alloc)
		_, isCounter := instr.Val.(*ssa.BinOp)
		return !isLocal && !isCounter && !isVariadicElement(instr.Addr)
	case ssa.CallInstruction:
		return slices.ContainsFunc(h.ListCalls(instr.Parent()), func(call *flow.Call) bool { return call.Instr == instr && h.callHasEffect(call) })
	}
	return false
}

func (h *handlingFinder) callHasEffect(call *flow.Call) bool {
	if builtin, ok := call.Instr.Common().Value.(*ssa.Builtin); ok {
		return !slices.Contains([]string{"len", "cap", "min", "max", "print", "println"}, builtin.Name())
	}
	if isTelemetry(call) || h.getFact(call.Callee).HasNoEffect || call.Name == "(error).Error" {
		return false
	}
	switch call.GetPackagePath() {
	case "errors", "strconv", "strings", "context", "sync/atomic", flow.FaultPath:
		return false
	case "fmt":
		return strings.HasPrefix(call.Obj.Name(), "Fprint")
	case "slices":
		return call.Obj.Name() != "Contains"
	case "time", "sync":
		return slices.Contains([]string{"AfterFunc", "Go", "Store", "LoadOrStore"}, call.Obj.Name())
	}
	if call.GetPackagePath() == "net/url" || call.Obj != nil && call.Obj.Name() == "String" {
		return false
	}
	return !slices.Contains([]string{"(*net/http.Request).Context", "(*net/http.Request).PathValue", "(net/http.Header).Get"}, call.Name)
}
