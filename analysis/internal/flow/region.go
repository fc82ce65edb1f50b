package flow

import (
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Edge is an edge of a function's control-flow graph.
type Edge struct{ From, To *ssa.BasicBlock }

// Region is a part of a function's control-flow graph.
type Region struct {
	Blocks map[*ssa.BasicBlock]bool
	Edges  map[Edge]bool
}

// FindRegion returns the blocks and edges that one of paths reaches, including its first block.
func (p *Program) FindRegion(paths ...Path) Region {
	r := Region{map[*ssa.BasicBlock]bool{}, map[Edge]bool{}}
	for _, path := range paths {
		skipEdge := path.SkipEdge
		path.SkipEdge = func(b *ssa.BasicBlock, successor int) bool {
			if skipEdge != nil && skipEdge(b, successor) {
				return true
			}
			r.Edges[Edge{b, b.Succs[successor]}] = true
			return false
		}
		r.Blocks[path.From] = true
		maps.Copy(r.Blocks, p.FindReachableBlocks(path))
	}
	return r
}

// SubtractRegion returns the part of r that is not in other.
func (r Region) SubtractRegion(other Region) Region {
	r = Region{maps.Clone(r.Blocks), maps.Clone(r.Edges)}
	maps.DeleteFunc(r.Blocks, func(b *ssa.BasicBlock, _ bool) bool { return other.Blocks[b] })
	maps.DeleteFunc(r.Edges, func(e Edge, _ bool) bool { return other.Edges[e] })
	return r
}

// EntersBlock reports whether an edge of r leads to b.
func (r Region) EntersBlock(b *ssa.BasicBlock) bool {
	return slices.ContainsFunc(b.Preds, func(from *ssa.BasicBlock) bool { return r.Edges[Edge{from, b}] })
}

// ContainsAssignment reports whether a is in r.
func (r Region) ContainsAssignment(a Assignment) bool {
	if a.Successor != nil {
		return r.Edges[Edge{a.Block, a.Successor}]
	}
	return r.Blocks[a.Block]
}

// ListPhiInputs returns the values that reach v over the edges of r, or v if it is not a phi node.
func (r Region) ListPhiInputs(v ssa.Value) []ssa.Value {
	values := []ssa.Value{v}
	for i := 0; i < len(values); i++ {
		if phi, ok := values[i].(*ssa.Phi); ok {
			for _, a := range ListPhiAssignments(phi) {
				if r.ContainsAssignment(a) && !slices.Contains(values, a.Value) {
					values = append(values, a.Value)
				}
			}
		}
	}
	return slices.DeleteFunc(values, func(v ssa.Value) bool { _, isPhi := v.(*ssa.Phi); return isPhi })
}

// ListPhiAssignments returns the assignment on each incoming edge of phi.
func ListPhiAssignments(phi *ssa.Phi) (assignments []Assignment) {
	for i, edge := range phi.Edges {
		assignments = append(assignments, Assignment{Value: edge, Block: phi.Block().Preds[i], Successor: phi.Block(), Pos: edge.Pos()})
	}
	return assignments
}

// GetCondition returns the condition of the branch that ends b, or nil.
func GetCondition(b *ssa.BasicBlock) ssa.Value {
	if branch, ok := b.Instrs[len(b.Instrs)-1].(*ssa.If); ok {
		return branch.Cond
	}
	return nil
}

// DominatesInstruction reports whether every path to second runs first before it.
func DominatesInstruction(first, second ssa.Instruction) bool {
	if b := first.Block(); b == second.Block() {
		return slices.Index(b.Instrs, first) < slices.Index(b.Instrs, second)
	}
	return first.Parent() == second.Parent() && first.Block().Dominates(second.Block())
}
