// Package redact formats HTTP messages for the debug log. It shows structure and
// types, and replaces every value that is not known to be safe.
package redact

import (
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const placeholder = "<redacted>"

// Schema knows the enum values that an operation's document declares.
type Schema interface {
	// IsEnumValue reports whether the property or parameter called name declares value.
	IsEnumValue(name, value string) bool
}

// Redactor decides which values are shown.
type Redactor struct {
	// VisibleNames are the headers, parameters and properties whose values are shown.
	VisibleNames []string
	// Schema is nil for a third-party client.
	Schema Schema
}

var (
	// namePattern excludes the keys of a map that are data, such as an email address or an identifier.
	namePattern = regexp.MustCompile(`^[$@]?[A-Za-z_-]{1,48}(\d{1,4}[A-Za-z_-]{0,24})?$`)
	// statusNamePattern and statusPattern match a status that no schema describes.
	statusNamePattern = regexp.MustCompile(`(?i)^(status|type|object|currency|(status|result|error|decline)_?code)$`)
	statusPattern     = regexp.MustCompile(`^([A-Za-z][A-Za-z_.]{0,47}|\d{1,3})$`)
	// personalNamePattern matches the enums whose values are personal data.
	personalNamePattern = regexp.MustCompile(`(?i)gender|sex|salutation|honorific|title|nationality|citizen|country|marital|religio|ethnic|race|disabilit|politic|veteran`)
	// secretNamePattern matches the names that stay redacted even if the user lists them.
	secretNamePattern = regexp.MustCompile(`(?i)authorization$|cookie|secret|passw|api.?key|(access|refresh|auth).?token|cv[cv]|security.?code`)
	cardNumberPattern = regexp.MustCompile(`(\d[ .-]?){12}\d`)
	safeHeaderPattern = regexp.MustCompile(`(?i)^(accept(-encoding)?|content-(type|length|encoding)|cache-control|date|retry-after(-ms)?` +
		`|[a-z-]*rate-?limit(ed-reason|[a-z-]*-(limit|remaining|reset|used|policy|resource|scope)(-after|-requests|-tokens|-second|-minute|-hour|-day)?)?` +
		`|[a-z-]*(request|debug|correlation)-id|[a-z-]+-version|[a-z-]*should-retry|idempotent-replayed)$`)
	resourcePattern = regexp.MustCompile(`^[a-z_-]{1,24}$`)
	versionPattern  = regexp.MustCompile(`^(api|rest|v\d{1,3})?$`)
)

// isVisible reports whether a value is shown. path is the names of its enclosing
// properties followed by its own, and is not empty.
func (r Redactor) isVisible(path []string, value string) bool {
	switch name := path[len(path)-1]; {
	case slices.ContainsFunc(path, secretNamePattern.MatchString) || cardNumberPattern.MatchString(value):
		return false
	case slices.ContainsFunc(r.VisibleNames, func(visible string) bool { return strings.EqualFold(visible, name) }):
		return true
	case slices.ContainsFunc(path, personalNamePattern.MatchString):
		return false
	default:
		return r.Schema != nil && r.Schema.IsEnumValue(name, value) || statusNamePattern.MatchString(name) && statusPattern.MatchString(value)
	}
}

func (r Redactor) formatValue(path []string, value, replacement string) string {
	if value == "" || r.isVisible(path, value) {
		return value
	}
	return replacement
}

func formatName(name string) string {
	if namePattern.MatchString(name) {
		return name
	}
	return "<name>"
}

// FormatURL returns u with template as its path. If template is "", the path is shown
// up to its first resource name, since any later segment may be an identifier.
func (r Redactor) FormatURL(u *url.URL, template string) string {
	if template == "" {
		segments, hasResource := strings.Split(u.EscapedPath(), "/"), false
		for i, segment := range segments {
			if versionPattern.MatchString(segment) {
				continue
			}
			if hasResource || !resourcePattern.MatchString(segment) {
				segments[i] = placeholder
			}
			hasResource = true
		}
		template = strings.Join(segments, "/")
	}
	if u.RawQuery != "" {
		template += "?" + r.formatForm(u.RawQuery)
	}
	return u.Scheme + "://" + u.Host + template
}

// FormatHeader returns a group with one attribute for each header.
func (r Redactor) FormatHeader(header http.Header) slog.Value {
	var attrs []slog.Attr
	for _, name := range slices.Sorted(maps.Keys(header)) {
		value := strings.Join(header[name], ", ")
		if !safeHeaderPattern.MatchString(name) || cardNumberPattern.MatchString(value) {
			value = r.formatValue([]string{name}, value, placeholder)
		}
		attrs = append(attrs, slog.String(name, value))
	}
	return slog.GroupValue(attrs...)
}
