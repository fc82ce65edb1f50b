package emit

import (
	"net/http"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

func (s *source) writeOperations(api *model.API) {
	usedNames := map[string]bool{"System": true}
	for _, op := range api.Operations {
		usedNames[op.Name] = true
		if op.Paging != nil {
			usedNames[op.Paging.Name] = true
		}
	}
	for _, op := range api.Operations {
		s.writeMethod(op, op.Name+" sends "+op.Method+" "+op.Path+".")
		s.writeParamsStruct(op)
		s.writeResultStruct(op)
		if op.Paging != nil {
			s.writePagingMethod(op)
		}
		s.writeOperationTable(op)
		if streaming := newStreamingOperation(op, usedNames); streaming != nil {
			s.writeMethod(streaming, streaming.Name+" is "+op.Name+" with a streamed response. The API may also require a request value that enables streaming.")
			s.writeOperationTable(streaming)
		}
	}
}

// newStreamingOperation returns a copy of op that receives the stream which op declares in
// addition to its regular response, or nil. It adds the copy's name to usedNames.
func newStreamingOperation(op *model.Operation, usedNames map[string]bool) *model.Operation {
	for _, r := range op.Successes {
		if r.Stream == nil {
			continue
		}
		streaming := *op
		streaming.Name += "Stream"
		for usedNames[streaming.Name] {
			streaming.Name += "ed"
		}
		usedNames[streaming.Name] = true
		streaming.Summary, streaming.Doc, streaming.ResultName, streaming.Paging = "", "", "", nil
		streaming.Successes = []*model.Response{{Status: r.Status, Content: r.Stream}}
		return &streaming
	}
	return nil
}

func (s *source) writeMethod(op *model.Operation, firstSentence string) {
	summary := op.Summary
	if strings.HasPrefix(strings.TrimSpace(op.Doc), strings.TrimSpace(summary)) {
		summary = ""
	}
	s.writeLine()
	s.writeComment("", joinParagraphs(firstSentence+" "+describeClass(op), terminateSentence(summary), op.Doc, describeEmptySuccesses(op), describeRedirects(op), describeFailures(op), formatDeprecation(op.Deprecated)))
	header, call := "func (c *Client) "+s.FormatSignature(op), "c.wire.Do(ctx, &op"+op.Name+", "+s.formatInput(op)
	if result := s.FormatResult(op); result == "" {
		s.writeFunction(header, "return "+call+", nil)")
	} else {
		s.writeFunction(header, "var out "+result, "err := "+call+", &out)", "return out, err")
	}
}

// terminateSentence ends text with a full stop, without which go/doc parses it as a heading.
func terminateSentence(text string) string {
	if text = strings.TrimSpace(text); text == "" || strings.ContainsAny(text[len(text)-1:], ".!?:") {
		return text
	}
	return text + "."
}

func describeClass(op *model.Operation) string {
	switch {
	case op.Class == model.Read:
		return "It is a read."
	case op.Class != model.Keyed:
		return "It is a write that is never retried."
	case op.Key == nil:
		return "It is a write that is safe to retry."
	default:
		return "It is a keyed write: the verb's idempotency key is sent in the " + string(op.Key.In) + " as " + op.Key.WireName + "."
	}
}

func describeEmptySuccesses(op *model.Operation) string {
	var statuses []string
	for _, r := range op.Successes {
		if r.Content == nil {
			statuses = append(statuses, r.Status)
		}
	}
	if len(statuses) == 0 || op.ResultName != "" || FindSuccessContent(op) == nil {
		return ""
	}
	return "With status " + strings.Join(statuses, " or ") + " there is no body, so the result is nil or zero, with no error."
}

func describeRedirects(op *model.Operation) string {
	if !slices.ContainsFunc(op.SuccessRedirects, func(status int) bool { return status != http.StatusNotModified }) {
		return ""
	}
	return "Its redirect is a success and is not followed; wire.Capture gives the Location header."
}

func describeFailures(op *model.Operation) string {
	var bodies []string
	for _, group := range groupResponses(op.Failures, func(r *model.Response) string { return new(Formatter).formatFailureType(r) }) {
		if group.text != "" {
			bodies = append(bodies, group.text+" for "+strings.Join(group.statuses, ", "))
		}
	}
	if len(bodies) == 0 {
		return ""
	}
	return "The error body type, for outguard.ErrorBody, is " + strings.Join(bodies, "; ") + "."
}

func (s *source) formatInput(op *model.Operation) string {
	var in, path literal
	for _, arg := range s.ListArgs(op)[:len(op.PathParams)] {
		path = append(path, arg.Name)
	}
	in.addComposite("Path", "[]any", path)
	if op.ParamsName != "" {
		in.addExpression("Params", "&params")
	}
	if b := op.Body; b != nil && b.Required && !isRawRequest(&b.Content) {
		in.addExpression("Body", "&body")
	} else if b != nil {
		in.addExpression("Body", "body")
	}
	return s.qualifyWireName("Input") + in.String()
}

func (s *source) writeParamsStruct(op *model.Operation) {
	if op.ParamsName == "" {
		return
	}
	fields := make([]row, len(op.Params))
	for i, p := range op.Params {
		fields[i] = row{joinParagraphs(p.Doc, formatDeprecation(p.Deprecated)), buildParamTag(p).formatCells(p.Name, s.FormatParam(p), "")}
	}
	s.writeLine()
	s.writeComment("", op.ParamsName+" holds the parameters of "+op.Name+".")
	s.writeStruct(op.ParamsName, fields)
}

func (s *source) writeResultStruct(op *model.Operation) {
	if op.ResultName == "" || FindSuccessContent(op) == nil {
		return
	}
	fields := []row{{cells: []string{"Status", "int"}}}
	for _, r := range op.Successes {
		if r.Content != nil {
			fields = append(fields, row{joinParagraphs(r.Name+" is set if the status is "+r.Status+".", r.Doc), []string{r.Name, s.FormatResultField(r.Content)}})
		}
	}
	s.writeLine()
	s.writeComment("", op.ResultName+" holds the status and body of a successful response to "+op.Name+".")
	s.writeStruct(op.ResultName, fields)
}

func (s *source) writePagingMethod(op *model.Operation) {
	p, page := op.Paging, FindSuccessContent(op)
	list, prefix := page.Type, ""
	if len(p.Items) > 0 {
		list = p.Items[len(p.Items)-1].Type
	}
	for _, r := range op.Successes {
		if r.Content == page && op.ResultName != "" {
			prefix = r.Name
		}
	}
	var paging literal
	paging.addExpression("Page", "(*"+s.FormatResult(op)+")(nil)")
	paging.addString("Items", formatFieldPath(prefix, p.Items))
	if len(p.HasMore) > 0 {
		paging.addString("More", formatFieldPath(prefix, p.HasMore))
	}
	switch {
	case p.Link:
		paging.addFlag("Link", true)
	case p.Offset != nil:
		paging.addString("Offset", p.Offset.Name)
	default:
		if p.NextInItem {
			prefix = ""
		}
		paging.addString("Cursor", p.Cursor.Name)
		paging.addString("Next", formatFieldPath(prefix, p.NextCursor))
		paging.addFlag("NextInItem", p.NextInItem)
	}
	item := s.FormatType(schema.UnwrapNullable(list).(*model.List).Elem)
	s.writeLine()
	s.writeComment("", joinParagraphs(p.Name+" iterates over the items of all of "+op.Name+"'s pages. Call it outside any verb: each page is a separate outguard.Read.",
		formatDeprecation(op.Deprecated)))
	s.writeFunction("func (c *Client) "+formatSignature(p.Name, s.qualifyImportedName("context", "Context"), s.ListArgs(op), s.qualifyImportedName("iter", "Seq2")+"["+item+", error]"),
		"in := "+s.formatInput(op),
		"return wire.Pages["+item+"](ctx, c.wire, &op"+op.Name+", in, wire.Paging"+paging.String()+")")
}

func formatFieldPath(prefix string, fields []*model.Field) string {
	for _, f := range fields {
		prefix += "." + f.Name
	}
	return strings.TrimPrefix(prefix, ".")
}
