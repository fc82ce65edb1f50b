package fake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

var defaultMediaTypes = map[model.Format]string{
	model.JSON:      "application/json",
	model.XML:       "application/xml",
	model.Text:      "text/plain",
	model.Events:    "text/event-stream",
	model.JSONLines: "application/jsonl",
}

func getMediaType(content *model.Content) string {
	if content.MediaType == "" || strings.Contains(content.MediaType, "*") {
		return cmp.Or(defaultMediaTypes[content.Format], "application/octet-stream")
	}
	return content.MediaType
}

func isStream(content *model.Content) bool {
	return content.Format == model.Events || content.Format == model.JSONLines
}

// renderResponse encodes value in the format of content. For a stream, value is the list of its items.
func renderResponse(status int, content *model.Content, value any) *encodedResponse {
	var body bytes.Buffer
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	switch content.Format {
	case model.JSON:
		body.Write(encodeJSON(value))
	case model.XML:
		body.WriteString(xml.Header)
		root := content.XMLRoot
		root.Wrapped = true
		writeXML(&body, cmp.Or(root.Name, "root"), root, content.Type, value)
	case model.Events:
		for _, item := range items {
			fmt.Fprintf(&body, "data: %s\n\n", strings.ReplaceAll(formatText(item), "\n", "\ndata: "))
		}
	case model.JSONLines:
		for _, item := range items {
			fmt.Fprintf(&body, "%s\n", encodeJSON(item))
		}
	default:
		body.WriteString(formatText(value))
	}
	return &encodedResponse{status: status, header: http.Header{"Content-Type": {getMediaType(content)}}, body: body.Bytes(), content: content}
}

func encodeJSON(value any) []byte {
	data, _ := json.Marshal(value) // cannot fail: value contains only JSON types
	return data
}

// formatText returns a string unchanged, and any other value as JSON.
func formatText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return string(encodeJSON(value))
}

func writeXML(w *bytes.Buffer, name string, xmlName model.XMLName, t model.Type, value any) {
	if union, ok := schema.UnwrapNullable(t).(*model.Union); ok && validate.FindVariant(union, value) != nil {
		t = validate.FindVariant(union, value).Type
	}
	var attributes, inner bytes.Buffer
	if xmlName.Namespace != "" {
		writeAttribute(&attributes, strings.TrimSuffix("xmlns:"+xmlName.Prefix, ":"), xmlName.Namespace)
	}
	switch value := value.(type) {
	case nil:
		return
	case []any:
		list, ok := schema.UnwrapNullable(t).(*model.List)
		if !ok {
			list = &model.List{Elem: &model.Any{}}
		}
		for _, item := range value {
			writeXML(&inner, cmp.Or(list.XMLItem.Name, name), model.XMLName{Wrapped: true}, list.Elem, item)
		}
		if !xmlName.Wrapped {
			w.Write(inner.Bytes())
			return
		}
	case map[string]any:
		s, _ := schema.UnwrapNullable(t).(*model.Struct)
		for _, property := range slices.Sorted(maps.Keys(value)) {
			field := cmp.Or(findField(cmp.Or(s, &model.Struct{}), property), &model.Field{Type: &model.Any{}})
			if name := cmp.Or(field.XML.Name, property); field.XML.Attribute {
				writeAttribute(&attributes, name, formatText(value[property]))
			} else {
				writeXML(&inner, name, field.XML, field.Type, value[property])
			}
		}
	default:
		_ = xml.EscapeText(&inner, []byte(formatText(value))) // writing to a bytes.Buffer cannot fail
	}
	if xmlName.Prefix != "" {
		name = xmlName.Prefix + ":" + name
	}
	fmt.Fprintf(w, "<%s%s>%s</%[1]s>", name, &attributes, &inner)
}

func writeAttribute(w *bytes.Buffer, name, value string) {
	w.WriteString(" " + name + `="`)
	_ = xml.EscapeText(w, []byte(value))
	w.WriteByte('"')
}
