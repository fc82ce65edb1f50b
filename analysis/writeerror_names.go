package analysis

import (
	"go/constant"
	"go/types"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
)

const failureWords = `failed|failure|declined|rejected|refused|denied|cancell?ed|aborted|unpaid|not_?(paid|charged|applied)`

var (
	failureNamePattern     = regexp.MustCompile(`^[\w.:-]*(?i:` + failureWords + `)(Error)?$`)
	failureSQLPattern      = regexp.MustCompile(`(?i)\bset\s+(?:\w+\s*=\s*[\w$?@:()']+\s*,\s*)*\w+\s*=\s*'(` + failureWords + `)'`)
	failureSetterPattern   = regexp.MustCompile(`^(?i:mark|set)\w*(?i:` + failureWords + `)$`)
	failureActionPattern   = regexp.MustCompile(`^([Ff]ail|[Dd]ecline|[Rr]eject)([A-Z]\w*)?$`)
	failureEventPattern    = regexp.MustCompile(`[a-z](Failed|Declined|Rejected)(Event)?$`)
	conditionalNamePattern = regexp.MustCompile(`(If|Unless|When|Or)[A-Z]`)
	uncertainNamePattern   = regexp.MustCompile(`(?i)unknown|pending|doubt|uncertain|ambiguous|maybe|retry|attempt|reconcil|review|failover|fail(Fast|Open|Safe)`)
)

// rejectionStatuses tell an HTTP client that its request changed nothing.
var rejectionStatuses = []int64{
	http.StatusBadRequest, http.StatusPaymentRequired, http.StatusForbidden, http.StatusNotFound, http.StatusGone, http.StatusUnprocessableEntity,
}

// namesFailure reports whether an identifier or a state's value denotes a definite failure.
func namesFailure(name string) bool {
	return failureNamePattern.MatchString(name) && !uncertainNamePattern.MatchString(name)
}

// isSuccessFlag reports whether op is a comparison with nil that only sets a field such as OK or
// Failed, which cannot distinguish a rejection from an unknown outcome.
func isSuccessFlag(op *ssa.BinOp) bool {
	return isNilComparison(op) && !slices.ContainsFunc(*op.Referrers(), func(use ssa.Instruction) bool {
		store, ok := use.(*ssa.Store)
		if !ok {
			return true
		}
		name := getFieldName(store.Addr)
		return !strings.EqualFold(name, "ok") && !successFlagPattern.MatchString(name) && !namesFailure(name)
	})
}

// findFailureEvent returns the type name of v if it is a struct such as PaymentFailed that holds no error or outcome, or "".
func findFailureEvent(v ssa.Value) string {
	if boxed, ok := v.(*ssa.MakeInterface); ok {
		v = boxed.X
	}
	name := flow.GetTypeName(v.Type())
	if name == nil || !failureEventPattern.MatchString(name.Name()) || uncertainNamePattern.MatchString(name.Name()) {
		return ""
	}
	s, ok := name.Type().Underlying().(*types.Struct)
	if !ok || slices.ContainsFunc(slices.Collect(s.Fields()), func(f *types.Var) bool {
		return flow.IsError(f.Type()) || isClassification(f.Type()) || f.Name() == "Outcome" || uncertainNamePattern.MatchString(f.Name())
	}) {
		return ""
	}
	return name.Name()
}

// isFailureSetter reports whether the name of call, such as MarkFailed, states a failure. A function
// that receives the error may check its outcome, so only an interface's setter counts then.
func isFailureSetter(call *flow.Call) bool {
	if call.Obj == nil || uncertainNamePattern.MatchString(call.Obj.Name()) {
		return false
	}
	if flow.HasParam(call.Obj.Signature(), flow.IsError) {
		return call.Instr.Common().IsInvoke() && failureSetterPattern.MatchString(call.Obj.Name())
	}
	return failureSetterPattern.MatchString(call.Obj.Name()) || call.Instr.Common().IsInvoke() && failureActionPattern.MatchString(call.Obj.Name())
}

// describeFailureConstant describes v if it is a failed state or the HTTP status of a rejection, and otherwise returns "".
func describeFailureConstant(v ssa.Value) string {
	if boxed, ok := v.(*ssa.MakeInterface); ok {
		v = boxed.X
	}
	literal, ok := v.(*ssa.Const)
	if !ok || literal.Value == nil {
		return ""
	}
	switch name := findConstantName(literal); {
	case namesFailure(name):
		return "the state " + name
	case uncertainNamePattern.MatchString(name):
	case literal.Value.Kind() == constant.String:
		if text := constant.StringVal(literal.Value); namesFailure(text) {
			return "the state " + literal.Value.ExactString()
		} else if match := failureSQLPattern.FindStringSubmatch(text); match != nil {
			return "the state '" + match[1] + "'"
		}
	case types.Identical(literal.Type(), types.Typ[types.Int]) && slices.Contains(rejectionStatuses, literal.Int64()):
		return "the status " + literal.Value.ExactString()
	}
	return ""
}

// findConstantName returns the name of the constant of a named type that equals literal, or "".
func findConstantName(literal *ssa.Const) string {
	if flow.GetTypeName(literal.Type()) != nil && literal.Value != nil {
		for _, v := range listEnumValues(literal.Type()) {
			if v.Val().ExactString() == literal.Value.ExactString() {
				return v.Name()
			}
		}
	}
	return ""
}
