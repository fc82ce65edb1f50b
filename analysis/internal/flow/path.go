package flow

import (
	"go/constant"
	"go/token"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/fault"
)

// Path is a reachability query that assumes Err is non-nil if Failed is true, and nil otherwise.
type Path struct {
	From   *ssa.BasicBlock
	Err    ssa.Value // nil if the query assumes nothing
	Failed bool
	// Via, if not nil, must be entered before any block counts as reached.
	Via *ssa.BasicBlock
	// SkipEdge, if not nil, excludes the edge from a block to its successor at that index.
	SkipEdge func(from *ssa.BasicBlock, successor int) bool
	// Evaluate, if not nil, decides the conditions that depend on further assumptions.
	Evaluate func(cond ssa.Value) (isTrue, isKnown bool)
}

// FindReachableBlocks returns the blocks that are reachable under the assumptions of path.
func (p *Program) FindReachableBlocks(path Path) map[*ssa.BasicBlock]bool {
	type edge struct {
		from, to  *ssa.BasicBlock
		passedVia bool
		flags     int
	}
	reached, seen := map[*ssa.BasicBlock]bool{}, map[edge]bool{}
	var visitSuccessors func(b *ssa.BasicBlock, passedVia bool, flags map[ssa.Value]bool)
	visitSuccessors = func(b *ssa.BasicBlock, passedVia bool, flags map[ssa.Value]bool) {
		for i, next := range b.Succs {
			if branch, ok := b.Instrs[len(b.Instrs)-1].(*ssa.If); ok {
				if isTrue, isKnown := p.evaluateCondition(branch.Cond, path, flags); isKnown && isTrue != (i == 0) {
					continue
				}
			}
			e := edge{b, next, passedVia || next == path.Via, len(flags)}
			if seen[e] || path.SkipEdge != nil && path.SkipEdge(b, i) {
				continue
			}
			seen[e] = true
			if e.passedVia {
				reached[next] = true
			}
			if next != path.From || !e.passedVia {
				visitSuccessors(next, e.passedVia, p.propagateFlags(b, next, path, flags))
			}
		}
	}
	visitSuccessors(path.From, path.Via == nil, nil)
	return reached
}

// propagateFlags returns the boolean variables whose value is known on the edge between from and to.
func (p *Program) propagateFlags(from, to *ssa.BasicBlock, path Path, flags map[ssa.Value]bool) map[ssa.Value]bool {
	next := map[ssa.Value]bool{}
	maps.Copy(next, flags)
	for _, instr := range to.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		delete(next, phi)
		if isTrue, isKnown := p.evaluateCondition(phi.Edges[slices.Index(to.Preds, from)], path, flags); isKnown {
			next[phi] = isTrue
		}
	}
	return next
}

func (p *Program) evaluateCondition(cond ssa.Value, path Path, flags map[ssa.Value]bool) (isTrue, isKnown bool) {
	if path.Evaluate != nil {
		if isTrue, isKnown = path.Evaluate(cond); isKnown {
			return isTrue, true
		}
	}
	switch cond := cond.(type) {
	case *ssa.Const:
		if cond.Value != nil && cond.Value.Kind() == constant.Bool {
			return constant.BoolVal(cond.Value), true
		}
	case *ssa.Phi:
		isTrue, isKnown = flags[cond]
		return isTrue, isKnown
	case *ssa.UnOp:
		if cond.Op == token.NOT {
			isTrue, isKnown = p.evaluateCondition(cond.X, path, flags)
			return !isTrue, isKnown
		}
	case *ssa.BinOp:
		if v, operand, ok := SplitComparison(cond); ok && p.IsSameError(v, path.Err) {
			return (cond.Op == token.NEQ) == path.Failed, true
		} else if ok && !path.Failed && p.FindErrorCheck(v, path.Err) != nil {
			// A nil error has no kind, and code that compares an outcome with Applied tests for a success.
			isEqual := operand.IsNil() || IsNamedType(v.Type(), FaultPath, "Outcome") && operand.Uint64() == uint64(fault.Applied)
			return isEqual == (cond.Op == token.EQL), true
		}
	case *ssa.Call, *ssa.Extract:
		if c := p.FindErrorCheck(cond, path.Err); c != nil && !path.Failed {
			return p.evaluatePredicateOnNil(c, path.Err), true
		}
	}
	return false, false
}

