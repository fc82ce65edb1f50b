package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// The validator accepts a request that omits an optional value, and cannot parse
// every style. This file therefore checks that the request contains each argument,
// in the style that the document declares for it.

const (
	mediaForm      = "application/x-www-form-urlencoded"
	mediaMultipart = "multipart/form-data"
)

func (op operation) checkParams(args arguments, req *request, pathValues map[string]string) (result checkResult) {
	for _, p := range slices.Concat(op.PathParams, op.Params) {
		value, isSet := args.params[p]
		if !isSet {
			continue
		}
		declared := op.findParam(p)
		pairs := extractPairs(req.Request, string(p.In), p.WireName)
		format := serialization{style: declared.Style, explode: declared.Explode, json: declared.Content != nil}
		if p.In == model.InPath {
			pairs = url.Values{p.WireName: {pathValues[p.WireName]}}
		}
		if p.In == model.InPath || p.In == model.InHeader {
			format.style = cmp.Or(format.style, "simple")
		}
		switch {
		case p.In == model.InQueryString || format.style == "label" || format.style == "matrix":
			// Only the validator checks these styles.
		case !format.containsValue(pairs, p.WireName, value):
			result = result.mergeResult(newDefect("a parameter differs from its argument", fmt.Sprintf("%s: expected %s, actual %v", p.WireName, encodeJSON(value), pairs)))
		}
	}
	return result
}

// extractPairs returns the name-value pairs at a location of req. For "header", it returns only the header name.
func extractPairs(req *http.Request, location, name string) url.Values {
	switch location {
	case "header":
		return url.Values{name: req.Header.Values(name)}
	case "cookie":
		pairs := url.Values{}
		for _, cookie := range req.Cookies() {
			pairs.Add(cookie.Name, unescapePath(cookie.Value))
		}
		return pairs
	default:
		return req.URL.Query()
	}
}

func (op operation) checkBody(args arguments, req *request) checkResult {
	if args.body == nil {
		return checkResult{}
	}
	expected := args.body.value
	switch op.Body.Format {
	case model.JSON:
		actual, err := parseJSON(req.body)
		if err != nil {
			return newDefect("the body is not JSON", err.Error())
		}
		if op.Key != nil {
			expected = op.insertKey(expected, getChild(actual, op.Key.WireName))
		}
		return instance{args.body.schema, expected, asRequest}.checkRoundTrip(actual)
	case model.URLEncoded, model.Multipart:
		return op.checkForm(expected, req)
	case model.XML:
		return newUncheckedResult("the validator does not parse XML", "")
	default:
		if formatValue(expected) != string(req.body) {
			return newDefect("the body differs from its argument", string(req.body))
		}
	}
	return checkResult{}
}

func (op operation) checkForm(expected any, req *request) checkResult {
	pairs, err := readForm(req)
	if err != nil {
		return newDefect("the form cannot be parsed", err.Error())
	}
	properties, _ := expected.(object)
	for _, name := range sortKeys(properties) {
		encoding := cmp.Or(op.getBodyContent().Encoding[name], &openapi3.Encoding{})
		format := serialization{style: encoding.Style, explode: encoding.Explode, json: strings.Contains(encoding.ContentType, "json")}
		if _, isObject := properties[name].(object); isObject && format == (serialization{}) {
			format.json = true
		}
		if isKey := op.Key != nil && op.Key.WireName == name; !isKey && !format.containsValue(pairs, name, properties[name]) {
			return newDefect("a form field differs from its argument", fmt.Sprintf("%s: expected %s, actual %q", name, encodeJSON(properties[name]), pairs[name]))
		}
	}
	return checkResult{}
}

func readForm(req *request) (url.Values, error) {
	media, params, err := mime.ParseMediaType(req.Header.Get("Content-Type"))
	if err != nil {
		return nil, err
	}
	if media == mediaForm {
		return url.ParseQuery(string(req.body))
	}
	pairs, parts := url.Values{}, multipart.NewReader(bytes.NewReader(req.body), params["boundary"])
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return pairs, nil
		}
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		pairs.Add(part.FormName(), string(content))
	}
}

// serialization is the format that the document declares for a value.
type serialization struct {
	style   string
	explode *bool
	json    bool
}

var delimiters = map[string]string{"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}

// containsValue reports whether pairs contains value under name, in this format.
func (l serialization) containsValue(pairs url.Values, name string, value any) bool {
	items, isList := value.([]any)
	properties, isObject := value.(object)
	hasItem := func(item any) bool {
		return slices.ContainsFunc(pairs[name], func(actual string) bool { return encodesValue(actual, item) })
	}
	exploded := cmp.Or(l.style, "form") == "form"
	if l.explode != nil {
		exploded = *l.explode
	}
	delimiter := cmp.Or(delimiters[l.style], ",")
	switch {
	case value == nil:
		return true
	case l.json && hasItem(value), !isList && !isObject:
		return hasItem(value)
	case l.style == "deepObject":
		for i, item := range items {
			if !l.containsValue(pairs, fmt.Sprintf("%s[%d]", name, i), item) {
				return false
			}
		}
		return matchAll(sortKeys(properties), func(key string) bool { return l.containsValue(pairs, name+"["+key+"]", properties[key]) })
	case isList && exploded && l.style != "simple":
		return matchAll(items, hasItem)
	case isObject && exploded && l.style != "simple":
		return matchAll(sortKeys(properties), func(key string) bool {
			return serialization{}.containsValue(pairs, key, properties[key]) || serialization{style: "deepObject"}.containsValue(pairs, key, properties[key])
		})
	case isList:
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = formatValue(item)
		}
		return hasItem(strings.Join(texts, delimiter)) || len(items) == 0 || len(items) == 1 && hasItem(items[0])
	default:
		if exploded {
			delimiter = "="
		}
		return matchAll(sortKeys(properties), func(key string) bool { return strings.Contains(pairs.Get(name), key+delimiter) })
	}
}

// encodesValue reports whether actual is the plain-text or JSON encoding of value.
func encodesValue(actual string, value any) bool {
	parsed, err := parseJSON([]byte(actual))
	return isSameText(formatValue(value), actual) || err == nil && findDifferences(value, parsed) == nil
}

func matchAll[T any](items []T, predicate func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !predicate(item) })
}
