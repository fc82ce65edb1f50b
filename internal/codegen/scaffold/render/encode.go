package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// encodeBody returns a sample's data as a response body in the format of c.
func encodeBody(c *model.Content, data any) string {
	switch c.Format {
	case model.Text:
		return fmt.Sprint(data)
	case model.XML:
		return encodeXMLElement(cmp.Or(c.XMLRoot.Name, "response"), c.Type, data)
	case model.URLEncoded:
		form := url.Values{}
		properties, _ := data.(object)
		for _, p := range properties {
			form.Set(p.field.WireName, fmt.Sprint(p.data))
		}
		return form.Encode()
	default:
		text, _ := json.MarshalIndent(data, "\t", "\t") // a sample contains only encodable values
		return string(text)
	}
}

// MarshalJSON preserves the order of the properties.
func (o object) MarshalJSON() ([]byte, error) {
	properties := make([][]byte, len(o))
	for i, p := range o {
		name, _ := json.Marshal(p.field.WireName)
		value, err := json.Marshal(p.data)
		if err != nil {
			return nil, err
		}
		properties[i] = fmt.Appendf(nil, "%s:%s", name, value)
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(properties, []byte(","))), nil
}

// encodeXMLElement returns data, whose type is t, as an XML element.
func encodeXMLElement(name string, t model.Type, data any) string {
	var attributes, content strings.Builder
	switch data := data.(type) {
	case nil:
	case []any:
		content.WriteString(encodeXMLItems("item", t, data))
	case object:
		for _, p := range data {
			name := cmp.Or(p.field.XML.Name, p.field.WireName)
			switch list, isList := p.data.([]any); {
			case p.field.XML.Attribute:
				fmt.Fprintf(&attributes, ` %s="%s"`, name, html.EscapeString(fmt.Sprint(p.data)))
			case isList && p.field.XML.Wrapped:
				fmt.Fprintf(&content, "<%s>%s</%[1]s>", name, encodeXMLItems(name, p.field.Type, list))
			case isList:
				content.WriteString(encodeXMLItems(name, p.field.Type, list))
			case p.data != nil:
				content.WriteString(encodeXMLElement(name, p.field.Type, p.data))
			}
		}
	default:
		content.WriteString(html.EscapeString(fmt.Sprint(data)))
	}
	return fmt.Sprintf("<%s%s>%s</%[1]s>", name, &attributes, &content)
}

func encodeXMLItems(name string, t model.Type, data []any) string {
	var text strings.Builder
	if list, ok := schema.UnwrapNullable(t).(*model.List); ok {
		name, t = cmp.Or(list.XMLItem.Name, name), list.Elem
	}
	for _, item := range data {
		text.WriteString(encodeXMLElement(name, t, item))
	}
	return text.String()
}
