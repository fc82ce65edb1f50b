package render

import (
	"fmt"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
)

// writeIdentifierChecks writes the statements that fail if resource lacks one of ids, as {} does.
func (b *block) writeIdentifierChecks(ids *plan.Identifiers, resource string, isRead bool) {
	formatValue := func(m *plan.Binding) string {
		if m.Indirection == plan.Direct {
			return b.formatSource(m, resource)
		}
		return b.requireHelper("getValueOrZero") + "(" + b.formatSource(m, resource) + ")"
	}
	writeCheck := func(condition string, m *plan.Binding) {
		err := fmt.Sprintf("%s(%q)", b.requireHelper("newMissingValueError"), m.Wire)
		if ids.ID != nil && m != ids.ID && m != ids.Envelope {
			err = plan.FormatErrorWithID(formatValue(ids.ID), err)
		}
		if isRead {
			err = formatNotApplied(err)
		}
		b.writeReturnIf(condition, err)
	}
	formatIsAbsent := func(m *plan.Binding) string {
		if m.API == "string" {
			return formatValue(m) + ` == ""`
		}
		return b.formatSource(m, resource) + " == nil"
	}
	if envelope := ids.Envelope; envelope != nil {
		if envelope.CanBeAbsent() {
			writeCheck(formatIsAbsent(envelope), envelope)
		}
		resource += "." + envelope.ClientField
	}
	for _, m := range ids.Essential {
		writeCheck(formatIsAbsent(m), m)
	}
	var conditions []string
	for _, m := range ids.Fields {
		conditions = append(conditions, formatIsAbsent(m))
	}
	if len(conditions) > 0 {
		writeCheck(strings.Join(conditions, " && "), ids.Fields[0])
	}
	if c := ids.Conditional; c != nil {
		writeCheck(formatIsAbsent(c.ID)+" && "+plan.FormatIsOneOf(formatValue(c.Status), c.Values), c.ID)
	}
}

// formatNotApplied returns the expression that gives err the outcome of a read.
func formatNotApplied(err string) string { return "fault.WithOutcome(" + err + ", fault.NotApplied)" }
