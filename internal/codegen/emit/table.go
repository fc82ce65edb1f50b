package emit

import (
	"maps"
	"mime"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// writeOperationTable writes the constant data from which package wire builds op's
// requests and decodes its responses.
func (s *source) writeOperationTable(op *model.Operation) {
	var l literal
	l.addString("Method", op.Method)
	l.addString("Path", op.Path)
	l.addString("Query", op.FixedQuery)
	l.addString("Server", op.Server)
	if op.Class == model.Keyed && op.Key == nil {
		l.addExpression("Class", "wire.Idempotent")
	} else {
		l.addExpression("Class", "wire."+getClassName(op.Class))
	}
	if op.Class == model.Keyed && op.Key != nil {
		var key literal
		key.addString("In", string(op.Key.In))
		key.addString("Name", op.Key.WireName)
		key.addInt("MaxLength", op.Key.MaxLength)
		l.addComposite("Key", "wire.Key", key)
	}
	l.addSlice("Security", "[][]string", buildSecurityLiteral(op))
	l.addSlice("Encodings", "[]wire.Encoding", buildEncodingsLiteral(op))
	if op.Body != nil {
		l.addComposite("Body", "wire.Content", buildContentLiteral(op.Body))
	}
	l.addString("Accept", formatAcceptHeader(op))
	if FindSuccessContent(op) != nil {
		l.addSlice("Successes", "[]wire.Response", buildResponsesLiteral(op.Successes, func(r *model.Response) string { return formatSuccessElements(op, r) }))
	}
	if slices.ContainsFunc(op.Failures, func(r *model.Response) bool { return new(Formatter).formatFailureType(r) != "" }) {
		l.addSlice("Failures", "[]wire.Response", buildResponsesLiteral(op.Failures, s.formatFailureElements))
	}
	var redirects literal
	for _, status := range op.SuccessRedirects {
		redirects = append(redirects, strconv.Itoa(status))
	}
	l.addComposite("Redirects", "[]int", redirects)
	s.writeLine("\nvar op", op.Name, " = ", s.qualifyWireName("Operation"), "{")
	s.writeElements("\t", l)
	s.writeLine("}")
}

func buildSecurityLiteral(op *model.Operation) (l literal) {
	for _, schemes := range op.Security {
		var names []string
		for _, scheme := range schemes {
			names = append(names, scheme.Name)
		}
		l = append(l, quoteStrings(names).String())
	}
	return l
}

func buildEncodingsLiteral(op *model.Operation) (result literal) {
	add := func(in model.Location, name string, e model.Encoding) {
		var l literal
		l.addString("In", string(in))
		l.addString("Name", name)
		if e.MediaType == "" {
			l.addString("Style", string(e.Style))
			l.addFlag("Explode", e.Explode && e.Style != model.DeepObject)
		}
		l.addFlag("Reserved", e.AllowReserved)
		l.addString("Media", e.MediaType)
		l.addString("PartHeaders", e.PartHeaders)
		result = append(result, l.String())
	}
	for _, p := range op.PathParams {
		if !hasDefaultStyle(p) || p.AllowReserved || p.MediaType != "" {
			add(model.InPath, p.WireName, p.Encoding)
		}
	}
	if op.Body != nil {
		for _, name := range slices.Sorted(maps.Keys(op.Body.PropertyEncodings)) {
			add(model.InBody, name, op.Body.PropertyEncodings[name])
		}
	}
	return result
}

var formatNames = [...]string{
	model.JSON: "JSON", model.URLEncoded: "Form", model.Multipart: "Multipart", model.XML: "XML",
	model.Text: "Text", model.Binary: "Binary", model.Events: "EventStream", model.JSONLines: "JSONLines",
}

func (l *literal) addFormat(format model.Format) {
	if format != model.JSON {
		l.addExpression("Format", "wire."+formatNames[format])
	}
}

func buildContentLiteral(b *model.Body) (l literal) {
	// A wildcard cannot be sent, so Media is omitted and wire uses the format's default media type.
	if media, _, err := mime.ParseMediaType(b.MediaType); err == nil && !strings.Contains(media, "*") && strings.Contains(media, "/") {
		if b.Format != model.Multipart {
			media = b.MediaType
		}
		l.addString("Media", media)
	}
	if isRawRequest(&b.Content) {
		l.addFormat(model.Binary)
		l.addFlag("Required", b.Required)
		return l
	}
	l.addFormat(b.Format)
	if b.Format == model.XML {
		l.addString("Root", b.XMLRoot.Name)
		l.addString("Namespace", b.XMLRoot.Namespace)
		l.addString("Prefix", b.XMLRoot.Prefix)
		if list, ok := schema.UnwrapNullable(b.Type).(*model.List); ok {
			l.addString("Item", list.XMLItem.Name)
		}
	}
	return l
}

// formatAcceptHeader lists the media types that op's method can decode, those of success responses first.
func formatAcceptHeader(op *model.Operation) string {
	if FindSuccessContent(op) == nil {
		return ""
	}
	var list []string
	for _, r := range slices.Concat(op.Successes, op.Failures) {
		if r.Content == nil {
			continue
		}
		media := r.Content.MediaType
		if base, _, err := mime.ParseMediaType(media); err != nil || !strings.Contains(base, "/") {
			continue
		}
		if media == "*/*" && r.Content.Format == model.JSON {
			media = "application/json, */*;q=0.1"
		}
		if slices.Contains(list, media) || slices.Contains(list, media+";q=0.5") {
			continue
		}
		if !slices.Contains(op.Successes, r) && !strings.Contains(media, ";q=") {
			media += ";q=0.5"
		}
		list = append(list, media)
	}
	return strings.Join(list, ", ")
}

// responseGroup is a sequence of consecutive responses that differ only in their status.
type responseGroup struct {
	statuses []string
	text     string
}

func groupResponses(list []*model.Response, describe func(*model.Response) string) (result []responseGroup) {
	for _, r := range list {
		if text := describe(r); len(result) == 0 || result[len(result)-1].text != text {
			result = append(result, responseGroup{text: text})
		}
		result[len(result)-1].statuses = append(result[len(result)-1].statuses, r.Status)
	}
	return result
}

func buildResponsesLiteral(list []*model.Response, elements func(*model.Response) string) (result literal) {
	for _, group := range groupResponses(list, elements) {
		var l literal
		l.addString("Status", strings.Join(group.statuses, " "))
		if group.text != "" {
			l = append(l, group.text)
		}
		result = append(result, l.String())
	}
	return result
}

func formatSuccessElements(op *model.Operation, r *model.Response) string {
	var l literal
	switch c := r.Content; {
	case c == nil:
		return "Format: wire.NoBody"
	case c.Format != model.Events && c.Format != model.JSONLines && isRawResponse(c):
		l.addFormat(model.Binary)
	default:
		l.addFormat(c.Format)
		l.addFlag("Nullable", isNullable(c.Type))
	}
	if op.ResultName != "" {
		l.addString("Field", r.Name)
	}
	return strings.Join(l, ", ")
}

func (s *source) formatFailureElements(r *model.Response) string {
	var l literal
	if typ := s.formatFailureType(r); typ != "" {
		l.addFormat(r.Content.Format)
		l.addExpression("Body", "(*"+typ+")(nil)")
	}
	return strings.Join(l, ", ")
}

// formatFailureType formats the type of an error response's body, or returns "" if the body is not decoded.
func (s *Formatter) formatFailureType(r *model.Response) string {
	if c := r.Content; c != nil && c.Format != model.Events && c.Format != model.JSONLines && !isRawResponse(c) {
		return s.FormatType(schema.UnwrapNullable(c.Type))
	}
	return ""
}
