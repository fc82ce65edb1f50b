package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// FindRepeatedHandlers returns the calls in fn and in its function literals that pass a request to a handler that has already served it.
func (p *Program) FindRepeatedHandlers(fn *ssa.Function) (repeated []*Call) {
	if rewritesURL(fn) {
		return nil
	}
	calls := slices.DeleteFunc(p.ListCalls(ListFuncTree(fn)...), func(c *Call) bool { return p.findServedRequest(c) == nil })
	for _, c := range calls {
		handler := getHandler(c)
		isInLoop := slices.ContainsFunc(p.findEnclosingLoops(c), func(l *loop) bool {
			return p.findServedRequest(c).Parent() == fn && !p.traceLoopVariation(c, l, []ssa.Value{handler}).Opaque
		})
		if isInLoop || slices.ContainsFunc(calls, func(first *Call) bool {
			runsEarlier := DominatesInstruction(first.Instr, c.Instr) || first.Instr.Parent() == c.Instr.Parent().Parent() && p.CallsRecover(c.Instr.Parent())
			return runsEarlier && p.findServedRequest(first) == p.findServedRequest(c) && p.isSameProvider(getHandler(first), handler)
		}) {
			repeated = append(repeated, c)
		}
	}
	return repeated
}

// CallsRecover reports whether fn calls recover.
func (p *Program) CallsRecover(fn *ssa.Function) bool {
	return slices.ContainsFunc(p.ListCalls(fn), func(c *Call) bool {
		builtin, ok := c.Instr.Common().Value.(*ssa.Builtin)
		return ok && builtin.Name() == "recover"
	})
}

func getHandler(c *Call) ssa.Value {
	if c.Obj != nil && c.Obj.Name() == "ServeHTTP" {
		return c.Args[0]
	}
	return c.Instr.Common().Value
}

// findServedRequest returns the parameter that c, a call of an injected handler, passes or clones as its request, or nil.
func (p *Program) findServedRequest(c *Call) *ssa.Parameter {
	sig := c.Instr.Common().Signature()
	isInjected := c.Obj == nil && c.Body == nil || c.Obj != nil && c.Obj.Name() == "ServeHTTP"
	if !isInjected || sig.Params().Len() != 2 || !IsHandler(sig) || !IsNamedType(sig.Params().At(1).Type(), "net/http", "Request") {
		return nil
	}
	request := c.Args[len(c.Args)-1]
	for range maxDepth {
		sources := p.FindSources(request)
		if len(sources) != 1 {
			break
		}
		producer := p.FindProducer(sources[0])
		if producer == nil || producer.Name != "(*net/http.Request).Clone" && producer.Name != "(*net/http.Request).WithContext" {
			param, _ := sources[0].(*ssa.Parameter)
			return param
		}
		request = producer.Args[0]
	}
	return nil
}

// rewritesURL reports whether fn assigns a URL or one of its fields, so that a second call serves another resource.
func rewritesURL(fn *ssa.Function) bool {
	for store := range FilterInstructions[*ssa.Store](fn) {
		if field, ok := store.Addr.(*ssa.FieldAddr); ok && (IsNamedType(field.X.Type(), "net/url", "URL") || IsNamedType(store.Val.Type(), "net/url", "URL")) {
			return true
		}
	}
	return false
}
