package redact

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/xml"
	"mime"
	"net/url"
	"regexp"
	"strings"
)

// MaxBodySize is how many bytes of a body are formatted.
const MaxBodySize = 16 << 10

// FormatBody returns the redacted text of a JSON, form or XML body, up to MaxBodySize
// or its first syntax error. It returns no content of any other body.
func (r Redactor) FormatBody(contentType string, body []byte) string {
	if len(body) == 0 {
		return ""
	}
	suffix := ""
	if len(body) > MaxBodySize {
		body, suffix = body[:MaxBodySize], " <truncated>"
	}
	switch mediaType, _, _ := mime.ParseMediaType(contentType); {
	case strings.Contains(mediaType, "json"), body[0] == '{', body[0] == '[':
		if suffix != "" {
			body = bytes.TrimRight(body, "0123456789") // a partial number could be part of a card number
		}
		return r.formatJSON(body) + suffix
	case mediaType == "application/x-www-form-urlencoded":
		if suffix != "" {
			body = body[:max(0, bytes.LastIndexByte(body, '&'))] // a partial value could be part of a card number
		}
		return r.formatForm(string(body)) + suffix
	case strings.HasSuffix(mediaType, "xml"):
		return r.formatXML(body) + suffix
	}
	return placeholder
}

// formatJSON also accepts a sequence of values, as in JSON Lines.
func (r Redactor) formatJSON(body []byte) string {
	decoder := jsontext.NewDecoder(bytes.NewReader(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var output []byte
	names := []string{""} // of the property at each depth; an array's items have the array's
	for {
		depth := decoder.StackDepth()
		container, index := decoder.StackIndex(depth)
		token, err := decoder.ReadToken()
		if err != nil {
			return string(output)
		}
		kind, isName := token.Kind(), container == '{' && index%2 == 0
		if index > 0 && kind != '}' && kind != ']' && (isName || container != '{') {
			output = append(output, ',')
		}
		switch text := token.String(); {
		case kind == '{' || kind == '[':
			output, names = append(output, text...), append(names[:depth+1], names[depth])
		case kind == '}' || kind == ']' || kind == 'n':
			output = append(output, text...)
		case isName:
			output, names[depth] = append(output, `"`+formatName(text)+`":`...), text
		case kind == '"':
			output, _ = jsontext.AppendQuote(output, r.formatValue(names[:depth+1], text, "<string>")) // invalid UTF-8 is replaced
		case kind == '0':
			output = append(output, r.formatValue(names[:depth+1], text, "<number>")...)
		default:
			output = append(output, r.formatValue(names[:depth+1], text, "<boolean>")...)
		}
	}
}

var (
	formNamePartPattern = regexp.MustCompile(`[^\[\].]+`)
	indexPattern        = regexp.MustCompile(`^\d{1,3}$`)
)

// formatForm formats a query or a form. A name such as card[number] is a path, and
// its last part is the property's name.
func (r Redactor) formatForm(form string) string {
	pairs := strings.Split(form, "&")
	for i, pair := range pairs {
		rawPath, rawValue, hasValue := strings.Cut(pair, "=")
		path, _ := url.QueryUnescape(rawPath)
		value, err := url.QueryUnescape(rawValue)
		if !hasValue || err != nil || strings.Contains(path, "@") {
			pairs[i] = placeholder
			continue
		}
		names := []string{""}
		path = formNamePartPattern.ReplaceAllStringFunc(path, func(part string) string {
			if indexPattern.MatchString(part) {
				return part
			}
			names = append(names, part)
			return formatName(part)
		})
		pairs[i] = path + "=" + r.formatValue(names, value, placeholder)
	}
	return strings.Join(pairs, "&")
}

func (r Redactor) formatXML(body []byte) string {
	decoder := xml.NewDecoder(bytes.NewReader(body))
	var output strings.Builder
	names := []string{""} // of the open elements
	var text string       // of the innermost one; written once its end tag has been read
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return output.String()
		}
		switch token := token.(type) {
		case xml.StartElement:
			names, text = append(names, token.Name.Local), ""
			output.WriteString("<" + formatName(token.Name.Local))
			for _, attr := range token.Attr {
				output.WriteString(" " + formatName(attr.Name.Local) + `="` + r.formatValue(append(names, attr.Name.Local), attr.Value, "[redacted]") + `"`)
			}
			output.WriteString(">")
		case xml.CharData:
			text += string(token)
		case xml.EndElement:
			output.WriteString(r.formatValue(names, strings.TrimSpace(text), "[redacted]") + "</" + formatName(token.Name.Local) + ">")
			names, text = names[:max(1, len(names)-1)], ""
		}
	}
}
