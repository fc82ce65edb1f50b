package drill

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// flattenResult returns the text of each scalar in result by its path, such as "/Amount/Currency".
func flattenResult(result any) map[string]string {
	const maxDepth = 8
	fields := map[string]string{}
	var visitValue func(path string, v reflect.Value, depth int)
	visitValue = func(path string, v reflect.Value, depth int) {
		switch kind := v.Kind(); {
		case kind == reflect.Invalid || depth > maxDepth:
		case kind == reflect.Pointer || kind == reflect.Interface:
			visitValue(path, v.Elem(), depth+1)
		case kind == reflect.Struct && slices.ContainsFunc(slices.Collect(v.Type().Fields()), reflect.StructField.IsExported):
			for field, value := range v.Fields() {
				visitValue(path+"/"+field.Name, value, depth+1)
			}
		case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
			for i := range v.Len() {
				visitValue(fmt.Sprint(path, "/", i), v.Index(i), depth+1)
			}
		default:
			fields[path] = fmt.Sprint(v)
		}
	}
	visitValue("", reflect.ValueOf(result), 0)
	return fields
}

var (
	stateFieldPattern = regexp.MustCompile(`(?i)^(/\w+)?/\w*(status|state|outcome)$`)
	paidFieldPattern  = regexp.MustCompile(`(?i)^/?(is)?(paid|captured|settled)$`)
)

// findStateField returns the path of the one field that holds a result's state. A result that is a scalar has the path "".
func findStateField(fields map[string]string) (path string, found bool) {
	for _, path := range []string{"/Status", "/State", "/Outcome"} {
		if _, found := fields[path]; found {
			return path, true
		}
	}
	var paths []string
	for path, text := range fields {
		if stateFieldPattern.MatchString(path) || path == "" && fake.ClassifyState(text) != fake.OtherState {
			paths = append(paths, path)
		}
	}
	if len(paths) != 1 || fields[paths[0]] == "true" || fields[paths[0]] == "false" {
		return "", false
	}
	return paths[0], true
}

// getReportedState returns the state that the call's result reports, and its class. The
// class is OtherState if there is none, or if the adapter may have copied it from a response.
func (m *method) getReportedState(call *callRecord) (state string, class fake.StateClass) {
	fields := flattenResult(call.result)
	if path, found := findStateField(fields); found {
		state = fields[path]
	} else {
		for path, text := range fields {
			if path == "" {
				path = m.getMethodName()
			}
			if match := paidFieldPattern.FindStringSubmatch(path); match != nil && text == "true" {
				state = match[2]
			}
		}
	}
	quoted := []byte(`"` + strings.ToLower(state) + `"`)
	if slices.ContainsFunc(call.sent, func(exchange fake.Exchange) bool {
		return bytes.Contains(bytes.ToLower(exchange.GetResponseBody()), quoted)
	}) {
		return state, fake.OtherState
	}
	return state, fake.ClassifyState(state)
}

// ClassifyResult returns the class of the state in result, or OtherState if it has no field for one.
func ClassifyResult(result any) fake.StateClass {
	fields := flattenResult(result)
	if path, found := findStateField(fields); found {
		return fake.ClassifyState(fields[path])
	}
	return fake.OtherState
}

// isDeclinedResult reports whether the call returned no error and a result whose state is a failure, unlike the baseline's.
func (m *method) isDeclinedResult(call *callRecord) bool {
	return call.err == nil && ClassifyResult(call.result) == fake.FailureState && ClassifyResult(m.baseline.result) != fake.FailureState
}

// mayEndWithDecline reports whether the call's last response could tell an adapter that its write was declined.
func (c *callRecord) mayEndWithDecline() bool {
	last := c.sent[len(c.sent)-1]
	if c.endsWithValidRead() {
		return !last.IsListWithoutFailure()
	}
	return last.SentValidSuccess && last.Fault == "" || last.Fault == fake.SlowBody
}

// getPendingState returns the state in the call's last valid response, or "" unless that state is pending or incomplete.
func (c *callRecord) getPendingState() string {
	for _, exchange := range slices.Backward(c.sent) {
		if !exchange.SentValidSuccess {
			continue
		}
		property, state := exchange.GetState()
		if class := fake.ClassifyState(state); property != nil && property.IsUnique && (class == fake.PendingState || class == fake.IncompleteState) {
			return state
		}
		break
	}
	return ""
}

// checkReportedState checks the state in a result against the responses that the call received.
func (f *fixture) checkReportedState(call *callRecord, injected fake.Rule, target step) {
	state, class := f.getReportedState(call)
	if class == fake.OtherState || len(call.sent) == 0 || call.fallbackCause != nil && len(f.baseline.writes) == 0 {
		return
	}
	last := call.sent[len(call.sent)-1]
	property, _ := last.GetState()
	expectedProperty, _ := target.exchange.GetState()
	_, baselineClass := f.getReportedState(f.baseline)
	pendingState := call.getPendingState()
	switch isReduced := last.Fault == fake.MinimalBody || last.Fault == fake.Accepted; {
	case class == fake.SuccessState && isReduced && property == nil && (expectedProperty != nil || last.Fault == fake.Accepted):
		f.addViolation(ruleState, "the result reports %q, but the response to %s (status %d) has no state", state, last.Operation, last.Status)
	case class == fake.SuccessState && pendingState != "" && isRead(last) && !last.SentValidSuccess && len(call.writes) > 0:
		f.addViolation(ruleState, "the result reports %q, but %s failed, and the last state that the call read was %q", state, last.Operation, pendingState)
	case (class == fake.SuccessState || class == fake.FailureState && len(f.baseline.writes) == 0) && injected.Status >= 400 && !slices.ContainsFunc(call.sent, isValidSuccess):
		f.addViolation(ruleNoFalseSuccess, "the result reports %q, but the provider returned %d", state, injected.Status)
	case class == fake.FailureState && baselineClass != class && !isReduced && len(call.writes) > 0 && len(call.writes) == len(f.baseline.writes) && !call.mayEndWithDecline():
		f.addViolation(ruleNotApplied, "the result reports %q, but the ledger contains %s", state, call.writes[0].Operation)
	}
}
