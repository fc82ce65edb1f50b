package parser

import (
	"cmp"
	"fmt"
	"mime"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

const (
	mediaJSON      = "application/json"
	mediaForm      = "application/x-www-form-urlencoded"
	mediaMultipart = "multipart/form-data"
	mediaBinary    = "application/octet-stream"
)

// mediaCandidate is one media type in which a body may be sent.
type mediaCandidate struct {
	declared   string
	node       node // the media type object, or its Swagger 2.0 equivalent
	examples   []node
	bareSchema node // set instead of node if the document has a schema in place of a body

	media   string // as declared, if that is valid
	summary schema.Summary
	format  model.Format
	rank    int // the lowest rank is selected
}

func (candidate mediaCandidate) getSchema() node {
	return candidate.node.GetChild("itemSchema").FallBackTo(candidate.node.GetChild("schema")).FallBackTo(candidate.bareSchema)
}

func (candidate mediaCandidate) isStream() bool {
	return candidate.format == model.Events || candidate.format == model.JSONLines
}

// normalizeMediaType returns a media type in lower case and without parameters.
func normalizeMediaType(media string) string {
	media, _, _ = strings.Cut(media, ";")
	return strings.ToLower(strings.TrimSpace(media))
}

// detectFormat returns the format that the media type implies, ignoring the schema.
func detectFormat(media string) model.Format {
	kind, subtype, _ := strings.Cut(media, "/")
	subtype = strings.TrimPrefix(subtype, "x-")
	switch {
	case media == "text/event-stream":
		return model.Events
	case slices.Contains([]string{"ndjson", "jsonl", "jsonlines", "json-lines", "stream+json"}, subtype):
		return model.JSONLines
	case subtype == "json" || strings.HasSuffix(subtype, "+json") || strings.HasPrefix(subtype, "amz-json"):
		return model.JSON
	case media == mediaForm:
		return model.URLEncoded
	case kind == "multipart":
		return model.Multipart
	case kind != "image" && (subtype == "xml" || strings.HasSuffix(subtype, "+xml")):
		return model.XML
	case kind == "text":
		return model.Text
	}
	return model.Binary
}

var formatPreference = []model.Format{
	model.JSON, model.URLEncoded, model.Multipart, model.XML, model.Events, model.JSONLines, model.Text, model.Binary,
}

// evaluateCandidate sets the format and the rank of candidate from its media type and schema.
func (r *reader) evaluateCandidate(candidate *mediaCandidate, isRequest bool) {
	media := normalizeMediaType(candidate.media)
	candidate.summary, candidate.format = r.builder.SummarizeSchema(candidate.getSchema()), detectFormat(media)
	declaredFormat, isStructured := candidate.format, candidate.summary.Structured
	isForm := declaredFormat == model.URLEncoded || declaredFormat == model.Multipart
	isWildcard := media == "*/*" || media == "application/*"
	switch {
	case isRequest && candidate.isStream(), candidate.summary.Binary && !candidate.isStream():
		candidate.format = model.Binary
	case isStructured && (isWildcard || media == "text/plain" || declaredFormat == model.URLEncoded && !isRequest):
		candidate.format = model.JSON
	case isWildcard && candidate.summary.Scalar:
		candidate.format = model.Text
	case declaredFormat == model.XML && !isStructured, declaredFormat == model.URLEncoded && (!isRequest || candidate.summary.Scalar):
		candidate.format = model.Text
	case declaredFormat == model.Multipart && (!isRequest || candidate.summary.Scalar || candidate.summary.List):
		candidate.format = model.Binary
	}

	candidate.rank = 4 * slices.Index(formatPreference, candidate.format)
	switch {
	case isForm && isRequest && candidate.format == model.Multipart && r.builder.HasFileProperty(candidate.getSchema()):
		candidate.rank = -1 // only multipart can carry files
	case candidate.format != declaredFormat || strings.Contains(media, "*"):
		candidate.rank += 3
	case candidate.format == model.JSON && !candidate.getSchema().IsPresent():
		candidate.rank += 2
	case candidate.format == model.JSON && media != mediaJSON:
		candidate.rank++
	}
}

// listMediaCandidates returns the media types of content, sorted by rank.
func (r *reader) listMediaCandidates(content node, isRequest bool, report *document.Report) []mediaCandidate {
	var candidates []mediaCandidate
	for media, entry := range content.IterateEntries() {
		n := r.doc.FollowRefs(entry, report, "the body is read as free-form")
		candidates = append(candidates, mediaCandidate{declared: media, node: n, examples: r.listExamples(n)})
	}
	// Key order is not significant, so the shortest media type is preferred among equal ranks.
	slices.SortFunc(candidates, func(a, b mediaCandidate) int {
		return cmp.Or(len(a.declared)-len(b.declared), cmp.Compare(a.declared, b.declared))
	})
	return r.rankCandidates(candidates, isRequest, report)
}

// listSwaggerCandidates is like listMediaCandidates for "consumes" or "produces".
func (r *reader) listSwaggerCandidates(op *operation, parent node, isRequest bool) []mediaCandidate {
	var candidates []mediaCandidate
	for _, media := range r.listSwaggerMediaTypes(op, isRequest) {
		candidate := mediaCandidate{declared: media, node: parent}
		if example := parent.GetChild("examples").GetChild(media); example.IsPresent() {
			candidate.examples = []node{example}
		}
		candidates = append(candidates, candidate)
	}
	return r.rankCandidates(candidates, isRequest, &op.Report)
}

// isBareSchema reports whether n, which should be a response or a request body, is a schema.
func isBareSchema(n node) bool {
	hasKeyword := func(keyword string) bool { return n.GetChild(keyword).IsPresent() }
	return !hasKeyword("content") && !hasKeyword("schema") &&
		slices.ContainsFunc([]string{"type", "properties", "additionalProperties", "items", "allOf", "oneOf", "anyOf"}, hasKeyword)
}

// listBareSchemaCandidates is like listMediaCandidates for a schema in place of a response or a request body.
func (r *reader) listBareSchemaCandidates(op *operation, schemaNode node, isRequest bool) []mediaCandidate {
	op.AddWarning(schemaNode, "a schema is declared in place of a response or a request body", "it is read as the schema of that body")
	var candidates []mediaCandidate
	for _, media := range r.listSwaggerMediaTypes(op, isRequest) {
		candidates = append(candidates, mediaCandidate{declared: media, bareSchema: schemaNode})
	}
	return r.rankCandidates(candidates, isRequest, &op.Report)
}

func (r *reader) listSwaggerMediaTypes(op *operation, isRequest bool) []string {
	keyword := "produces"
	if isRequest {
		keyword = "consumes"
	}
	if media := op.node.GetChild(keyword).FallBackTo(r.doc.Root.GetChild(keyword)).ListTexts(); len(media) > 0 {
		return media
	}
	return []string{mediaJSON}
}

func (r *reader) rankCandidates(candidates []mediaCandidate, isRequest bool, report *document.Report) []mediaCandidate {
	for i := range candidates {
		candidates[i].media = sanitizeMediaType(candidates[i].declared)
		r.evaluateCandidate(&candidates[i], isRequest)
	}
	slices.SortStableFunc(candidates, func(a, b mediaCandidate) int { return a.rank - b.rank })
	if len(candidates) > 0 && candidates[0].media != strings.TrimSpace(candidates[0].declared) {
		report.AddWarning(candidates[0].node, fmt.Sprintf("%q is not a media type", candidates[0].declared), "it is read as "+candidates[0].media)
	}
	return candidates
}

// sanitizeMediaType returns the valid prefix of declared, or "*/*" if it has none.
func sanitizeMediaType(declared string) string {
	first, _, _ := strings.Cut(normalizeMediaType(declared), ",")
	for _, media := range []string{strings.TrimSpace(declared), first} {
		if _, _, err := mime.ParseMediaType(media); err == nil && strings.Contains(media, "/") && httpguts.ValidHeaderFieldValue(media) {
			return media
		}
	}
	return "*/*"
}

// buildContent returns the model of the selected candidate.
func (r *reader) buildContent(candidate mediaCandidate, usage schema.Usage) *model.Content {
	content := &model.Content{MediaType: candidate.media, Format: candidate.format}
	switch candidate.format {
	case model.Text, model.Binary:
		content.Type = &model.Scalar{Kind: model.String}
		if candidate.format == model.Binary {
			content.Type = &model.Scalar{Kind: model.File}
		}
		if candidate.summary.Structured {
			usage.Report.AddWarning(candidate.getSchema(), fmt.Sprintf("the schema cannot be applied to %s", candidate.media), "the body is passed unchanged")
		}
		if candidate.summary.Binary && detectFormat(normalizeMediaType(candidate.media)) == model.Multipart {
			content.MediaType = mediaBinary // a multipart type needs a boundary
			usage.Report.AddWarning(candidate.getSchema(), "the multipart body declares no parts", "it is passed unchanged; declare its parts with an overlay")
		}
	case model.Events, model.JSONLines:
		content.Type = r.builder.BuildStreamItemType(candidate.getSchema(), !candidate.node.GetChild("itemSchema").IsPresent(), candidate.format == model.Events, usage)
		if !candidate.getSchema().IsPresent() && candidate.format == model.Events {
			content.Type = &model.Scalar{Kind: model.String}
		}
		return content
	default:
		if normalizeMediaType(candidate.media) == "text/plain" {
			usage.Report.AddWarning(candidate.node, "an object or a list is declared as text/plain", "it is read as JSON")
		}
		usage.Multipart = candidate.format == model.Multipart
		content.Type = r.builder.BuildType(candidate.getSchema(), usage)
		if _, isFreeForm := content.Type.(*model.Any); isFreeForm && candidate.format != model.JSON {
			content.Type = &model.Map{Elem: content.Type}
		}
		if candidate.format == model.XML {
			content.XMLRoot = candidate.summary.XML
		}
	}
	for _, example := range candidate.examples {
		if value := schema.ConvertValue(example, content.Type); value != nil {
			content.Examples = append(content.Examples, value)
		}
	}
	if schemaSample := r.builder.GetSampleValue(candidate.getSchema(), content.Type, schema.Usage{Report: &document.Report{}}); content.Examples == nil && schemaSample != nil {
		content.Examples = append(content.Examples, schemaSample)
	}
	return content
}
