package analysis

import (
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
)

var (
	successFlagPattern   = regexp.MustCompile(`(?i)^(is|was|has)?(paid|succeeded|success|successful|captured|completed|approved|authori[sz]ed|settled)$`)
	declineValuePattern  = regexp.MustCompile(`(?i)^"(failed|declined|rejected|refused|denied)"$`)
	predicateNamePattern = regexp.MustCompile(`^(?i:can|may|should|needs)[A-Z]|able$`)
)

// boolOutput is a bool that a function returns or stores in a field.
type boolOutput struct {
	name  string
	value ssa.Value
	block *ssa.BasicBlock
}

// listBoolOutputs omits the result of a function literal that returns only a bool, which is a filter.
func listBoolOutputs(fn *ssa.Function) (outputs []boolOutput) {
	for ret := range flow.FilterInstructions[*ssa.Return](fn) {
		if len(ret.Results) > 1 || len(ret.Results) == 1 && fn.Parent() == nil {
			named := fn
			for named.Parent() != nil {
				named = named.Parent()
			}
			outputs = append(outputs, boolOutput{named.Name(), ret.Results[0], ret.Block()})
		}
	}
	for store := range flow.FilterInstructions[*ssa.Store](fn) {
		if name := getFieldName(store.Addr); name != "" {
			outputs = append(outputs, boolOutput{name, store.Val, store.Block()})
		}
	}
	return slices.DeleteFunc(outputs, func(o boolOutput) bool { return !flow.IsBasicType(o.value.Type(), types.IsBoolean) })
}

// findDefaultSuccessFlag returns the name of a bool that means success and is true for an undocumented
// value, or "". A bool means success if its name says so, or if only a decline makes it false.
func findDefaultSuccessFlag(tests []enumTest, undocumented flow.Region, matched []flow.Region) string {
	comparesOnlyDeclines := !slices.ContainsFunc(tests, func(test enumTest) bool {
		return slices.ContainsFunc(test.values, func(value string) bool { return !declineValuePattern.MatchString(value) })
	})
	for _, output := range listBoolOutputs(tests[0].cond.Parent()) {
		meansSuccess := successFlagPattern.MatchString(output.name) || comparesOnlyDeclines && !predicateNamePattern.MatchString(output.name)
		if !meansSuccess || !undocumented.Blocks[output.block] {
			continue
		}
		for _, v := range undocumented.ListPhiInputs(output.value) {
			cond, isNegated := v, false
			if not, ok := v.(*ssa.UnOp); ok && not.Op == token.NOT {
				cond, isNegated = not.X, true
			}
			if test, ok := findEnumTest(tests, cond); ok && test.isNegated != isNegated {
				return output.name
			}
			if v.String() == "true:bool" && successFlagPattern.MatchString(output.name) && slices.ContainsFunc(matched, func(r flow.Region) bool {
				return !r.Blocks[output.block] || !slices.Contains(r.ListPhiInputs(output.value), v)
			}) {
				return output.name
			}
		}
	}
	return ""
}
