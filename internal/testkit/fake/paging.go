package fake

import (
	"cmp"
	"regexp"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

// A client would otherwise request the same page forever, so the default response
// is always the last page, as far as its type allows.

func requestsLaterPage(exchange *Exchange) bool {
	paging := exchange.Op.Paging
	if paging == nil || paging.Link {
		return false
	}
	param := cmp.Or(paging.Cursor, paging.Offset)
	position := cmp.Or(exchange.Query.Get(param.WireName), exchange.Header.Get(param.WireName))
	return position != "" && position != "0"
}

// markLastPage makes page the last page of a list with declared paging.
func markLastPage(paging *model.Paging, page any, empty bool) any {
	if empty && len(paging.Items) == 0 {
		return []any{}
	}
	if parent, field := findParent(page, paging.Items); parent != nil && empty {
		parent[field.WireName] = []any{}
	}
	if parent, field := findParent(page, paging.HasMore); parent != nil {
		parent[field.WireName] = false
	}
	if parent, field := findParent(page, paging.NextCursor); parent != nil && !paging.NextInItem {
		clearProperty(parent, field)
	}
	return page
}

// findParent returns the object in v that contains the last field of path, or nil.
func findParent(v any, path []*model.Field) (parent map[string]any, last *model.Field) {
	for _, last = range path {
		parent, _ = v.(map[string]any)
		v = parent[last.WireName]
	}
	return parent, last
}

func clearProperty(properties map[string]any, field *model.Field) {
	if !field.Required {
		delete(properties, field.WireName)
		return
	}
	for _, emptyValue := range []any{"", nil} {
		if (validate.Rules{}).CheckValue(field.Type, emptyValue) == nil {
			properties[field.WireName] = emptyValue
		}
	}
}

var (
	hasMorePattern  = regexp.MustCompile(`(?i)^has_?(more|next)(_?page)?$`)
	nextPagePattern = regexp.MustCompile(`(?i)^(cursor|(@odata\.)?next(_?page)?(_?(cursor|token|link|ur[il]))?)$`)
)

// clearPagingProperties ends a list with no declared paging. It clears the properties
// with conventional paging names, down to maxDepth levels.
func clearPagingProperties(t model.Type, v any, maxDepth int) {
	s, isStruct := schema.UnwrapNullable(t).(*model.Struct)
	properties, isObject := v.(map[string]any)
	if !isStruct || !isObject {
		return
	}
	for _, field := range s.Fields {
		switch {
		case hasMorePattern.MatchString(field.WireName) && properties[field.WireName] == true:
			properties[field.WireName] = false
		case nextPagePattern.MatchString(field.WireName):
			clearProperty(properties, field)
		case maxDepth > 0:
			clearPagingProperties(field.Type, properties[field.WireName], maxDepth-1)
		}
	}
}
