package analysis

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var unguardedAnalyzer = newAnalyzer("unguarded", "report an adapter that accesses the network outside a verb or without its System", func(c *check) {
	if !c.isAdapter() {
		return
	}
	for _, fn := range c.Funcs {
		for _, call := range c.ListCalls(fn) {
			c.checkNetwork(call)
			c.checkTarget(call)
			c.checkVerbContexts(call)
			for _, arg := range call.Args {
				if call.Obj != nil {
					c.checkInjectedClient(arg, call.Obj.Pkg(), call.Pos())
				}
			}
		}
		for store := range flow.FilterInstructions[*ssa.Store](fn) {
			if addr, ok := store.Addr.(*ssa.FieldAddr); ok && flow.GetField(addr) != nil {
				c.checkInjectedClient(store.Val, flow.GetField(addr).Pkg(), store.Pos())
			}
		}
	}
})

// isAdapter reports whether the package has an outguard.yaml, passes its own callback
// to a verb, or calls a generated client. Creating and injecting systems does not count.
func (c *check) isAdapter() bool {
	return c.hasAdapterConfig() || slices.ContainsFunc(c.ListCalls(c.Funcs...), func(call *flow.Call) bool {
		return len(c.FindCallbacks(call, flow.AnyVerb)) > 0 || c.GetSummary(call.Callee).Requests != 0 && call.Body == nil
	})
}

// runsVerb reports whether call is a verb, or a helper that runs its argument under one.
func (c *check) runsVerb(call *flow.Call) bool {
	return slices.ContainsFunc(c.GetSummary(call.Callee).Callbacks, func(callback flow.Callback) bool { return callback.Verb&flow.AnyVerb != 0 })
}

func (c *check) checkNetwork(call *flow.Call) {
	if call.Body != nil {
		return // the calls in its body are checked separately
	}
	switch e := c.GetDirectEffects(call); {
	case e.Bypass != "" && e.Verbs == 0:
		cause := call.String() + " accesses the network without the adapter's System"
		if e.Bypass != call.String() {
			cause += ", using " + e.Bypass
		}
		c.reportFinding(call.Pos(), newFinding(rules.GuardedNetwork, cause, "send with the generated client or System.HTTPClient(), inside a verb"))
	case e.Sends && c.RunsOutsideVerb(call.Instr.Parent()):
		c.reportFinding(call.Pos(), newFinding(rules.GuardedNetwork, call.String()+" sends a request outside any verb",
			"call it in the callback of outguard.Read, Keyed or Once"))
	case e.Sends && (takesNoRequest(call) || slices.ContainsFunc(call.Args, func(arg ssa.Value) bool { return c.lacksVerbContext(arg, call.Instr.Parent()) })):
		c.reportFinding(call.Pos(), newFinding(rules.GuardedNetwork, call.String()+" sends a request whose context is not derived from the verb's",
			"create the request with the callback's context, or pass request.Clone(ctx)"))
	}
}

// takesNoRequest reports whether call is a method such as http.Client.Get, whose request has no context.
func takesNoRequest(call *flow.Call) bool {
	return call.GetPackagePath() == "net/http" && call.Obj.Name() != "Do" && call.Obj.Name() != "RoundTrip"
}

// lacksVerbContext reports whether v is an HTTP request with no context or, if fn is the callback of a verb, with one from outside fn.
func (c *check) lacksVerbContext(v ssa.Value, fn *ssa.Function) bool {
	if !flow.IsNamedType(v.Type(), "net/http", "Request") {
		return false
	}
	roots, _ := c.FindRootContexts(v)
	return len(roots) > 0 && !slices.ContainsFunc(roots, func(root ssa.Value) bool {
		if param, ok := root.(*ssa.Parameter); ok {
			return c.GetVerb(fn) == 0 || param.Parent() == fn || !flow.IsContext(param.Type()) || flow.GetContextVerb(param.Type()) != 0
		}
		producer := c.FindProducer(root)
		if producer != nil && producer.Body != nil {
			return slices.ContainsFunc(flow.ListResults(producer.Body, 0), func(result ssa.Value) bool {
				creator := c.FindProducer(result)
				return !isZeroConstant(result) && (creator == nil || creator.Name != "net/http.NewRequest")
			})
		}
		return producer == nil || !slices.Contains([]string{"net/http.NewRequest", "context.Background", "context.TODO"}, producer.Name)
	})
}

