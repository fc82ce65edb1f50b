package analysis

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

// errorClass identifies where an error comes from, which determines when it may be replaced.
type errorClass uint8

const (
	// insideVerb is the error of a request inside a verb. The verb restores its
	// outcome, so any error that has a kind may replace it.
	insideVerb errorClass = iota
	// afterRead is the error of a read, which may be replaced after it is inspected.
	afterRead
	// afterWrite is the error of a write, which may be replaced only if it is a rejection.
	afterWrite
)

// lostParamsFact lists, for each errorClass, the error parameters that a function loses.
type lostParamsFact struct {
	Params [afterWrite + 1][]int
	// CreatesError is true if the function always returns a new error or a sentinel, and CreatesRejection if that is always a rejection.
	CreatesError, CreatesRejection bool
}

func (*lostParamsFact) AFact() {}

var lostErrorAnalyzer = func() *analysis.Analyzer {
	a := newAnalyzer("losterror", "report an error that loses its kind or its outcome", func(c *check) {
		l := &lossFinder{c, map[*ssa.Function]*lostParamsFact{}}
		for _, fn := range c.Funcs {
			if obj, ok := fn.Object().(*types.Func); ok && obj.Exported() && (len(l.analyzeFunc(fn).Params[afterWrite]) > 0 || l.analyzeFunc(fn).CreatesError) {
				c.pass.ExportObjectFact(obj, l.analyzeFunc(fn))
			}
			for _, call := range c.ListCalls(fn) {
				for _, source := range l.findErrorSources(call) {
					l.checkCall(call, l.GetEffects(source))
				}
			}
		}
	})
	a.FactTypes = []analysis.Fact{new(lostParamsFact)}
	return a
}()

type lossFinder struct {
	*check
	factsByFunc map[*ssa.Function]*lostParamsFact
}

// loss is a position at which an error loses its kind or outcome.
type loss struct {
	pos   token.Pos
	cause string
	fixes []analysis.SuggestedFix
}

const errgroupMethodPrefix = "(*golang.org/x/sync/errgroup.Group)."

// findErrorSources returns the calls whose error call returns: call itself, or for errgroup's Wait, the group's Go calls.
func (l *lossFinder) findErrorSources(call *flow.Call) []*flow.Call {
	if call.Name != errgroupMethodPrefix+"Wait" {
		return []*flow.Call{call}
	}
	return slices.DeleteFunc(l.ListCalls(flow.ListFuncTree(call.Instr.Parent())...), func(goCall *flow.Call) bool {
		return goCall.Name != errgroupMethodPrefix+"Go" || !slices.Equal(l.FindSources(goCall.Args[0]), l.FindSources(call.Args[0]))
	})
}

func (l *lossFinder) checkCall(call *flow.Call, e flow.Effects) {
	if call.FindErrorResult() == nil || !e.MayRunVerb() {
		return
	}
	reportLosses := func(class errorClass, cond verbCondition, lostAttributes, suggestedFix string) {
		var losses []loss
		for _, site := range l.ListErrorSites(call) {
			losses = append(losses, l.findLosses(site.Err, site.Block, class, l.FindErrorBlocks(site))...)
		}
		for _, found := range losses {
			if found.cause == causeMarkedAsRejection {
				l.reportIfMatched(e, cond, found.pos, newDefiniteFailureFinding(call, "a rejection"))
				continue
			}
			l.reportIfMatched(e, cond, found.pos, newFinding(rules.RetryByKind, "the error of "+call.String()+" "+found.cause+", and loses its "+lostAttributes, suggestedFix), found.fixes...)
		}
	}
	if l.isInsideVerb(call.Instr.Parent()) {
		reportLosses(insideVerb, anyVerb, "kind", "wrap it with %w, or return an error that has a kind")
		return
	}
	reportLosses(afterRead, onlyReads, "kind", "wrap it with %w")
	reportLosses(afterWrite, anyWrite, "kind and outcome", "wrap it with %w, and replace it only inside the verb or when fault.OutcomeOf returns NotApplied")
}

func (l *lossFinder) isInsideVerb(fn *ssa.Function) bool {
	return fn != nil && (l.GetVerb(fn) != 0 || !l.RunsOutsideVerb(fn) && fn.Parent() == nil || l.isInsideVerb(fn.Parent()))
}

func (l *lossFinder) analyzeFunc(fn *ssa.Function) *lostParamsFact {
	if cached := l.factsByFunc[fn]; cached != nil {
		return cached
	}
	fact := new(lostParamsFact)
	l.factsByFunc[fn] = fact
	returnsError := slices.ContainsFunc(slices.Collect(fn.Signature.Results().Variables()), func(v *types.Var) bool { return flow.IsError(v.Type()) })
	for i, param := range fn.Params {
		for class := range afterWrite + 1 {
			if returnsError && flow.IsError(param.Type()) && len(l.findLosses(param, fn.Blocks[0], class, nil)) > 0 ||
				isErrorPointer(param.Type()) && len(trackedError{l, param, class}.findOverwrites(param)) > 0 {
				fact.Params[class] = append(fact.Params[class], i)
			}
		}
	}
	if results := flow.ListResults(fn, 0); returnsError && len(results) > 0 && isConstructor(fn) {
		e := trackedError{l, nil, afterRead}
		fact.CreatesError = !slices.ContainsFunc(results, func(result ssa.Value) bool {
			return slices.ContainsFunc(e.listChain(result), func(v ssa.Value) bool { return !e.isUnrelatedError(v) })
		})
		fact.CreatesRejection = fact.CreatesError && !slices.ContainsFunc(results, func(v ssa.Value) bool { return !e.isMarkedAsRejection(v) })
	}
	return fact
}

