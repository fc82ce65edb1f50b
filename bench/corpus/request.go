package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"

	"github.com/outguard-dev/outguard/bench/corpus/driver"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

func init() {
	openapi3filter.RegisterBodyDecoder("*/*", openapi3filter.FileBodyDecoder)
}

// checkRequests calls op with only the required values, with all values, and with each JSON
// body example in the document. Samples come from Outguard's model of the schema, so only
// the examples can reveal a property that the model omits.
func (s *session) checkRequests(op operation) {
	minimal := op.buildArguments(false)
	s.checkRequest(op, "minimal", minimal)
	s.checkRequest(op, "full", op.buildArguments(true))
	if op.Body == nil || op.Body.Format != model.JSON || minimal.result.category != passed {
		return
	}
	for _, e := range s.collectExamples(op.source, s.resolveObject(op.source.node["requestBody"])) {
		minimal.body = &instance{e.schema, e.value, asRequest}
		if e.media == op.Body.MediaType && minimal.body.validateInstance() == nil {
			s.checkRequest(op, "example", minimal)
		}
	}
}

func (s *session) checkRequest(op operation, label string, args arguments) {
	callResult, req := s.captureRequest(args.buildCall(op), stubResponse{status: http.StatusNoContent})
	result := newDefect("the client sends no request", callResult.Err)
	if req != nil {
		result = op.verifyRequest(args, req)
	}
	s.row.addResult(stageRequest, fmt.Sprintf("%s (%s)", op, label), result)
}

// verifyRequest checks that req contains the values in args, and that the validator
// accepts req.
func (op operation) verifyRequest(args arguments, req *request) checkResult {
	pathValues, ok := op.matchPath(req)
	if !ok || req.Method != op.source.method {
		return newDefect("the method or path differs from the document", req.Method+" "+req.RequestURI)
	}
	argumentResult := op.checkParams(args, req, pathValues).mergeResult(op.checkBody(args, req))
	if result := args.result.mergeResult(argumentResult); result.category != passed {
		return result
	}
	if args.body == nil && len(req.body) == 0 && op.Body != nil && op.Body.Format == model.URLEncoded {
		req.Header.Del("Content-Type") // an omitted form has one, which makes the validator apply the schema
	}
	req.Body = io.NopCloser(bytes.NewReader(req.body))
	err := openapi3filter.ValidateRequest(context.Background(), &openapi3filter.RequestValidationInput{
		Request: req.Request, PathParams: pathValues, Route: op.route,
		Options: &openapi3filter.Options{
			MultiError: true, SkipSettingDefaults: true, RejectWhenRequestBodyNotSpecified: true,
			AuthenticationFunc: checkCredentials, RegexCompiler: compilePattern,
		},
	})
	var result checkResult
	violations, _ := errors.AsType[openapi3.MultiError](err)
	for _, violation := range violations {
		result = result.mergeResult(op.classifyViolation(args, violation))
	}
	if err != nil && violations == nil {
		return newDefect("the validator rejects the request", err.Error())
	}
	return result
}

var pathVariable = regexp.MustCompile(`\{[^{}/]+\}`)

// matchPath matches the escaped path of req against the path template, and returns the path parameters.
func (op operation) matchPath(req *request) (map[string]string, bool) {
	template := strings.TrimPrefix(extractPath(op.source.path), "/")
	var literals []string
	for _, literal := range pathVariable.Split(template, -1) {
		literals = append(literals, regexp.QuoteMeta(unescapePath(literal)))
	}
	// An escaped slash must not be treated as a segment separator.
	const slash = "\x00"
	path := unescapePath(strings.ReplaceAll(req.URL.EscapedPath(), "%2F", slash))
	match := regexp.MustCompile("^/" + strings.Join(literals, "([^/]+)") + "$").FindStringSubmatch(path)
	if match == nil {
		return nil, false
	}
	values := map[string]string{}
	for i, variable := range pathVariable.FindAllString(template, -1) {
		values[strings.Trim(variable, "{}")] = strings.ReplaceAll(match[i+1], slash, "/")
	}
	return values, true
}

func unescapePath(path string) string {
	if plain, err := url.PathUnescape(path); err == nil {
		return plain
	}
	return path
}

