package analysis

import (
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var unmappedAnalyzer = func() *analysis.Analyzer {
	a := newAnalyzer("unmapped", "report a command's field that no request reads, and a result's field that is never set", func(c *check) {
		m := &mappingChecker{check: c, usesByFunc: map[*ssa.Function]*fieldUsesFact{}, causes: map[token.Pos][]string{}}
		for _, fn := range c.Funcs {
			obj, ok := fn.Object().(*types.Func)
			if !ok || !obj.Exported() {
				continue
			}
			uses := m.collectUses(fn)
			c.pass.ExportObjectFact(obj, uses)
			if fn.Signature.Recv() != nil && flow.HasParam(fn.Signature, flow.IsContext) && uses.SendsRequest && c.GetSummary(flow.Callee{Body: fn}).Verbs != 0 {
				m.methods = append(m.methods, fn)
			}
		}
		for _, method := range m.methods {
			m.checkMethod(method)
		}
		for _, pos := range slices.Sorted(maps.Keys(m.causes)) {
			c.reportFinding(pos, newFinding(rules.MappedTypes, "unmapped: "+strings.Join(m.causes[pos], ", and "),
				"map each field, or give the reason in a comment in this function, as in `// unmapped: Field, Other: reason`"))
		}
	})
	a.FactTypes = []analysis.Fact{new(fieldUsesFact)}
	return a
}()

type mappingChecker struct {
	*check
	methods    []*ssa.Function // the adapter's methods that send a request
	usesByFunc map[*ssa.Function]*fieldUsesFact
	causes     map[token.Pos][]string // by the mapping function's position
}

// checkMethod checks the command and the result of method, one of the adapter's methods.
func (m *mappingChecker) checkMethod(method *ssa.Function) {
	getVerbs := func(fn *ssa.Function) flow.Verb { return m.GetSummary(flow.Callee{Body: fn}).Verbs }
	for param := range method.Signature.Params().Variables() {
		// A method needs only a part of an earlier result, and a lookup only a part of a write's command.
		if t := m.findDomainStruct(param.Type()); t != nil && !slices.ContainsFunc(m.methods, func(other *ssa.Function) bool {
			return m.containsStruct(other.Signature.Results(), t) ||
				getVerbs(method)&flow.Write == 0 && getVerbs(other)&flow.Write != 0 && m.containsStruct(other.Signature.Params(), t)
		}) {
			m.checkStruct(method, t, fieldRead, map[*types.TypeName]bool{})
		}
	}
	for result := range method.Signature.Results().Variables() {
		if t := m.findDomainStruct(result.Type()); t != nil && !m.containsStruct(method.Signature.Params(), t) {
			m.checkStruct(method, t, fieldSet, map[*types.TypeName]bool{})
		}
	}
}

func (m *mappingChecker) containsStruct(tuple *types.Tuple, t *types.TypeName) bool {
	return slices.ContainsFunc(slices.Collect(tuple.Variables()), func(v *types.Var) bool { return m.findDomainStruct(v.Type()) == t })
}

// keyFieldNames are the names of a command's idempotency key. The queue uses it even if the provider takes none.
var keyFieldNames = []string{"Key", "IdempotencyKey"}

// checkStruct records the fields of t, and of the structs in it, to which method has no access of that kind.
func (m *mappingChecker) checkStruct(method *ssa.Function, t *types.TypeName, kind accessKind, seen map[*types.TypeName]bool) {
	uses := m.collectUses(method)
	accessed := uses.Fields[kind]
	isCommand := kind == fieldRead && len(seen) == 0
	if seen[t] || slices.Contains(accessed, formatFieldKey(t, allFields)) || !isCommand && countFields(accessed, t) == 0 {
		return // the struct is copied as a whole
	}
	seen[t] = true
	var unmapped []string
	for field := range t.Type().Underlying().(*types.Struct).Fields() {
		switch nested := m.findDomainStruct(field.Type()); {
		case !field.Exported() || slices.Contains(uses.Exempted, field.Name()):
		case isCommand && slices.Contains(keyFieldNames, field.Name()) && m.GetSummary(flow.Callee{Body: method}).Verbs&flow.Keyed == 0:
		case !slices.Contains(accessed, formatFieldKey(t, field.Name())):
			unmapped = append(unmapped, t.Name()+"."+field.Name())
		case nested != nil:
			m.checkStruct(method, nested, kind, seen)
		}
	}
	if len(unmapped) == 0 {
		return
	}
	cause := "no request reads " + formatNames(unmapped)
	if kind == fieldSet {
		cause = "no response sets " + formatNames(unmapped)
	}
	mapper := slices.MaxFunc(m.listCallees(method), func(a, b *ssa.Function) int {
		return countFields(m.getDirectUses(a).Fields[kind], t) - countFields(m.getDirectUses(b).Fields[kind], t)
	})
	// A shared mapper is not the cause if another method that calls it maps more fields.
	if slices.ContainsFunc(m.methods, func(other *ssa.Function) bool {
		return countFields(m.collectUses(other).Fields[kind], t) > countFields(accessed, t) && slices.Contains(m.listCallees(other), mapper)
	}) {
		mapper = method
	}
	if pos := mapper.Pos(); !slices.Contains(m.causes[pos], cause) {
		m.causes[pos] = append(m.causes[pos], cause)
	}
}

func countFields(keys []string, t *types.TypeName) (count int) {
	for _, key := range keys {
		if strings.HasPrefix(key, formatFieldKey(t, "")) {
			count++
		}
	}
	return count
}

// findDomainStruct returns the user's struct that t is, points to or has as its element, or nil.
func (m *mappingChecker) findDomainStruct(t types.Type) *types.TypeName {
	if container, ok := types.Unalias(t).(interface{ Elem() types.Type }); ok {
		return m.findDomainStruct(container.Elem())
	}
	if _, isStruct := t.Underlying().(*types.Struct); isStruct && m.isUserType(t) && m.IsUserPackage(flow.GetTypeName(t).Pkg()) {
		return flow.GetTypeName(t)
	}
	return nil
}
