// Package flow is the data-flow analysis that the rules share. It resolves callees,
// traces the inputs of values, and finds the code that runs after a failure. It
// exports each function's summary as a fact for the importing packages.
package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

// Analyzer returns a [*Program]. The result is nil for packages that are not
// analysed: the standard library, outguard itself and generated clients.
var Analyzer = &analysis.Analyzer{
	Name:       "outguardflow",
	Doc:        "summarise each function's use of verbs, idempotency keys and the network",
	Run:        analyzePackage,
	ResultType: reflect.TypeFor[*Program](),
	FactTypes:  []analysis.Fact{new(Summary), new(packageFacts)},
}

// Program is one package without its test files. It is immutable after construction.
type Program struct {
	Funcs []*ssa.Function // includes function literals
	// IsUserCode is true if the package is in the user's module, not in a dependency.
	IsUserCode bool

	pkg               *types.Package
	ssa               *ssa.Program
	facts             *packageFacts
	importedFacts     map[*types.Package]*packageFacts // for each direct import
	importedSummaries map[*types.Func]*Summary

	namedTypes    []*types.Named
	bindings      map[*ssa.FreeVar]ssa.Value
	stores        map[any][]*ssa.Store // by variable, global or field
	calls         map[ssa.CallInstruction][]*Call
	callers       map[*ssa.Function][]*Call
	summaries     map[*ssa.Function]*Summary
	loops         map[*ssa.Function][]*loop
	callbackVerbs map[*ssa.Function]Verb
	outsideVerb   map[*ssa.Function]bool
}

func analyzePackage(pass *analysis.Pass) (any, error) {
	var nilProgram *Program
	if isStandardLibrary(pass) || isOutguardPackage(pass.Pkg) {
		return nilProgram, nil
	}
	facts, importedFacts := importPackageFacts(pass)
	defer pass.ExportPackageFact(facts)
	isUserCode := pass.Module == nil || pass.Module.Version == ""
	if facts.addGeneratedPackage(pass) || !isUserCode && slices.ContainsFunc(pass.Files, isTranspiled) {
		return nilProgram, nil
	}
	if isUserCode {
		facts.UserPackages = append(facts.UserPackages, pass.Pkg.Path())
	}
	p := &Program{
		IsUserCode:        isUserCode,
		pkg:               pass.Pkg,
		facts:             facts,
		importedFacts:     importedFacts,
		importedSummaries: map[*types.Func]*Summary{},
		bindings:          map[*ssa.FreeVar]ssa.Value{},
		stores:            map[any][]*ssa.Store{},
		calls:             map[ssa.CallInstruction][]*Call{},
		callers:           map[*ssa.Function][]*Call{},
		summaries:         map[*ssa.Function]*Summary{},
		loops:             map[*ssa.Function][]*loop{},
	}
	for _, f := range pass.AllObjectFacts() {
		if s, ok := f.Fact.(*Summary); ok {
			p.importedSummaries[f.Object.(*types.Func)] = s
		}
	}
	p.buildSSA(pass)
	p.buildIndexes()
	p.addSentinels()
	p.addUnguardedClients()
	for _, fn := range p.Funcs {
		s := p.summarizeFunc(fn)
		if obj, ok := fn.Object().(*types.Func); ok && obj.Exported() {
			s.Result, s.ResultsByOutcome = p.traceResults(fn, nil), p.summarizeErrorCheck(fn)
			s.ResultFields, s.ReturnsUnguardedClient = p.traceResultFields(fn), p.returnsUnguardedClient(fn, 0)
			pass.ExportObjectFact(obj, s)
		}
	}
	p.addImplementations()
	p.markCallbacks()
	return p, nil
}

// buildSSA builds the package's SSA form directly, because the buildssa pass would
// also build it for the whole standard library.
func (p *Program) buildSSA(pass *analysis.Pass) {
	p.ssa = ssa.NewProgram(pass.Fset, 0)
	for _, imported := range pass.Pkg.Imports() {
		p.ssa.CreatePackage(imported, nil, nil, true)
	}
	pkg := p.ssa.CreatePackage(pass.Pkg, pass.Files, pass.TypesInfo, false)
	pkg.Build()

	roots := []*ssa.Function{pkg.Func("init")}
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				roots = append(roots, p.ssa.FuncValue(pass.TypesInfo.Defs[decl.Name].(*types.Func)))
			}
		}
	}
	for _, root := range roots {
		for _, fn := range ListFuncTree(root) {
			if len(fn.Blocks) > 0 && !IsInTestFile(pass.Fset, fn.Pos()) {
				p.Funcs = append(p.Funcs, fn)
			}
		}
	}
}

func (p *Program) buildIndexes() {
	for _, fn := range p.Funcs {
		p.loops[fn] = findLoops(fn)
		for closure := range FilterInstructions[*ssa.MakeClosure](fn) {
			for i, v := range closure.Fn.(*ssa.Function).FreeVars {
				p.bindings[v] = closure.Bindings[i]
			}
		}
	}
	for _, fn := range p.Funcs {
		for store := range FilterInstructions[*ssa.Store](fn) {
			if location := p.getLocation(store.Addr); location != nil {
				p.stores[location] = append(p.stores[location], store)
			}
		}
	}
	for _, fn := range p.Funcs {
		for instr := range FilterInstructions[ssa.CallInstruction](fn) {
			p.calls[instr] = p.resolveCall(instr)
			for _, c := range p.calls[instr] {
				if c.Body != nil && !c.isFactory {
					p.callers[c.Body] = append(p.callers[c.Body], c)
				}
			}
		}
	}
}

// IsInTestFile reports whether pos is in a test file.
func IsInTestFile(fset *token.FileSet, pos token.Pos) bool {
	return pos.IsValid() && strings.HasSuffix(fset.File(pos).Name(), "_test.go")
}

func isStandardLibrary(pass *analysis.Pass) bool {
	firstSegment, _, _ := strings.Cut(pass.Pkg.Path(), "/")
	return !strings.Contains(firstSegment, ".") && (pass.Module == nil || pass.Module.Path == "" || pass.Module.Path == "std")
}

// isTranspiled reports whether file is generated code that imports unsafe, such as
// transpiled C. Such a dependency can be very large, and contains no retry,
// idempotency key or HTTP request.
func isTranspiled(file *ast.File) bool {
	return ast.IsGenerated(file) && slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"unsafe"` })
}

// ListFuncTree returns fn and all function literals nested in it.
func ListFuncTree(fn *ssa.Function) []*ssa.Function {
	if fn == nil {
		return nil
	}
	tree := []*ssa.Function{fn}
	for _, inner := range fn.AnonFuncs {
		tree = append(tree, ListFuncTree(inner)...)
	}
	return tree
}

// EnclosesFunc reports whether inner is outer or is nested in it.
func EnclosesFunc(outer, inner *ssa.Function) bool {
	return inner != nil && (inner == outer || EnclosesFunc(outer, inner.Parent()))
}

// FilterInstructions yields the instructions of fn that have type T.
func FilterInstructions[T ssa.Instruction](fn *ssa.Function) func(func(T) bool) {
	return func(yield func(T) bool) {
		for _, b := range fn.Blocks {
			for _, instr := range b.Instrs {
				if t, ok := instr.(T); ok && !yield(t) {
					return
				}
			}
		}
	}
}
