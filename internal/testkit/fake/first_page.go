package fake

import (
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

var (
	pageSizePattern     = regexp.MustCompile(`^(limit|(page)?size|perpage|count|maxresults)$`)
	pagePositionPattern = regexp.MustCompile(`cursor|after|token|^page$|^offset$`)
	// broadFilterPattern matches the filters that any number of resources can satisfy.
	broadFilterPattern = regexp.MustCompile(`^(page|offset|sort.*|orderby|created.*|since|from|status|state|(customer|account|charge|payment)(id)?)$`)
	linkPattern        = regexp.MustCompile(`(?i)link|ur[il]`)
)

// buildFirstPage returns response as a full page of other resources that announces a next page. It returns
// nil if the list has no conventional paging, or if the request has a filter that may select a single resource.
func (exchange *Exchange) buildFirstPage(response *encodedResponse) *encodedResponse {
	const maxPageSize = 1000
	s, body, pageSize := exchange.route.getShape(), response.parseBody(), 1
	isPosition := func(param *model.Param) bool {
		return pagePositionPattern.MatchString(diag.NormalizeName(param.WireName))
	}
	if s == nil || !s.isList || !response.isSuccess() || len(s.listItems(body)) == 0 || !slices.ContainsFunc(exchange.Op.Params, isPosition) {
		return nil
	}
	for name, text := range (attributes{}).addProperties(exchange.collectValues()) {
		if pageSizePattern.MatchString(name) {
			pageSize, _ = strconv.Atoi(text)
		} else if !broadFilterPattern.MatchString(name) {
			return nil
		}
	}
	if pageSize < 1 || pageSize > maxPageSize || !announceNextPage(response.content.Type, body, 1) {
		return nil
	}
	other := transformScalars(s.typ, maps.Clone(s.listItems(body)[0]), replaceFirstCharacter)
	return response.withBody(replaceContent(body, s.path, slices.Repeat([]any{other}, pageSize)))
}

// replaceFirstCharacter returns another value for a string, and v for any other type.
func replaceFirstCharacter(t model.Type, v any) any {
	scalar, isScalar := t.(*model.Scalar)
	text, _ := v.(string)
	if !isScalar || scalar.Kind != model.String || text == "" {
		return v
	}
	if text[0] == '0' {
		return "1" + text[1:]
	}
	return "0" + string([]rune(text)[1:])
}

// announceNextPage sets the properties of v that have conventional paging names, down to maxDepth levels, and reports whether it found any.
func announceNextPage(t model.Type, v any, maxDepth int) (found bool) {
	s, isStruct := schema.UnwrapNullable(t).(*model.Struct)
	properties, isObject := v.(map[string]any)
	if !isStruct || !isObject {
		return false
	}
	for _, field := range s.Fields {
		scalar, isScalar := schema.UnwrapNullable(field.Type).(*model.Scalar)
		switch {
		case !isScalar:
			found = maxDepth > 0 && announceNextPage(field.Type, properties[field.WireName], maxDepth-1) || found
		case scalar.Kind == model.Bool && hasMorePattern.MatchString(field.WireName):
			properties[field.WireName], found = true, true
		case !nextPagePattern.MatchString(field.WireName):
		case scalar.Kind != model.String || linkPattern.MatchString(field.WireName+scalar.Format):
			return false // a client may rely on this property, for which there is no valid value
		default:
			properties[field.WireName], found = "2", true
		}
	}
	return found
}
