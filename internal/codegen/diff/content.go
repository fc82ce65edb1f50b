package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

func (c *comparison) compareBodies(method location, before, after *model.Body) {
	loc := method.withPart("the body")
	switch {
	case after != nil && after.Required && (before == nil || !before.Required):
		c.recordChange(method, c.selectAspect(method, "body"), RequestGainedRequired, Behavior, "a request must now have a body")
	case before != nil && after == nil:
		c.recordChange(method, c.selectAspect(method, "body"), Removed, Behavior, "a request no longer has a body")
	}
	if before == nil || after == nil {
		return
	}
	c.compareContent(loc, &before.Content, &after.Content)
	if before.Format == after.Format && !maps.Equal(filterEncodings(before, after), filterEncodings(after, before)) {
		c.recordChange(loc, "properties", EncodingChanged, Behavior, "the encoding of the body's properties changed")
	}
}

// filterEncodings returns the property encodings of body, except for properties that other does not declare.
func filterEncodings(body, other *model.Body) map[string]model.Encoding {
	encodings := maps.Clone(body.PropertyEncodings)
	if s, ok := schema.UnwrapNullable(other.Type).(*model.Struct); ok && len(s.Choices) == 0 && s.AdditionalProperties == nil {
		maps.DeleteFunc(encodings, func(name string, _ model.Encoding) bool {
			return !slices.ContainsFunc(s.Fields, func(f *model.Field) bool { return f.WireName == name })
		})
	}
	return encodings
}

func (c *comparison) compareContent(loc location, before, after *model.Content) {
	switch {
	case before.Format != after.Format || !strings.EqualFold(before.MediaType, after.MediaType):
		c.recordChange(loc, "media", EncodingChanged, Behavior, "%s was %q and is %q", loc.description, before.MediaType, after.MediaType)
	case before.Format == model.XML && before.XMLRoot != after.XMLRoot:
		c.recordChange(loc, "media", EncodingChanged, Behavior, "%s has a different root element", loc.description)
	}
	c.compareTypes(loc, before.Type, after.Type)
}

func getStatus(r *model.Response) string { return r.Status }

func hasNoBody(r *model.Response) bool { return r.Content == nil }

// incompleteStatuses are the successes that do not mean that the whole request was carried out.
var incompleteStatuses = map[string]string{
	"202": "the request may be only accepted, and fail later",
	"2XX": "the request may be only accepted, and fail later",
	"206": "the response may be only a part of the result",
	"207": "a part of the request may have failed",
}

func (c *comparison) compareSuccesses(loc location, before, after *model.Operation) {
	loc.inResponse = true
	from, to := emit.FindSuccessContent(before), emit.FindSuccessContent(after)
	switch {
	case from != nil && to == nil:
		c.recordChange(loc, c.selectAspect(loc, "response"), ResponseLostRequired, Behavior, "a response no longer has a body")
	case from != nil && !slices.ContainsFunc(before.Successes, hasNoBody) && slices.ContainsFunc(after.Successes, hasNoBody):
		c.recordChange(loc, "response", ResponseLostRequired, Behavior, "a success may now have no body, so the result may be nil or zero with no error")
	}
	hasSingleResult := before.ResultName == "" && after.ResultName == ""
	if hasSingleResult && from != nil && to != nil {
		c.compareContent(loc.withPart("the response"), from, to)
	}
	c.recordSuccessor(before.ResultName, after.ResultName)

	pairs, removed, added := matchItems(before.Successes, after.Successes, getStatus)
	for _, p := range pairs {
		if !hasSingleResult && p.before.Content != nil && p.after.Content != nil {
			c.compareContent(loc.withPart("the response with status "+p.before.Status), p.before.Content, p.after.Content)
		}
		if p.before.Stream != nil && p.after.Stream != nil {
			c.compareContent(loc.withPart("the stream"), p.before.Stream, p.after.Stream)
		}
	}
	for _, r := range removed {
		c.recordChange(loc, r.Status, Removed, None, "status %s is no longer a declared success", r.Status)
	}
	for _, r := range added {
		if field := (location{symbol: c.selectOwnerName(before.ResultName, after.ResultName) + "." + r.Name, operation: loc.operation}); after.ResultName != "" && r.Content != nil {
			c.recordChange(field, declarationAspect, ResponseGainedVariant, Behavior, "a success may now have status %s, with its own body type", r.Status)
		} else {
			c.recordChange(loc, r.Status, Added, None, "a success may now have status %s", r.Status)
		}
		if meaning := incompleteStatuses[r.Status]; meaning != "" && !slices.ContainsFunc(before.Successes, func(old *model.Response) bool {
			return old.Status == "2XX" || r.Status == "2XX" && old.Status == "202"
		}) {
			c.recordChange(loc, r.Status, SuccessChanged, Behavior, "a success may now have status %s, so %s", r.Status, meaning)
		}
	}
}

// compareFailures compares the error bodies. They appear in no signature, so code that
// requests the old type still compiles but receives no body.
func (c *comparison) compareFailures(loc location, before, after []*model.Response) {
	loc.inResponse = true
	pairs, removed, added := matchItems(before, after, getStatus)
	for _, r := range removed {
		pairs = append(pairs, pair[*model.Response]{r, findCoveringResponse(after, r.Status)})
	}
	for _, r := range added {
		if covering := findCoveringResponse(before, r.Status); covering.Content != nil {
			pairs = append(pairs, pair[*model.Response]{&model.Response{Status: r.Status, Content: covering.Content}, r})
		} else {
			c.recordChange(loc, r.Status, Added, None, "an error may now have status %s", r.Status)
		}
	}
	var formatter emit.Formatter
	for _, p := range pairs {
		loc := loc.withPart("the error with status " + p.before.Status)
		switch from, to := p.before.Content, p.after.Content; {
		case from == nil:
		case to == nil:
			c.recordChange(loc, "type", Removed, Behavior, "%s no longer has a declared body, so outguard.ErrorBody returns no %s", loc.description, formatter.FormatType(schema.UnwrapNullable(from.Type)))
		default:
			c.compareTypes(loc, schema.UnwrapNullable(from.Type), schema.UnwrapNullable(to.Type))
			if from, to := formatter.FormatType(schema.UnwrapNullable(from.Type)), formatter.FormatType(schema.UnwrapNullable(to.Type)); c.applyRenames(from) != to {
				c.recordChange(loc, "type", TypeChanged, Behavior, "for %s, outguard.ErrorBody returned %s and now returns %s", loc.description, from, to)
			}
		}
	}
}

// findCoveringResponse returns the range or default response that covers status, or an empty response.
func findCoveringResponse(responses []*model.Response, status string) *model.Response {
	for _, r := range responses {
		if r.Status == status[:1]+"XX" || r.Status == "default" {
			return r
		}
	}
	return &model.Response{}
}
