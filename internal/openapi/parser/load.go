package parser

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
	"github.com/outguard-dev/outguard/internal/profile"
)

type node = document.Node

// reader holds the state of one [LoadDocument] call.
type reader struct {
	document.Report // of the document as a whole

	doc         *document.Document
	opts        Options
	isSwagger   bool
	isOpenAPI30 bool
	profile     profile.Profile
	builder     *schema.Builder
	api         *model.API
	ops         []*operation
	methodScope *naming.Scope
	namedTypes  []model.Named // reachable from any operation, selected or not
	mismatches  []OptionMismatch

	componentNames map[node]string // the names of shared parameters, bodies and responses

	schemes          []*scheme
	declaresSecurity bool            // the document or an operation has a "security" key
	serverVariables  map[string]bool // the variables that the server URLs use
}

// LoadDocument reads the document at path. The error is a [diag.List] of every
// problem in opts and in the operations that opts selects.
func LoadDocument(path string, opts Options) (*Result, error) {
	doc, err := document.OpenDocument(path, opts.Root, opts.Overlays, opts.OpenFile)
	if err != nil {
		return nil, err
	}
	r := &reader{doc: doc, opts: opts, builder: schema.NewBuilder(doc), serverVariables: map[string]bool{}}
	r.Warnings = doc.Warnings
	if !r.readVersion() {
		return nil, r.Errors
	}
	if r.profile, err = profile.ResolveProfile(opts.Provider, opts.Idempotency); err != nil {
		for cause := range strings.SplitSeq(err.Error(), "\n") {
			r.Errors.AddProblem(diag.Pos{}, cause, "")
		}
	}

	// Read and name every operation, so that the selection does not affect any name.
	r.readAPI()
	if err := r.builder.LimitReport.Errors.GetError(); err != nil {
		return nil, err
	}
	selectedOps, operationsByName := r.applyOptions()
	r.classifyOperations()
	r.builder.DeduplicateTypes(listTypeSlots(r.ops))
	r.readEvents(selectedOps, r.assignNames())
	r.applyOptionalProperties()
	r.builder.BreakCycles()

	for _, op := range selectedOps {
		findSuccessRedirects(op)
		r.applyPaging(op)
		r.MergeReport(&op.Report)
		r.api.Operations = append(r.api.Operations, op.Operation)
	}
	r.api.Types = r.listSelectedTypes(listTypeSlots(selectedOps))
	r.collectUsedSchemes(selectedOps)
	if !opts.Lenient {
		for _, mismatch := range r.mismatches {
			r.Errors = append(r.Errors, mismatch.Problem)
		}
	}
	if len(r.Errors) > 0 {
		return nil, sortProblems(r.Errors)
	}
	return &Result{API: r.api, Warnings: sortProblems(r.Warnings), Files: doc.Files, Mismatches: r.mismatches, OperationsByName: operationsByName}, nil
}

// reportMismatch records an option that does not match the document.
func (r *reader) reportMismatch(pos diag.Pos, cause, suggestedFix string) {
	r.mismatches = append(r.mismatches, OptionMismatch{Pos: pos, Cause: cause, SuggestedFix: suggestedFix})
}

func (r *reader) readVersion() bool {
	root := r.doc.Root
	version := root.GetChild("openapi").FallBackTo(root.GetChild("swagger"))
	major, rest, _ := strings.Cut(version.GetText(), ".")
	minor, _, _ := strings.Cut(rest, ".")
	r.isSwagger, r.isOpenAPI30 = major == "2", major == "3" && (minor == "" || minor == "0")
	switch {
	case !version.IsPresent():
		r.AddError(root, `this is not an OpenAPI document: it has no "openapi" or "swagger" key`, "name the document's entry file")
	case major != "2" && major != "3":
		r.AddError(version, fmt.Sprintf("version %q is not supported", version.GetText()), "use a Swagger 2.0 or OpenAPI 3 document")
	case major == "3" && !slices.Contains([]string{"", "0", "1", "2"}, minor):
		r.AddWarning(version, fmt.Sprintf("version %q is unknown", version.GetText()), "it is read as 3.2")
	}
	return len(r.Errors) == 0
}

func (r *reader) readAPI() {
	info := r.doc.Root.GetChild("info")
	r.api = &model.API{
		Title: info.GetChild("title").GetTrimmedText(), Version: info.GetChild("version").GetTrimmedText(),
		Provider: r.opts.Provider, Idempotency: r.opts.Idempotency, TimeZone: r.opts.TimeZone,
	}
	if conventions := profile.GetConventions(r.opts.Provider); conventions.VersionHeader != "" && conventions.VersionPattern.MatchString(r.api.Version) {
		r.api.VersionHeader = conventions.VersionHeader
	}
	r.api.Server = r.findServerURL(&r.Report, r.doc.Root)
	r.findOperations()
	r.findComponents()
	r.readSchemes()
	for _, op := range r.ops {
		if server := r.findServerURL(&op.Report, op.node, op.item.entry, op.item.target); server != r.api.Server {
			op.Server = server
		}
		r.readSecurity(op)
		r.readBody(op, r.readParams(op))
		preferRequiredKeys(op)
		r.readResponses(op)
		r.unifySuccesses(op)
	}
	r.checkServerVariables()
}

// assignNames allocates the package-level names. Components have priority, because
// the vendor's documentation uses their names.
func (r *reader) assignNames() *naming.Scope {
	scope := naming.NewScope("Client", "Credentials", "New", "NewWithCredentialsFunc")
	r.namedTypes = r.builder.ListReachableTypes(listTypeSlots(r.ops), &document.Report{})
	r.builder.AssignComponentNames(r.namedTypes, scope)
	for _, op := range r.ops {
		if assignParamNames(op); len(op.Params) > 0 {
			op.ParamsName = scope.AllocateName(op.Name+"Params", op.Name+"Parameters")
		}
		if assignSuccessNames(op) {
			op.ResultName = scope.AllocateName(op.Name+"Result", op.Name+"Reply")
		}
	}
	r.builder.AssignRemainingNames(r.namedTypes, scope)
	return scope
}

// listTypeSlots returns pointers to the fields of ops that hold a type.
func listTypeSlots(ops []*operation) []*model.Type {
	var slots []*model.Type
	for _, op := range ops {
		for _, p := range slices.Concat(op.PathParams, op.Params) {
			slots = append(slots, &p.Type)
		}
		if op.Body != nil {
			slots = append(slots, &op.Body.Type)
		}
		for _, response := range slices.Concat(op.Successes, op.Failures) {
			for _, content := range []*model.Content{response.Content, response.Stream} {
				if content != nil {
					slots = append(slots, &content.Type)
				}
			}
		}
	}
	return slots
}

// sortProblems sorts problems by position and removes duplicates.
func sortProblems(problems diag.List) diag.List {
	slices.SortFunc(problems, func(a, b diag.Problem) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Column, b.Pos.Column), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.SuggestedFix, b.SuggestedFix))
	})
	return slices.Compact(problems)
}
