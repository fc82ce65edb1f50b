package implement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

// Marker is an undeclared identifier. It stands for a value that only the user can
// supply, so the adapter does not compile until each one is replaced.
const Marker = "TODO"

// assignment is the statement that sets one target.
type assignment struct {
	source *node  // nil if code is set
	code   string // a constant, or a marker with its comment
	// alternatives are the same property in several variants of a union, including source.
	alternatives []*node
	// isEssential makes an absent source an error. If isSometimesAbsent is also set, the
	// vendor's examples omit the source, and the user decides what to do instead.
	isEssential, isSometimesAbsent bool
	// capturedAmount is the property that has the captured part of source, if no other target receives it.
	capturedAmount *node
	// essentialIf is the condition under which an absent source is an error, or "".
	essentialIf string
	// isIdentifier makes an essential source that is an empty string an error too.
	isIdentifier bool
}

// function accumulates the statements of one mapper function.
type function struct {
	*generator
	name      string
	isRequest bool
	isRead    bool   // the function maps the response of a read
	zeros     string // the values that are returned with an error, each followed by a comma
	sources   []*node
	locals    *naming.Scope
	// statusDoubt is the reason why a response's status may not be that of the domain's result.
	statusDoubt       string
	hasRequiredMarker bool   // a required property has no source
	sentPairs         []pair // the sources that a request mapper sends

	assignments map[*node]assignment // by target
	isWritten   map[*node]bool       // the targets of assignments, and their ancestors

	lines     []string
	known     []string // the conditions that hold at the current line
	lastIf    string   // the condition of the if statement that ends at lastIfEnd
	lastIfEnd int
}

func (g *generator) newFunction(name string, isRequest bool, locals *naming.Scope) *function {
	return &function{generator: g, name: name, isRequest: isRequest, locals: locals, assignments: map[*node]assignment{}, isWritten: map[*node]bool{}}
}

// orderPair returns source and target as a domain value and a client value, and vice versa.
func (f *function) orderPair(a, b *node) (*node, *node) {
	if f.isRequest {
		return a, b
	}
	return b, a
}

func (f *function) addAssignment(target *node, a assignment) {
	f.assignments[target] = a
	for _, n := range target.listPath() {
		f.isWritten[n] = true
	}
}

func (f *function) addMarker(target *node, comment string) {
	f.addAssignment(target, assignment{code: Marker + " // " + comment})
}

func (f *function) addNote(note string) {
	if note = f.name + ": " + note + "."; !slices.Contains(f.code.Notes, note) {
		f.code.Notes = append(f.code.Notes, note)
	}
}

func (f *function) writeLine(format string, args ...any) {
	f.lines = append(f.lines, fmt.Sprintf(format, args...))
}

func (f *function) formatReturn(err string) string {
	if f.isRead { // a mapper function cannot tell a read from a write, so its error may be in doubt
		err = "fault.WithOutcome(" + err + ", fault.NotApplied)"
	}
	return "return " + f.zeros + err
}

func (f *function) formatBody() string { return strings.Join(f.lines, "\n") + "\n" }

func (f *function) filterUnknown(conditions []string) []string {
	return slices.DeleteFunc(slices.Clone(conditions), func(c string) bool { return slices.Contains(f.known, c) })
}

// writeIf writes body, under those conditions that are not known to hold. It continues
// the preceding if statement if that has the same condition.
func (f *function) writeIf(conditions []string, body func()) {
	if conditions = f.filterUnknown(conditions); len(conditions) == 0 {
		body()
		return
	}
	condition, knownCount := strings.Join(conditions, " && "), len(f.known)
	if condition == f.lastIf && f.lastIfEnd == len(f.lines) {
		f.lines = f.lines[:len(f.lines)-1]
	} else {
		f.writeLine("if %s {", condition)
	}
	f.known, f.lastIf = append(f.known, conditions...), ""
	body()
	f.writeLine("}")
	f.known, f.lastIf, f.lastIfEnd = f.known[:knownCount], condition, len(f.lines)
}

// writeNilCheck writes a statement that returns err unless every nil check holds.
func (f *function) writeNilCheck(nilChecks []string, err string) {
	if nilChecks = f.filterUnknown(nilChecks); len(nilChecks) > 0 {
		f.writeLine("if %s {\n%s\n}", negateNilChecks(nilChecks), f.formatReturn(err))
		f.known = append(f.known, nilChecks...)
	}
}

