package parser

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

const authorizationHeader = "Authorization"

// scheme is a security scheme of the model, with its problems.
type scheme struct {
	*model.Scheme
	document.Report
	isImplicit bool // derived from a parameter; the document does not declare this scheme
}

func (r *reader) readSchemes() {
	root := r.doc.Root
	section := root.GetChild("components").GetChild("securitySchemes").FallBackTo(root.GetChild("securityDefinitions"))
	const sentAsHeader = "its credential is sent as the whole Authorization header"
	for id, entry := range r.doc.FollowRefs(section, &r.Report, "no scheme is declared").IterateEntries() {
		s := &scheme{}
		n := r.doc.FollowRefs(entry, &s.Report, sentAsHeader)
		s.Scheme = &model.Scheme{ID: id, Doc: n.GetChild("description").GetTrimmedText()}
		if !s.readDefinition(n) {
			s.Kind, s.In, s.WireName = model.APIKey, model.InHeader, authorizationHeader
			if n.IsPresent() {
				s.AddWarning(n, fmt.Sprintf("the security scheme %q is not valid", id), sentAsHeader)
			}
		}
		r.schemes = append(r.schemes, s)
	}
	r.declaresSecurity = root.GetChild("security").IsPresent() || slices.ContainsFunc(r.ops, func(op *operation) bool { return op.node.GetChild("security").IsPresent() })
	if !r.declaresSecurity && len(r.schemes) > 0 {
		r.AddWarning(section, "security schemes are declared, but no security requirement uses them", "every operation sends the first one that is configured")
	}
}

func (s *scheme) readDefinition(n node) bool {
	kind := strings.ToLower(n.GetChild("type").GetText())
	if kind == "http" {
		kind = strings.ToLower(n.GetChild("scheme").GetTrimmedText())
		if kind != "basic" && kind != "bearer" {
			s.Kind, s.WireName = model.OtherHTTP, n.GetChild("scheme").GetTrimmedText()
			return httpguts.ValidHeaderFieldName(s.WireName)
		}
	}
	switch kind {
	case "apikey":
		s.Kind, s.In, s.WireName = model.APIKey, model.Location(strings.ToLower(n.GetChild("in").GetText())), n.GetChild("name").GetTrimmedText()
		return s.In == model.InQuery && s.WireName != "" || (s.In == model.InHeader || s.In == model.InCookie) && httpguts.ValidHeaderFieldName(s.WireName)
	case "basic":
		s.Kind = model.Basic
	case "bearer":
		s.Kind = model.Bearer
	case "oauth2", "openidconnect":
		s.Kind, s.TokenURL = model.OAuth2, n.GetChild("flows").GetChild("clientCredentials").GetChild("tokenUrl").GetTrimmedText()
		if n.GetChild("flow").GetText() == "application" {
			s.TokenURL = n.GetChild("tokenUrl").GetTrimmedText()
		}
	case "mutualtls":
		s.Kind = model.MutualTLS
	default:
		return false
	}
	return true
}

func (r *reader) readSecurity(op *operation) {
	if !r.declaresSecurity {
		for _, s := range r.schemes {
			if !s.isImplicit {
				op.Security = append(op.Security, []*model.Scheme{s.Scheme})
			}
		}
		if op.Security != nil {
			op.Security = append(op.Security, nil)
		}
		return
	}
	list := op.node.GetChild("security").FallBackTo(r.doc.Root.GetChild("security"))
	requirements := list.ListItems()
	if list.GetKind() == document.Object {
		requirements = []node{list}
	}
	allowsAnonymous := false
	for _, requirement := range requirements {
		var requiredSchemes []*model.Scheme
		scopesByScheme := map[string][]string{}
		op.Scopes = append(op.Scopes, scopesByScheme)
		for id, scopes := range requirement.IterateEntries() {
			scopesByScheme[id] = scopes.ListTexts()
			i := slices.IndexFunc(r.schemes, func(s *scheme) bool { return s.ID == id && !s.isImplicit })
			if i < 0 {
				op.AddWarning(scopes, fmt.Sprintf("the security scheme %q is not declared", id), "it is not sent")
				continue
			}
			requiredSchemes = append(requiredSchemes, r.schemes[i].Scheme)
			op.recordScopes(r.schemes[i].Scheme, scopes)
		}
		allowsAnonymous = allowsAnonymous || requiredSchemes == nil
		if requiredSchemes != nil && !slices.ContainsFunc(op.Security, func(other []*model.Scheme) bool { return slices.Equal(other, requiredSchemes) }) {
			op.Security = append(op.Security, requiredSchemes)
		}
	}
	if allowsAnonymous && op.Security != nil {
		op.Security = append(op.Security, nil) // last, so that a configured credential is sent
	}
}

