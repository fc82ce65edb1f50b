package main

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/outguard-dev/outguard/bench/corpus/driver"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// checkExamples serves each response example of op to the client, and compares the
// example with the re-encoded return value.
func (s *session) checkExamples(op operation) {
	call := op.buildArguments(false).buildCall(op)
	responses := s.resolveObject(op.source.node["responses"])
	for _, key := range sortKeys(responses) {
		response, status := op.findResponse(key)
		for _, e := range s.collectExamples(op.source, s.resolveObject(responses[key])) {
			s.row.addResult(stageExample, op.String()+" "+key, s.checkExample(op, call, response, status, e))
		}
	}
}

// findResponse returns Outguard's model of the response key, and an HTTP status that selects it.
func (op operation) findResponse(key string) (*model.Response, int) {
	responses := slices.Concat(op.Successes, op.Failures)
	findIndex := func(key string) int {
		return slices.IndexFunc(responses, func(r *model.Response) bool { return strings.EqualFold(r.Status, key) })
	}
	if key == "default" && findIndex(key) < 0 {
		key = "2XX" // "default" is the only success response
	}
	if findIndex(key) < 0 {
		return nil, 0
	}
	status, _ := strconv.Atoi(key)
	candidates := []string{key[:1] + "00", key[:1] + "02", key[:1] + "98"}
	if key == "default" {
		candidates = []string{"498", "598", "398"}
	}
	for _, code := range candidates {
		if status == 0 && findIndex(code) < 0 && (key != "default" || findIndex(code[:1]+"XX") < 0) {
			status, _ = strconv.Atoi(code)
		}
	}
	return responses[findIndex(key)], status
}

func (s *session) checkExample(op operation, call driver.Call, response *model.Response, status int, e example) checkResult {
	switch {
	case response == nil || status < 200:
		return newVendorError("the example's status is not a final HTTP status", "")
	case op.Method == http.MethodHead || status == 204 || status == 205 || status == 304:
		return newVendorError("the example is for a response that cannot have a body", "")
	case e.schema == nil && !mediaTypePattern.MatchString(e.media):
		return newVendorError("the example's content key is not a media type", e.media)
	case slices.Contains(op.SuccessRedirects, status):
		return newUncheckedResult("the client returns the redirect as a success with no value", "")
	case response.Content == nil:
		return newDefect("the client ignores the body", "")
	}
	content := response.Content
	if normalizeMediaType(e.media) != normalizeMediaType(content.MediaType) && mediaTypePattern.MatchString(e.media) && (content.Format != model.JSON || !s.isSwagger() || !strings.Contains(e.media, "json")) {
		return newUncheckedResult("the client does not request the example's media type", e.media)
	}
	in, body := instance{e.schema, e.value, asResponse}, []byte(formatValue(e.value))
	switch content.Format {
	case model.JSON:
		// Documents often give a JSON example as a string that contains JSON.
		if parsed, err := parseJSON(body); err == nil && (in.validateInstance() != nil || in.validateValue(in.schema, parsed) == nil) {
			in.value = parsed
		}
		body = encodeJSON(in.value)
	case model.Text, model.Binary:
		in = instance{nil, string(body), asResponse}
	default:
		return newUncheckedResult("the example is XML or a stream, which cannot be compared as JSON", e.media)
	}
	callResult, req := s.captureRequest(call, stubResponse{status, strings.NewReplacer("*/*", "application/json", "*", "json").Replace(content.MediaType), body})
	actual, err := parseJSON(callResult.Value)
	switch {
	case req == nil:
		return newDefect("the client sends no request", callResult.Err)
	case err == nil:
		result := in.checkRoundTrip(actual)
		if result.category == defect && status >= http.StatusBadRequest && in.validateInstance() != nil {
			// The client decodes an error body as far as it matches its type.
			return newVendorError("an error response's body violates its schema", result.detail)
		}
		return result
	default:
		return in.classifyDecodeError(callResult.Err)
	}
}

var decodeErrorPath = regexp.MustCompile(`with status \d+: (?:the body)?(.*?) is `)

// classifyDecodeError returns a vendor error if the example violates its schema at the
// JSON path in clientErr, and a defect otherwise.
func (in instance) classifyDecodeError(clientErr string) checkResult {
	match := decodeErrorPath.FindStringSubmatch(clientErr)
	if match == nil {
		if in.validateInstance() == nil {
			return newDefect("the client cannot decode the example", clientErr)
		}
		// The client reports no reason when an error response's body does not match its type.
		return newVendorError("an error response's body violates its schema", clientErr+"; "+getFirstLine(in.validateInstance()))
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(".[]", r) }
	path := strings.FieldsFunc(match[1], isSeparator)
	wildcardIndex := slices.Index(path, "*") // the client's errors never include a map key
	if wildcardIndex >= 0 {
		path = path[:wildcardIndex]
	}
	value, schemas := in.resolvePath(path)
	isMissing := strings.Contains(clientErr, "is required, but missing")
	if isMissing && wildcardIndex < 0 {
		for i := range path { // a property name may contain dots
			_, parentSchemas := in.resolvePath(path[:i])
			isNamed := func(name string) bool { return slices.Equal(strings.FieldsFunc(name, isSeparator), path[i:]) }
			if slices.ContainsFunc(parentSchemas, func(s *openapi3.Schema) bool { return slices.ContainsFunc(s.Required, isNamed) }) {
				return newVendorError("a required property is missing", clientErr)
			}
		}
		return newDefect("the client requires an optional property", clientErr)
	}
	for _, s := range schemas {
		if _, isObject := value.(object); !isObject && s.Type == nil && len(s.Properties) > 0 {
			return newVendorError("a value does not match its schema's type", clientErr)
		}
		switch cause, isInvalid := errors.AsType[*openapi3.SchemaError](in.validateValue(s.NewRef(), value)); {
		case !isInvalid:
		case isMissing:
			return newVendorError("a required property is missing", clientErr)
		case value == nil || cause.SchemaField == "nullable":
			return newVendorError("a value is null, but its schema is not nullable", clientErr)
		case cause.SchemaField == "format":
			return newVendorError("a value does not match its schema's format", clientErr)
		case cause.SchemaField == "type":
			return newVendorError("a value does not match its schema's type", clientErr)
		default:
			return newVendorError("a value violates its schema", clientErr+"; "+cause.Reason)
		}
	}
	return newDefect("the client cannot decode the example", clientErr)
}

func getFirstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
