package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// GetVerb returns the verb that runs fn as its callback, or whose context type fn takes.
func (p *Program) GetVerb(fn *ssa.Function) Verb { return p.callbackVerbs[fn] }

// RunsOutsideVerb reports whether fn may run outside every verb's callback. A
// fallback always does.
func (p *Program) RunsOutsideVerb(fn *ssa.Function) bool { return p.outsideVerb[fn] }

// FindCallbacks returns the functions that c runs under one of verbs.
func (p *Program) FindCallbacks(c *Call, verbs Verb) []*ssa.Function {
	var callbacks []*ssa.Function
	for _, callback := range p.GetSummary(c.Callee).Callbacks {
		for _, callee := range p.ResolveCallees(c.GetArg(callback.ParamIndex)) {
			switch {
			case callback.Verb&verbs == 0 || callee.Body == nil:
			case callee.isFactory:
				callbacks = append(callbacks, callee.Body.AnonFuncs...)
			default:
				callbacks = append(callbacks, callee.Body)
			}
		}
	}
	return callbacks
}

func (p *Program) markCallbacks() {
	p.callbackVerbs, p.outsideVerb = map[*ssa.Function]Verb{}, map[*ssa.Function]bool{}
	for _, fn := range p.Funcs {
		for _, param := range fn.Params {
			p.callbackVerbs[fn] |= GetContextVerb(param.Type())
		}
		for _, c := range p.ListCalls(fn) {
			for _, verb := range []Verb{Read, Keyed, Once, Fallback} {
				for _, body := range p.FindCallbacks(c, verb) {
					p.callbackVerbs[body] |= verb
				}
			}
		}
	}
	isReferenced := map[*ssa.Function]bool{}
	for _, fn := range p.Funcs {
		for _, next := range p.findReferencedFuncs(fn) {
			isReferenced[next] = isReferenced[next] || next != fn
		}
	}
	for _, fn := range p.Funcs {
		if !isReferenced[fn] || isEntryPoint(fn) {
			p.markOutsideVerb(fn)
		}
	}
}

// isEntryPoint reports whether fn is part of the package's exported API.
func isEntryPoint(fn *ssa.Function) bool {
	obj, ok := fn.Object().(*types.Func)
	if !ok || !obj.Exported() {
		return false
	}
	recv := obj.Signature().Recv()
	return recv == nil || GetTypeName(recv.Type()).Exported()
}

func (p *Program) markOutsideVerb(fn *ssa.Function) {
	if p.outsideVerb[fn] || p.callbackVerbs[fn]&AnyVerb != 0 || isRoundTrip(fn.Signature) {
		return
	}
	p.outsideVerb[fn] = true
	for _, next := range p.findReferencedFuncs(fn) {
		p.markOutsideVerb(next)
	}
}

// findReferencedFuncs returns the package's functions that fn calls or passes as arguments.
func (p *Program) findReferencedFuncs(fn *ssa.Function) []*ssa.Function {
	var referenced []*ssa.Function
	for _, c := range p.ListCalls(fn) {
		referenced = append(referenced, c.Body)
		for _, arg := range c.Args {
			for _, callee := range p.ResolveCallees(arg) {
				referenced = append(referenced, callee.Body)
			}
		}
	}
	return slices.DeleteFunc(referenced, func(fn *ssa.Function) bool { return fn == nil })
}
