package parser

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/document"
)

// schemelessURLPattern matches a URL that starts with its host.
var schemelessURLPattern = regexp.MustCompile(`^(//|[\w-]+(\.[\w-]+)+(:\d+)?(/|$))`)

// findServerURL returns the URL of the first server of the first of parents that
// declares any, or "".
func (r *reader) findServerURL(report *document.Report, parents ...node) string {
	for _, parent := range parents {
		if servers := parent.GetChild("servers").ListItems(); len(servers) > 0 {
			return r.expandServerURL(servers[0], report)
		}
	}
	root := r.doc.Root
	schemes := parents[0].GetChild("schemes")
	if !r.isSwagger || parents[0] != root && !schemes.IsPresent() {
		return ""
	}
	basePath := strings.TrimSuffix("/"+strings.TrimPrefix(root.GetChild("basePath").GetTrimmedText(), "/"), "/")
	host := strings.TrimSuffix(root.GetChild("host").GetTrimmedText(), "/")
	switch {
	case host == "" || strings.Contains(host, "://"):
		return host + basePath
	case slices.Contains(schemes.ListTexts(), "http") && !slices.Contains(schemes.ListTexts(), "https"):
		return "http://" + host + basePath
	}
	return "https://" + host + basePath
}

func (r *reader) expandServerURL(server node, report *document.Report) string {
	urlNode := server.GetChild("url").FallBackTo(server)
	url := variablePattern.ReplaceAllStringFunc(urlNode.GetTrimmedText(), func(placeholder string) string {
		name := placeholder[1 : len(placeholder)-1]
		declared := server.GetChild("variables").GetChild(name)
		allowed := declared.GetChild("enum").ListTexts()
		r.serverVariables[name] = true
		if value, isSet := r.opts.ServerVariables[name]; isSet {
			if len(allowed) > 0 && !slices.Contains(allowed, value) {
				report.AddError(declared, fmt.Sprintf("the server variable %q cannot be %q", name, value), "use one of "+strings.Join(allowed, ", "))
			}
			return value
		}
		if defaultValue := declared.GetChild("default"); defaultValue.IsPresent() {
			return defaultValue.GetText()
		}
		report.AddWarning(urlNode, fmt.Sprintf("the server variable %q has no default", name), "the client needs a value for it, or a base_url")
		return placeholder
	})
	if schemelessURLPattern.MatchString(url) {
		report.AddWarning(urlNode, fmt.Sprintf("the server %q has no scheme", url), "it is read as https")
		return "https://" + strings.TrimPrefix(url, "//")
	}
	return url
}

// checkServerVariables reports each of Options.ServerVariables that no server URL uses.
func (r *reader) checkServerVariables() {
	for name := range r.opts.ServerVariables {
		if !r.serverVariables[name] {
			r.reportMismatch(diag.Pos{File: r.doc.Files[0]}, fmt.Sprintf("no server has the variable %q", name),
				diag.SuggestName(name, slices.Sorted(maps.Keys(r.serverVariables)), "remove it"))
		}
	}
}
