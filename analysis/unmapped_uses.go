package analysis

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
)

type accessKind uint8

const (
	fieldRead accessKind = iota
	fieldSet
)

// fieldUsesFact lists the fields of the user's structs that a function and its callees access.
type fieldUsesFact struct {
	Fields       [fieldSet + 1][]string // by accessKind, as formatFieldKey returns them
	Exempted     []string               // the field names in "unmapped" comments
	SendsRequest bool                   // with a generated client
}

func (*fieldUsesFact) AFact() {}

// allFields is the field name for a struct that is passed to, or comes from, code that is not analysed.
const allFields = "*"

func formatFieldKey(t *types.TypeName, field string) string {
	return t.Pkg().Path() + "." + t.Name() + " " + field
}

func (f *fieldUsesFact) mergeUses(other *fieldUsesFact) {
	mergeNames := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	for kind := range f.Fields {
		f.Fields[kind] = mergeNames(f.Fields[kind], other.Fields[kind])
	}
	f.Exempted, f.SendsRequest = mergeNames(f.Exempted, other.Exempted), f.SendsRequest || other.SendsRequest
}

func (m *mappingChecker) collectUses(fn *ssa.Function) *fieldUsesFact {
	uses := new(fieldUsesFact)
	for _, callee := range m.listCallees(fn) {
		uses.mergeUses(m.getDirectUses(callee))
	}
	return uses
}

// listCallees returns fn and the functions of this package that it may run, without the function literals in them.
func (m *mappingChecker) listCallees(fn *ssa.Function) []*ssa.Function {
	funcs := []*ssa.Function{fn}
	for i := 0; i < len(funcs); i++ {
		for _, callee := range m.listDirectCallees(funcs[i]) {
			if callee.Body != nil && !slices.ContainsFunc(funcs, func(outer *ssa.Function) bool { return flow.EnclosesFunc(outer, callee.Body) }) {
				funcs = append(funcs, callee.Body)
			}
		}
	}
	return funcs
}

// listDirectCallees returns the functions that fn calls or passes as arguments, except validators.
func (m *mappingChecker) listDirectCallees(fn *ssa.Function) (callees []flow.Callee) {
	for _, call := range m.ListCalls(flow.ListFuncTree(fn)...) {
		if !isValidator(call) {
			callees = append(callees, call.Callee)
		}
		for _, arg := range call.Args {
			callees = append(callees, m.ResolveCallees(arg)...)
		}
	}
	return callees
}

// getDirectUses returns the uses in fn, in its function literals, and in its callees in other packages.
func (m *mappingChecker) getDirectUses(fn *ssa.Function) *fieldUsesFact {
	if cached := m.usesByFunc[fn]; cached != nil {
		return cached
	}
	uses := &fieldUsesFact{Exempted: m.listExemptedFields(fn)}
	m.usesByFunc[fn] = uses
	for _, inner := range flow.ListFuncTree(fn) {
		for instr := range flow.FilterInstructions[ssa.Instruction](inner) {
			m.addInstructionUses(uses, instr)
		}
	}
	for _, call := range m.ListCalls(flow.ListFuncTree(fn)...) {
		uses.SendsRequest = uses.SendsRequest || call.Obj != nil && m.IsGeneratedPackage(call.Obj.Pkg()) && call.FindContextArg() != nil
		if _, isBuiltin := call.Instr.Common().Value.(*ssa.Builtin); !isBuiltin && !m.isAnalysedCall(call) && !isTelemetry(call) && !isValidator(call) {
			for _, arg := range call.Args {
				m.addWholeUse(uses, arg.Type())
			}
		}
	}
	for _, callee := range m.listDirectCallees(fn) {
		if imported := new(fieldUsesFact); callee.Body == nil && callee.Obj != nil && m.pass.ImportObjectFact(callee.Obj, imported) {
			uses.mergeUses(imported)
		}
	}
	return uses
}

func (m *mappingChecker) isAnalysedCall(call *flow.Call) bool {
	return call.Body != nil || call.Obj != nil && m.pass.ImportObjectFact(call.Obj, new(fieldUsesFact))
}

// addWholeUse records that other code may read every field of t and, through a pointer, set it.
func (m *mappingChecker) addWholeUse(uses *fieldUsesFact, t types.Type) {
	m.addField(uses, fieldRead, t, allFields)
	if _, isPointer := t.(*types.Pointer); isPointer {
		m.addField(uses, fieldSet, t, allFields)
	}
}

