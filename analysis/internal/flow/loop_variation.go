package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// traceLoopVariation traces how values, inputs of c, differ between iterations of l. The
// trace is Opaque for a different item, and has a VaryingSource for a different number or time.
func (p *Program) traceLoopVariation(c *Call, l *loop, values []ssa.Value) Trace {
	fn := c.Instr.Parent()
	scope := func(instr ssa.Instruction) bool {
		return l.blocks[instr.Block()] || instr.Parent() != fn && EnclosesFunc(fn, instr.Parent())
	}
	t := &tracer{scope: scope}
	t.intercept = func(v ssa.Value) bool {
		if slices.Contains(l.invariants, v) {
			return true
		}
		isLoopVar, isItem := l.classifyLoopValue(v, fn)
		switch v.(type) {
		case *ssa.IndexAddr, *ssa.Index, *ssa.Lookup, *ssa.Slice:
			indexTracer := &tracer{Program: p, scope: scope, tracedCall: c.Instr}
			indexTracer.intercept = func(v ssa.Value) bool {
				isLoopVar, _ := l.classifyLoopValue(v, fn)
				isItem = isItem || isLoopVar && !slices.Contains(l.invariants, v)
				return isLoopVar
			}
			for _, operand := range v.(ssa.Instruction).Operands(nil) {
				if _, isList := (*operand).(*ssa.Alloc); !isList {
					indexTracer.walkValue(*operand, nil, nil)
				}
			}
			isItem = isItem || indexTracer.VaryingSource == counterSource
		}
		if isLoopVar {
			t.VaryingSource = counterSource
		}
		isDuration := IsNamedType(v.Type(), "time", "Duration")
		t.Opaque = t.Opaque || isItem && !isDuration
		return isItem || isDuration
	}
	return p.traceCall(c, t, values)
}

// classifyLoopValue reports whether v is a loop variable of l, and whether it is the next item.
func (l *loop) classifyLoopValue(v ssa.Value, fn *ssa.Function) (isLoopVar, isItem bool) {
	switch v := v.(type) {
	case *ssa.Phi:
		return v.Block() == l.header, false
	case *ssa.Next:
		return false, !l.blocks[v.Iter.(ssa.Instruction).Block()]
	case *ssa.Parameter:
		isVar := l.header == nil && v.Parent() == fn
		return isVar, isVar && !isAttemptNumber(v)
	}
	return false, false
}

var attemptNamePattern = regexp.MustCompile(`(?i:attempt|retry|retries|backoff)|\btr(y|ies)\b`)

// isAttemptNumber reports whether v, the variable of a range over an iterator, is an int that
// counts attempts. Only its name or the iterator's distinguishes it from an item, such as an id.
func isAttemptNumber(v *ssa.Parameter) bool {
	loop, ok := v.Parent().Syntax().(*ast.RangeStmt)
	return ok && loop.Key != nil && types.Identical(v.Type(), types.Typ[types.Int]) &&
		attemptNamePattern.MatchString(types.ExprString(loop.Key)+" "+types.ExprString(loop.X))
}

// keepsItemAfterFailure reports whether l, a loop over items, does not advance to the next item after c fails.
func (p *Program) keepsItemAfterFailure(c *Call, l *loop) bool {
	if l.header == nil || c.FindErrorResult() == nil || !p.reachesNextIteration(c, l, true) || !p.traceLoopVariation(c, l, c.listInputs()).Opaque {
		return false
	}
	findIteration := func(failed bool) Region {
		return p.FindRegion(Path{From: c.Instr.Block(), Err: c.FindErrorResult(), Failed: failed, SkipEdge: func(b *ssa.BasicBlock, i int) bool {
			return !l.blocks[b.Succs[i]] || b == l.header && b != c.Instr.Block()
		}})
	}
	afterFailure, afterSuccess, retried := findIteration(true), findIteration(false), *l
	for _, instr := range l.header.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok && keepsValue(phi, afterFailure) && !keepsValue(phi, afterSuccess) {
			retried.invariants = append(retried.invariants, phi)
		}
	}
	return len(retried.invariants) > 0 && !p.traceLoopVariation(c, &retried, c.listInputs()).Opaque
}

// keepsValue reports whether a path through iteration leaves the loop variable unchanged, as `continue` or `i--` does.
func keepsValue(variable *ssa.Phi, iteration Region) bool {
	var isUnchanged func(v ssa.Value, offset int64, depth int) bool
	isUnchanged = func(v ssa.Value, offset int64, depth int) bool {
		if v == variable && depth > 0 || depth > maxDepth {
			return v == variable && offset == 0
		}
		switch v := v.(type) {
		case *ssa.Phi:
			return slices.ContainsFunc(ListPhiAssignments(v), func(a Assignment) bool {
				return iteration.ContainsAssignment(a) && isUnchanged(a.Value, offset, depth+1)
			})
		case *ssa.BinOp:
			if step, ok := v.Y.(*ssa.Const); ok && step.Value != nil && step.Value.ExactString() == "1" {
				return v.Op == token.ADD && isUnchanged(v.X, offset+1, depth+1) || v.Op == token.SUB && isUnchanged(v.X, offset-1, depth+1)
			}
		}
		return false
	}
	return isUnchanged(variable, 0, 0)
}