// recordScopes records the scopes of an OAuth scheme. Only its first alternative counts,
// since any one alternative authorizes the operation.
func (op *operation) recordScopes(s *model.Scheme, list node) {
	if _, isRecorded := op.scopes[s]; isRecorded || s.Kind != model.OAuth2 {
		return
	}
	var scopes []string
	for _, item := range list.ListItems() {
		scopes = append(scopes, strings.Fields(item.GetText())...)
	}
	if op.scopes == nil {
		op.scopes = map[*model.Scheme][]string{}
	}
	op.scopes[s] = scopes
}

// isCredential reports whether the parameter d is set from the credentials. An Authorization
// header always is: if no scheme of op supplies it, isCredential adds an implicit scheme.
func (r *reader) isCredential(op *operation, d declaration) bool {
	isAuthorization := d.in == model.InHeader && strings.EqualFold(d.name, authorizationHeader)
	suppliesParam := func(s *model.Scheme) bool {
		if s.Kind == model.APIKey {
			return s.In == d.in && isSameName(d.in, s.WireName, d.name)
		}
		return isAuthorization && s.Kind != model.MutualTLS
	}
	schemes := slices.Concat(op.Security...)
	if i := slices.IndexFunc(schemes, suppliesParam); i >= 0 {
		if d.GetChild("required").IsTrue() && !isAuthorization {
			op.requiredKeys = append(op.requiredKeys, schemes[i])
		}
		return true
	}
	if !isAuthorization {
		return false
	}

	op.AddWarning(d.node, "the Authorization header is declared as a parameter", "it is read as a credential")
	i := slices.IndexFunc(r.schemes, func(s *scheme) bool { return s.isImplicit })
	if i < 0 {
		i = len(r.schemes)
		implicitScheme := &model.Scheme{ID: authorizationHeader, Kind: model.APIKey, In: model.InHeader, WireName: authorizationHeader, Doc: d.GetChild("description").GetTrimmedText()}
		r.schemes = append(r.schemes, &scheme{Scheme: implicitScheme, isImplicit: true})
	}
	originalSecurity := op.Security
	if originalSecurity == nil {
		originalSecurity = [][]*model.Scheme{nil}
	}
	op.Security = nil
	for _, requiredSchemes := range originalSecurity {
		op.Security = append(op.Security, append(slices.Clone(requiredSchemes), r.schemes[i].Scheme))
	}
	if !d.GetChild("required").IsTrue() {
		op.Security = append(op.Security, originalSecurity...)
	}
	return true
}

// preferRequiredKeys handles API keys that are also required parameters. It lists each
// alternative first with all such keys added, so that the client sends them if they are set.
func preferRequiredKeys(op *operation) {
	var complete, incomplete [][]*model.Scheme
	for _, alternative := range op.Security {
		requiredSchemes := slices.Clone(op.requiredKeys)
		for _, s := range alternative {
			if !slices.Contains(requiredSchemes, s) {
				requiredSchemes = append(requiredSchemes, s)
			}
		}
		if len(requiredSchemes) == len(alternative) {
			requiredSchemes = alternative
		} else {
			incomplete = append(incomplete, alternative)
		}
		if !slices.ContainsFunc(complete, func(other []*model.Scheme) bool { return slices.Equal(other, requiredSchemes) }) {
			complete = append(complete, requiredSchemes)
		}
	}
	op.Security = slices.Concat(complete, incomplete)
}

// collectUsedSchemes names all schemes and adds those that ops use to the API.
func (r *reader) collectUsedSchemes(ops []*operation) {
	used := map[*model.Scheme]bool{}
	for _, op := range ops {
		for _, s := range slices.Concat(op.Security...) {
			used[s] = true
		}
		for s, scopes := range op.scopes {
			s.Scopes = append(s.Scopes, scopes...)
		}
	}
	scope := naming.NewScope("Format", "MarshalJSON") // the methods of Credentials
	for _, s := range r.schemes {
		if s.Name = scope.AllocateName(naming.FormatExportedName(cmp.Or(s.ID, "key"))); used[s.Scheme] {
			slices.Sort(s.Scopes)
			s.Scopes = slices.Compact(s.Scopes)
			r.api.Schemes = append(r.api.Schemes, s.Scheme)
			r.MergeReport(&s.Report)
		}
	}
}