func (m *mappingChecker) addField(uses *fieldUsesFact, kind accessKind, t types.Type, field string) {
	if name := m.findDomainStruct(t); name != nil && !slices.Contains(uses.Fields[kind], formatFieldKey(name, field)) {
		uses.Fields[kind] = append(uses.Fields[kind], formatFieldKey(name, field))
	}
}

func (m *mappingChecker) addInstructionUses(uses *fieldUsesFact, instr ssa.Instruction) {
	switch v := instr.(type) {
	case *ssa.Field:
		if s, ok := v.X.Type().Underlying().(*types.Struct); ok && m.isMapped(v) {
			m.addField(uses, fieldRead, v.X.Type(), s.Field(v.Field).Name())
		}
	case *ssa.FieldAddr:
		isRead, isSet := m.classifyAccess(v)
		if isRead {
			m.addField(uses, fieldRead, v.X.Type(), getFieldName(v))
		}
		if isSet {
			m.addField(uses, fieldSet, v.X.Type(), getFieldName(v))
			if m.isInitializedElsewhere(v.X) {
				m.addField(uses, fieldSet, v.X.Type(), allFields)
			}
		}
	case *ssa.MakeInterface:
		if !m.isUsedOnlyByTelemetry(v) {
			m.addWholeUse(uses, v.X.Type())
		}
	case *ssa.ChangeType:
		m.addField(uses, fieldRead, v.X.Type(), allFields)
		m.addField(uses, fieldSet, v.Type(), allFields)
	}
}

// classifyAccess reports whether the code reads the memory at addr, and whether it sets it.
func (m *mappingChecker) classifyAccess(addr ssa.Value) (isRead, isSet bool) {
	for _, use := range *addr.Referrers() {
		reads, sets := true, true // the address escapes
		switch use := use.(type) {
		case *ssa.Store:
			reads, sets = use.Addr != addr, use.Addr == addr
		case *ssa.UnOp:
			reads, sets = m.isMapped(use), false
		case *ssa.FieldAddr, *ssa.IndexAddr:
			reads, sets = m.classifyAccess(use.(ssa.Value))
		}
		isRead, isSet = isRead || reads, isSet || sets
	}
	return isRead, isSet
}

// isInitializedElsewhere reports whether the struct at pointer may be a copy, or come from code that is not analysed.
func (m *mappingChecker) isInitializedElsewhere(pointer ssa.Value) bool {
	isExternal := func(v ssa.Value) bool {
		call := m.FindProducer(v)
		if load, ok := v.(*ssa.UnOp); ok {
			v = load.X
		}
		_, isLocal := v.(*ssa.Alloc)
		return !isLocal && !isZeroConstant(v) && (call == nil || !m.isAnalysedCall(call) && call.GetPackagePath() != flow.RuntimePath)
	}
	switch pointer.(type) {
	case *ssa.Alloc, *ssa.FieldAddr, *ssa.IndexAddr, *ssa.FreeVar, *ssa.Parameter:
		return slices.ContainsFunc(listStores(pointer), func(store *ssa.Store) bool { return isExternal(store.Val) })
	}
	return isExternal(pointer)
}

// unmappedCommentPattern matches "unmapped: Field, Other: reason". The reason may start on the next line.
var unmappedCommentPattern = regexp.MustCompile(`(?m)^\s*unmapped:\s*((?:[\pL\pN_.\[\]]+,\s*)*[\pL\pN_.\[\]]+):\s*[^\s\pL]*\s*\pL`)

// listExemptedFields returns the field names in the "unmapped" comments in fn and in its doc comment.
func (m *mappingChecker) listExemptedFields(fn *ssa.Function) (names []string) {
	file, syntax := m.findFile(fn.Pos()), fn.Syntax()
	if file == nil || syntax == nil {
		return nil
	}
	for _, group := range file.Comments {
		isDoc := m.getLinePosition(group.End()).Line == m.getLinePosition(syntax.Pos()).Line-1
		if !isDoc && (group.Pos() < syntax.Pos() || group.Pos() > syntax.End()) {
			continue
		}
		for _, match := range unmappedCommentPattern.FindAllStringSubmatch(group.Text(), -1) {
			for path := range strings.SplitSeq(match[1], ",") {
				names = append(names, strings.TrimSpace(path[strings.LastIndex(path, ".")+1:]))
			}
		}
	}
	return names
}
