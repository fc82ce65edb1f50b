package wire

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
	"github.com/outguard-dev/outguard/wire/internal/codec"
	"github.com/outguard-dev/outguard/wire/internal/plan"
	"github.com/outguard-dev/outguard/wire/internal/style"
)

// request is a request under construction.
type request struct {
	engine.Request
	op             *Operation
	input          Input
	output         any // the pointer that receives the decoded success, or nil
	path           string
	query, cookies style.Pairs
	usedToken      usedToken
	zone           *time.Location // of a date-time in the response that has no UTC offset
}

func (c *Client) newRequest(ctx context.Context, op *Operation, in Input) (*request, error) {
	r := &request{op: op, input: in, zone: c.zone, query: style.Pairs(op.Query),
		Method:    op.Method,
		Template:  op.Path,
		Class:     op.Class,
		Server:    cmp.Or(op.Server, c.server),
		Header:    make(http.Header, 4),
		Streamed:  slices.ContainsFunc(op.Successes, func(r Response) bool { return r.Format.isStreamed() }),
		Redirects: op.Redirects}
	r.Errors, r.WrapOversized = (*errorDecoder)(r), wrapOversized
	if c.versionHeader != "" {
		r.Header.Set(c.versionHeader, c.version)
	}
	if op.Accept != "" {
		r.Header["Accept"] = []string{op.Accept}
	}
	if err := errors.Join(r.setPath(in.Path), r.setParams(in.Params)); err != nil {
		return nil, err
	}
	var key string
	var bodyKey *codec.Key
	if op.Key.Name != "" {
		var err error
		if key, err = c.engine.GetKey(ctx, op.Key.MaxLength); err != nil {
			return nil, err
		}
		if r.Key = key; op.Key.In == "body" {
			bodyKey = &codec.Key{Name: op.Key.Name, Value: key}
		}
	}
	if err := c.setBody(ctx, r, in.Body, bodyKey); err != nil {
		return nil, toValidationError("body", err)
	}
	if err := r.addHeaders(c.engine.ListAddedHeaders(ctx)); err != nil {
		return nil, err
	}
	if key != "" && bodyKey == nil {
		if !isValidValue(op.Key.In, key) {
			return nil, fault.Invalid("the idempotency key", "contains a character that is invalid in a header")
		}
		r.setValue(op.Key.In, op.Key.Name, key)
	}
	return r, nil
}

// toValidationError converts a codec error about the value called name to a Validation error.
func toValidationError(name string, err error) error {
	if e, ok := errors.AsType[*codec.Error](err); ok {
		return fault.Invalid(e.FormatPath(name), e.Reason)
	}
	return err
}

func (r *request) setPath(values []any) error {
	var path strings.Builder
	names := make([]string, 0, 8)
	for rest := r.op.Path; rest != ""; {
		literal, after, _ := strings.Cut(rest, "{")
		name, after, found := strings.Cut(after, "}")
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
		i := slices.Index(names, name)
		if !found || i >= len(values) {
			r.path = path.String() + style.EscapeLiteral(rest)
			return nil
		}
		node, err := codec.BuildTree(reflect.ValueOf(values[i]), nil)
		var text string
		if err == nil {
			text, err = style.FormatPathValue(name, &node, r.op.getEncoding("path", name))
		}
		if err != nil {
			return toValidationError(name, codec.WrapPropertyError(name, err))
		}
		path.WriteString(style.EscapeLiteral(literal))
		path.WriteString(text)
		rest = after
	}
	r.path = path.String()
	return nil
}

func (r *request) setParams(params any) error {
	if params == nil {
		return nil
	}
	v := reflect.ValueOf(params).Elem()
	var errs []error
	for _, f := range plan.ForType(v.Type()).Fields {
		if err := r.setParam(f, v.Field(f.Index)); err != nil {
			errs = append(errs, toValidationError(f.Name, codec.WrapPropertyError(f.Name, err)))
		}
	}
	return errors.Join(errs...)
}

func (r *request) setParam(f *plan.Field, v reflect.Value) error {
	if !f.Required && v.IsZero() {
		return nil
	}
	node, err := codec.BuildParameterTree(f, v)
	if err != nil {
		return err
	}
	switch f.In {
	case "header":
		text, err := style.FormatHeaderValue(&node, f.Encoding)
		r.Header.Set(f.Name, text)
		return err
	case "cookie":
		return r.cookies.AddCookieParam(f.Name, &node, f.Encoding)
	case "querystring":
		return r.query.AddQueryString(&node, f.Encoding.Media)
	default:
		return r.query.AddQueryParam(f.Name, &node, f.Encoding)
	}
}

func (r *request) addHeaders(headers []*engine.AddedHeader) error {
	for _, h := range headers {
		if !style.IsToken(h.Name) {
			return fault.Invalid("the name of an added header", "is not a valid HTTP header name")
		}
		if !isValidValue("header", h.Value) {
			return fault.Invalid(h.Name, "contains a character that is invalid in a header")
		}
		r.setValue("header", h.Name, h.Value)
	}
	return nil
}

// setValue sets an idempotency key, a credential or a header. value must satisfy isValidValue.
func (r *request) setValue(in, name, value string) {
	switch in {
	case "query":
		r.query.SetQueryValue(name, value)
	case "cookie":
		r.cookies.AddPair("; ", name, value)
	default:
		r.Header.Set(name, value)
	}
}

// isValidValue reports whether value can be sent in the location in: query, header or cookie.
func isValidValue(in, value string) bool {
	return in == "query" || style.IsValidHeaderValue(value) && (in != "cookie" || style.IsValidCookieText(value))
}

func (r *request) setTargetAndCookies() {
	if r.Target = r.path; len(r.query) > 0 {
		r.Target += "?" + string(r.query)
	}
	if len(r.cookies) > 0 {
		r.Header.Set("Cookie", strings.Join(append(r.Header["Cookie"], string(r.cookies)), "; "))
	}
}
