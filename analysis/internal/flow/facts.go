package flow

import (
	"go/ast"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/vet/files"
)

// packageFacts holds the declarations of a package and its transitive imports. A package
// fact reaches only direct importers, so each package re-exports what it imported.
// The lists are sorted, because the encoded fact must be deterministic.
type packageFacts struct {
	Generated        []generatedPackage
	Ports            []port
	Implementations  []implementation
	Sentinels        []sentinel
	UserPackages     []string
	UnguardedClients []string // the package-level HTTP clients that belong to no System
}

func (*packageFacts) AFact() {}

type generatedPackage struct {
	Path           string
	InternalPrefix string // the import path prefix of the adapter's internal packages
}

// port is a method of a user-defined interface.
type port struct {
	Name, Method string
	MethodSet    []string // all methods of the interface
}

// implementation is a type with methods that run verbs or call ports.
type implementation struct {
	Name      string
	MethodSet []string
	Effects   []Effects // parallel to MethodSet
}

// importPackageFacts returns the merged facts of all imports, and the facts of each import.
func importPackageFacts(pass *analysis.Pass) (*packageFacts, map[*types.Package]*packageFacts) {
	facts, byImport := new(packageFacts), map[*types.Package]*packageFacts{}
	for _, pkg := range pass.Pkg.Imports() {
		var other packageFacts
		if pass.ImportPackageFact(pkg, &other) {
			byImport[pkg] = &other
			facts.Generated = mergeByKey(facts.Generated, other.Generated, func(g generatedPackage) string { return g.Path })
			facts.Ports = mergeByKey(facts.Ports, other.Ports, func(p port) string { return p.Name })
			facts.UserPackages = mergeSorted(facts.UserPackages, other.UserPackages)
			facts.UnguardedClients = mergeSorted(facts.UnguardedClients, other.UnguardedClients)
			facts.Sentinels = mergeByKey(facts.Sentinels, other.Sentinels, func(s sentinel) string { return s.Name })
			facts.Implementations = mergeByKey(facts.Implementations, other.Implementations, func(i implementation) string { return i.Name })
		}
	}
	return facts, byImport
}

// ImportsAdapter reports whether pkg or one of its transitive imports declares adapter, a fully qualified type name.
func (p *Program) ImportsAdapter(pkg *types.Package, adapter string) bool {
	facts := p.importedFacts[pkg]
	return facts != nil && slices.ContainsFunc(facts.Implementations, func(i implementation) bool { return i.Name == adapter })
}

func mergeByKey[T any](a, b []T, key func(T) string) []T {
	merged := slices.Concat(a, b)
	slices.SortFunc(merged, func(x, y T) int { return strings.Compare(key(x), key(y)) })
	return slices.CompactFunc(merged, func(x, y T) bool { return key(x) == key(y) })
}

// IsGeneratedFile reports whether outguard generated the file.
func IsGeneratedFile(file *ast.File) bool {
	return len(file.Comments) > 0 && project.IsGenerated([]byte(file.Comments[0].List[0].Text))
}

// GetPackageDir returns the directory of the package, which must have at least one file.
func GetPackageDir(pass *analysis.Pass) string {
	return filepath.Dir(pass.Fset.Position(pass.Files[0].Package).Filename)
}

func (facts *packageFacts) addGeneratedPackage(pass *analysis.Pass) bool {
	if !slices.ContainsFunc(pass.Files, IsGeneratedFile) {
		return false
	}
	g := generatedPackage{Path: pass.Pkg.Path()}
	if files.IsAdapter(filepath.Join(GetPackageDir(pass), "..", "..")) {
		g.InternalPrefix = path.Dir(g.Path) + "/"
	}
	facts.Generated = append(facts.Generated, g)
	return true
}

// IsGeneratedPackage reports whether pkg is a generated client.
func (p *Program) IsGeneratedPackage(pkg *types.Package) bool {
	return pkg != nil && slices.ContainsFunc(p.facts.Generated, func(g generatedPackage) bool { return g.Path == pkg.Path() })
}

// IsUserPackage reports whether pkg is in the user's module, not in a dependency.
func (p *Program) IsUserPackage(pkg *types.Package) bool {
	return slices.Contains(p.facts.UserPackages, pkg.Path())
}

// IsAnalysed reports whether pkg is outside both the standard library and outguard.
func (p *Program) IsAnalysed(pkg *types.Package) bool {
	firstSegment, _, _ := strings.Cut(pkg.Path(), "/")
	ownFirstSegment, _, _ := strings.Cut(p.pkg.Path(), "/")
	return !isOutguardPackage(pkg) && (firstSegment == ownFirstSegment || strings.Contains(firstSegment, "."))
}

// IsAdapterInternal reports whether the package is in the same internal directory as a
// generated client, so that only its adapter can import it.
func (p *Program) IsAdapterInternal() bool {
	return slices.ContainsFunc(p.facts.Generated, func(g generatedPackage) bool {
		return g.InternalPrefix != "" && strings.HasPrefix(p.pkg.Path(), g.InternalPrefix)
	})
}

