package analysis

import (
	"go/constant"
	"go/token"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
)

var validatorNamePattern = regexp.MustCompile(`^(?i:validate|check|verify)`)

// isValidator reports whether call is named as a check and returns only an error, so that it maps nothing.
func isValidator(call *flow.Call) bool {
	return call.Obj != nil && validatorNamePattern.MatchString(call.Obj.Name()) && call.FindContextArg() == nil &&
		returnsError(call) && call.Obj.Signature().Results().Len() == 1
}

// isMapped reports whether v, the value of a field, has a use other than telemetry and validation.
func (m *mappingChecker) isMapped(v ssa.Value) bool {
	return !m.isUsedOnlyByTelemetry(v) && slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		op, ok := use.(*ssa.BinOp)
		return !ok || !isRangeCheck(op) || slices.ContainsFunc(*op.Referrers(), func(use ssa.Instruction) bool {
			_, isBranch := use.(*ssa.If)
			return !isBranch || !m.onlyReturnsError(use.Block().Succs[0])
		})
	})
}

// isRangeCheck reports whether op tests for a missing value or one that is out of range. A test that
// permits only one value, such as `currency != "USD"` or `count > 1`, leaves nothing to map.
func isRangeCheck(op *ssa.BinOp) bool {
	limit, ok := op.Y.(*ssa.Const)
	if !ok {
		return false
	}
	switch op.Op {
	case token.EQL:
		return isZeroConstant(limit)
	case token.GTR, token.GEQ:
		return limit.Value != nil && limit.Value.Kind() == constant.Int && constant.Compare(limit.Value, token.GTR, constant.MakeInt64(2))
	}
	return op.Op == token.LSS || op.Op == token.LEQ
}

// onlyReturnsError reports whether b returns an error and sends no request.
func (m *mappingChecker) onlyReturnsError(b *ssa.BasicBlock) bool {
	ret, ok := b.Instrs[len(b.Instrs)-1].(*ssa.Return)
	if !ok || len(ret.Results) == 0 {
		return false
	}
	err := ret.Results[len(ret.Results)-1]
	return flow.IsError(err.Type()) && !slices.ContainsFunc(m.FindSources(err), func(source ssa.Value) bool {
		call := m.FindProducer(source)
		return isZeroConstant(source) || call != nil && (call.FindContextArg() != nil || call.Instr.Common().Signature().Results().Len() > 1)
	})
}
