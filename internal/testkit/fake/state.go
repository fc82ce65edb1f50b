package fake

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// StateClass is the conventional meaning of a value of a state property.
type StateClass uint8

// The state classes.
const (
	OtherState      StateClass = iota
	SuccessState               // such as "paid"
	PendingState               // applied, with no result yet
	IncompleteState            // waiting for the caller or its customer
	CanceledState              // ended without a result
	FailureState               // such as "declined"
)

var statePatterns = map[StateClass]*regexp.Regexp{
	SuccessState:    compileStatePattern(`paid|succeeded|success|successful|captured|approved|authori[sz]ed|completed?|settled|confirmed|charged|executed|done|ok|true`),
	PendingState:    compileStatePattern(`pending|processing|inprogress|queued|inreview|underreview`),
	IncompleteState: compileStatePattern(`requires(action|paymentmethod|confirmation)|(payer)?actionrequired|unpaid|incomplete`),
	CanceledState:   compileStatePattern(`cancell?ed|voided|expired|reversed|returned|bounced|abandoned`),
	FailureState:    compileStatePattern(`(card)?declined|failed|failure|rejected|refused|denied|errored|error|insufficientfunds|false`),
}

func compileStatePattern(words string) *regexp.Regexp {
	return regexp.MustCompile(`^(payment|charge|order|transfer|transaction|refund|payout)?(status|state)?(` + words + `)$`)
}

// ClassifyState returns the conventional meaning of a state's value.
func ClassifyState(value string) StateClass {
	value = diag.NormalizeName(value)
	for class, pattern := range statePatterns {
		if pattern.MatchString(value) {
			return class
		}
	}
	return OtherState
}

// StateProperty is the property of a response that reports the state of its resource.
type StateProperty struct {
	Name   string
	Values []string // the declared values, as text
	// IsConventional reports that Name is a usual name, such as "status", and not only ends in one.
	IsConventional bool
	// IsUnique reports that no other property of the resource may hold its state.
	IsUnique bool

	kind model.ScalarKind
}

// UnlistedState is a value that no state property declares.
const UnlistedState = "9999"

var (
	stateNames             = []string{"status", "state", "resultcode", "success", "ok"}
	stateSuffixPattern     = regexp.MustCompile(`(status|state|result|outcome)$|^(approved|paid)$`)
	documentedValuePattern = regexp.MustCompile("[`\"'*](\\w+)[`\"'*]|\\b([A-Z_]{2,})\\b")
)

// findStateProperty returns the state property of s, or nil.
func findStateProperty(s *model.Struct) *StateProperty {
	var candidates []*StateProperty
	for _, field := range s.Fields {
		name := diag.NormalizeName(field.WireName)
		property := &StateProperty{Name: field.WireName, IsConventional: slices.Contains(stateNames, name)}
		if (property.IsConventional || stateSuffixPattern.MatchString(name)) && property.collectValues(field) {
			candidates = append(candidates, property)
		}
	}
	for _, name := range stateNames {
		if i := slices.IndexFunc(candidates, func(p *StateProperty) bool { return diag.NormalizeName(p.Name) == name }); i >= 0 {
			candidates[i].IsUnique = len(candidates) == 1
			return candidates[i]
		}
	}
	if len(candidates) != 1 {
		return nil
	}
	candidates[0].IsUnique = true
	return candidates[0]
}

// collectValues sets the values of p from the enum or the description of field, and
// reports whether field can hold a state.
func (p *StateProperty) collectValues(field *model.Field) bool {
	switch t := schema.UnwrapNullable(field.Type).(type) {
	case *model.Enum:
		p.kind = t.Kind
		for _, value := range t.Values {
			p.Values = append(p.Values, value.Value)
		}
		return len(p.Values) > 1
	case *model.Scalar:
		if p.kind = t.Kind; t.Kind == model.Bool {
			p.Values = []string{"true", "false"}
			return true
		}
		for _, match := range documentedValuePattern.FindAllStringSubmatch(field.Doc, -1) {
			if value := match[1] + match[2]; ClassifyState(value) != OtherState && !slices.Contains(p.Values, value) {
				p.Values = append(p.Values, value)
			}
		}
		return t.Kind == model.String
	}
	return false
}

// IsBoolean reports whether the property's values are true and false.
func (p *StateProperty) IsBoolean() bool { return p.kind == model.Bool }

