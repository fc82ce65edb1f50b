package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// maxOutcomeDepth is the number of nested properties that are searched for a transaction's status.
const maxOutcomeDepth = 4

// maxActionDepth is the number of nested objects of a next action that are mapped whole.
const maxActionDepth = 4

var (
	statusPattern       = regexp.MustCompile(`^((payment|order|transaction|refund|capture) )?(status|state|result|result code|outcome)$`)
	acceptedPattern     = regexp.MustCompile(`^(succeeded|success(ful)?|completed?|paid|captured|settled|(partially )?authori[sz]ed|(requires|waiting for) capture|approved|created)$`)
	failurePattern      = regexp.MustCompile(`^(declined|refused|rejected|denied|failed|failure|error)$`)
	attemptPattern      = regexp.MustCompile(`(^| )(result|result code|outcome)$`)
	storedMethodPattern = regexp.MustCompile(`^(vault|(stored |saved )?payment method) id$`)
	idPattern           = regexp.MustCompile(`^(id|uuid|sid|psp reference)$`)
	transactionPattern  = regexp.MustCompile(`^(purchase unit|payment|capture|authori[sz]ation|refund|transaction|charge)s?$`)
)

// HasNestedStatus reports whether a property holds transactions that have their own
// statuses, as a completed order holds a capture that was declined.
func HasNestedStatus(property string, t model.Type) bool {
	return hasNestedStatus(property, t, maxOutcomeDepth)
}

func hasNestedStatus(property string, t model.Type, depth int) bool {
	s, ok := unwrapType(t).(*model.Struct)
	return ok && depth > 0 && transactionPattern.MatchString(FormatWords(property)) && slices.ContainsFunc(s.Fields, func(f *model.Field) bool {
		return isStatus(f.WireName) || hasNestedStatus(f.WireName, f.Type, depth-1)
	})
}

// FormatCallError returns the Go expression for the error err of the client's call of op. If the response to
// a write has a status, which may be a decline, one that cannot be decoded does not prove that the write was applied.
func FormatCallError(op *model.Operation, requireHelper func(string) string) string {
	content := emit.FindSuccessContent(op)
	if content == nil || op.Class == model.Read {
		return "err"
	}
	s, ok := schema.UnwrapNullable(content.Type).(*model.Struct)
	if !ok || !slices.ContainsFunc(s.Fields, func(f *model.Field) bool { return isStatus(f.WireName) || HasNestedStatus(f.WireName, f.Type) }) {
		return "err"
	}
	return requireHelper("classifyWriteError") + "(err)"
}

// isCode reports whether t is an enum that gets no domain type. In a response that is every
// enum but a status, so that an unlisted value cannot fail the call.
func (w walker) isCode(t model.Type) bool {
	const maxRequestConstants = 12
	e, ok := t.(*model.Enum)
	switch words := FormatWords(w.property); {
	case !ok:
		return false
	case w.isRequest:
		return e.Kind == model.String && (len(e.Values) > maxRequestConstants || strings.Contains(words, "currency"))
	default:
		return w.actionDepth > 0 || words != "" && !statusPattern.MatchString(words)
	}
}

// isTransaction reports whether s has an amount, or holds transactions.
func isTransaction(s *model.Struct) bool {
	return slices.ContainsFunc(s.Fields, func(f *model.Field) bool { return isAmount(f.WireName) || HasNestedStatus(f.WireName, f.Type) })
}

// isNextAction reports whether a property of s describes what the payer must do to complete s.
func isNextAction(property string, s *model.Struct) bool {
	words := FormatWords(property)
	return words == "next action" || (words == "action" || words == "confirmation") && isTransaction(s)
}

var (
	quotedValuePattern    = regexp.MustCompile("`([A-Za-z][A-Za-z_-]{1,40})`")
	upperCaseValuePattern = regexp.MustCompile(`\b([A-Z][A-Z_]{3,40})\b`)
)

// ListDocumentedValues returns the values that the description of a string lists, or nil if it has fewer than two.
func ListDocumentedValues(description string) []string {
	for _, pattern := range []*regexp.Regexp{quotedValuePattern, upperCaseValuePattern} {
		var values []string
		for _, match := range pattern.FindAllStringSubmatch(description, 64) {
			if !slices.Contains(values, match[1]) {
				values = append(values, match[1])
			}
		}
		if len(values) > 1 {
			return values
		}
	}
	return nil
}

