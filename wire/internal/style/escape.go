// Package style serializes a request's values as parameters, forms and multipart bodies.
package style

import (
	"net/url"
	"strings"
)

// escaper escapes text for one location in a request.
type escaper func(string) string

// EscapeComponent percent-encodes all but the unreserved characters. A space is %20.
func EscapeComponent(text string) string {
	if escaped := url.QueryEscape(text); escaped != text {
		return strings.ReplaceAll(escaped, "+", "%20")
	}
	return text
}

// EscapeLiteral percent-encodes the characters that are invalid in a URL path. It leaves
// all others unchanged, including existing escape sequences.
func EscapeLiteral(text string) string { return escapeExcept(text, "/:@!$&'()*+,;=") }

// escapeReserved implements allowReserved in a query. It still encodes the characters
// that would terminate the value or be decoded as a space, and the brackets, which a query cannot contain.
func escapeReserved(text string) string { return escapeExcept(text, "/:?@!$'()*,;=") }

func escapeNothing(text string) string { return text }

func escapeExcept(text, allowed string) string {
	var b strings.Builder
	start := 0
	for i := range len(text) {
		c := text[i]
		isUnreserved := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0
		if !isUnreserved && strings.IndexByte(allowed, c) < 0 && !startsWithEscape(text[i:]) {
			b.WriteString(text[start:i])
			b.WriteString(EscapeComponent(text[i : i+1]))
			start = i + 1
		}
	}
	if start == 0 {
		return text
	}
	return b.String() + text[start:]
}

func startsWithEscape(text string) bool {
	const hex = "0123456789abcdefABCDEF"
	return len(text) > 2 && text[0] == '%' && strings.IndexByte(hex, text[1]) >= 0 && strings.IndexByte(hex, text[2]) >= 0
}

// IsValidHeaderValue reports whether text is a valid header value.
func IsValidHeaderValue(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f })
}

// IsValidCookieText reports whether text can be sent in a cookie without escaping.
func IsValidCookieText(text string) bool {
	return IsValidHeaderValue(text) && !strings.Contains(text, ";")
}

// IsToken reports whether text is an HTTP token, and so a valid header name.
func IsToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r <= ' ' || r >= 0x7f || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}