// parseValue returns text as a JSON value of the property's type or, if it is not one, as a string.
func (p *StateProperty) parseValue(text string) any {
	switch {
	case p.kind == model.Bool && (text == "true" || text == "false"):
		return text == "true"
	case p.kind != model.String && text != "" && strings.Trim(text, "-0123456789") == "" && json.Valid([]byte(text)):
		return json.Number(text)
	}
	return text
}

// withState returns response with state as the state of each of its resources.
func (r *route) withState(response *encodedResponse, state string) *encodedResponse {
	shape, body := r.getShape(), response.parseBody()
	if shape == nil || shape.state == nil || !response.isSuccess() || body == nil {
		return response
	}
	for _, item := range shape.listItems(body) {
		item[shape.state.Name] = shape.state.parseValue(state)
	}
	return response.withBody(body)
}

// GetState returns the state property of the response to exchange and its value, or
// nil if the response has none.
func (exchange Exchange) GetState() (property *StateProperty, value string) {
	if exchange.route == nil || exchange.response == nil {
		return nil, ""
	}
	if shape := exchange.route.getShape(); shape != nil && shape.state != nil {
		if items := shape.listItems(exchange.response.parseBody()); len(items) > 0 && items[0][shape.state.Name] != nil {
			return shape.state, formatText(items[0][shape.state.Name])
		}
	}
	return nil, ""
}

// GetStateProperty returns the state property of the responses to operation, or nil.
func (p *Provider) GetStateProperty(operation string) *StateProperty {
	for _, r := range p.doc.routes {
		if r.name == operation && r.getShape() != nil {
			return r.getShape().state
		}
	}
	return nil
}

// IsListWithoutFailure reports whether the response to exchange is a list that is empty, or whose items are all successful or pending.
func (exchange Exchange) IsListWithoutFailure() bool {
	if exchange.route == nil || exchange.response == nil {
		return false
	}
	shape := exchange.route.getShape()
	return shape != nil && shape.isList && !slices.ContainsFunc(shape.listItems(exchange.response.parseBody()), func(item map[string]any) bool {
		return shape.state == nil || !shape.state.IsUnique ||
			!slices.Contains([]StateClass{SuccessState, PendingState}, ClassifyState(formatText(item[shape.state.Name])))
	})
}

// findActionState returns the value that an action such as "capture" or "refunds" leads to, or "".
func (p *StateProperty) findActionState(action string) string {
	stem := strings.TrimRight(diag.NormalizeName(action), "es")
	for _, value := range p.Values {
		if suffix, ok := strings.CutPrefix(diag.NormalizeName(value), stem); ok && stem != "" && (suffix == "ed" || suffix == "led") {
			return value
		}
	}
	return ""
}

// completePendingState replaces a pending state of value with the first successful one, so that a poll ends.
func (p *StateProperty) completePendingState(value map[string]any) {
	if state := p.findSuccessState(); state != "" && ClassifyState(formatText(value[p.Name])) == PendingState {
		value[p.Name] = p.parseValue(state)
	}
}

// findSuccessState returns the first successful value, or "".
func (p *StateProperty) findSuccessState() string {
	for _, value := range p.Values {
		if ClassifyState(value) == SuccessState {
			return value
		}
	}
	return ""
}

// selectSuccessfulBody returns body if its state is successful or pending. Otherwise it returns the first example with a
// successful state, or else body. A body that is not an example gets the first successful state.
func (r *route) selectSuccessfulBody(content *model.Content, body any) any {
	shape := r.getShape()
	if shape == nil || shape.state == nil {
		return body
	}
	hasClass := func(body any, class StateClass) bool {
		items := shape.listItems(body)
		return len(items) > 0 && ClassifyState(formatText(items[0][shape.state.Name])) == class
	}
	if hasClass(body, SuccessState) || hasClass(body, PendingState) {
		return body
	}
	examples := listExamples(content)
	if i := slices.IndexFunc(examples, func(example any) bool { return hasClass(example, SuccessState) }); i >= 0 {
		return examples[i]
	}
	if state := shape.state.findSuccessState(); state != "" && len(examples) == 0 {
		for _, item := range shape.listItems(body) {
			item[shape.state.Name] = shape.state.parseValue(state)
		}
	}
	return body
}

// withEventState returns response with the state that eventType ends in, as "charge.succeeded" does, if there is one.
func (r *route) withEventState(response *encodedResponse, eventType string) *encodedResponse {
	if shape := r.getShape(); shape != nil && shape.state != nil {
		for _, state := range shape.state.Values {
			if strings.HasSuffix(strings.ToLower(eventType), "."+strings.ToLower(state)) {
				return r.withState(response, state)
			}
		}
	}
	return response
}
