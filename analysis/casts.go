package analysis

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var castsAnalyzer = newAnalyzer("casts", "report a generated enum or struct that is cast to or from one of the user's types", func(c *check) {
	for _, fn := range c.Funcs {
		for instr := range flow.FilterInstructions[ssa.Instruction](fn) {
			switch v := instr.(type) {
			case *ssa.ChangeType, *ssa.Convert, *ssa.Call:
				for _, from := range c.ListConversionSources(v.(ssa.Value))[1:] {
					c.checkCast(v.Pos(), from.Type(), v.(ssa.Value).Type())
				}
			}
		}
	}
	// The conversion of a constant produces no SSA instruction.
	info := c.pass.TypesInfo
	for _, file := range c.listSourceFiles() {
		for n := range ast.Preorder(file) {
			if cast, ok := n.(*ast.CallExpr); ok && info.Types[cast.Fun].IsType() {
				c.checkCast(cast.Lparen, info.TypeOf(stripConversions(info, cast)), info.TypeOf(cast))
			}
		}
	}
})

// stripConversions returns the operand of the innermost conversion in e, or e itself.
func stripConversions(info *types.Info, e ast.Expr) ast.Expr {
	if cast, ok := ast.Unparen(e).(*ast.CallExpr); ok && info.Types[cast.Fun].IsType() {
		return stripConversions(info, cast.Args[0])
	}
	return e
}

func (c *check) checkCast(pos token.Pos, from, to types.Type) {
	if c.isGeneratedType(from) && c.isUserType(to) || c.isUserType(from) && c.isGeneratedType(to) {
		c.reportFinding(pos, newFinding(rules.MappedTypes, formatTypeName(from)+" is cast to "+formatTypeName(to)+", so the compiler cannot detect a change in the OpenAPI document",
			"map each enum value in a switch, and each field by name"))
	}
}

func (c *check) isUserType(t types.Type) bool {
	name := flow.GetTypeName(t)
	return name != nil && !types.IsInterface(t) && !c.IsGeneratedPackage(name.Pkg()) && c.IsAnalysed(name.Pkg())
}

func formatTypeName(t types.Type) string {
	return types.TypeString(types.Unalias(t), (*types.Package).Name)
}
