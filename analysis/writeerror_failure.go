package analysis

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

// definiteFailure is a position at which code states that a write was not applied.
type definiteFailure struct {
	pos         token.Pos
	description string
}

func newDefiniteFailureFinding(write *flow.Call, description string) rules.Finding {
	return newFinding(rules.RetryByKind, "the error of "+write.String()+" becomes "+description+", although the write may have been applied",
		"report a definite failure only when fault.OutcomeOf returns NotApplied, and treat every other error as pending")
}

func newTimeoutFailureFinding(write *flow.Call, description string) rules.Finding {
	return newFinding(rules.RetryByKind, "a select stops waiting for "+write.String()+" and reports "+description+", although the write may still be applied",
		"pass the deadline in the write's context and check its error, or treat the write as pending")
}

// findDefiniteFailures returns the definite failures that err may cause without the outcome
// NotApplied. If mayBeNil is true, it ignores the code that also runs after a success.
func (h *handlingFinder) findDefiniteFailures(err ssa.Value, from *ssa.BasicBlock, mayBeNil bool) []definiteFailure {
	e := trackedError{h.lossFinder, err, afterWrite}
	unresolved := h.FindUnresolvedRegion(from, err)
	region := unresolved
	if mayBeNil {
		region = region.SubtractRegion(h.FindRegion(flow.Path{From: from, Err: err}))
	}
	found := h.findFailuresInRegion(from.Parent(), region)
	for _, call := range h.ListCalls(from.Parent()) {
		for _, i := range h.getFact(call.Callee).FailureParams {
			if v := call.Instr.Value(); unresolved.Blocks[call.Instr.Block()] && e.isWrappedBy(call.GetArg(i)) &&
				(v == nil || h.callHasEffect(call) || !h.isUsedOnlyByTelemetry(v)) {
				found = append(found, definiteFailure{call.Pos(), "a definite failure in " + call.String()})
			}
		}
		closure, ok := call.Instr.Common().Value.(*ssa.MakeClosure)
		if _, isDeferred := call.Instr.(*ssa.Defer); isDeferred && ok && call.Obj == nil && slices.ContainsFunc(closure.Bindings, e.isHeldBy) &&
			e.isReturned(unresolved.Blocks) && !slices.ContainsFunc(closure.Bindings, flow.IsFlagPointer) {
			found = append(found, h.findDefiniteFailures(err, call.Body.Blocks[0], true)...)
		} else if isDeferred && ok && call.Obj == nil && call.Instr.Block().Dominates(from) && mayBeNil {
			found = append(found, h.findFailuresInRegion(call.Body, h.FindUnsetFlagRegion(closure, from, unresolved))...)
		}
	}
	return found
}

// findFailuresAfterTimeout returns the definite failures in the code that has stopped waiting for write, which runs in a goroutine.
func (h *handlingFinder) findFailuresAfterTimeout(write *flow.Call) (found []definiteFailure) {
	e := trackedError{h.lossFinder, nil, afterWrite}
	for _, wait := range h.FindAbandonedWaits(write) {
		found = append(found, h.findFailuresInRegion(wait.Func, wait.Region)...)
		for _, result := range listReturnedValues(wait.Func) {
			for _, a := range h.traceAssignments(result) {
				if flow.IsError(a.Value.Type()) && wait.ContainsAssignment(a) && e.isMarkedAsRejection(a.Value) {
					found = append(found, definiteFailure{a.Pos, "a rejection"})
				}
			}
		}
	}
	return found
}

