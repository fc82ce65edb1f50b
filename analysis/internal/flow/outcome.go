package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/fault"
)

// NewOutcomePath returns the query that assumes that err is not nil and has the given
// outcome. It excludes the code after a successful lookup, which relies on the lookup's result.
func (p *Program) NewOutcomePath(from *ssa.BasicBlock, err ssa.Value, outcome fault.Outcome) Path {
	return assumption{Program: p, err: err, outcome: outcome}.newPathWithoutLookups(from)
}

func (a assumption) newPathWithoutLookups(from *ssa.BasicBlock) Path {
	path := a.newPath(from)
	path.SkipEdge = func(b *ssa.BasicBlock, successor int) bool {
		cond := GetCondition(b)
		// A condition that classifies the error in a way that cannot be evaluated is trusted.
		return a.EntersAfterLookup(b, successor, a.err) || cond != nil && a.dependsOnClassification(cond, false, 0) && len(a.evaluateValue(cond)) != 1
	}
	return path
}

// FindUnresolvedRegion returns the code that may run while the write that failed with
// err may have been applied.
func (p *Program) FindUnresolvedRegion(from *ssa.BasicBlock, err ssa.Value) Region {
	var paths []Path
	for _, outcome := range []fault.Outcome{fault.Unknown, fault.Applied} {
		for _, kind := range unresolvedKinds {
			paths = append(paths, assumption{Program: p, err: err, outcome: outcome, kinds: []fault.Kind{kind}}.newPathWithoutLookups(from))
		}
	}
	return p.FindRegion(paths...)
}

// unresolvedKinds are the kinds of an error whose outcome is not NotApplied.
var unresolvedKinds = []fault.Kind{fault.Unexpected, fault.Integration, fault.Technical}

// assumption evaluates expressions for a non-nil err that has the given outcome.
type assumption struct {
	*Program
	err     ssa.Value
	outcome fault.Outcome
	kinds   []fault.Kind // the possible kinds; nil means all that outcome allows
	depth   int
}

// valueSet holds the constants that an expression may equal. It is empty if they are not known.
type valueSet []string

func newBoolSet(value bool) valueSet { return valueSet{strconv.FormatBool(value)} }

func newIntegerSet[T ~uint8](values ...T) (set valueSet) {
	for _, v := range values {
		set = append(set, strconv.Itoa(int(v)))
	}
	return set
}

func (a assumption) newPath(from *ssa.BasicBlock) Path {
	return Path{From: from, Err: a.err, Failed: true, Evaluate: func(cond ssa.Value) (isTrue, isKnown bool) {
		values := a.evaluateValue(cond)
		return slices.Equal(values, newBoolSet(true)), len(values) == 1
	}}
}

func (a assumption) evaluateValue(v ssa.Value) valueSet {
	if a.depth++; a.depth > 2*maxDepth {
		return nil
	}
	sources := a.FindSources(v)
	for _, source := range sources {
		if call, index := splitCallResult(source); call != nil && a.FindErrorCheck(source, a.err) != nil {
			if c := a.FindProducer(source); len(sources) == 1 || IsNamedType(v.Type(), FaultPath, "Outcome") {
				return a.evaluateCall(c, index)
			}
		}
	}
	if len(sources) != 1 {
		return nil
	}
	switch v := sources[0].(type) {
	case *ssa.Const:
		if v.Value != nil {
			return valueSet{v.Value.ExactString()}
		}
	case *ssa.Call:
		return a.evaluateIndirectCheck(a.FindProducer(v))
	case *ssa.Extract:
		assertion, ok := v.Tuple.(*ssa.TypeAssert)
		if ok && v.Index == 1 && a.outcome != fault.NotApplied && a.IsSameError(assertion.X, a.err) && !types.IsInterface(assertion.AssertedType) && a.isRejectionType(assertion.AssertedType) {
			return newBoolSet(false)
		}
	case *ssa.UnOp:
		if v.Op == token.NOT {
			return compareWithConstant(a.evaluateValue(v.X), constant.MakeBool(false), token.EQL)
		}
	case *ssa.BinOp:
		x, operand, isConstant := SplitComparison(v)
		switch {
		case isConstant && operand.Value != nil:
			return compareWithConstant(a.evaluateValue(x), operand.Value, v.Op)
		case isConstant && a.outcome != fault.NotApplied && a.FindErrorCheck(x, a.err) != nil && ImplementsError(x.Type()) && a.isRejectionType(x.Type()):
			return newBoolSet(v.Op == token.EQL) // a helper that extracts a rejection returns nil
		case isConstant && a.IsSameError(x, a.err), a.outcome != fault.NotApplied && a.IsSameError(v.X, a.err) && a.provesRejection(v.Y):
			return newBoolSet(v.Op == token.NEQ)
		}
	}
	return nil
}