func checkCredentials(_ context.Context, in *openapi3filter.AuthenticationInput) error {
	req, scheme := in.RequestValidationInput.Request, in.SecurityScheme
	actual, expected := req.Header.Get("Authorization"), "Bearer "+driver.Secret
	switch {
	case scheme.Type == "apiKey":
		actual, expected = extractPairs(req, scheme.In, scheme.Name).Get(scheme.Name), driver.Secret
	case scheme.Type == "basic" || strings.EqualFold(scheme.Scheme, "basic"):
		_, actual, _ = req.BasicAuth()
		expected = driver.Secret
	case scheme.Type == "http":
		expected = scheme.Scheme + " " + driver.Secret
	}
	if !strings.EqualFold(actual, expected) {
		return fmt.Errorf("%s is %q", in.SecuritySchemeName, actual)
	}
	return nil
}

// classifyViolation classifies a validation error for a request that contains all its
// arguments, each of which is valid by itself.
func (op operation) classifyViolation(args arguments, violation error) checkResult {
	detail := violation.Error()
	e, ok := errors.AsType[*openapi3filter.RequestError](violation)
	if _, security := errors.AsType[*openapi3filter.SecurityRequirementsError](violation); security {
		if strings.Contains(detail, "is not declared") {
			return newVendorError("a security scheme is not declared", detail)
		}
		return newDefect("the credentials do not match the security scheme", detail)
	}
	switch {
	case !ok:
	case e.Parameter != nil:
		return op.classifyParamViolation(args, e.Parameter, detail)
	case e.RequestBody == nil:
	case args.body == nil && len(e.RequestBody.Content) == 0:
		return newVendorError("a required body has no media type", detail)
	case args.body == nil:
	case e.Err == nil && !slices.ContainsFunc(sortKeys(e.RequestBody.Content), mediaTypePattern.MatchString):
		return newVendorError("a media type is malformed", detail)
	case op.Body.Format == model.Binary && e.RequestBody.Content.Get(mediaMultipart) != nil:
		return newVendorError("a multipart body declares no parts", detail)
	case e.Err == nil:
	case op.Body.Format == model.URLEncoded || op.Body.Format == model.Multipart:
		return checkResult{checkedByValue, "a form that is nested, empty, or not a plain object", detail}
	case op.Body.Format == model.Text || op.Body.Format == model.Binary:
		return newUncheckedResult("the caller encodes the body, and no sample matches its media type", detail)
	case op.route.Spec.IsOpenAPI31OrLater() && strings.Contains(detail, "Value is not nullable"):
		return newVendorError(`a 3.1 document uses "nullable", which only 3.0 defines`, detail)
	case normalizeMediaType(op.Body.MediaType) != "application/json" && !strings.HasSuffix(normalizeMediaType(op.Body.MediaType), "+json"):
		return checkResult{checkedByValue, "JSON with a non-JSON media type", detail}
	}
	return newDefect("the validator rejects the request", detail)
}

var mediaTypePattern = regexp.MustCompile(`^[\w.+*-]+/[\w.+*-]+(;\s*[\w-]+=[^;]+)*$`)

func (op operation) classifyParamViolation(args arguments, declared *openapi3.Parameter, detail string) checkResult {
	for p, value := range args.params {
		if op.findParam(p) != declared {
			continue
		}
		if _, plain := p.Type.(*model.Scalar); plain && p.MediaType == "" && declared.Schema != nil && len(declared.Schema.Value.Type.Slice()) == 1 && formatValue(value) != "" {
			if _, err := declared.SerializationMethod(); err == nil && declared.Style != "deepObject" {
				return newDefect("the validator rejects a parameter", detail)
			}
		}
		return checkResult{checkedByValue, "a parameter that is nested, untyped or a union", detail}
	}
	isCredential := func(ref *openapi3.SecuritySchemeRef) bool { return strings.EqualFold(ref.Value.Name, declared.Name) }
	switch {
	case declared.In == "path" && !strings.Contains(extractPath(op.source.path), "{"+declared.Name+"}"):
		return newVendorError("a path parameter is not in the path", detail)
	case !declared.Required && strings.Contains(detail, "invalid serialization method"):
		return checkResult{} // the validator rejects the style of a parameter that was not sent
	case op.Key != nil && strings.EqualFold(op.Key.WireName, declared.Name):
		return newUncheckedResult("the sample key does not satisfy its schema", detail)
	}
	for _, scheme := range op.route.Spec.Components.SecuritySchemes {
		if isCredential(scheme) && !strings.Contains(detail, openapi3filter.ErrInvalidRequired.Error()) {
			return newUncheckedResult("the sample credential does not satisfy its schema", detail)
		}
	}
	return newDefect("the validator rejects a parameter", detail)
}
