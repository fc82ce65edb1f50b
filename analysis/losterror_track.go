package analysis

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
)

// trackedError is one error value that is followed through a function.
type trackedError struct {
	*lossFinder
	err   ssa.Value
	class errorClass
}

const (
	causeConvertedToText   = "is converted to text"
	causeReplaced          = "is replaced by another error"
	causeMarkedAsRejection = "is marked as a rejection"
)

// describeLoss returns how returning the value of a loses the error, or "" if it does not. The error is known from the block from.
func (e trackedError) describeLoss(a flow.Assignment, from *ssa.BasicBlock, isFailureBlock bool) string {
	v := a.Value
	call := e.FindProducer(v)
	if call != nil {
		for _, i := range e.getCalleeFact(call.Callee).Params[e.class] {
			if e.isWrappedBy(call.GetArg(i)) {
				return "is passed to " + call.String() + ", which returns a different error"
			}
		}
	}
	if e.class == afterWrite && e.isWrappedBy(v) && e.isMarkedAsRejection(v) {
		return causeMarkedAsRejection
	}
	if e.isWrappedBy(v) || e.class != insideVerb && e.isChosenByOutcome(a, from) {
		return ""
	}
	if e.class == afterRead && e.wrapsEarlierError(v) {
		return "" // after a failed lookup, the write's error is the one to return
	}
	if e.class == insideVerb {
		if call == nil || !createsErrorWithoutKind(call) || len(findWrappedOperands(call)) > 0 {
			return ""
		}
	} else if !e.isUnrelatedError(v) {
		return ""
	}
	switch {
	case e.isSourceOf(v):
		return causeConvertedToText
	case isFailureBlock:
		return causeReplaced
	}
	return ""
}

// wrapsEarlierError reports whether v wraps the error of a verb or a port that was called before the tracked error's call.
func (e trackedError) wrapsEarlierError(v ssa.Value) bool {
	producer := e.FindProducer(e.err)
	return producer != nil && slices.ContainsFunc(e.ListCalls(e.err.Parent()), func(earlier *flow.Call) bool {
		err := earlier.FindErrorResult()
		return err != nil && flow.DominatesInstruction(earlier.Instr, producer.Instr) && e.GetEffects(earlier).MayRunVerb() &&
			e.FindFailureBlocks(earlier)[producer.Instr.Block()] && trackedError{e.lossFinder, err, afterWrite}.isWrappedBy(v)
	})
}

func createsErrorWithoutKind(call *flow.Call) bool {
	return call.Name == "errors.New" || call.Name == "fmt.Errorf"
}

// isUnrelatedError reports whether v provably has neither the kind nor the outcome of the tracked error.
func (e trackedError) isUnrelatedError(v ssa.Value) bool {
	if boxed, ok := v.(*ssa.MakeInterface); ok {
		return flow.FindMethod(boxed.X.Type(), "Outcome") == nil
	}
	if flow.GetGlobal(v) != nil || e.getProducerFact(v).CreatesError {
		return true
	}
	switch call := e.FindProducer(v); {
	case call == nil || call.Name == flow.FaultPath+".InDoubt":
		return false
	case call.Name == withOutcomeName:
		return isNotApplied(call.Args[1])
	case createsErrorWithoutKind(call) || call.GetPackagePath() == flow.FaultPath || call.Name == "errors.Join" || call.Name == "errors.Unwrap":
		return true
	case call.Name == "(context.Context).Err" || call.Name == "context.Cause":
		return e.class == afterWrite && !followsSelect(call.Instr)
	default:
		// The NotApplied outcome of a failed lookup describes the lookup, not the write.
		return e.class == afterWrite && call.FindContextArg() != nil && onlyReads.matchesVerbs(e.ResolveVerbs(e.GetEffects(call)))
	}
}

