package usage

import (
	"cmp"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/internal/diag"
)

// escape is a use of a type through which code can observe fields that it does not name.
type escape struct {
	pos    token.Pos
	reason string // a predicate whose subject is the type

	isExport  bool // methods are accessible, and unexported fields are not
	isDecoded bool // package wire only decodes into the type, so it need not be whole
}

// markEscape applies e to each generated type and each type parameter that t contains.
func (a *analysis) markEscape(t types.Type, e escape) {
	visited := map[types.Type]bool{}
	var visitType func(types.Type)
	visitType = func(t types.Type) {
		if t = types.Unalias(t); visited[t] {
			return
		}
		visited[t] = true
		switch t := t.(type) {
		case *types.TypeParam:
			key := escapedParam{t, e.isDecoded}
			if _, isKnown := a.escapedParams[key]; !isKnown && !e.isExport {
				a.escapedParams[key] = e
			}
		case *types.Named:
			for argument := range t.TypeArgs().Types() {
				visitType(argument)
			}
			if !a.isAnalyzed[t.Obj().Pkg()] {
				return // it can contain a generated type only as a type argument
			}
			visitType(t.Origin().Underlying())
			for method := range t.Origin().Methods() {
				if e.isExport && method.Exported() {
					visitType(method.Type())
				}
			}
		case *types.Struct:
			owner := a.findOwner(t)
			if e.isDecoded && owner != "" {
				a.usage.Decoded[owner] = true
				return
			}
			if a.prunableTypes[owner] {
				a.markWhole(owner, a.newProblem(e.pos, e.reason))
				return // that includes the types of its fields
			}
			for field := range t.Fields() {
				if !e.isExport || field.Exported() || field.Embedded() {
					visitType(field.Type())
				}
			}
		case *types.Interface:
			for method := range t.Methods() {
				if e.isExport && method.Exported() {
					visitType(method.Type())
				}
			}
		case *types.Signature:
			for _, v := range slices.Concat(slices.Collect(t.Params().Variables()), slices.Collect(t.Results().Variables())) {
				visitType(v.Type())
			}
		case *types.Map:
			visitType(t.Key())
			visitType(t.Elem())
		case interface{ Elem() types.Type }:
			visitType(t.Elem())
		}
	}
	visitType(t)
}

// markWhole records the first reason for which the type with that name is whole.
func (a *analysis) markWhole(name string, reason diag.Problem) {
	if _, isKnown := a.usage.Whole[name]; !isKnown && a.prunableTypes[name] {
		a.usage.Whole[name] = reason
	}
}

// markComparison handles a comparison of two values of type t.
func (a *analysis) markComparison(t types.Type, pos token.Pos) {
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array, *types.Interface: // the underlying type of a type parameter is an interface
		a.markEscape(t, escape{pos: pos, reason: "is compared"})
	}
}

// findExports handles the declarations of pkg that code outside the adapter's directory can use.
func (a *analysis) findExports(pkg *packages.Package) {
	relativeDir, err := filepath.Rel(a.dir, pkg.Dir)
	if err != nil || !filepath.IsLocal(relativeDir) || pkg.Name == "main" || slices.Contains(strings.Split(filepath.ToSlash(relativeDir), "/"), "internal") {
		return
	}
	for _, name := range pkg.Types.Scope().Names() {
		if object := pkg.Types.Scope().Lookup(name); object.Exported() && pkg.ForTest == "" {
			a.markEscape(object.Type(), escape{pos: object.Pos(), reason: "is exposed to other packages by " + name, isExport: true})
		}
	}
}

// findInstructions handles conversions and comparisons. It reads the SSA form, in which
// those that are implicit in the source are instructions.
func (a *analysis) findInstructions() {
	program := ssa.NewProgram(a.fset, 0)
	for _, pkg := range a.packages {
		program.CreatePackage(pkg.Types, pkg.Syntax, pkg.TypesInfo, true)
	}
	for _, pkg := range a.dependencies {
		program.CreatePackage(pkg, nil, nil, true)
	}
	for _, pkg := range a.packages {
		var functions []*ssa.Function
		for _, object := range pkg.TypesInfo.Defs {
			if fn, ok := object.(*types.Func); ok && !a.isGenerated(fn.Pos()) && program.FuncValue(fn) != nil {
				functions = append(functions, program.FuncValue(fn))
			}
		}
		if len(functions) == 0 && !slices.ContainsFunc(pkg.TypesInfo.InitOrder, func(i *types.Initializer) bool { return !a.isGenerated(i.Rhs.Pos()) }) {
			continue
		}
		program.Package(pkg.Types).Build()
		slices.SortFunc(functions, func(a, b *ssa.Function) int { return cmp.Compare(a.Pos(), b.Pos()) })
		for _, fn := range append(functions, program.Package(pkg.Types).Func("init")) {
			a.analyzeFunction(fn)
		}
	}
}

func (a *analysis) analyzeFunction(fn *ssa.Function) {
	for _, block := range fn.Blocks {
		for _, instruction := range block.Instrs {
			switch v := instruction.(type) {
			case *ssa.MakeInterface, *ssa.ChangeInterface, *ssa.ChangeType, *ssa.Convert, *ssa.MultiConvert:
				a.markConversion((*v.Operands(nil)[0]).Type(), v.(ssa.Value).Type(), findPosition(v))
			case *ssa.BinOp:
				if v.Op == token.EQL || v.Op == token.NEQ {
					a.markComparison(v.X.Type(), findPosition(v))
				}
			}
		}
	}
	for _, literal := range fn.AnonFuncs {
		a.analyzeFunction(literal)
	}
}

func (a *analysis) markConversion(from, to types.Type, pos token.Pos) {
	_, isTypeParam := types.Unalias(to).(*types.TypeParam)
	unsafePointer := types.Typ[types.UnsafePointer]
	switch {
	case a.isGenerated(pos):
	case types.IsInterface(to) && !isTypeParam:
		a.markEscape(from, escape{pos: pos, reason: "is converted to an interface"})
	case from.Underlying() == unsafePointer, to.Underlying() == unsafePointer, a.findOwner(from) != "", a.findOwner(to) != "":
		e := escape{pos: pos, reason: "is converted to or from another type"}
		a.markEscape(from, e)
		a.markEscape(to, e)
	}
}

// findPosition returns the position of instruction. An implicit one has none, so it
// takes that of the next instruction which has one.
func findPosition(instruction ssa.Instruction) token.Pos {
	instructions := instruction.Block().Instrs
	for _, next := range instructions[slices.Index(instructions, instruction):] {
		if next.Pos().IsValid() {
			return next.Pos()
		}
	}
	return instruction.Parent().Pos()
}
