package fake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/sample"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

// Response is the result of a Handler.
type Response struct {
	// Status defaults to the operation's first success status.
	Status int
	Header http.Header
	// Body is a generated type, or any other value that encoding/json accepts; for a
	// stream, a slice of events. It is sent in the media type that the document declares
	// for Status. A []byte is sent unchanged. Nil selects the document's default body.
	Body any
	// Declined marks a write as not applied although Status is 2xx. Such a write is
	// not added to the ledger, nor is a write with any other status.
	Declined bool
	// Note is not sent. It is copied to Request.Note in the request log.
	Note string
}

// encodedResponse is a response that is ready to send. It is immutable once shared.
type encodedResponse struct {
	status   int
	header   http.Header
	body     []byte
	reason   string
	declined bool
	shared   bool           // cached for many requests, so its body does not count toward a key's size
	content  *model.Content // the content that body was rendered from, if the document declares it
}

func (encoded *encodedResponse) isSuccess() bool { return encoded.status/100 == 2 && !encoded.declined }

// withHeader returns a copy of the response with the header name set to value.
func (encoded *encodedResponse) withHeader(name, value string) *encodedResponse {
	result := *encoded
	result.header = http.Header{}
	maps.Copy(result.header, encoded.header)
	result.header.Set(name, value)
	return &result
}

// parseBody returns a new copy of a JSON body's value, or nil.
func (encoded *encodedResponse) parseBody() any {
	if encoded.content == nil || encoded.content.Format != model.JSON {
		return nil
	}
	value, _ := validate.ParseJSON(encoded.body)
	return value
}

// withBody returns a copy of the response with value as its JSON body.
func (encoded *encodedResponse) withBody(value any) *encodedResponse {
	result := *encoded
	result.body, result.shared = encodeJSON(value), false
	return &result
}

func newJSONResponse(status int, body any) *encodedResponse {
	return renderResponse(status, &model.Content{Type: &model.Any{}}, body)
}

// buildResponse returns the handler's response to exchange or, with no handler, the document's default.
func (p *Provider) buildResponse(exchange *Exchange, kind HandlerKind) *encodedResponse {
	handler := p.GetHandler(exchange.Op, kind)
	if handler == nil {
		return p.getDefaultResponse(exchange, exchange.Op.Successes[0])
	}
	response := handler(exchange.Request)
	declared := findDeclaredResponse(exchange.Op, cmp.Or(response.Status, parseStatus(exchange.Op.Successes[0])))
	encoded, err := p.encodeHandlerResponse(exchange, declared, response)
	if err != nil {
		return newProblemResponse(http.StatusInternalServerError, "cannot encode the handler's response: "+err.Error())
	}
	result := *encoded
	exchange.Note = response.Note
	result.status, result.declined = cmp.Or(response.Status, parseStatus(exchange.Op.Successes[0])), response.Declined || kind == OnDecline
	result.header = http.Header{}
	maps.Copy(result.header, encoded.header)
	for name, values := range response.Header {
		result.header[http.CanonicalHeaderKey(name)] = values
	}
	return &result
}

func (p *Provider) encodeHandlerResponse(exchange *Exchange, declared *model.Response, response Response) (*encodedResponse, error) {
	switch {
	case response.Status != 0 && (response.Status < 200 || response.Status > 599):
		return nil, fmt.Errorf("the field Status is %d; it must be between 200 and 599", response.Status)
	case response.Body == nil && response.Status >= 300:
		return exchange.route.newErrorResponse(response.Status, "the test set this status"), nil
	case response.Body == nil:
		return p.getDefaultResponse(exchange, declared), nil
	}
	content := cmp.Or(selectContent(exchange, declared), &model.Content{Type: &model.Any{}})
	if raw, ok := response.Body.([]byte); ok {
		return &encodedResponse{header: http.Header{"Content-Type": {getMediaType(content)}}, body: raw, content: content}, nil
	}
	data, err := json.Marshal(response.Body)
	if err != nil {
		return nil, err
	}
	value, err := validate.ParseJSON(data)
	return renderResponse(0, content, value), err
}

