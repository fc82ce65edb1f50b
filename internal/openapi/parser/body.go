package parser

import (
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// readBody reads op's request body, which Swagger 2.0 declares as parameters.
func (r *reader) readBody(op *operation, params []declaration) {
	entry := op.node.GetChild("requestBody")
	n := r.doc.FollowRefs(entry, &op.Report, "the body is read as free-form JSON")
	candidates := r.listMediaCandidates(n.GetChild("content"), true, &op.Report)
	bodyParamIndex := slices.IndexFunc(params, func(d declaration) bool { return d.in == model.InBody })
	switch {
	case len(candidates) > 0:
	case entry.IsPresent() && !n.IsPresent():
		op.Body = &model.Body{Content: newFreeFormContent()}
	case isBareSchema(n):
		candidates = r.listBareSchemaCandidates(op, entry, true)
	case bodyParamIndex >= 0:
		n = params[bodyParamIndex].node
		params = slices.Delete(params, bodyParamIndex, bodyParamIndex+1)
		candidates = r.listSwaggerCandidates(op, n, true)
	case len(params) > 0:
		r.readForm(op, params)
		return
	}
	for _, d := range params {
		op.AddWarning(d.node, "the operation already has a body", "this parameter is omitted")
	}
	if len(candidates) == 0 {
		return
	}

	selected := candidates[0]
	if selected.format == model.URLEncoded && r.builder.HasFileProperty(selected.getSchema()) && r.isSwagger {
		selected.media, selected.format = mediaMultipart, model.Multipart
	}
	op.Body = &model.Body{
		Content:  *r.buildContent(selected, r.resolveUsage(op, n, "Request", "Request")),
		Required: n.GetChild("required").IsTrue(), Doc: n.GetChild("description").GetTrimmedText(),
	}
	if selected.format == model.URLEncoded || selected.format == model.Multipart {
		op.Body.PropertyEncodings = r.readPropertyEncodings(op, selected.node.GetChild("encoding"))
	}
}

// readForm builds op's body from Swagger 2.0 formData parameters.
func (r *reader) readForm(op *operation, params []declaration) {
	body := &model.Body{MediaType: mediaForm, Format: model.URLEncoded}
	var paramNodes []node
	hasFiles := false
	for _, d := range params {
		paramNodes = append(paramNodes, d.node)
		hasFiles = hasFiles || r.builder.HasFileProperty(d.node)
		body.Required = body.Required || d.GetChild("required").IsTrue()
	}
	consumesMedia := func(media string) bool {
		return slices.ContainsFunc(r.listSwaggerMediaTypes(op, true), func(declared string) bool { return normalizeMediaType(declared) == media })
	}
	if hasFiles || consumesMedia(mediaMultipart) && !consumesMedia(mediaForm) {
		body.MediaType, body.Format = mediaMultipart, model.Multipart
	}
	for _, d := range params {
		if d.GetChild("type").GetText() == "array" && !r.builder.HasFileProperty(d.node) {
			if body.PropertyEncodings == nil {
				body.PropertyEncodings = map[string]model.Encoding{}
			}
			body.PropertyEncodings[d.name] = readEncoding(d.node, model.InQuery, &document.Report{})
		}
	}
	usage := op.newUsage("Request")
	usage.Multipart = body.Format == model.Multipart
	body.Type = r.builder.BuildFormType(paramNodes, usage)
	op.Body = body
}

func newFreeFormContent() model.Content {
	return model.Content{MediaType: mediaJSON, Format: model.JSON, Type: &model.Any{}}
}