// checkInjectedClient reports an HTTP client that belongs to no System and is passed to an SDK.
func (c *check) checkInjectedClient(v ssa.Value, receivingPackage *types.Package, pos token.Pos) {
	if boxed, ok := v.(*ssa.MakeInterface); ok {
		v = boxed.X
	}
	if receivingPackage != nil && receivingPackage != c.pass.Pkg && c.IsAnalysed(receivingPackage) && flow.IsNamedType(v.Type(), "net/http", "Client") && c.IsUnguardedClient(v) {
		c.reportFinding(pos, newFinding(rules.GuardedNetwork, receivingPackage.Name()+" receives an HTTP client that bypasses the adapter's System", "pass System.HTTPClient()"))
	}
}

// checkTarget reports a verb on one generated client whose callback calls another generated client.
func (c *check) checkTarget(verb *flow.Call) {
	if verb.GetPackagePath() != flow.RuntimePath || !c.runsVerb(verb) {
		return
	}
	target, ok := verb.Args[1].(*ssa.MakeInterface)
	if !ok || !c.isGeneratedType(target.X.Type()) {
		return
	}
	client := flow.GetTypeName(target.X.Type()).Pkg()
	funcs := c.FindCallbacks(verb, flow.AnyVerb)
	for i := 0; i < len(funcs); i++ {
		for _, call := range c.ListCalls(funcs[i]) {
			if call.Body != nil && c.GetSummary(call.Callee).Verbs == 0 && !slices.Contains(funcs, call.Body) {
				funcs = append(funcs, call.Body)
			}
		}
	}
	for _, call := range c.ListCalls(funcs...) {
		if call.Obj != nil && c.IsGeneratedPackage(call.Obj.Pkg()) && call.Obj.Pkg() != client && c.GetSummary(call.Callee).Requests != 0 {
			c.reportFinding(call.Pos(), newFinding(rules.GuardedNetwork, call.Obj.Pkg().Name()+" is called under a verb on "+client.Name()+", which bypasses its own System",
				"send each provider's requests under a verb on that provider's client"))
		}
	}
}

// checkVerbContexts reports an argument that has a verb's context type but does not come from a running verb.
func (c *check) checkVerbContexts(call *flow.Call) {
	for _, arg := range call.Args {
		if flow.GetContextVerb(arg.Type()) == 0 {
			continue
		}
		for _, source := range c.FindSources(arg) {
			if description := describeInvalidContext(source, call.Instr.Parent()); description != "" {
				c.reportFinding(call.Pos(), newFinding(rules.GuardedNetwork, call.String()+" receives "+description+" as the context of a verb",
					"call it in the callback of a verb that allows it, with that callback's context"))
			}
		}
	}
}

func describeInvalidContext(ctx ssa.Value, caller *ssa.Function) string {
	if result, ok := ctx.(*ssa.Extract); ok {
		ctx = result.Tuple
	}
	switch ctx := ctx.(type) {
	case *ssa.Const:
		return "nil"
	case *ssa.TypeAssert:
		return "a type assertion"
	case *ssa.Parameter:
		if flow.EnclosesFunc(caller, ctx.Parent().Parent()) {
			return "a value saved from a finished verb"
		}
	}
	return ""
}

func (c *check) isGeneratedType(t types.Type) bool {
	name := flow.GetTypeName(t)
	return name != nil && c.IsGeneratedPackage(name.Pkg())
}