func parseStatus(declared *model.Response) int {
	status, _ := strconv.Atoi(strings.ReplaceAll(declared.Status, "X", "0"))
	return status
}

// findDeclaredResponse returns op's response that covers status, or an empty one.
func findDeclaredResponse(op *model.Operation, status int) *model.Response {
	code := strconv.Itoa(status)
	responses := op.Failures
	if status/100 == 2 {
		responses = op.Successes
	}
	for _, r := range responses {
		if r.Status == code || r.Status == code[:1]+"XX" || r.Status == "default" {
			return r
		}
	}
	if status/100 == 2 {
		return op.Successes[0]
	}
	return &model.Response{}
}

// selectContent returns the stream of declared if the request accepts only that, and its regular content otherwise.
func selectContent(exchange *Exchange, declared *model.Response) *model.Content {
	accept := exchange.Header.Get("Accept")
	if declared.Stream != nil && strings.Contains(accept, declared.Stream.MediaType) && !strings.Contains(accept, declared.Content.MediaType) {
		return declared.Stream
	}
	return declared.Content
}

type responseCacheKey struct {
	content   *model.Content
	status    int
	seed      uint64
	laterPage bool
}

// getDefaultResponse returns the success response that is generated from the document.
func (p *Provider) getDefaultResponse(exchange *Exchange, declared *model.Response) *encodedResponse {
	key := responseCacheKey{selectContent(exchange, declared), parseStatus(declared), p.opts.Seed, requestsLaterPage(exchange)}
	if key.content == nil {
		return &encodedResponse{status: key.status}
	}
	exchange.route.cacheMu.RLock()
	cached := exchange.route.cache[key]
	exchange.route.cacheMu.RUnlock()
	if cached != nil {
		return cached
	}
	value := exchange.route.selectExample(key.content, key.seed)
	if p.opts.PreferSuccess && key.seed == 0 && exchange.route.getRelations().isCreate {
		value = exchange.route.selectSuccessfulBody(key.content, value)
	}
	if paging := exchange.Op.Paging; paging != nil {
		value = markLastPage(paging, value, key.laterPage)
	} else {
		clearPagingProperties(key.content.Type, value, 2)
	}
	if isStream(key.content) {
		value = []any{value}
	}
	encoded := renderResponse(key.status, key.content, value)
	encoded.shared = true
	exchange.route.cacheMu.Lock()
	defer exchange.route.cacheMu.Unlock()
	exchange.route.cache[key] = encoded
	return encoded
}

var errorPropertyPattern = regexp.MustCompile(`(?i)^error(s|_?code|_?message)?$`)

// listExamples returns the document's examples that match the schema of content.
func listExamples(content *model.Content) (matching []any) {
	examples := slices.Clone(content.Examples)
	if named, ok := schema.UnwrapNullable(content.Type).(model.Named); ok && named.GetDecl().Example != nil {
		examples = append(examples, named.GetDecl().Example)
	}
	for _, data := range examples {
		if v, err := validate.ParseJSON(data); err == nil && v != nil && (validate.Rules{Response: true, Exact: true}).CheckValue(content.Type, v) == nil {
			matching = append(matching, v)
		}
	}
	return matching
}

// selectExample returns one of the document's examples that matches the schema or, if none does, a sample value.
func (r *route) selectExample(content *model.Content, seed uint64) any {
	if matching := listExamples(content); len(matching) > 0 {
		return matching[seed%uint64(len(matching))]
	}
	nameHash := fnv.New64a()
	_, _ = nameHash.Write([]byte(r.name))
	value := sample.GenerateValue(content.Type, sample.Options{Seed: seed ^ nameHash.Sum64(), Response: true, Full: true, First: seed == 0})
	properties, _ := value.(map[string]any)
	if s, ok := schema.UnwrapNullable(content.Type).(*model.Struct); ok {
		// If successes and errors share a schema, omit its optional error properties.
		maps.DeleteFunc(properties, func(name string, _ any) bool {
			field := findField(s, name)
			return field != nil && !field.Required && errorPropertyPattern.MatchString(name)
		})
	}
	return value
}
