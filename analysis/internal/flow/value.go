package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// FindSources returns the values that v may hold. It follows variables, the
// package's own fields and globals, and type changes.
func (p *Program) FindSources(v ssa.Value) []ssa.Value {
	var sources []ssa.Value
	seen := map[ssa.Value]bool{}
	var visit func(ssa.Value)
	visit = func(v ssa.Value) {
		if seen[v] {
			return
		}
		seen[v] = true
		switch v := v.(type) {
		case *ssa.ChangeType:
			visit(v.X)
		case *ssa.ChangeInterface:
			visit(v.X)
		case *ssa.MakeInterface:
			visit(v.X)
		default:
			if load, ok := v.(*ssa.UnOp); ok && IsError(v.Type()) {
				if pointer, ok := load.X.(*ssa.Parameter); ok { // a *error parameter stands for its error
					visit(pointer)
					return
				}
			}
			predecessors, isComplete := p.FindAssignments(v)
			for _, e := range predecessors {
				visit(e.Value)
			}
			if !isComplete {
				sources = append(sources, v)
			}
		}
	}
	visit(v)
	return sources
}

// findSourcesThroughSlices is like FindSources, and adds the elements of the slice literals that a source indexes.
func (p *Program) findSourcesThroughSlices(v ssa.Value) []ssa.Value {
	sources := p.FindSources(v)
	for i := 0; i < len(sources); i++ {
		for _, operand := range listSliceOperands(sources[i]) {
			for _, source := range p.FindSources(operand) {
				if !slices.Contains(sources, source) {
					sources = append(sources, source)
				}
			}
		}
	}
	return slices.DeleteFunc(sources, func(source ssa.Value) bool { _, isSlice := source.Type().Underlying().(*types.Slice); return isSlice })
}

// listSliceOperands returns the slice that v indexes, the elements of the literal v, or the arguments of append.
func listSliceOperands(v ssa.Value) []ssa.Value {
	switch v := v.(type) {
	case *ssa.UnOp:
		if element, ok := v.X.(*ssa.IndexAddr); ok {
			return []ssa.Value{element.X}
		}
	case *ssa.Call:
		if builtin, ok := v.Call.Value.(*ssa.Builtin); ok && builtin.Name() == "append" {
			return v.Call.Args
		}
	}
	return ListVariadicArgs(v)
}

// Assignment is a value and the block in which it is assigned to a variable.
type Assignment struct {
	Value ssa.Value
	Block *ssa.BasicBlock
	// Successor is set if the assignment happens only on the edge from Block to it.
	Successor *ssa.BasicBlock
	Pos       token.Pos
}

// FindAssignments returns the assignments to the variable that v reads, and
// whether the list is complete.
func (p *Program) FindAssignments(v ssa.Value) (assignments []Assignment, isComplete bool) {
	if phi, ok := v.(*ssa.Phi); ok {
		return ListPhiAssignments(phi), true
	}
	load, ok := v.(*ssa.UnOp)
	if !ok || load.Op != token.MUL {
		return nil, false
	}
	location := p.getLocation(load.X)
	stores, isExternallyWritable := p.stores[location], false
	switch location := location.(type) {
	case *ssa.Alloc:
		stores = findReachingStores(load, stores)
	case *types.Var:
		isExternallyWritable = location.Exported() || location.Pkg() != p.pkg
	}
	for _, store := range stores {
		assignments = append(assignments, Assignment{Value: store.Val, Block: store.Block(), Pos: store.Pos()})
	}
	return assignments, len(assignments) > 0 && !isExternallyWritable
}

// getLocation returns a map key that identifies the variable, global or field at addr.
func (p *Program) getLocation(addr ssa.Value) any {
	switch addr := addr.(type) {
	case *ssa.FreeVar:
		return p.getLocation(p.bindings[addr])
	case *ssa.Alloc, *ssa.Global:
		return addr
	case *ssa.FieldAddr:
		if f := GetField(addr); f != nil {
			return f.Origin()
		}
	}
	return nil
}

// GetField returns the field whose address addr takes.
func GetField(addr *ssa.FieldAddr) *types.Var {
	if pointer, ok := addr.X.Type().Underlying().(*types.Pointer); ok {
		if s, ok := pointer.Elem().Underlying().(*types.Struct); ok {
			return s.Field(addr.Field)
		}
	}
	return nil
}