// declareDocumentedStatus makes m an OpenEnum if it is a response's status whose values only its description lists.
func (w walker) declareDocumentedStatus(m *Binding, description string) {
	if w.isRequest || m.API != "string" || !isStatus(w.property) {
		return
	}
	e := &model.Enum{Name: strings.TrimSuffix(w.owner, "Result") + naming.FormatSuffix(w.property), Doc: "A status whose documented values are below; any other value is kept as it is."}
	for _, text := range ListDocumentedValues(description) {
		e.Values = append(e.Values, model.EnumValue{Name: e.Name + naming.FormatSuffix(FormatWords(text)), Value: text})
	}
	if len(e.Values) == 0 || w.isCode(e) {
		return
	}
	m.Kind, m.Decl = OpenEnum, w.declareEnum(&Value{}, e)
}

// FullResponsePreference is the value of the Prefer header (RFC 7240) that requests the whole resource.
const FullResponsePreference = "return=representation"

// SelectsFullResponse reports whether param is a Prefer header that documents FullResponsePreference.
// Without that value, a response may omit its amounts and its nested transactions.
func SelectsFullResponse(param *model.Param) bool {
	return param.In == model.InHeader && strings.EqualFold(param.WireName, "Prefer") && isString(param.Type) &&
		strings.Contains(param.Doc, FullResponsePreference)
}

var fieldSelectorPattern = regexp.MustCompile(`^(fields( .+)?|select|projection|(field|read) mask)$`)

// isFieldSelector reports whether a parameter limits the response to the properties that it
// names. Such a response may lack the id, the status or the amount that the result needs.
func isFieldSelector(parameter string) bool {
	return fieldSelectorPattern.MatchString(FormatWords(parameter))
}

// FindTransactionList returns the result's list of transactions whose statuses may differ from the result's own, or nil.
func (m *Method) FindTransactionList() *Binding {
	if m.Response == nil || !slices.ContainsFunc(m.Response.Bindings, func(b *Binding) bool { return isStatus(b.Wire) }) {
		return nil
	}
	if i := slices.IndexFunc(m.Response.Bindings, func(b *Binding) bool { return b.Kind == List && HasNestedStatus(b.Wire, b.Model) }); i >= 0 {
		return m.Response.Bindings[i]
	}
	return nil
}

// FindStatusPath returns the path of the status in the method's result, or "" if it has none.
func (m *Method) FindStatusPath() string {
	if m.Response == nil {
		return ""
	}
	if status := m.Response.FindStatus(); status != nil {
		return status.Name
	}
	for _, b := range m.Response.Bindings {
		if status := b.FindStatus(); status != nil && m.Identifiers != nil && m.Identifiers.Envelope != nil && m.Identifiers.Envelope.Wire == b.Wire {
			return b.Name + "." + status.Name
		}
	}
	return ""
}

// FindStatus returns the binding of the record's own status, or nil if it has none or several.
func (v *Value) FindStatus() *Binding {
	statuses := slices.DeleteFunc(slices.Clone(v.Bindings), func(m *Binding) bool { return !isStatus(m.Wire) || !isScalarOrEnum(m.Model) })
	if len(statuses) != 1 {
		return nil
	}
	return statuses[0]
}

// IsResultCode reports whether the status property describes an attempt, not a resource. An
// attempt that is declined or needs the payer's action may have no id, whatever the examples show.
func IsResultCode(property string) bool { return attemptPattern.MatchString(FormatWords(property)) }

func isStatus(property string) bool { return statusPattern.MatchString(FormatWords(property)) }

// IsAcceptedStatus reports whether the status value text means that the provider has a transaction,
// which therefore has an id. A decline or a redirect may have none.
func IsAcceptedStatus(text string) bool { return acceptedPattern.MatchString(FormatWords(text)) }

// FormatIsOneOf returns the Go condition that value equals one of constants.
func FormatIsOneOf(value string, constants []string) string {
	condition := value + " == " + strings.Join(constants, " ||\n"+value+" == ")
	if len(constants) > 1 {
		return "(" + condition + ")"
	}
	return condition
}

// FormatErrorWithID returns the Go expression that adds the expression id to the expression err,
// so that the caller can look up a resource whose status is absent or has no domain constant.
func FormatErrorWithID(id, err string) string {
	return `fmt.Errorf("id %.128q: %w", ` + id + ", " + err + ")"
}
