package signature

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// source is the origin of a template part's value.
type source uint8

const (
	sourceLiteral source = iota
	sourceBody
	sourceTimestamp
	sourceURL
	sourceHeader
	sourceJSON
)

type part struct {
	source source
	text   string // the literal, the canonical header name or the dotted path
}

type template []part

// message holds the values of the placeholders for one event.
type message struct {
	header         http.Header
	body           []byte
	timestamp, url string
	properties     Properties
}

// parseTemplate parses text, which is the value of the scheme's field fieldName.
func parseTemplate(fieldName, text string) (template, error) {
	var t template
	for text != "" {
		literal, rest, hasPlaceholder := strings.Cut(text, "{")
		if literal != "" {
			t = append(t, part{sourceLiteral, literal})
		}
		if !hasPlaceholder {
			break
		}
		placeholder, rest, isClosed := strings.Cut(rest, "}")
		p, isValid := parsePlaceholder(placeholder)
		if !isClosed || !isValid {
			return nil, fmt.Errorf("invalid placeholder %q in Scheme.%s; use {body}, {timestamp}, {url}, {header.NAME} or {json.PATH}", placeholder, fieldName)
		}
		t, text = append(t, p), rest
	}
	return t, nil
}

func parsePlaceholder(placeholder string) (part, bool) {
	switch prefix, name, _ := strings.Cut(placeholder, "."); {
	case placeholder == "body":
		return part{source: sourceBody}, true
	case placeholder == "timestamp":
		return part{source: sourceTimestamp}, true
	case placeholder == "url":
		return part{source: sourceURL}, true
	case prefix == "header":
		return part{sourceHeader, http.CanonicalHeaderKey(name)}, name != ""
	default:
		return part{sourceJSON, name}, prefix == "json" && name != ""
	}
}

func (t template) hasSource(s source) bool {
	return slices.ContainsFunc(t, func(p part) bool { return p.source == s })
}

func (t template) hasAdjacentPlaceholders() bool {
	for i := 1; i < len(t); i++ {
		if t[i-1].source != sourceLiteral && t[i].source != sourceLiteral {
			return true
		}
	}
	return false
}

func (t template) listPaths() (paths []string) {
	for _, p := range t {
		if p.source == sourceJSON {
			paths = append(paths, p.text)
		}
	}
	return paths
}

// writeExpansion writes t with the values of m. w must not fail.
func (t template) writeExpansion(w io.Writer, m *message) {
	for _, p := range t {
		if p.source == sourceBody {
			_, _ = w.Write(m.body)
		} else {
			_, _ = io.WriteString(w, m.getValue(p))
		}
	}
}

func (t template) expandToString(m *message) string {
	var b strings.Builder
	t.writeExpansion(&b, m)
	return b.String()
}

// getValue returns the value of a part other than {body}.
func (m *message) getValue(p part) string {
	switch p.source {
	case sourceTimestamp:
		return m.timestamp
	case sourceURL:
		return m.url
	case sourceHeader:
		return m.header.Get(p.text)
	case sourceJSON:
		return m.properties.GetText(p.text)
	default:
		return p.text
	}
}