func (h *handlingFinder) findFailuresInRegion(fn *ssa.Function, region flow.Region) (found []definiteFailure) {
	checkValues := func(pos token.Pos, values ...ssa.Value) {
		for _, v := range values {
			if description := describeFailureConstant(v); description != "" {
				found = append(found, definiteFailure{pos, description})
			}
		}
	}
	for instr := range flow.FilterInstructions[ssa.Instruction](fn) {
		if phi, ok := instr.(*ssa.Phi); ok {
			for _, a := range flow.ListPhiAssignments(phi) {
				if region.ContainsAssignment(a) && !h.isUsedOnlyByTelemetry(phi) && !isOverwrittenLater(phi) {
					checkValues(phi.Pos(), a.Value)
				}
			}
		}
		if !region.Blocks[instr.Block()] {
			continue
		}
		switch instr := instr.(type) {
		case *ssa.Return:
			checkValues(instr.Pos(), slices.DeleteFunc(slices.Clone(instr.Results), isZeroConstant)...)
		case *ssa.Send:
			checkValues(instr.Pos(), instr.X)
		case *ssa.MapUpdate:
			_, isNew := instr.Map.(*ssa.MakeMap)
			if !isClassification(instr.Key.Type()) && (!isNew || !h.isUsedOnlyByTelemetry(instr.Map)) {
				checkValues(instr.Pos(), instr.Value)
			}
		case *ssa.Store:
			_, isElement := instr.Addr.(*ssa.IndexAddr)
			isListOfOutcomes := isElement && isClassification(instr.Val.Type())
			if !isVariadicElement(instr.Addr) && !isListOfOutcomes && !isOverwrittenInRegion(instr, region) {
				checkValues(instr.Pos(), instr.Val)
				if name := getFieldName(instr.Addr); namesFailure(name) && instr.Val.String() == "true:bool" {
					found = append(found, definiteFailure{instr.Pos(), "the state " + name})
				}
			}
		}
	}
	for _, call := range h.ListCalls(fn) {
		if !region.Blocks[call.Instr.Block()] || !h.callHasEffect(call) {
			continue
		}
		for _, arg := range call.Args {
			checkValues(call.Pos(), append(flow.ListVariadicArgs(arg), arg)...)
			if name := findFailureEvent(arg); name != "" && call.FindContextArg() != nil {
				found = append(found, definiteFailure{call.Pos(), "the event " + name})
			}
		}
		if h.runsFailureStore(call) || isFailureSetter(call) || call.Name == "net/http.NotFound" {
			found = append(found, definiteFailure{call.Pos(), "a definite failure in " + call.String()})
		}
	}
	return found
}

// storesFailure reports whether fn stores a failed state whenever its calls succeed or, if its name states a failure, may store one.
func (h *handlingFinder) storesFailure(fn *ssa.Function) bool {
	if flow.HasParam(fn.Signature, flow.IsError) {
		return false
	}
	isNamedAsFailure := failureActionPattern.MatchString(fn.Name()) && !uncertainNamePattern.MatchString(fn.Name()) &&
		!conditionalNamePattern.MatchString(fn.Name()) && !flow.HasParam(fn.Signature, isClassification)
	region := h.FindRegion(flow.Path{From: fn.Blocks[0], SkipEdge: func(b *ssa.BasicBlock, successor int) bool {
		if err, nilSuccessor := flow.FindErrorTest(b); err != nil {
			// After a successful lookup, or a write such as a refund, a failed state is accurate.
			producer := h.FindProducer(err)
			return successor != nilSuccessor || h.EntersAfterLookup(b, successor, nil) || producer == nil || h.ResolveVerbs(h.GetEffects(producer)) != 0 || producer.Instr.Common().Signature().Results().Len() == 1
		}
		return flow.GetCondition(b) != nil && !isNamedAsFailure
	}})
	return len(h.findFailuresInRegion(fn, region)) > 0
}

// isClassification reports whether t is the type of an error's outcome or kind.
func isClassification(t types.Type) bool {
	return flow.IsNamedType(t, flow.FaultPath, "Outcome") || flow.IsNamedType(t, flow.FaultPath, "Kind")
}

// runsFailureStore reports whether the callee of call, or a function literal that it receives, stores a failed state.
func (h *handlingFinder) runsFailureStore(call *flow.Call) bool {
	return h.getFact(call.Callee).StoresFailure || slices.ContainsFunc(call.Args, func(arg ssa.Value) bool {
		return slices.ContainsFunc(h.ResolveCallees(arg), func(callee flow.Callee) bool { return callee.Obj == nil && h.getFact(callee).StoresFailure })
	})
}

// isOverwrittenLater reports whether phi is only the default of a later assignment, which may depend on the outcome.
func isOverwrittenLater(phi *ssa.Phi) bool {
	return !slices.ContainsFunc(*phi.Referrers(), func(use ssa.Instruction) bool { _, isPhi := use.(*ssa.Phi); return !isPhi })
}

func isOverwrittenInRegion(store *ssa.Store, region flow.Region) bool {
	for later := range flow.FilterInstructions[*ssa.Store](store.Parent()) {
		isSameVariable := later.Addr == store.Addr || getFieldName(store.Addr) != "" && getFieldName(later.Addr) == getFieldName(store.Addr)
		if isSameVariable && region.Blocks[later.Block()] && flow.DominatesInstruction(store, later) && describeFailureConstant(later.Val) == "" {
			return true
		}
	}
	return false
}

func getFieldName(addr ssa.Value) string {
	if field, ok := addr.(*ssa.FieldAddr); ok && flow.GetField(field) != nil {
		return flow.GetField(field).Name()
	}
	return ""
}
