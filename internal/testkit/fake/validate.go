package fake

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

// validateRequest parses r into exchange. It returns the error response if r violates the document, and nil otherwise.
func (p *Provider) validateRequest(exchange *Exchange, r *http.Request, matched routeMatch) *encodedResponse {
	value, status, err := parseBody(matched.Body, r, exchange.Body)
	p.identifyRequest(exchange, value)
	if missing := checkCredentials(exchange, r, matched.Security); missing != "" {
		return matched.newErrorResponse(http.StatusUnauthorized, "the request requires "+missing)
	}
	if err := cmp.Or(matched.validatePathParams(), validateParams(matched.Params, r)); err != nil {
		return matched.newErrorResponse(http.StatusBadRequest, err.Error())
	}
	if err != nil {
		return matched.newErrorResponse(status, err.Error())
	}
	if matched.Key != nil {
		if limit := cmp.Or(matched.Key.MaxLength, p.doc.profile.MaxLength); limit > 0 && len(exchange.Key) > limit {
			return matched.newErrorResponse(http.StatusBadRequest, fmt.Sprintf("%s is longer than %d bytes", matched.Key.WireName, limit))
		}
	}
	return nil
}

// identifyRequest sets the idempotency key, the passwords and the digest of exchange.
func (p *Provider) identifyRequest(exchange *Exchange, body any) {
	query := maps.Clone(exchange.Query)
	for _, scheme := range p.doc.Schemes {
		if scheme.In == model.InQuery {
			delete(query, scheme.WireName)
		}
	}
	content := exchange.Body
	if body != nil {
		exchange.JSONBody, _ = json.Marshal(body) // cannot fail: body contains only JSON types
		exchange.redactedBody, content = exchange.JSONBody, exchange.JSONBody
		if redacted := redactPasswords(exchange, exchange.Op.Body.Type, body); len(exchange.Secrets) > 0 {
			exchange.redactedBody, _ = json.Marshal(redacted)
		}
	}
	switch key := exchange.Op.Key; {
	case key == nil:
	case key.In == model.InHeader:
		exchange.Key = exchange.Header.Get(key.WireName)
	case key.In == model.InQuery:
		exchange.Key = query.Get(key.WireName)
		delete(query, key.WireName)
	default:
		if properties, ok := body.(map[string]any); ok {
			exchange.Key, _ = properties[key.WireName].(string)
			delete(properties, key.WireName)
			content, _ = json.Marshal(properties)
		}
	}
	digest := sha256.New()
	fmt.Fprintf(digest, "%s %s?%s\n%s", exchange.Method, exchange.Path, query.Encode(), content)
	exchange.Digest = hex.EncodeToString(digest.Sum(nil)[:12])
}

// redactPasswords returns a copy of v in which each value with the format "password"
// is redacted, and appends the original values to exchange.Secrets.
func redactPasswords(exchange *Exchange, t model.Type, v any) any {
	return transformScalars(t, v, func(t model.Type, v any) any {
		if scalar, ok := t.(*model.Scalar); ok && scalar.Format == "password" {
			exchange.Secrets = append(exchange.Secrets, fmt.Sprint(v))
			return "[redacted]"
		}
		return v
	})
}

func (m routeMatch) validatePathParams() error {
	for i, p := range m.listPathParams() {
		if p == nil || p.Style != model.Simple && p.Style != "" {
			continue
		}
		text, _ := url.PathUnescape(m.pathValues[i])
		if err := validateParam(p, &formNode{texts: []string{text}}); err != nil {
			return err
		}
	}
	return nil
}

func validateParams(params []*model.Param, r *http.Request) error {
	query, err := parseForm(r.URL.RawQuery)
	for _, param := range params {
		var node *formNode
		switch param.In {
		case model.InQuery:
			if err != nil {
				return errors.New("the query string is malformed")
			}
			node = query.findChild(param.WireName, param.Type, param.Encoding)
		case model.InHeader:
			if values := r.Header.Values(param.WireName); values != nil {
				node = &formNode{texts: []string{strings.Join(values, ",")}}
			}
		case model.InCookie:
			cookies := &formNode{}
			for _, cookie := range r.Cookies() {
				text, _ := url.PathUnescape(cookie.Value)
				cookies.addValues(cookie.Name, text)
			}
			node = cookies.findChild(param.WireName, param.Type, param.Encoding)
		default:
			continue
		}
		if err := validateParam(param, node); err != nil {
			return err
		}
	}
	return nil
}

