package flow

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// IsLookup reports whether c returns data from a provider or a port, and is not known to write.
func (p *Program) IsLookup(c *Call) bool {
	e := p.GetEffects(c)
	verbs := p.ResolveVerbs(e)
	return e.MayRunVerb() && verbs&Write == 0 && (verbs == Read || c.Instr.Common().Signature().Results().Len() > 1 && !p.loadsOwnRecord(c))
}

// loadsOwnRecord reports whether the code modifies the result of c, which is then the application's record and not a provider's.
func (p *Program) loadsOwnRecord(c *Call) bool {
	var isModified func(v ssa.Value) bool
	isModified = func(v ssa.Value) bool {
		return slices.ContainsFunc(listReferrers(v), func(use ssa.Instruction) bool {
			switch use := use.(type) {
			case *ssa.Extract:
				return use.Index == 0 && isModified(use)
			case *ssa.Store:
				_, isField := v.(*ssa.FieldAddr)
				_, isVariable := use.Addr.(*ssa.Alloc)
				return isField && use.Addr == v || isVariable && use.Val == v && len(p.stores[use.Addr]) == 1 && isModified(use.Addr)
			case *ssa.FieldAddr:
				return isModified(use)
			case *ssa.Call:
				method := p.FindProducer(use)
				return method.hasNamePrefix("Mark", "Set", "Fail", "Decline", "Reject") && method.Obj.Signature().Recv() != nil && method.Args[0] == v
			}
			return false
		})
	}
	return c.Instr.Value() != nil && isModified(c.Instr.Value())
}

// EntersAfterLookup reports whether the edge from b to its successor at that index requires a
// successful lookup. err, which may be nil, is the error of the write.
func (p *Program) EntersAfterLookup(b *ssa.BasicBlock, successor int, err ssa.Value) bool {
	v, nilSuccessor := FindErrorTest(b)
	return v != nil && successor == nilSuccessor && !slices.ContainsFunc(p.FindSources(v), func(source ssa.Value) bool {
		c := p.FindProducer(source)
		return source == err || c == nil || !p.IsLookup(c)
	})
}

// FindErrorTest returns the error that the branch of b compares with nil, and the index of the successor for nil.
func FindErrorTest(b *ssa.BasicBlock) (err ssa.Value, nilSuccessor int) {
	comparison, ok := GetCondition(b).(*ssa.BinOp)
	if !ok {
		return nil, 0
	}
	v, _, ok := SplitComparison(comparison)
	if !ok || !IsError(v.Type()) {
		return nil, 0
	}
	if comparison.Op == token.NEQ {
		return v, 1
	}
	return v, 0
}
