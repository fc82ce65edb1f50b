package parser

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// pathTemplate is a parsed path key.
type pathTemplate struct {
	path              string
	pathVariables     []string          // without duplicates
	reservedVariables []string          // the variables that are written {+name} and may contain slashes
	query             string            // the constant part of the query
	fixedQueryNames   []string          // the parameter names in query
	paramsByVariable  map[string]string // the query parameter name of each query variable
	queryVariables    []string          // the keys of paramsByVariable, in order
	warnings          []templateWarning
}

type templateWarning struct{ cause, interpretation string }

var (
	variablePattern      = regexp.MustCompile(`\{([^{}/]+)\}`)
	queryVariablePattern = regexp.MustCompile(`\{[?&]([^{}]+)\}`)
)

func parseTemplate(key string) pathTemplate {
	t := pathTemplate{paramsByVariable: map[string]string{}}
	// {?a,b} is RFC 6570's way to list optional query parameters.
	key = queryVariablePattern.ReplaceAllStringFunc(strings.TrimSpace(key), func(list string) string {
		for name := range strings.SplitSeq(list[2:len(list)-1], ",") {
			t.addQueryVariable(strings.TrimSuffix(name, "*"), "")
		}
		return ""
	})
	key, _, hasFragment := strings.Cut(key, "#")
	if hasFragment {
		t.warnings = append(t.warnings, templateWarning{"has a fragment", "the fragment is not sent"})
	}
	path, query, _ := strings.Cut(key, "?")
	if t.readQuery(query); query != "" {
		t.warnings = append(t.warnings, templateWarning{"contains a query", "it is sent as the request's query"})
	}
	if !strings.HasPrefix(path, "/") {
		path = "/" + path
		t.warnings = append(t.warnings, templateWarning{"does not start with a slash", "a slash is added"})
	}

	braceEscaper := strings.NewReplacer("{", "%7B", "}", "%7D")
	end := 0
	for _, match := range variablePattern.FindAllStringSubmatchIndex(path, -1) {
		name, reserved := strings.CutPrefix(path[match[2]:match[3]], "+")
		t.path, end = t.path+braceEscaper.Replace(path[end:match[0]])+"{"+name+"}", match[1]
		if !slices.Contains(t.pathVariables, name) {
			t.pathVariables = append(t.pathVariables, name)
		}
		if reserved {
			t.reservedVariables = append(t.reservedVariables, name)
		}
	}
	if t.path += braceEscaper.Replace(path[end:]); strings.ContainsAny(variablePattern.ReplaceAllString(path, ""), "{}") {
		t.warnings = append(t.warnings, templateWarning{"has an unmatched brace", "it is sent as a literal character"})
	}
	return t
}

func (t *pathTemplate) readQuery(query string) {
	var pairs []string
	for pair := range strings.SplitSeq(query, "&") {
		name, value, hasValue := strings.Cut(pair, "=")
		if match := variablePattern.FindStringSubmatch(pair); match != nil {
			t.addQueryVariable(match[1], strings.Trim(name, "{}"))
			continue
		}
		if pair == "" {
			continue
		}
		name, value = unescapeQuery(name), unescapeQuery(value)
		if pair = url.QueryEscape(name); hasValue {
			pair += "=" + url.QueryEscape(value)
		}
		pairs, t.fixedQueryNames = append(pairs, pair), append(t.fixedQueryNames, name)
	}
	t.query = strings.Join(pairs, "&")
}

// addQueryVariable records a query variable. If parameter is "", the variable is optional.
func (t *pathTemplate) addQueryVariable(variable, parameter string) {
	if _, isKnown := t.paramsByVariable[variable]; !isKnown {
		t.paramsByVariable[variable], t.queryVariables = parameter, append(t.queryVariables, variable)
	}
}

func unescapeQuery(text string) string {
	if unescaped, err := url.QueryUnescape(text); err == nil {
		return unescaped
	}
	return text
}
