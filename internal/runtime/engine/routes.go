package engine

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var errRouteSyntax = errors.New(`must be a method and a whole path with no query or wildcard, such as "POST /v1/orders/{id}/quote"`)

var (
	routePattern   = regexp.MustCompile(`^\s*((?i:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|TRACE|QUERY|PROPFIND|REPORT|SEARCH))\s+(/[^\s?#*]*)\s*$`)
	segmentPattern = regexp.MustCompile(`^([^{}]*)(?:(\{[^{}]+\})([^{}]*))?$`)
)

// Routes are the entries of the setting reads or writes.
type Routes []Route

// Route is an HTTP method and a path template.
type Route struct {
	method, template string
	segments         []routeSegment
}

// routeSegment is a literal, or a {name} between two literals that may be empty.
type routeSegment struct {
	prefix, suffix string
	hasVariable    bool
}

// ParseRoute parses text such as "POST /orders/{id}/quote". Its error does not quote text.
func ParseRoute(text string) (Route, error) {
	match := routePattern.FindStringSubmatch(text)
	if match == nil {
		return Route{}, errRouteSyntax
	}
	route := Route{method: strings.ToUpper(match[1]), template: match[2]}
	for segment := range strings.SplitSeq(route.template[1:], "/") {
		match := segmentPattern.FindStringSubmatch(segment)
		if match == nil || strings.Contains(match[2], "...") {
			return Route{}, errRouteSyntax
		}
		prefix, prefixErr := url.PathUnescape(match[1])
		suffix, suffixErr := url.PathUnescape(match[3])
		if prefixErr != nil || suffixErr != nil {
			return Route{}, errRouteSyntax
		}
		route.segments = append(route.segments, routeSegment{prefix, suffix, match[2] != ""})
	}
	return route, nil
}

// IsEqual reports whether r and other match the same requests.
func (r Route) IsEqual(other Route) bool {
	return r.method == other.method && slices.Equal(r.segments, other.segments)
}

// matchRequest returns the path template of the first route that matches the whole path.
func (routes Routes) matchRequest(method, escapedPath string) (template string, ok bool) {
	for _, r := range routes {
		if strings.EqualFold(r.method, method) && r.matchesPath(escapedPath) {
			return r.template, true
		}
	}
	return "", false
}

func (r Route) matchesPath(escapedPath string) bool {
	rest, hasMore := strings.TrimPrefix(escapedPath, "/"), true
	for _, segment := range r.segments {
		if !hasMore {
			return false
		}
		var escaped string
		escaped, rest, hasMore = strings.Cut(rest, "/")
		if text, err := url.PathUnescape(escaped); err != nil || !segment.matchesText(text) {
			return false
		}
	}
	return !hasMore
}

func (s routeSegment) matchesText(text string) bool {
	if !s.hasVariable {
		return text == s.prefix
	}
	// A server resolves a dot segment, so the request would reach another path.
	return text != "." && text != ".." && len(text) > len(s.prefix)+len(s.suffix) &&
		strings.HasPrefix(text, s.prefix) && strings.HasSuffix(text, s.suffix)
}
