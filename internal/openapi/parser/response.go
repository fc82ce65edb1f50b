package parser

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

const (
	anySuccess    = "2XX"
	defaultStatus = "default"
)

var (
	statusPattern    = regexp.MustCompile(`^[1-5]([0-9][0-9]|XX)$`)
	errorNamePattern = regexp.MustCompile(`(?i)error|problem|exception|failure|\bfault`)
)

// responseEntry is an entry of an operation's responses.
type responseEntry struct {
	status string
	node   node // absent if its reference cannot be resolved
	source node // as written, which may be a reference
}

func (r *reader) readResponses(op *operation) {
	var entries []responseEntry
	const treatedAsFreeForm = "the response is read as free-form JSON"
	for key, entryNode := range r.doc.FollowRefs(op.node.GetChild("responses"), &op.Report, "any 2xx response is a success").IterateEntries() {
		status := strings.ToUpper(strings.TrimSpace(key))
		switch {
		case strings.HasPrefix(key, "x-"):
			continue
		case status == "DEFAULT":
			status = defaultStatus
		case !statusPattern.MatchString(status):
			op.AddWarning(entryNode, fmt.Sprintf("%q is not an HTTP status", key), "the response is ignored")
			continue
		}
		if !slices.ContainsFunc(entries, func(other responseEntry) bool { return other.status == status }) {
			entries = append(entries, responseEntry{status, r.doc.FollowRefs(entryNode, &op.Report, treatedAsFreeForm), entryNode})
		}
	}
	slices.SortFunc(entries, func(a, b responseEntry) int {
		return cmp.Or(cmp.Compare(getStatusRank(a.status), getStatusRank(b.status)), cmp.Compare(a.status, b.status))
	})

	// If no 2xx response is declared, the default response is the success, unless it describes an error.
	op.declaresSuccess = slices.ContainsFunc(entries, func(entry responseEntry) bool { return entry.status[0] == '2' })
	if !op.declaresSuccess {
		if lastIndex := len(entries) - 1; lastIndex >= 0 && entries[lastIndex].status == defaultStatus && !r.isErrorResponse(op, entries[lastIndex]) {
			entries[lastIndex].status = anySuccess
		} else {
			op.Successes = []*model.Response{{Status: anySuccess}}
		}
	}
	suffix := "Response"
	for _, entry := range entries {
		if entry.status[0] != '2' {
			op.Failures = append(op.Failures, r.buildResponse(op, entry, strings.Replace(entry.status, defaultStatus, "", 1)+"Error"))
			continue
		}
		response := r.buildResponse(op, entry, cmp.Or(suffix, formatStatusName(entry.status)+"Response"))
		if op.Successes = append(op.Successes, response); response.Content != nil {
			suffix = ""
		}
	}
}

// getStatusRank orders exact codes before ranges, and ranges before the default.
func getStatusRank(status string) int { return strings.Count(status, "X") + len(status) }

func (r *reader) isErrorResponse(op *operation, entry responseEntry) bool {
	if candidates := r.listResponseMedia(op, entry); len(candidates) > 0 && candidates[0].summary.Component != "" {
		return errorNamePattern.MatchString(candidates[0].summary.Component) && !errorNamePattern.MatchString(op.pathKey)
	}
	description := entry.node.GetChild("description").GetText()
	return len(naming.SplitWords(description)) < 5 && errorNamePattern.MatchString(description)
}

func (r *reader) listResponseMedia(op *operation, entry responseEntry) []mediaCandidate {
	switch n := entry.node; {
	case n.GetChild("content").IsPresent():
		return r.listMediaCandidates(n.GetChild("content"), false, &op.Report)
	case isBareSchema(n):
		return r.listBareSchemaCandidates(op, entry.source, false)
	case n.GetChild("schema").IsPresent() || n.GetChild("examples").IsPresent():
		return r.listSwaggerCandidates(op, n, false)
	case r.isSwagger && entry.status == "200": // vendors often omit the schema of a download
		if candidates := r.listSwaggerCandidates(op, n, false); candidates[0].format >= model.Text && !strings.HasPrefix(candidates[0].media, "*") {
			return candidates
		}
	}
	return nil
}

func (r *reader) buildResponse(op *operation, entry responseEntry, suffix string) *model.Response {
	response := &model.Response{Status: entry.status, Doc: entry.node.GetChild("description").FallBackTo(entry.node.GetChild("summary")).GetTrimmedText()}
	if op.Method == http.MethodHead || slices.Contains([]string{"204", "205", "304"}, entry.status) {
		return response
	}
	if !entry.node.IsPresent() {
		response.Content = new(newFreeFormContent())
		return response
	}
	candidates := r.listResponseMedia(op, entry)
	if len(candidates) == 0 {
		return response
	}
	selected, isFailure := candidates[0], entry.status[0] != '2'
	role := "Response"
	if isFailure {
		role = "Error"
	}
	switch streamIndex := slices.IndexFunc(candidates, mediaCandidate.isStream); {
	case isFailure && selected.format >= model.Text && selected.summary.Structured:
		selected.media, selected.format = mediaJSON, model.JSON // the declared media type applies to the success response
	case isFailure && selected.isStream():
		selected.format = model.Text // an error body is read completely, not streamed
	case selected.isStream():
		suffix, role = "Event", "Event"
	case streamIndex > 0 && !isFailure:
		response.Stream = r.buildContent(candidates[streamIndex], r.resolveUsage(op, entry.node, "Event", "Event"))
	}
	response.Content = r.buildContent(selected, r.resolveUsage(op, entry.node, suffix, role))
	return response
}

// assignSuccessNames reports whether op's success responses have different bodies,
// and if so names each response.
func assignSuccessNames(op *operation) bool {
	var first *model.Content
	bodiesDiffer := false
	for _, response := range op.Successes {
		if content := response.Content; content != nil {
			first = cmp.Or(first, content)
			bodiesDiffer = bodiesDiffer || content.Format != first.Format || content.Type != first.Type
		}
	}
	if bodiesDiffer {
		for _, response := range op.Successes {
			response.Name = formatStatusName(response.Status)
		}
	}
	return bodiesDiffer
}

// unifySuccesses assigns one type to the success responses whose bodies are structurally equal.
func (r *reader) unifySuccesses(op *operation) {
	for i, response := range op.Successes {
		for _, earlier := range op.Successes[:i] {
			if content, earlierContent := response.Content, earlier.Content; content != nil && earlierContent != nil && r.builder.HaveSameStructure(content.Type, earlierContent.Type) {
				content.Type = earlierContent.Type
				break
			}
		}
	}
}

func formatStatusName(status string) string {
	code, err := strconv.Atoi(status)
	if err != nil {
		return "Other"
	}
	return cmp.Or(naming.FormatSuffix(http.StatusText(code)), "Status"+status)
}
