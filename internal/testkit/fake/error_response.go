package fake

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/sample"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
	"github.com/outguard-dev/outguard/internal/profile"
)

// newProblemResponse returns an error response in the format of RFC 9457.
func newProblemResponse(status int, reason string) *encodedResponse {
	response := newJSONResponse(status, map[string]any{"status": status, "title": http.StatusText(status), "detail": reason})
	response.reason = reason
	return response.withHeader("Content-Type", "application/problem+json")
}

// newErrorResponse returns an error response in the document's error schema, with reason as its message.
func (r *route) newErrorResponse(status int, reason string) *encodedResponse {
	return r.newErrorResponseWithCode(status, reason, errorCodePatterns[min(status, http.StatusInternalServerError)])
}

// newErrorResponseWithCode is newErrorResponse with the first enum value that matches
// codePattern as the error code. codePattern may be nil.
func (r *route) newErrorResponseWithCode(status int, reason string, codePattern *regexp.Regexp) *encodedResponse {
	content := findDeclaredResponse(r.Operation, status).Content
	if content == nil || content.Format != model.JSON {
		return newProblemResponse(status, reason)
	}
	value := sample.GenerateValue(content.Type, sample.Options{Response: true, First: true})
	value = transformScalars(content.Type, value, func(t model.Type, v any) any {
		if enum, ok := t.(*model.Enum); ok && codePattern != nil && enum.Kind == model.String {
			if i := slices.IndexFunc(enum.Values, func(v model.EnumValue) bool { return codePattern.MatchString(v.Value) }); i >= 0 {
				return enum.Values[i].Value
			}
		}
		return v
	})
	if !setErrorMessage(content.Type, value, reason, 0) {
		properties, isObject := value.(map[string]any)
		if !isObject {
			return newProblemResponse(status, reason)
		}
		properties["message"] = reason
	}
	response := renderResponse(status, content, value)
	response.reason = reason
	return response
}

// errorCodePatterns select the provider's error code for each status.
var errorCodePatterns = map[int]*regexp.Regexp{
	http.StatusBadRequest:          regexp.MustCompile(`(?i)invalid_?req|validation|bad_?req|^invalid$`),
	http.StatusUnauthorized:        regexp.MustCompile(`(?i)unauth|authenticat|credential|invalid_request`),
	http.StatusPaymentRequired:     regexp.MustCompile(`(?i)declin|insufficient|card_?error`),
	http.StatusForbidden:           regexp.MustCompile(`(?i)forbidden|permission|denied`),
	http.StatusConflict:            regexp.MustCompile(`(?i)conflict|in_?use|in_?progress`),
	http.StatusUnprocessableEntity: regexp.MustCompile(`(?i)unprocessable|invalid|declin|insufficient`),
	http.StatusNotFound:            regexp.MustCompile(`(?i)not_?found`),
	http.StatusTooManyRequests:     regexp.MustCompile(`(?i)rate_?limit|too_?many`),
	http.StatusInternalServerError: regexp.MustCompile(`(?i)internal|server|unavailable|api_error`),
}

var keyErrorCodePattern = regexp.MustCompile(`(?i)idempoten|key_?reuse|duplicate`)

var messageProperties = []string{"message", "detail", "description", "errormessage", "errordescription", "msg", "reason", "error", "title"}

// setErrorMessage stores reason in the message property of the error body v, and reports whether it found one.
func setErrorMessage(t model.Type, v any, reason string, depth int) bool {
	const maxDepth = 4
	if depth > maxDepth {
		return false
	}
	switch t := schema.UnwrapNullable(t).(type) {
	case *model.Union:
		variant := validate.FindVariant(t, v)
		return variant != nil && setErrorMessage(variant.Type, v, reason, depth+1)
	case *model.Struct:
		properties, ok := v.(map[string]any)
		return ok && setErrorMessageInObject(t, properties, reason, depth)
	}
	return false
}

func setErrorMessageInObject(t *model.Struct, properties map[string]any, reason string, depth int) bool {
	for _, name := range messageProperties {
		for _, field := range t.Fields {
			if strings.EqualFold(strings.ReplaceAll(field.WireName, "_", ""), name) && (validate.Rules{}).CheckValue(field.Type, reason) == nil {
				properties[field.WireName] = reason
				return true
			}
		}
	}
	for _, field := range t.Fields {
		if !field.Required && !errorPropertyPattern.MatchString(field.WireName) {
			continue
		}
		elem, wrap := field.Type, func(v any) any { return v }
		property := properties[field.WireName]
		if list, ok := schema.UnwrapNullable(field.Type).(*model.List); ok {
			elem, property, wrap = list.Elem, nil, func(v any) any { return []any{v} }
		}
		if property == nil {
			property = sample.GenerateValue(elem, sample.Options{Response: true, First: true})
		}
		if setErrorMessage(elem, property, reason, depth+1) {
			properties[field.WireName] = wrap(property)
			return true
		}
	}
	return false
}

// newStillRunningResponse returns the profile's response for a key that is in use, or a 409.
func (r *route) newStillRunningResponse(providerProfile profile.Profile) *encodedResponse {
	var signal profile.Signal
	if len(providerProfile.StillRunning) > 0 && !providerProfile.StillRunning[0].Not {
		signal = providerProfile.StillRunning[0]
	}
	response := r.newErrorResponseWithCode(cmp.Or(signal.Status, http.StatusConflict), "an earlier request with this key is still running", keyErrorCodePattern)
	if signal.Member != "" {
		body, _ := validate.ParseJSON(response.body)
		withSignal := newJSONResponse(response.status, setValueAtPath(response.content.Type, body, strings.Split(signal.Member, "."), signal.Value))
		withSignal.reason, response = response.reason, withSignal
	}
	if signal.Header != "" {
		response = response.withHeader(signal.Header, signal.Value)
	}
	return addRetryHeaders(response, providerProfile)
}

// setValueAtPath returns v with text stored at path. Each list on the path gets exactly one item.
func setValueAtPath(t model.Type, v any, path []string, text string) any {
	switch t := schema.UnwrapNullable(t).(type) {
	case *model.List:
		return []any{setValueAtPath(t.Elem, sample.GenerateValue(t.Elem, sample.Options{Response: true}), path, text)}
	case *model.Union:
		if variant := validate.FindVariant(t, v); variant != nil && len(path) > 0 {
			return setValueAtPath(variant.Type, v, path, text)
		}
	}
	if len(path) == 0 {
		return (&formNode{texts: []string{text}}).decodeValue(t, model.Encoding{})
	}
	properties, ok := v.(map[string]any)
	if !ok {
		properties = map[string]any{}
	}
	var propertyType model.Type = &model.Any{}
	if s, ok := schema.UnwrapNullable(t).(*model.Struct); ok && findField(s, path[0]) != nil {
		propertyType = findField(s, path[0]).Type
	}
	properties[path[0]] = setValueAtPath(propertyType, properties[path[0]], path[1:], text)
	return properties
}

// addRetryHeaders adds the headers that the provider's profile requires before a client may retry.
func addRetryHeaders(response *encodedResponse, profile profile.Profile) *encodedResponse {
	for _, signal := range profile.NoRetry {
		if signal.Not && signal.Header != "" {
			response = response.withHeader(signal.Header, signal.Value)
		}
	}
	return response
}