func negateNilChecks(nilChecks []string) string {
	return strings.ReplaceAll(strings.Join(nilChecks, " || "), "!=", "==")
}

// writeTargets writes the assignments to nodes and to their descendants.
func (f *function) writeTargets(nodes []*node) {
	for _, n := range nodes {
		switch a, isAssigned := f.assignments[n]; {
		case isAssigned:
			f.writeAssignment(n, a)
		case !f.isWritten[n]:
		case n.indirection == plan.Direct:
			f.writeTargets(n.getChildren())
		default:
			f.writeIf(f.listAllocationConditions(n), func() {
				f.writeLine("%s = %s", n.formatSelector(), wrapValue(n, n.typeName+"{}"))
				f.writeTargets(n.getChildren())
			})
		}
	}
}

// listAllocationConditions returns the conditions under which any field of the optional struct n is set.
func (f *function) listAllocationConditions(n *node) []string {
	var alternatives [][]string
	var visit func(*node)
	visit = func(n *node) {
		if a, isAssigned := f.assignments[n]; a.source != nil {
			for _, source := range slices.Concat([]*node{a.source}, a.alternatives, a.source.expandedIDs) {
				alternatives = append(alternatives, f.listConditions(source, n, true))
			}
		} else if !isAssigned && f.isWritten[n] {
			for _, child := range n.getChildren() {
				visit(child)
			}
		}
	}
	if visit(n); len(alternatives) == 0 {
		return nil
	}
	common, texts := alternatives[0], []string(nil)
	for _, conditions := range alternatives {
		if len(conditions) == 0 {
			return nil
		}
		common = slices.DeleteFunc(slices.Clone(common), func(c string) bool { return !slices.Contains(conditions, c) })
		texts = append(texts, strings.Join(conditions, " && "))
	}
	if len(common) > 0 {
		return common
	}
	return []string{strings.Join(slices.Compact(texts), " || ")}
}

// listConditions returns the conditions under which source is assigned to target. In a
// request, an empty value is omitted if isOptional is set; an amount of 0 never is.
func (f *function) listConditions(source, target *node, isOptional bool) []string {
	conditions := source.listNilChecks()
	if source.isAmount() {
		if currency := source.findSibling((*node).isCurrency); currency != nil && f.needsCurrency(source, target) {
			conditions = append(conditions, slices.DeleteFunc(currency.listNilChecks(), func(c string) bool { return slices.Contains(conditions, c) })...)
		}
	}
	if !f.isRequest || !isOptional || source.indirection != plan.Direct || source.parent.isMoney() || source.isAmount() {
		return conditions
	}
	value := source.formatSelector()
	hasZeroConstant := slices.ContainsFunc(source.values, func(v enumValue) bool { return v.text == "0" && !unknownValuePattern.MatchString(v.words) })
	isParameter := target.parent != nil && target.parent.model == nil
	switch {
	case source.basic == "string":
		return append(conditions, value+` != ""`)
	case source.kind == kindTime:
		return append(conditions, "!"+value+".IsZero()")
	case source.kind == kindList, source.kind == kindMap:
		return append(conditions, "len("+value+") > 0")
	case source.kind == kindEnum && !hasZeroConstant, source.kind == kindInteger && (isParameter || hasPositiveMinimum(target)):
		return append(conditions, value+" != 0")
	}
	return conditions
}

func hasPositiveMinimum(n *node) bool {
	minimum, err := n.getScalar().Min.Float64()
	return err == nil && minimum > 0
}

func (f *function) writeAssignment(target *node, a assignment) {
	if a.source == nil {
		f.writeLine("%s = %s", target.formatSelector(), a.code)
		return
	}
	if len(a.alternatives) > 0 {
		for _, source := range a.alternatives {
			f.writeAssignment(target, assignment{source: source})
		}
		return
	}
	conditions := f.listConditions(a.source, target, !target.isRequired && (target.indirection != plan.Direct || a.source.typeName != target.typeName))
	switch {
	case !a.isEssential, a.isSometimesAbsent:
	case f.isRequest:
		f.writeNilCheck(conditions, fmt.Sprintf("fault.Invalid(%q, \"is required\")", a.source.formatLabel()))
	case len(f.filterUnknown(conditions)) > 0:
		f.writePresenceCheck(conditions, a.source)
	}
	switch {
	case a.essentialIf != "":
		f.writeLine("if %s && %s {\n%s\n}", a.essentialIf, f.formatIsAbsent(a.source), f.formatReturn(f.formatMissingValue(a.source)))
	case a.isEssential && a.isIdentifier && a.source.kind == kindString:
		f.writeLine("if %s == \"\" {\n%s\n}", a.source.formatValue(), f.formatReturn(f.formatMissingValue(a.source)))
	}
	if nilChecks := f.filterUnknown(conditions); a.isSometimesAbsent && a.source.isAmount() && len(nilChecks) > 0 {
		f.writeLine("if %s {\n%s = %s // some of the vendor's examples have no %s\n}", negateNilChecks(nilChecks), target.formatSelector(), Marker, a.source.formatSelector())
	}
	f.writeIf(conditions, func() {
		f.writeLine("%s = %s", target.formatSelector(), wrapValue(target, f.convertValue(a.source, target)))
		if a.capturedAmount != nil {
			f.writePartialCaptureMarker(target, a)
		}
	})
	for _, id := range a.source.expandedIDs {
		f.writeAssignment(target, assignment{source: id})
	}
}

