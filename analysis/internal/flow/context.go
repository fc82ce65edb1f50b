package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// The markers of a context are the names of the outguard functions that derived it.
const (
	freshMarker   = "Fresh"
	resumedMarker = "Resumed"
)

// FindRootContexts follows ctx back through its parent contexts. It returns the
// roots, and the markers that the chain adds.
func (p *Program) FindRootContexts(ctx ssa.Value) (roots []ssa.Value, markers []string) {
	seen := map[ssa.Value]bool{}
	var visit func(ssa.Value)
	visit = func(ctx ssa.Value) {
		for _, v := range p.FindSources(ctx) {
			if seen[v] {
				continue
			}
			seen[v] = true
			c := p.FindProducer(v)
			switch {
			case c == nil || c.FindContextArg() == nil:
				roots = append(roots, v)
			case c.Name == RuntimePath+".Within":
				visit(c.Args[1])
			default:
				markers = mergeSorted(markers, p.GetSummary(c.Callee).ContextMarkers)
				visit(c.FindContextArg())
			}
		}
	}
	visit(ctx)
	return roots, markers
}

// IsFresh reports whether the context of c is derived from outguard.Fresh.
func (p *Program) IsFresh(c *Call) bool { return p.hasMarker(c.FindContextArg(), freshMarker, 0) }

// IsResumed reports whether c runs its verbs on a context that is derived from outguard.Resumed.
func (p *Program) IsResumed(c *Call) bool {
	return p.GetSummary(c.Callee).ResumesWrites || p.hasMarker(c.FindContextArg(), resumedMarker, 0)
}

// hasMarker reports whether ctx gets marker in its function, or in each of that function's callers in this package.
func (p *Program) hasMarker(ctx ssa.Value, marker string, depth int) bool {
	if ctx == nil || depth > maxDepth {
		return false
	}
	roots, markers := p.FindRootContexts(ctx)
	return slices.Contains(markers, marker) || len(roots) > 0 && !slices.ContainsFunc(roots, func(root ssa.Value) bool {
		param, ok := root.(*ssa.Parameter)
		if !ok {
			return true
		}
		args := p.listArguments(param)
		return len(args) == 0 || slices.ContainsFunc(args, func(arg ssa.Value) bool { return !p.hasMarker(arg, marker, depth+1) })
	})
}

// summarizeContexts records in s the context that fn returns, and whether fn resumes its writes.
func (p *Program) summarizeContexts(fn *ssa.Function, s *Summary) {
	if results := ListResults(fn, 0); len(results) > 0 && IsContext(results[0].Type()) {
		s.ReturnsNewContext = true
		for _, result := range results {
			roots, markers := p.FindRootContexts(result)
			s.ContextMarkers = mergeSorted(s.ContextMarkers, markers)
			s.ReturnsNewContext = s.ReturnsNewContext && !slices.ContainsFunc(roots, func(root ssa.Value) bool {
				c := p.FindProducer(root)
				return c == nil || c.GetPackagePath() != "context"
			})
		}
	}
	var isResumed, hasOtherWrite bool
	for _, c := range p.ListCalls(fn) {
		e := p.GetEffects(c)
		if !e.MayRunVerb() || c.FindContextArg() == nil {
			continue
		}
		if _, markers := p.FindRootContexts(c.FindContextArg()); slices.Contains(markers, resumedMarker) || p.GetSummary(c.Callee).ResumesWrites {
			isResumed = true
		} else if p.ResolveVerbs(e)&Write != 0 {
			hasOtherWrite = true
		}
	}
	s.ResumesWrites = isResumed && !hasOtherWrite
}

// FindDetachedCalls returns the calls in fn that may run a verb on a context that
// is not derived from one of fn's parameters.
func (p *Program) FindDetachedCalls(fn *ssa.Function) []*Call {
	return slices.DeleteFunc(p.ListCalls(ListFuncTree(fn)...), func(c *Call) bool {
		if EnclosesFunc(fn, c.Body) || !p.GetEffects(c).MayRunVerb() {
			return true
		}
		return !p.GetSummary(c.Callee).Detached && (c.FindContextArg() == nil || !p.IsDetachedContext(c.FindContextArg(), fn))
	})
}

// IsDetachedContext reports whether ctx may be derived from a context that is not a parameter of fn.
func (p *Program) IsDetachedContext(ctx ssa.Value, fn *ssa.Function) bool {
	roots, _ := p.FindRootContexts(ctx)
	return slices.ContainsFunc(roots, func(root ssa.Value) bool {
		if _, isParam := root.(*ssa.Parameter); isParam {
			return !EnclosesFunc(fn, root.Parent())
		}
		c := p.FindProducer(root)
		return c != nil && (c.GetPackagePath() == "context" || !EnclosesFunc(fn, root.Parent()) || p.GetSummary(c.Callee).ReturnsNewContext)
	})
}