// evaluatePredicateOnNil returns the result of the error predicate c for a nil err.
// It is false unless the predicate's body starts with a nil check that returns true.
func (p *Program) evaluatePredicateOnNil(c *Call, err ssa.Value) bool {
	i := slices.IndexFunc(c.Args, func(arg ssa.Value) bool { return p.IsSameError(arg, err) })
	if c.Body == nil || c.isFactory {
		return false
	}
	entry := c.Body.Blocks[0]
	branch, ok := entry.Instrs[len(entry.Instrs)-1].(*ssa.If)
	if !ok {
		return false
	}
	comparison, ok := branch.Cond.(*ssa.BinOp)
	if !ok || comparison.Op != token.EQL || comparison.X != c.Body.Params[i] {
		return false
	}
	nilBlock := entry.Succs[0]
	ret, ok := nilBlock.Instrs[len(nilBlock.Instrs)-1].(*ssa.Return)
	if !ok {
		return false
	}
	result := ret.Results[len(ret.Results)-1]
	if phi, ok := result.(*ssa.Phi); ok && phi.Block() == nilBlock {
		result = phi.Edges[slices.Index(nilBlock.Preds, entry)]
	}
	isTrue, _ := p.evaluateCondition(result, Path{}, nil)
	return isTrue
}

// SplitComparison returns the operands of an == or != comparison with a constant.
func SplitComparison(op *ssa.BinOp) (v ssa.Value, operand *ssa.Const, ok bool) {
	if op.Op != token.EQL && op.Op != token.NEQ {
		return nil, nil, false
	}
	if operand, ok = op.X.(*ssa.Const); ok {
		return op.Y, operand, true
	}
	operand, ok = op.Y.(*ssa.Const)
	return op.X, operand, ok
}

// FindErrorCheck returns the call that produces v if err is one of its arguments, or nil.
func (p *Program) FindErrorCheck(v, err ssa.Value) *Call {
	c := p.FindProducer(v)
	if c != nil && c.Name == isRejectionName {
		return p.FindErrorCheck(c.Args[0], err)
	}
	if c == nil || !slices.ContainsFunc(c.Args, func(arg ssa.Value) bool { return p.IsSameError(arg, err) }) {
		return nil
	}
	return c
}

// IsSameError reports whether v may be err, or the result of passing err to a function that takes no context.
func (p *Program) IsSameError(v, err ssa.Value) bool {
	if err == nil || !IsError(v.Type()) {
		return false
	}
	return slices.ContainsFunc(p.FindSources(v), func(source ssa.Value) bool {
		c := p.FindProducer(source)
		return source == err || c != nil && c.FindContextArg() == nil &&
			slices.ContainsFunc(c.Args, func(arg ssa.Value) bool { return IsError(arg.Type()) && slices.Contains(p.FindSources(arg), err) })
	})
}

// FindFailureBlocks returns the blocks that run after c only if c has failed.
func (p *Program) FindFailureBlocks(c *Call) map[*ssa.BasicBlock]bool {
	return p.FindErrorBlocks(ErrorSite{c.FindErrorResult(), c.Instr.Block()})
}

// FindErrorBlocks returns the blocks that run after site only if its error is not nil.
func (p *Program) FindErrorBlocks(site ErrorSite) map[*ssa.BasicBlock]bool {
	path := Path{From: site.Block, Err: site.Err}
	afterSuccess := p.FindReachableBlocks(path)
	path.Failed = true
	blocks := p.FindReachableBlocks(path)
	maps.DeleteFunc(blocks, func(b *ssa.BasicBlock, _ bool) bool { return afterSuccess[b] })
	return blocks
}