// isConstructor reports whether fn has one result, and has no access to a context or to its caller's error.
func isConstructor(fn *ssa.Function) bool {
	return fn.Parent() == nil && fn.Signature.Results().Len() == 1 && !flow.HasParam(fn.Signature, flow.IsContext) && !flow.HasParam(fn.Signature, flow.ImplementsError)
}

// getProducerFact returns the fact of the function that returns v.
func (l *lossFinder) getProducerFact(v ssa.Value) *lostParamsFact {
	if call := l.FindProducer(v); call != nil && !call.Instr.Common().IsInvoke() && call.Name != "" {
		return l.getCalleeFact(call.Callee)
	}
	return new(lostParamsFact)
}

func (l *lossFinder) getCalleeFact(callee flow.Callee) *lostParamsFact {
	if callee.Body != nil {
		return l.analyzeFunc(callee.Body)
	}
	fact := new(lostParamsFact)
	if callee.Obj != nil {
		l.pass.ImportObjectFact(callee.Obj, fact)
	}
	return fact
}

// findLosses returns the positions at which err is lost. Another error counts as
// a replacement only in failureBlocks, or in any block if failureBlocks is nil.
func (l *lossFinder) findLosses(err ssa.Value, from *ssa.BasicBlock, class errorClass, failureBlocks map[*ssa.BasicBlock]bool) []loss {
	e := trackedError{l, err, class}
	region := e.findRegion(from)
	blocks := region.Blocks
	var found []loss
	var stored []trackedError
	for _, call := range l.ListCalls(from.Parent()) {
		if _, isDeferred := call.Instr.(*ssa.Defer); isDeferred && e.isReturned(blocks) {
			found = append(found, e.findDeferredLosses(call)...)
		}
		// The error's text may also be appended to a list.
		if v := call.Instr.Value(); v != nil && blocks[v.Block()] && class != insideVerb && createsErrorWithoutKind(call) && isStored(v) {
			a := flow.Assignment{Value: v, Block: v.Block()}
			if cause := e.describeLoss(a, from, false); cause != "" {
				found, stored = append(found, l.newLoss(a, cause, e)), append(stored, trackedError{l, v, class})
			}
		}
	}
	for _, result := range listReturnedValues(from.Parent()) {
		if !blocks[result.Block] || !flow.IsError(result.Value.Type()) {
			continue
		}
		for _, a := range l.traceAssignments(result) {
			if slices.ContainsFunc(stored, func(text trackedError) bool { return text.isWrappedBy(a.Value) }) {
				continue // it is reported where it is created
			}
			if cause := e.describeLoss(a, from, failureBlocks == nil || failureBlocks[a.Block]); cause != "" && region.ContainsAssignment(a) {
				found = append(found, l.newLoss(a, cause, e))
			}
		}
	}
	return found
}

// listReturnedValues returns the results of fn. The body of a range over an iterator returns by assigning its enclosing function's variables.
func listReturnedValues(fn *ssa.Function) (results []flow.Assignment) {
	for instr := range flow.FilterInstructions[ssa.Instruction](fn) {
		switch instr := instr.(type) {
		case *ssa.Return:
			for _, v := range instr.Results {
				results = append(results, flow.Assignment{Value: v, Block: instr.Block(), Pos: instr.Pos()})
			}
		case *ssa.Store:
			if _, isCaptured := instr.Addr.(*ssa.FreeVar); isCaptured && fn.Synthetic != "" {
				results = append(results, flow.Assignment{Value: instr.Val, Block: instr.Block(), Pos: instr.Pos()})
			}
		}
	}
	return results
}

func (l *lossFinder) newLoss(a flow.Assignment, cause string, e trackedError) loss {
	if call := l.FindProducer(a.Value); call != nil {
		return loss{call.Pos(), cause, e.suggestWrapVerb(call)}
	}
	return loss{pos: a.Pos, cause: cause}
}

// traceAssignments follows a variable back to the values that were assigned to it.
func (l *lossFinder) traceAssignments(last flow.Assignment) []flow.Assignment {
	var assignments []flow.Assignment
	seen := map[ssa.Value]bool{}
	var visit func(flow.Assignment)
	visit = func(a flow.Assignment) {
		var predecessors []flow.Assignment
		if flow.GetGlobal(a.Value) == nil {
			predecessors, _ = l.FindAssignments(a.Value)
		}
		if len(predecessors) == 0 {
			assignments = append(assignments, a)
		} else if !seen[a.Value] {
			seen[a.Value] = true
			for _, e := range predecessors {
				if !e.Pos.IsValid() {
					e.Pos = a.Pos
				}
				visit(e)
			}
		}
	}
	visit(last)
	return assignments
}
