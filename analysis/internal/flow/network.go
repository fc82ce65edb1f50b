package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// getNetworkEffects returns the effects of a call to the standard library's networking API.
func (p *Program) getNetworkEffects(c *Call) (e Effects) {
	if c.Obj == nil {
		return e
	}
	name, recv := c.Obj.Name(), c.Obj.Signature().Recv()
	switch pkg := c.GetPackagePath(); {
	case pkg == "net/http" && slices.Contains([]string{"Do", "Get", "Head", "Post", "PostForm", "RoundTrip"}, name) &&
		c.Obj.Signature().Results().Len() == 2:
		e.Sends = true
		if recv == nil {
			e.Bypass = c.String()
		} else if p.IsUnguardedClient(c.Args[0]) {
			e.Bypass = "a separate HTTP client"
		}
	case slices.Contains([]string{"net", "crypto/tls", "net/smtp", "net/rpc"}, pkg) && c.hasNamePrefix("Dial", "SendMail") && p.IsUserCode:
		e.Bypass = c.String() // a dependency that dials is typically a database driver
	case c.Instr.Common().IsInvoke() && isRoundTrip(c.Obj.Signature()):
		e.Sends = true
	}
	return e
}

// IsUnguardedClient reports whether client, an HTTP client or transport, provably belongs to no System.
func (p *Program) IsUnguardedClient(client ssa.Value) bool {
	return p.areUnguarded([]ssa.Value{client}, 0)
}

// areUnguarded reports whether values is not empty, and each of them provably belongs to no System.
func (p *Program) areUnguarded(values []ssa.Value, depth int) bool {
	var sources []ssa.Value
	for _, v := range values {
		sources = append(sources, p.FindSources(v)...)
	}
	return depth <= maxDepth && len(sources) > 0 && !slices.ContainsFunc(sources, func(source ssa.Value) bool { return !p.isUnguardedSource(source, depth+1) })
}

func (p *Program) isUnguardedSource(source ssa.Value, depth int) bool {
	if g := GetGlobal(source); g != nil {
		return g.Pkg().Path() == "net/http" || slices.Contains(p.facts.UnguardedClients, formatObjectName(g))
	}
	if IsNamedType(source.Type(), "net/http", "Transport") {
		return true
	}
	if c := p.FindProducer(source); c != nil {
		if s := p.importedSummaries[c.Obj]; s != nil && s.ReturnsUnguardedClient || c.Body != nil && p.returnsUnguardedClient(c.Body, depth) {
			transports := p.listAssignedTransports(source)
			return len(transports) == 0 || p.areUnguarded(transports, depth)
		}
		// A middleware is as unguarded as the transport that it wraps.
		return isTransport(source.Type()) && p.IsUserCode && p.areUnguarded(filterTransports(c.Args), depth)
	}
	switch source := source.(type) {
	case *ssa.Parameter:
		return p.IsUserCode && !isEntryPoint(source.Parent()) && p.areUnguarded(p.listArguments(source), depth)
	case *ssa.Const: // the zero value of a client
		return IsNamedType(source.Type(), "net/http", "Client") && !source.IsNil()
	case *ssa.UnOp: // a composite literal that is copied to a variable
		literal, ok := source.X.(*ssa.Alloc)
		return ok && p.isUnguardedVariable(literal, depth)
	case *ssa.Alloc, *ssa.Global:
		return p.isUnguardedVariable(source, depth)
	}
	return false
}

// isUnguardedVariable reports whether variable, a client or a transport, holds only unguarded transports.
func (p *Program) isUnguardedVariable(variable ssa.Value, depth int) bool {
	var values []ssa.Value
	for _, store := range p.stores[variable] {
		values = append(values, store.Val)
	}
	values = append(values, p.listAssignedTransports(variable)...)
	return len(values) == 0 && IsNamedType(variable.Type(), "net/http", "Client") || p.areUnguarded(values, depth)
}

// listAssignedTransports returns the transports that the package assigns to the fields of the struct at pointer.
func (p *Program) listAssignedTransports(pointer ssa.Value) (transports []ssa.Value) {
	name := GetTypeName(pointer.Type())
	if name == nil {
		return nil
	}
	if s, ok := name.Type().Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			for _, store := range p.stores[field] {
				if isTransport(field.Type()) && slices.Contains(p.FindSources(store.Addr.(*ssa.FieldAddr).X), pointer) {
					transports = append(transports, store.Val)
				}
			}
		}
	}
	return transports
}

func isTransport(t types.Type) bool { return FindMethod(t, "RoundTrip") != nil }

func filterTransports(values []ssa.Value) []ssa.Value {
	return slices.DeleteFunc(slices.Clone(values), func(v ssa.Value) bool { return !isTransport(v.Type()) })
}

// returnsUnguardedClient reports whether fn, one of the user's functions, creates a client or a transport that belongs to no System.
func (p *Program) returnsUnguardedClient(fn *ssa.Function, depth int) bool {
	results := slices.DeleteFunc(ListResults(fn, 0), func(v ssa.Value) bool { _, isNil := v.(*ssa.Const); return isNil })
	return p.IsUserCode && len(results) > 0 && isClientOrTransport(results[0].Type()) && p.areUnguarded(results, depth)
}

func isClientOrTransport(t types.Type) bool {
	return IsNamedType(t, "net/http", "Client") || isTransport(t)
}

// addUnguardedClients records the user's package-level clients that belong to no System.
func (p *Program) addUnguardedClients() {
	for store := range FilterInstructions[*ssa.Store](p.ssa.Package(p.pkg).Func("init")) {
		if g, ok := store.Addr.(*ssa.Global); ok && p.IsUserCode && g.Object() != nil && len(p.stores[g]) == 1 && isClientOrTransport(store.Val.Type()) && p.IsUnguardedClient(store.Val) {
			p.facts.UnguardedClients = mergeSorted(p.facts.UnguardedClients, []string{formatObjectName(g.Object())})
		}
	}
}