// followsSelect reports whether instr is in or after a select, where a context's error ends a wait and replaces no other error.
func followsSelect(instr ssa.Instruction) bool {
	return slices.ContainsFunc(slices.Collect(flow.FilterInstructions[*ssa.Select](instr.Parent())), func(s *ssa.Select) bool {
		return flow.DominatesInstruction(s, instr)
	})
}

// isWrappedBy reports whether the error may be in v's chain.
func (e trackedError) isWrappedBy(v ssa.Value) bool {
	seen := map[ssa.Value]bool{}
	var wrapsError func(ssa.Value) bool
	wrapsError = func(v ssa.Value) bool {
		return slices.ContainsFunc(e.FindSources(v), func(source ssa.Value) bool {
			if source == e.err || seen[source] {
				return source == e.err
			}
			seen[source] = true
			call := e.FindProducer(source)
			switch {
			case call != nil && call.Name == "fmt.Errorf":
				return slices.ContainsFunc(findWrappedOperands(call), wrapsError)
			case call != nil && (call.Name == "errors.Unwrap" || endsChain(source.Type())):
				return false
			case call != nil:
				return slices.ContainsFunc(call.Args, func(arg ssa.Value) bool { return !flow.IsBasicType(arg.Type(), types.IsConstType) && wrapsError(arg) })
			case flow.FindMethod(source.Type(), "Unwrap") != nil:
				return slices.ContainsFunc(listFieldValues(source), wrapsError)
			}
			return slices.ContainsFunc(flow.ListVariadicArgs(source), wrapsError)
		})
	}
	return wrapsError(v)
}

// endsChain reports whether t is a concrete error type that neither wraps an error nor has an outcome.
func endsChain(t types.Type) bool {
	return !types.IsInterface(t) && flow.ImplementsError(t) && flow.FindMethod(t, "Unwrap") == nil && flow.FindMethod(t, "Outcome") == nil
}

// listFieldValues returns the field values of a composite literal.
func listFieldValues(literal ssa.Value) []ssa.Value {
	if load, ok := literal.(*ssa.UnOp); ok {
		literal = load.X
	}
	if _, ok := literal.(*ssa.Alloc); !ok {
		return nil
	}
	var values []ssa.Value
	for store := range flow.FilterInstructions[*ssa.Store](literal.Parent()) {
		if field, ok := store.Addr.(*ssa.FieldAddr); ok && field.X == literal {
			values = append(values, store.Val)
		}
	}
	return values
}

// isSourceOf reports whether v is derived from the error or from its text.
func (e trackedError) isSourceOf(v ssa.Value) bool {
	seen := map[ssa.Value]bool{}
	var derivesFromError func(ssa.Value) bool
	derivesFromError = func(v ssa.Value) bool {
		return slices.ContainsFunc(e.FindSources(v), func(source ssa.Value) bool {
			if source == e.err || seen[source] {
				return source == e.err
			}
			seen[source] = true
			parts := slices.Concat(flow.ListVariadicArgs(source), listFieldValues(source))
			if call := e.FindProducer(source); call != nil && call.FindContextArg() == nil {
				parts = call.Args
			} else if op, ok := source.(*ssa.BinOp); ok && !isSuccessFlag(op) {
				parts = []ssa.Value{op.X, op.Y}
			}
			return slices.ContainsFunc(parts, derivesFromError)
		})
	}
	return derivesFromError(v)
}

// isReturned reports whether one of blocks returns the error.
func (e trackedError) isReturned(blocks map[*ssa.BasicBlock]bool) bool {
	for ret := range flow.FilterInstructions[*ssa.Return](e.err.Parent()) {
		if blocks[ret.Block()] && slices.ContainsFunc(ret.Results, e.isWrappedBy) {
			return true
		}
	}
	return false
}

// isStored reports whether v is stored in a variable, field, slice or map, or sent on a channel.
func isStored(v ssa.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		switch use.(type) {
		case *ssa.Store, *ssa.Send, *ssa.MapUpdate:
			return true
		}
		return false
	})
}
