package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/outguard-dev/outguard/bench/corpus/driver"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/sample"
)

const (
	seedCount = 8
	// needsEscaping contains characters that must be escaped in a path and in a query.
	needsEscaping = "a é/?#&=+%41"
)

// arguments are the sample values of one call.
type arguments struct {
	params map[*model.Param]any
	body   *instance   // nil if no body is sent
	result checkResult // the result of validating the values themselves
}

// buildArguments returns values for the required inputs of op, or for all inputs if full is true.
func (op operation) buildArguments(full bool) arguments {
	args := arguments{params: map[*model.Param]any{}}
	for _, p := range slices.Concat(op.PathParams, op.Params) {
		if !full && !p.Required {
			continue
		}
		in, result := selectSample(op.getParamSchema(p), op.generateParamSamples(p, full))
		args.params[p] = in.value
		result.detail = p.WireName + result.detail
		args.result = args.result.mergeResult(result)
	}
	if op.Body != nil && (full || op.Body.Required) {
		schema := op.getBodyContent().Schema
		if op.Body.Format == model.Text || op.Body.Format == model.Binary {
			schema = nil // the caller encodes such a body
		}
		in, result := selectSample(schema, op.generateBodySamples(full))
		args.body, args.result = &in, args.result.mergeResult(result)
	}
	return args
}

func newSampleOptions(seed uint64, full bool) sample.Options {
	return sample.Options{Seed: seed, Full: full, First: seed == 0 && !full, NoExamples: seed%2 == 1}
}

func (op operation) generateParamSamples(p *model.Param, full bool) iter.Seq[any] {
	return func(yield func(any) bool) {
		t, isScalar := p.Type.(*model.Scalar)
		inURL := p.In == model.InPath || p.In == model.InQuery
		if full && isScalar && t.Kind == model.String && t.Format == "" && inURL && !p.AllowReserved && !yield(needsEscaping) {
			return
		}
		for seed := range uint64(seedCount) {
			// Always sample all properties, because an empty array or object would send nothing.
			if !yield(sample.GenerateValue(p.Type, newSampleOptions(seed, true))) {
				return
			}
		}
		if example, err := parseJSON(p.Example); err == nil && (instance{op.getParamSchema(p), example, asRequest}).validateInstance() == nil {
			yield(example)
		}
	}
}

// generateBodySamples yields one sample per seed, and then bodies with one property added or
// removed, for a schema that requires at least one, or at most one, of several properties.
func (op operation) generateBodySamples(full bool) iter.Seq[any] {
	sampleBody := func(seed uint64, full bool) any {
		options := newSampleOptions(seed, full)
		options.Form = op.Body.Format == model.URLEncoded || op.Body.Format == model.Multipart
		return op.insertKey(sample.GenerateValue(op.Body.Type, options), formatSampleKey(0))
	}
	return func(yield func(any) bool) {
		for seed := range uint64(seedCount) {
			if !yield(sampleBody(seed, full)) {
				return
			}
		}
		base, isObject := sampleBody(0, full).(object)
		fullBody, _ := sampleBody(0, true).(object)
		for _, name := range sortKeys(fullBody) {
			if !isObject {
				return
			}
			variant := maps.Clone(base)
			if variant[name] = fullBody[name]; full {
				delete(variant, name)
			}
			if (instance{op.getBodyContent().Schema, variant, asRequest}).validateInstance() == nil && !yield(variant) {
				return
			}
		}
	}
}

func formatSampleKey(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

// selectSample returns the first sample that the validator accepts, or else the last sample and
// its result. It stops at a sample that shows a defect, so that a later sample cannot hide the defect.
func selectSample(schema *openapi3.SchemaRef, samples iter.Seq[any]) (in instance, result checkResult) {
	for value := range samples {
		in = instance{schema, value, asRequest}
		if result = in.classifySample(); result.category == passed || result.category == defect {
			break
		}
	}
	return in, result
}

// insertKey returns a copy of body with key in the property that the client fills with the idempotency key.
func (op operation) insertKey(body, key any) any {
	properties, ok := body.(object)
	if !ok || op.Key == nil || op.Key.In != model.InBody {
		return body
	}
	properties = maps.Clone(properties)
	properties[op.Key.WireName] = key
	return properties
}

func (op operation) findParam(p *model.Param) *openapi3.Parameter {
	return cmp.Or(op.route.Operation.Parameters.GetByInAndName(string(p.In), p.WireName), &openapi3.Parameter{})
}

func (op operation) getParamSchema(p *model.Param) *openapi3.SchemaRef {
	for _, content := range op.findParam(p).Content {
		return content.Schema
	}
	return op.findParam(p).Schema
}

// getBodyContent returns the validator's model of the media type that the client sends.
func (op operation) getBodyContent() *openapi3.MediaType {
	if body := op.route.Operation.RequestBody; body != nil && body.Value.Content.Get(op.Body.MediaType) != nil {
		return body.Value.Content.Get(op.Body.MediaType)
	}
	return &openapi3.MediaType{}
}

func (args arguments) buildCall(op operation) driver.Call {
	c := driver.Call{Method: op.Name, Params: map[string]json.RawMessage{}}
	for _, p := range op.PathParams {
		c.Path = append(c.Path, encodeJSON(args.params[p]))
	}
	for _, p := range op.Params {
		if value, isSet := args.params[p]; isSet {
			c.Params[p.Name] = encodeJSON(value)
		}
	}
	if args.body != nil {
		c.Body = encodeJSON(args.body.value)
	}
	return c
}

// normalizeMediaType returns media in lower case and without parameters.
func normalizeMediaType(media string) string {
	media, _, _ = strings.Cut(media, ";")
	return strings.ToLower(strings.TrimSpace(media))
}