// findPortName returns the name of the interface method that c calls if the interface
// may be a port, or "". The core does not import its adapters, so the effects of
// the call are known only in a package that imports both.
func (p *Program) findPortName(c *Call) string {
	if !p.IsUserCode || c.Obj == nil || c.isFactory || !HasParam(c.Obj.Signature(), IsContext) {
		return ""
	}
	recv := c.Obj.Signature().Recv()
	if recv == nil || !types.IsInterface(recv.Type()) || len(c.Args) == 0 {
		return ""
	}
	return formatPortName(c.Args[0].Type(), c.Obj)
}

func formatPortName(iface types.Type, method *types.Func) string {
	return types.TypeString(types.Unalias(iface), nil) + "." + method.Name()
}

// ListDeclaredPorts returns the methods of the package's exported interfaces.
func (p *Program) ListDeclaredPorts() []string {
	return slices.Sorted(maps.Keys(p.collectDeclaredPorts()))
}

func (p *Program) collectDeclaredPorts() map[string]port {
	ports := map[string]port{}
	for _, name := range p.pkg.Scope().Names() {
		obj, ok := p.pkg.Scope().Lookup(name).(*types.TypeName)
		if !ok || !obj.Exported() || !types.IsInterface(obj.Type()) {
			continue
		}
		for method := range obj.Type().Underlying().(*types.Interface).Methods() {
			ports[formatPortName(obj.Type(), method)] = newPort(obj.Type(), method)
		}
	}
	return ports
}

func newPort(iface types.Type, method *types.Func) port {
	p := port{Name: formatPortName(iface, method)}
	for selection := range types.NewMethodSet(iface).Methods() {
		p.MethodSet = append(p.MethodSet, formatMethod(selection))
		if selection.Obj().Name() == method.Name() {
			p.Method = formatMethod(selection)
		}
	}
	return p
}

// formatMethod returns a method's name and signature without parameter names.
func formatMethod(method *types.Selection) string {
	sig := method.Type().(*types.Signature)
	parts := []string{method.Obj().Name()}
	for _, tuple := range []*types.Tuple{sig.Params(), sig.Results()} {
		for v := range tuple.Variables() {
			parts = append(parts, types.TypeString(types.Unalias(v.Type()), nil))
		}
		parts = append(parts, "->")
	}
	return strings.Join(parts, " ")
}

func (p *Program) addImplementations() {
	ports := map[string]port{}
	if p.IsUserCode {
		ports = p.collectDeclaredPorts()
	}
	for _, c := range p.ListCalls(p.Funcs...) {
		calls := []*Call{c}
		for _, arg := range c.Args {
			for _, callee := range p.ResolveCallees(arg) { // a method value
				calls = append(calls, &Call{Callee: callee, Args: callee.boundArgs})
			}
		}
		for _, c := range calls {
			if name := p.findPortName(c); name != "" && ports[name].Name == "" {
				ports[name] = newPort(c.Args[0].Type(), c.Obj)
			}
		}
	}
	p.facts.Ports = mergeByKey(p.facts.Ports, slices.Collect(maps.Values(ports)), func(p port) string { return p.Name })

	for _, t := range p.listDeclaredTypes() {
		impl := implementation{Name: t.String()}
		for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
			e := p.GetSummary(p.newCallee(selection.Obj().(*types.Func))).Effects
			impl.MethodSet = append(impl.MethodSet, formatMethod(selection))
			impl.Effects = append(impl.Effects, Effects{Verbs: e.Verbs, Ports: e.Ports})
		}
		if slices.ContainsFunc(impl.Effects, Effects.MayRunVerb) {
			p.facts.Implementations = append(p.facts.Implementations, impl)
		}
	}
}

// ResolveVerbs returns the verbs of e, including those of the known implementations of its ports.
func (p *Program) ResolveVerbs(e Effects) Verb {
	verbs, _ := p.ResolvePorts(e.Ports)
	return verbs | e.Verbs | e.Requests
}

// ResolvePorts returns the verbs that the known implementations of ports run, and the
// fully qualified name of one implementation that runs a verb.
func (p *Program) ResolvePorts(ports []string) (verbs Verb, adapter string) {
	ports = slices.Clone(ports)
	for i := 0; i < len(ports); i++ {
		portIndex := slices.IndexFunc(p.facts.Ports, func(port port) bool { return port.Name == ports[i] })
		if portIndex < 0 {
			continue
		}
		port := p.facts.Ports[portIndex]
		for _, impl := range p.facts.Implementations {
			method := slices.Index(impl.MethodSet, port.Method)
			if method < 0 || slices.ContainsFunc(port.MethodSet, func(m string) bool { return !slices.Contains(impl.MethodSet, m) }) {
				continue
			}
			e := impl.Effects[method]
			if e.Verbs != 0 {
				verbs, adapter = verbs|e.Verbs, impl.Name
			}
			for _, next := range e.Ports {
				ports = appendUnique(ports, next)
			}
		}
	}
	return verbs, adapter
}
