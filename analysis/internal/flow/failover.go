package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// splitInputs separates the inputs of c that select a provider from those that form the request.
func (p *Program) splitInputs(c *Call) (providers, payload []ssa.Value) {
	if common := c.Instr.Common(); !common.IsInvoke() && common.StaticCallee() == nil {
		providers = append(providers, common.Value)
	}
	for _, arg := range c.Args {
		switch {
		case IsContext(arg.Type()):
		case isProviderType(arg.Type()):
			providers = append(providers, arg)
		default:
			payload = append(payload, arg)
		}
	}
	return providers, payload
}

// isProviderType reports whether t is a verb's target, or has a method that takes a context.
func isProviderType(t types.Type) bool {
	for method := range types.NewMethodSet(t).Methods() {
		if method.Obj().Name() == "System" || HasParam(method.Type().(*types.Signature), IsContext) {
			return true
		}
	}
	return false
}

// IsSubmit reports whether c submits a write to a durable operation.
func (c Callee) IsSubmit() bool {
	return c.GetPackagePath() == RuntimePath+"/durable" && c.Obj.Name() == "Submit"
}

// areAlternatives reports whether a and b perform the same action at different providers: they
// have the same name or the same result type, and their requests have a common input.
func (p *Program) areAlternatives(a, b *Call) bool {
	providersA, payloadA := p.splitInputs(a)
	providersB, payloadB := p.splitInputs(b)
	hasSameName := a.Obj != nil && b.Obj != nil && a.Obj.Name() == b.Obj.Name() && a.GetPackagePath() != RuntimePath
	resultsA, resultsB := a.Instr.Common().Signature().Results(), b.Instr.Common().Signature().Results()
	hasSameResult := resultsA.Len() > 1 && types.Identical(resultsA, resultsB) && (GetTypeName(resultsA.At(0).Type()) != nil || a.Obj == b.Obj)
	if b.IsSubmit() {
		// Two operations of different types are different actions, and a queue may resume a direct call.
		if !a.IsSubmit() || !types.Identical(a.Args[0].Type(), b.Args[0].Type()) {
			return false
		}
	} else if !hasSameName && !hasSameResult || !p.GetEffects(b).MayRunVerb() {
		return false
	}
	if slices.EqualFunc(providersA, providersB, p.isSameProvider) && (a.Obj == b.Obj || slices.Equal(p.listVerbTargets(a), p.listVerbTargets(b))) {
		return false
	}
	if b.Body == a.Instr.Parent() && p.passesInputsUnchanged(b, p.traceCall(a, &tracer{}, providersA)) {
		return false // a recursion that retries at the same provider
	}
	inputsA, inputsB := p.traceCall(a, &tracer{}, payloadA).inputs, p.traceCall(b, &tracer{}, payloadB).inputs
	return slices.ContainsFunc(payloadA, func(x ssa.Value) bool {
		return slices.ContainsFunc(payloadB, func(y ssa.Value) bool { _, isConstant := y.(*ssa.Const); return !isConstant && p.isSameValue(x, y) })
	}) || slices.ContainsFunc(inputsA, func(x paramInput) bool {
		return slices.ContainsFunc(inputsB, func(y paramInput) bool { return x.param == y.param })
	})
}

// passesInputsUnchanged reports whether recursion passes each parameter that t depends on as itself.
func (p *Program) passesInputsUnchanged(recursion *Call, t Trace) bool {
	return !t.Opaque && !slices.ContainsFunc(t.inputs, func(in paramInput) bool {
		i := slices.Index(recursion.Body.Params, in.param)
		return i < 0 || !p.isSameProvider(recursion.GetArg(i), in.param)
	})
}

func (p *Program) isSameProvider(a, b ssa.Value) bool {
	return p.describeValue(a, nil) == p.describeValue(b, nil)
}

// listVerbTargets describes the providers that the body of c, a local helper, calls.
func (p *Program) listVerbTargets(c *Call) (targets []string) {
	for _, inv := range p.listInvocations(c) {
		if providers, _ := p.splitInputs(inv.Call); inv.Body == nil && p.GetDirectEffects(inv.Call).MayRunVerb() {
			for _, provider := range providers {
				targets = mergeSorted(targets, []string{p.describeValue(provider, inv.frames)})
			}
		}
	}
	return targets
}