// formatIsAbsent returns the condition that n, whose parent is present, is nil or an empty string.
func (f *function) formatIsAbsent(n *node) string {
	if n.kind == kindString {
		return f.formatStringOrEmpty(n) + ` == ""`
	}
	return n.formatPointer() + " == nil"
}

// formatStringOrEmpty returns the expression for the string n, which is "" if n is nil.
func (f *function) formatStringOrEmpty(n *node) string {
	if n.indirection == plan.Direct {
		return n.formatSelector()
	}
	return f.options.RequireHelper("getValueOrZero") + "(" + n.formatPointer() + ")"
}

// wrapValue returns value with the indirection of target.
func wrapValue(target *node, value string) string {
	switch {
	case target.indirection == plan.Direct:
		return value
	case target.indirection == plan.Nullable:
		return "wire.Some(" + value + ")"
	case strings.HasSuffix(value, "{}"):
		return "&" + value
	default:
		return "new(" + value + ")"
	}
}

// writeCheckedCall writes a call that fails if the value of source is invalid, and returns its result's variable.
func (f *function) writeCheckedCall(source *node, nameHint, call string) string {
	return f.writeCall(nameHint, call, f.formatInvalidValue(source))
}

func (f *function) writeCall(nameHint, call, err string) string {
	name := f.allocateLocal(nameHint)
	f.writeLine("%s, err := %s\nif err != nil {\n%s\n}", name, call, f.formatReturn(err))
	return name
}

func (f *function) allocateLocal(nameHint string) string { return allocateLocal(f.locals, nameHint) }

func allocateLocal(locals *naming.Scope, nameHint string) string {
	name := naming.FormatUnexportedName(nameHint)
	if strings.HasPrefix(plan.FormatWords(name), "to ") { // it could shadow a mapper function
		name = "the" + naming.FormatExportedName(name)
	}
	return locals.AllocateName(name, name+"Value")
}

// formatInvalidValue returns the expression that reports err as a problem with the value of source.
func (f *function) formatInvalidValue(source *node) string {
	if f.isRequest {
		return fmt.Sprintf("fault.Invalid(%q, err.Error())", source.formatLabel())
	}
	return fmt.Sprintf("%s(%q, err)", f.options.RequireHelper("newInvalidValueError"), source.formatLabel())
}

// writePresenceCheck writes the statements that fail unless every nil check of source holds.
// The object that has the id is checked first, so that the error for source can include the id.
func (f *function) writePresenceCheck(nilChecks []string, source *node) {
	if id := source.findEnclosingID(); id != nil {
		f.writeNilCheck(id.parent.listNilChecks(), f.formatMissingValue(source))
	}
	f.writeNilCheck(nilChecks, f.formatMissingValue(source))
}

// formatMissingValue returns the expression for the error that source is absent. It includes
// the enclosing object's id if that object is known to be present.
func (f *function) formatMissingValue(source *node) string {
	err := fmt.Sprintf("%s(%q)", f.options.RequireHelper("newMissingValueError"), source.formatLabel())
	if id := source.findEnclosingID(); id != nil && len(f.filterUnknown(id.parent.listNilChecks())) == 0 {
		return plan.FormatErrorWithID(f.formatStringOrEmpty(id), err)
	}
	return err
}

// findEnclosingID returns the id of the nearest object that contains n and has one, or nil if n is an id.
func (n *node) findEnclosingID() *node {
	for ; n.parent != nil && !n.isStringID(); n = n.parent {
		if id := n.findSibling((*node).isStringID); id != nil {
			return id
		}
	}
	return nil
}
