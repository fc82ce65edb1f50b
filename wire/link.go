package wire

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	linkPattern      = regexp.MustCompile(`<([^>]*)>((?:[^",]|"(?:[^"\\]|\\.)*")*)`)
	linkParamPattern = regexp.MustCompile(`;\s*([^\s=;]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^\s;]*)`)
)

// findNextLink returns the target of the link from pageURL whose relation is next (RFC 8288).
// It skips a link with results="false", which marks a next page that would be empty.
func findNextLink(headers []string, pageURL string) (string, bool) {
	for _, link := range linkPattern.FindAllStringSubmatch(strings.Join(headers, ","), -1) {
		params := map[string]string{}
		for _, param := range slices.Backward(linkParamPattern.FindAllStringSubmatch(link[2], -1)) { // the first of duplicates applies
			params[strings.ToLower(param[1])] = strings.Trim(param[2], `"`)
		}
		isNext := slices.Contains(strings.Fields(strings.ToLower(params["rel"])), "next")
		if isNext && !strings.EqualFold(params["results"], "false") && isAnchoredAt(params["anchor"], pageURL) {
			return link[1], true
		}
	}
	return "", false
}

// isAnchoredAt reports whether a link with this anchor, which may be "", describes pageURL and not another resource.
func isAnchoredAt(anchor, pageURL string) bool {
	page, err := url.Parse(pageURL)
	if anchor == "" || err != nil {
		return anchor == ""
	}
	resolved, err := page.Parse(anchor)
	return err == nil && resolved.String() == page.String()
}