func validateParam(param *model.Param, node *formNode) error {
	if node == nil {
		if _, ok := findOmittedValue(param.Type); param.Required && !ok {
			return fmt.Errorf("the %s parameter %s is missing", param.In, param.WireName)
		}
		return nil
	}
	encoding := param.Encoding
	encoding.Style = cmp.Or(encoding.Style, model.Simple)
	if mismatch := (validate.Rules{}).CheckValue(param.Type, node.decodeValue(param.Type, encoding)); mismatch != nil {
		return fmt.Errorf("the %s parameter %s %s", param.In, strings.Join(append([]string{param.WireName}, mismatch.Path...), "."), mismatch.Cause)
	}
	return nil
}

// parseBody decodes and validates a JSON, form or multipart body. The model holds
// only one of the media types that the document declares, so the other two are
// accepted if the value matches the schema, except JSON for a form, which the parser
// selects only if JSON is not declared. status is the HTTP status for err.
func parseBody(declared *model.Body, r *http.Request, data []byte) (value any, status int, err error) {
	if declared == nil || declared.Format == model.Binary || declared.Format == model.Text {
		return nil, 0, nil
	}
	media, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	expectsBody := r.Method == http.MethodPost || r.Method == http.MethodPut || r.Method == http.MethodPatch
	format := declared.Format
	var form *formNode
	switch isForm := format == model.URLEncoded || format == model.Multipart; {
	case format == model.URLEncoded && media != "application/x-www-form-urlencoded" && !strings.HasPrefix(media, "multipart/") && (len(data) > 0 || expectsBody):
		return nil, http.StatusUnsupportedMediaType, fmt.Errorf("the body's Content-Type must be %s, even if the form is empty", declared.MediaType)
	case len(data) == 0 && !declared.Required:
		return nil, 0, nil
	case len(data) == 0 && !isForm:
		return nil, http.StatusBadRequest, errors.New("the body is missing")
	case len(data) == 0:
		form = &formNode{}
	case strings.HasSuffix(media, "json") || format == model.JSON && strings.EqualFold(media, declared.MediaType):
		format = model.JSON
		value, err = validate.ParseJSON(data)
	case media == "application/x-www-form-urlencoded" && data[0] != '{' && data[0] != '[':
		format = model.URLEncoded
		form, err = parseForm(string(data))
	case strings.HasPrefix(media, "multipart/"):
		format = model.Multipart
		form, err = parseMultipart(data, params["boundary"])
	case format == model.XML && strings.HasSuffix(media, "xml"):
		if isWellFormedXML(data) {
			return nil, 0, nil
		}
		err = errors.ErrUnsupported
	default:
		return nil, http.StatusUnsupportedMediaType, fmt.Errorf("the body's Content-Type must be %s", declared.MediaType)
	}
	if err != nil {
		return nil, http.StatusBadRequest, fmt.Errorf("the body is not well-formed %s", media)
	}
	if exceedsDepth(value, maxNesting) {
		return nil, http.StatusBadRequest, fmt.Errorf("the body is nested deeper than %d levels", maxNesting)
	}
	if form != nil {
		form.encodings = declared.PropertyEncodings
		value = form.decodeValue(declared.Type, model.Encoding{})
	}
	mismatch := validate.Rules{}.CheckValue(declared.Type, value)
	switch {
	case mismatch == nil:
		return value, 0, nil
	case format != declared.Format:
		return value, http.StatusUnsupportedMediaType, fmt.Errorf("the body's Content-Type should be %s; decoded with the Content-Type that was sent, %w", declared.MediaType, mismatch)
	}
	return value, http.StatusBadRequest, fmt.Errorf("in the body, %w", mismatch)
}

func isWellFormedXML(data []byte) bool {
	dec := xml.NewDecoder(bytes.NewReader(data))
	for {
		if _, err := dec.Token(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}
