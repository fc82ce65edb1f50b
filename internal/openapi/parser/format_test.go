package parser

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

var (
	scalarNames = []string{"string", "bool", "int32", "int64", "number", "date-time", "date", "bytes", "file"}
	formatNames = []string{"json", "form", "multipart", "xml", "text", "binary", "events", "lines"}
	schemeNames = []string{"key", "basic", "bearer", "oauth2", "mtls", "http"}
)

// formatModel returns api as text, without positions and descriptions.
func formatModel(api *model.API) string {
	var b strings.Builder
	writeLine := func(indent string, words ...string) {
		b.WriteString(indent + strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " ") + "\n")
	}
	if api.Server != "" {
		writeLine("", "server", api.Server)
	}
	for _, s := range api.Schemes {
		writeLine("", "scheme", s.Name, schemeNames[s.Kind], string(s.In), s.WireName, s.TokenURL)
	}
	for _, op := range api.Operations {
		writeLine("", "func", op.Name, op.Method, op.Server+op.Path+includeIf(op.FixedQuery != "", "?"+op.FixedQuery), string(op.Class), includeIf(op.Class == model.Keyed || op.ClassReason == "set in outguard.yaml", "("+op.ClassReason+")"))
		if k := op.Key; k != nil {
			writeLine("  ", "key", string(k.In), k.WireName, includeIf(k.MaxLength > 0, fmt.Sprint("max ", k.MaxLength)))
		}
		if k := op.SuggestedKey; k != nil {
			writeLine("  ", "likely key", string(k.In), k.WireName)
		}
		for _, alternative := range op.Security {
			names := []string{"security", includeIf(len(alternative) == 0, "none")}
			for _, s := range alternative {
				names = append(names, s.Name)
			}
			writeLine("  ", names...)
		}
		for _, p := range slices.Concat(op.PathParams, op.Params) {
			writeLine("  ", string(p.In), p.WireName, p.Name, formatType(p.Type), includeIf(p.Required, "required"), formatEncoding(p.Encoding), string(p.Example))
		}
		if body := op.Body; body != nil {
			writeLine("  ", "body", formatContent(&body.Content), includeIf(body.Required, "required"))
			for _, name := range slices.Sorted(maps.Keys(body.PropertyEncodings)) {
				writeLine("    ", name, formatEncoding(body.PropertyEncodings[name]))
			}
		}
		for _, r := range slices.Concat(op.Successes, op.Failures) {
			writeLine("  ", r.Status, includeIf(r.Name != "", op.ResultName+"."+r.Name), formatContent(r.Content), includeIf(r.Stream != nil, "or "+formatContent(r.Stream)))
		}
		if p := op.Paging; p != nil {
			writeLine("  ", "paging", p.Name, formatPath("items", p.Items), formatPath("more", p.HasMore), formatPath("next", p.NextCursor), includeIf(p.NextInItem, "in item"), includeIf(p.Link, "link"), formatParam("cursor", p.Cursor), formatParam("offset", p.Offset))
		}
	}
	for _, t := range api.Types {
		switch t := t.(type) {
		case *model.Struct:
			writeLine("", "struct", t.Name, includeIf(t.Closed, "closed"))
			for _, f := range t.Fields {
				writeLine("  ", f.WireName, f.Name, formatType(f.Type), includeIf(f.Required, "required"), includeIf(f.ReadOnly, "read-only"), includeIf(f.WriteOnly, "write-only"),
					includeIf(f.IsKey, "key"), includeIf(f.Indirect, "indirect"), includeIf(f.XML != model.XMLName{}, fmt.Sprintf("%+v", f.XML)), string(f.Example))
			}
			for _, f := range t.Choices {
				writeLine("  ", "(choice)", f.Name, formatType(f.Type), includeIf(f.Required, "required"))
			}
			if t.AdditionalProperties != nil {
				writeLine("  ", "(extra)", t.AdditionalProperties.Name, formatType(t.AdditionalProperties.Type))
			}
		case *model.Enum:
			words := []string{"enum", t.Name, scalarNames[t.Kind]}
			for _, v := range t.Values {
				words = append(words, v.Name+"="+v.Value)
			}
			writeLine("", words...)
		case *model.Union:
			writeLine("", "union", t.Name, includeIf(t.AnyOf, "any of"), includeIf(t.Discriminator != "", "by "+t.Discriminator))
			for _, v := range t.Variants {
				writeLine("  ", v.Name, formatType(v.Type), includeIf(len(v.Tags) > 0, fmt.Sprint(v.Tags)), includeIf(v.Default, "default"))
			}
		}
	}
	return b.String()
}

func includeIf(ok bool, text string) string {
	if ok {
		return text
	}
	return ""
}

func formatType(t model.Type) string {
	switch t := t.(type) {
	case *model.Scalar:
		return scalarNames[t.Kind]
	case *model.List:
		return "[]" + formatType(t.Elem)
	case *model.Map:
		return "map[" + formatType(t.Elem) + "]"
	case *model.Nullable:
		return formatType(t.Elem) + "?"
	case model.Named:
		return t.GetDecl().Name
	}
	return "any"
}

func formatEncoding(e model.Encoding) string {
	return e.MediaType + string(e.Style) + includeIf(e.Explode, "*") + includeIf(e.AllowReserved, "+")
}

func formatContent(c *model.Content) string {
	if c == nil {
		return ""
	}
	return c.MediaType + " " + formatNames[c.Format] + " " + formatType(c.Type) + includeIf(c.XMLRoot.Name != "", " <"+c.XMLRoot.Name+">") + includeIf(len(c.Examples) > 0, fmt.Sprintf(" %s", c.Examples))
}

func formatPath(label string, path []*model.Field) string {
	var names []string
	for _, f := range path {
		names = append(names, f.Name)
	}
	return includeIf(len(names) > 0, label+"="+strings.Join(names, "."))
}

func formatParam(label string, p *model.Param) string {
	if p == nil {
		return ""
	}
	return label + "=" + p.Name
}
