package render

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/sample"
)

const testKey = "key-1"

// testCase is the template data for the test of one method's result.
type testCase struct {
	Name, Operation string
	Status          int      // 0 for the operation's first success status
	Response        string   // the response body, as Go source
	Result          string   // the result's type, if there is one
	Expected        string   // the expected result, as Go source
	UncheckedFields []string // the result's fields that may be decoded as another variant than the sample's
}

func (a *adapter) buildTestCase(m *method) testCase {
	t := testCase{Name: m.Name, Operation: m.Operation.Name}
	if m.Response != nil {
		i := slices.IndexFunc(m.Successes, func(r *model.Response) bool { return r.Content != nil })
		if i > 0 {
			t.Status, _ = strconv.Atoi(strings.ReplaceAll(m.Successes[i].Status, "XX", "99"))
		}
		t.Result = m.Response.FormatType(a.Port + ".")
		t.setResponse(newSampler(a.Port, false), m, m.Successes[i].Content)
	}
	return t
}

// ChecksResults reports whether any method's result is compared with a sample.
func (a *adapter) ChecksResults() bool {
	return slices.ContainsFunc(a.Methods, func(m *method) bool { return a.buildTestCase(m).Expected != "" })
}

// HasMutualTLS reports whether the provider may require a client certificate.
func (a *adapter) HasMutualTLS() bool {
	return slices.ContainsFunc(a.Schemes, func(s *model.Scheme) bool { return s.Kind == model.MutualTLS })
}

// renderInput returns a sample of the method's command or query, as Go source.
func (a *adapter) renderInput(m *method) string {
	if m.Input == nil {
		return ""
	}
	s := newSampler(a.Port, true)
	if m.Operation.Body != nil && m.Operation.Body.Format == model.URLEncoded {
		s.formBody = m.Operation.Body.Type
	}
	var elements []string
	for i, f := range m.Input.Fields {
		switch {
		case i == 0 && m.Class == model.Keyed:
			elements = append(elements, "Key: "+strconv.Quote(testKey))
		case f.API == "io.Reader":
			elements = append(elements, f.Name+": "+readerCode)
		case s.includesBinding(f):
			elements = append(elements, s.buildValue(f, f.Model).formatElement(f)...)
		}
	}
	return formatLiteral(s.qualifier+m.Input.Name, elements)
}

// setResponse sets the provider's response, and the result that the adapter must return for it.
func (t *testCase) setResponse(s *sampler, m *method, c *model.Content) {
	response := m.Response
	if m.ResultName != "" {
		response = response.Bindings[0]
	}
	var result sampleValue
	var body string
	switch response.Kind {
	case plan.Stream:
		result.code, body = bytesCode, sample.ReadableWord
	case plan.Events, plan.Lines:
		result = s.buildValue(response.Elem, c.Type)
		result.code, result.ambiguousFields = formatLiteral(response.FormatDomainType(s.qualifier), []string{elideType(result.code, response.Elem.FormatType(s.qualifier))}), nil
		line, _ := json.Marshal(result.data)
		if body = string(line) + "\n"; response.Kind == plan.Events {
			if text, ok := result.data.(string); ok {
				body = text + "\n"
			}
			body = "data: " + body + "\n"
		}
	default:
		result = s.buildValue(response, c.Type)
		body = encodeBody(c, result.data)
	}
	if m.ResultName != "" {
		result.code, result.ambiguousFields = s.formatPointer(m.Response, formatLiteral(m.Response.FormatDomainType(s.qualifier), result.formatElement(response))), nil
	}
	if !result.ambiguous || len(result.ambiguousFields) > 0 {
		t.Expected, t.UncheckedFields = result.code, result.ambiguousFields
	}
	t.Response = quoteBody(body)
}

func quoteBody(body string) string {
	if strings.Contains(body, `"`) && strconv.CanBackquote(strings.ReplaceAll(body, "\n", "")) {
		return "`" + body + "`"
	}
	return strconv.Quote(body)
}

// FormatReplies returns the statements that set the responses of a user's port on the variable provider.
func (a *adapter) FormatReplies(provider string) string {
	var b strings.Builder
	for _, m := range a.Implemented {
		if m.Response != "" {
			fmt.Fprintf(&b, "\n%s.Reply(%q, []byte(%s))", provider, m.Operation.Name, quoteBody(m.Response))
		}
	}
	return b.String()
}
