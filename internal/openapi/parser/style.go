package parser

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// stylesByLocation lists the styles of each location, its default first.
var stylesByLocation = map[model.Location][]model.Style{
	model.InPath:        {model.Simple, model.Label, model.Matrix},
	model.InQuery:       {model.Form, model.SpaceDelimited, model.PipeDelimited, model.DeepObject},
	model.InQueryString: {model.Form},
	model.InHeader:      {model.Simple},
	model.InCookie:      {model.Form, model.Cookie},
}

// stylesByCollectionFormat maps Swagger 2.0's collection formats to styles.
var stylesByCollectionFormat = map[string]model.Style{"ssv": model.SpaceDelimited, "tsv": model.TabDelimited, "pipes": model.PipeDelimited}

// readEncoding returns the serialization of the parameter or form property n.
func readEncoding(n node, in model.Location, report *document.Report) model.Encoding {
	result := model.Encoding{Style: stylesByLocation[in][0], AllowReserved: n.GetChild("allowReserved").IsTrue()}
	if n.GetChild("x-ms-skip-url-encoding").IsTrue() || in == model.InPath && n.GetChild("x-multi-segment").IsTrue() {
		result.AllowReserved = true
	}
	if n.GetChild("type").GetText() == "array" && !n.GetChild("style").IsPresent() { // Swagger 2.0
		format := n.GetChild("collectionFormat").GetText()
		if style, ok := stylesByCollectionFormat[format]; ok {
			result.Style = style
		}
		result.Explode = format == "multi" && result.Style == model.Form
		return result
	}

	if style := model.Style(n.GetChild("style").GetText()); slices.Contains(stylesByLocation[in], style) {
		result.Style = style
	} else if style != "" {
		report.AddWarning(n.GetChild("style"), fmt.Sprintf("%q is not a style of a %s parameter", style, in), "it is read as "+string(result.Style))
		if style == model.Simple && !n.GetChild("explode").IsPresent() {
			return result // the vendor intends a comma-separated list
		}
	}
	result.Explode = result.Style == model.Form || result.Style == model.Cookie
	if explode := n.GetChild("explode"); explode.IsPresent() {
		result.Explode = explode.IsTrue()
	}
	result.Explode = result.Explode || result.Style == model.DeepObject // deepObject is defined only with explode
	return result
}

// readPropertyEncodings reads the "encoding" object of op's form or multipart body.
func (r *reader) readPropertyEncodings(op *operation, encoding node) map[string]model.Encoding {
	var encodings map[string]model.Encoding
	for name, n := range encoding.IterateEntries() {
		result := model.Encoding{MediaType: n.GetChild("contentType").GetTrimmedText()}
		isMultipart, style := op.Body.Format == model.Multipart, n.GetChild("style")
		switch {
		case !style.FallBackTo(n.GetChild("explode")).FallBackTo(n.GetChild("allowReserved")).IsPresent():
		case !isMultipart || !r.isOpenAPI30:
			result = readEncoding(n, model.InQuery, &op.Report)
		case style.GetText() == string(model.DeepObject) && result.MediaType == "":
			// No vendor declares this style by accident, and its server would reject a JSON part.
			op.AddWarning(style, "OpenAPI 3.0 defines no style for a multipart body", "deepObject is applied, as in OpenAPI 3.1")
			result = readEncoding(n, model.InQuery, &op.Report)
		}
		if isMultipart {
			result.PartHeaders = r.readPartHeaders(op, name, n.GetChild("headers"))
		}
		if result == (model.Encoding{}) {
			continue
		}
		if encodings == nil {
			encodings = map[string]model.Encoding{}
		}
		encodings[name] = result
	}
	return encodings
}

// readPartHeaders returns the header lines of the multipart part called partName. It includes each
// of headers whose schema determines a value: a constant, a default or an enum of one value.
func (r *reader) readPartHeaders(op *operation, partName string, headers node) string {
	const headerOmitted = "the header is not sent"
	var lines strings.Builder
	for name, entry := range headers.IterateEntries() {
		if strings.EqualFold(name, "Content-Type") || strings.EqualFold(name, "Content-Disposition") {
			continue
		}
		header := r.doc.FollowRefs(entry, &op.Report, headerOmitted)
		headerSchema := r.doc.FollowRefs(header.GetChild("schema"), &op.Report, headerOmitted)
		valueNode := headerSchema.GetChild("const").FallBackTo(headerSchema.GetChild("default"))
		if values := headerSchema.GetChild("enum").ListItems(); len(values) == 1 {
			valueNode = values[0]
		}
		value, part := valueNode.GetText(), findField(getBodyStruct(op), partName)
		switch {
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			op.AddWarning(entry, fmt.Sprintf("the header %q of the part %q has a name or value that HTTP does not allow", name, partName), headerOmitted)
		case strings.EqualFold(value, "base64") && part != nil && hasKind(part.Type, model.File):
			op.AddWarning(entry, fmt.Sprintf("the part %q is a file, which is never sent in base64", partName), headerOmitted)
		case value != "":
			lines.WriteString(name + ": " + value + "\r\n")
		case header.GetChild("required").IsTrue():
			op.AddWarning(entry, fmt.Sprintf("the required header %q of the part %q has no fixed value", name, partName), headerOmitted+"; give it a default with an overlay")
		}
	}
	return lines.String()
}