// findReachingStores returns the stores that reach load on at least one path without being overwritten.
func findReachingStores(load *ssa.UnOp, stores []*ssa.Store) []*ssa.Store {
	var reachingStores []*ssa.Store
	fromEntry := false
	seen := map[*ssa.BasicBlock]bool{}
	var walkBackward func(b *ssa.BasicBlock, end int)
	walkBackward = func(b *ssa.BasicBlock, end int) {
		for _, instr := range slices.Backward(b.Instrs[:end]) {
			if store, ok := instr.(*ssa.Store); ok && slices.Contains(stores, store) {
				reachingStores = append(reachingStores, store)
				return
			}
		}
		fromEntry = fromEntry || len(b.Preds) == 0
		for _, pred := range b.Preds {
			if !seen[pred] {
				seen[pred] = true
				walkBackward(pred, len(pred.Instrs))
			}
		}
	}
	walkBackward(load.Block(), slices.Index(load.Block().Instrs, ssa.Instruction(load)))
	for _, store := range stores {
		if store.Parent() != load.Parent() && (fromEntry || EnclosesFunc(load.Parent(), store.Parent())) {
			reachingStores = append(reachingStores, store)
		}
	}
	return reachingStores
}

// GetGlobal returns the package-level variable that v reads, or nil.
func GetGlobal(v ssa.Value) types.Object {
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		if g, ok := load.X.(*ssa.Global); ok {
			return g.Object()
		}
	}
	return nil
}

// ListVariadicArgs returns the elements of v, the slice that a call builds for a variadic parameter.
func ListVariadicArgs(v ssa.Value) []ssa.Value {
	slice, ok := v.(*ssa.Slice)
	if !ok {
		return nil
	}
	var values []ssa.Value
	for _, use := range listReferrers(slice.X) {
		if element, ok := use.(*ssa.IndexAddr); ok {
			for _, use := range listReferrers(element) {
				if store, ok := use.(*ssa.Store); ok {
					values = append(values, store.Val)
				}
			}
		}
	}
	return values
}

// ListConstantElements returns the exact values of the elements of list, or nil unless it is one literal of constants.
func (p *Program) ListConstantElements(list ssa.Value) (values []string) {
	sources := p.FindSources(list)
	if len(sources) != 1 {
		return nil
	}
	for _, element := range ListVariadicArgs(sources[0]) {
		literal, ok := element.(*ssa.Const)
		if !ok || literal.Value == nil {
			return nil
		}
		values = append(values, literal.Value.ExactString())
	}
	return values
}

func listReferrers(v ssa.Value) []ssa.Instruction {
	if referrers := v.Referrers(); referrers != nil {
		return *referrers
	}
	return nil
}

// ListConversionSources returns v and the values from which v is derived only by
// type conversion or a change of letter case.
func (p *Program) ListConversionSources(v ssa.Value) []ssa.Value {
	from := []ssa.Value{v}
	for i := 0; i < len(from); i++ {
		for _, predecessors := range p.listConversionOperands(from[i]) {
			if !slices.Contains(from, predecessors) {
				from = append(from, predecessors)
			}
		}
	}
	return from
}

func (p *Program) listConversionOperands(v ssa.Value) (from []ssa.Value) {
	switch v := v.(type) {
	case *ssa.ChangeType, *ssa.Convert, *ssa.MultiConvert, *ssa.MakeInterface:
		return []ssa.Value{*v.(ssa.Instruction).Operands(nil)[0]}
	case *ssa.Call:
		for _, c := range p.calls[v] {
			if formatsSingleValue(c) {
				return ListVariadicArgs(c.Args[len(c.Args)-1])
			}
			for _, i := range p.GetSummary(c.Callee).ConvertedParams {
				from = append(from, c.GetArg(i))
			}
		}
		return from
	}
	predecessors, _ := p.FindAssignments(v)
	for _, e := range predecessors {
		from = append(from, e.Value)
	}
	return from
}

// formatsSingleValue reports whether c formats one value with no additional text.
func formatsSingleValue(c *Call) bool {
	if c.Name == "fmt.Sprintf" {
		format, ok := c.Args[0].(*ssa.Const)
		return ok && slices.Contains([]string{"%s", "%v", "%d"}, constant.StringVal(format.Value))
	}
	return c.Name == "fmt.Sprint" && len(ListVariadicArgs(c.Args[0])) == 1
}