func compareWithConstant(values valueSet, operand constant.Value, op token.Token) valueSet {
	if isPossible := slices.Contains(values, operand.ExactString()); len(values) == 1 || len(values) > 1 && !isPossible {
		return newBoolSet(isPossible == (op == token.EQL))
	}
	return nil
}

// evaluateCall returns the values of a result of c, a call that inspects the error. A verb's
// error unwraps to a domain error only if nothing was applied, but it may always unwrap
// to the provider's response: a 422 may follow a lost response.
func (a assumption) evaluateCall(c *Call, index int) valueSet {
	results := c.Instr.Common().Signature().Results()
	isBool, requiresRejection := IsBasicType(results.At(index).Type(), types.IsBoolean), false
	switch s := a.importedSummaries[c.Obj]; {
	case c.Name == FaultPath+".OutcomeOf":
		return newIntegerSet(a.outcome)
	case c.Name == FaultPath+".KindOf" && a.kinds != nil:
		return newIntegerSet(a.kinds...)
	case c.Name == FaultPath+".KindOf" && a.outcome != fault.NotApplied:
		return newIntegerSet(unresolvedKinds...)
	case c.Name == isRejectionName:
		requiresRejection = true
	case c.Name == "errors.Is":
		requiresRejection = a.provesRejection(c.Args[1])
	case c.Name == "errors.As":
		if target, ok := c.Args[1].(*ssa.MakeInterface); ok {
			pointer, ok := target.X.Type().(*types.Pointer)
			requiresRejection = ok && a.isRejectionType(pointer.Elem())
		}
	case c.Name == "errors.AsType":
		requiresRejection = a.isRejectionType(results.At(0).Type())
	case c.isFactory || c.Body == nil && (c.Obj == nil || c.Instr.Common().IsInvoke()):
		requiresRejection = true // an injected predicate is trusted
	case c.Body != nil:
		a.err = c.Body.Params[slices.IndexFunc(c.Args, func(arg ssa.Value) bool { return a.IsSameError(arg, a.err) })]
		return a.evaluateResult(c.Body, index)
	case s != nil && index < len(s.ResultsByOutcome):
		return s.ResultsByOutcome[index][a.outcome]
	}
	if requiresRejection && isBool && a.outcome != fault.NotApplied {
		return newBoolSet(false)
	}
	return nil
}

const isRejectionName = "(" + FaultPath + ".Kind).IsRejection"

// evaluateResult returns the values of the result of fn at index.
func (a assumption) evaluateResult(fn *ssa.Function, index int) (values valueSet) {
	if a.depth > maxDepth {
		return nil
	}
	region := a.FindRegion(a.newPath(fn.Blocks[0]))
	for ret := range FilterInstructions[*ssa.Return](fn) {
		if !region.Blocks[ret.Block()] {
			continue
		}
		for _, v := range region.ListPhiInputs(ret.Results[index]) {
			more := a.evaluateValue(v)
			if len(more) == 0 {
				return nil
			}
			values = mergeSorted(values, more)
		}
	}
	return values
}

// resultsByOutcome holds the values of one result for each outcome of a function's error parameter.
type resultsByOutcome [fault.Applied + 1]valueSet

func (p *Program) summarizeErrorCheck(fn *ssa.Function) (results []resultsByOutcome) {
	i := slices.IndexFunc(fn.Params, func(param *ssa.Parameter) bool { return IsError(param.Type()) })
	if i < 0 {
		return nil
	}
	results = make([]resultsByOutcome, fn.Signature.Results().Len())
	for index := range results {
		for outcome := range fault.Applied + 1 {
			if IsBasicType(fn.Signature.Results().At(index).Type(), types.IsConstType) {
				results[index][outcome] = assumption{Program: p, err: fn.Params[i], outcome: outcome}.evaluateResult(fn, index)
			}
		}
	}
	return results
}