// FindFailovers returns the calls that run only after c has failed, and send its request to another provider.
func (p *Program) FindFailovers(c *Call) []*Call {
	if c.FindErrorResult() == nil {
		return nil
	}
	failureBlocks := p.FindFailureBlocks(c)
	return slices.DeleteFunc(p.ListCalls(c.Instr.Parent()), func(next *Call) bool {
		if next.Instr == c.Instr {
			return next != c || !slices.ContainsFunc(p.findEnclosingLoops(c), func(l *loop) bool { return p.loopsOverProviders(c, l) })
		}
		return !failureBlocks[next.Instr.Block()] || !p.areAlternatives(c, next) && !p.invokesAlternative(c, next)
	})
}

func (p *Program) loopsOverProviders(c *Call, l *loop) bool {
	providers, payload := p.splitInputs(c)
	return len(payload) > 0 && !p.reachesNextIteration(c, l, false) && p.reachesNextIteration(c, l, true) && p.traceLoopVariation(c, l, providers).Opaque
}

// IsRoutedByBreaker reports whether the state of a breaker selects the provider of c.
func (p *Program) IsRoutedByBreaker(c *Call) bool {
	fn := c.Instr.Parent()
	providers, _ := p.splitInputs(c)
	for _, provider := range providers {
		if selector := p.FindProducer(provider); selector != nil && p.readsBreakerState(selector) {
			return true
		}
	}
	return slices.ContainsFunc(p.ListCalls(fn), func(check *Call) bool {
		if !DominatesInstruction(check.Instr, c.Instr) || !p.readsBreakerState(check) {
			return false
		}
		return slices.ContainsFunc(providers, func(provider ssa.Value) bool {
			phi, ok := provider.(*ssa.Phi)
			return ok && DominatesInstruction(check.Instr, phi) || p.isLoopItem(c, provider)
		}) || slices.ContainsFunc(p.ListCalls(fn), func(other *Call) bool {
			return other.Pos() < c.Pos() && DominatesInstruction(check.Instr, other.Instr) && !DominatesInstruction(other.Instr, c.Instr) && p.areAlternatives(c, other)
		})
	})
}

// isLoopItem reports whether provider is the item of a loop that runs c for one request.
func (p *Program) isLoopItem(c *Call, provider ssa.Value) bool {
	for _, l := range p.loops[c.Instr.Parent()] {
		if _, payload := p.splitInputs(c); !p.reachesNextIteration(c, l, false) &&
			p.traceLoopVariation(c, l, []ssa.Value{provider}).Opaque && !p.traceLoopVariation(c, l, payload).Opaque {
			return true
		}
	}
	return false
}

func (p *Program) readsBreakerState(c *Call) bool {
	return slices.ContainsFunc(p.listInvocations(c), func(inv invocation) bool { return inv.Obj != nil && inv.Obj.Name() == "GetBreakerState" })
}

// FindFallbacks returns the functions that c, a verb, receives through outguard.Fallback.
func (p *Program) FindFallbacks(c *Call) (fallbacks []*ssa.Function) {
	if c.GetPackagePath() != RuntimePath || verbsByName[c.Obj.Name()] == 0 {
		return nil
	}
	for _, option := range ListVariadicArgs(c.Args[len(c.Args)-1]) {
		for _, source := range p.FindSources(option) {
			if producer := p.FindProducer(source); producer != nil {
				for _, call := range append(p.ListCalls(ListFuncTree(producer.Body)...), producer) {
					fallbacks = append(fallbacks, p.FindCallbacks(call, Fallback)...)
				}
			}
		}
	}
	// The other function literals of a factory are not fallbacks.
	return slices.DeleteFunc(fallbacks, func(fn *ssa.Function) bool {
		return len(fn.Params) == 0 || !IsError(fn.Params[len(fn.Params)-1].Type())
	})
}
