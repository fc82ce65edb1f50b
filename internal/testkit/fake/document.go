// Package fake serves an OpenAPI document as a fake provider. It validates requests,
// generates responses, records applied writes in a ledger, and injects faults.
package fake

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
	"github.com/outguard-dev/outguard/internal/profile"
)

// Document is a parsed API with its routing table. Any number of providers can share it.
type Document struct {
	*model.API
	profile          profile.Profile
	operationsByName map[string]*model.Operation
	routes           []*route // most specific first
	basePaths        []string // the paths of the server URLs
}

// HasConclusiveRejections reports whether the provider's profile lets a rejection resolve an earlier attempt in doubt.
func (d *Document) HasConclusiveRejections() bool {
	return d.profile.Replays || len(d.profile.Conclusive) > 0
}

// IsAdapter reports whether path is an adapter's directory or its outguard.yaml.
func IsAdapter(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || filepath.Base(path) == project.FileName
}

// Load reads the document at path with opts or, if path [IsAdapter], the
// adapter's document with the adapter's own settings.
func Load(path string, opts parser.Options) (*Document, error) {
	if IsAdapter(path) {
		if filepath.Base(path) == project.FileName {
			path = filepath.Dir(path)
		}
		client, err := project.LoadClient(path)
		if err != nil {
			return nil, err
		}
		path, opts = client.Document, client.Options
	}
	result, err := parser.LoadDocument(path, opts)
	if err != nil {
		return nil, err
	}
	return NewDocument(result.API)
}

// NewDocument builds the routing table of api. Each route's pattern is compiled on first use.
func NewDocument(api *model.API) (*Document, error) {
	profile, err := profile.ResolveProfile(api.Provider, api.Idempotency)
	if err != nil {
		return nil, err
	}
	d := &Document{API: api, profile: profile, operationsByName: indexByName(api.Operations), basePaths: []string{""}}
	for _, op := range api.Operations {
		r := newRoute(op)
		r.getRelations = sync.OnceValue(func() relations { return d.inferRelations(r) })
		d.routes = append(d.routes, r)
		if u, err := url.Parse(cmp.Or(op.Server, api.Server)); err == nil {
			if base := strings.TrimRight(u.Path, "/"); !slices.Contains(d.basePaths, base) {
				d.basePaths = append(d.basePaths, base)
			}
		}
	}
	slices.SortStableFunc(d.routes, func(a, b *route) int {
		return cmp.Or(slices.Compare(b.rank, a.rank), len(b.FixedQuery)-len(a.FixedQuery))
	})
	return d, nil
}

// indexByName indexes operations by id, Go name and "METHOD /path". If names collide, they take precedence in that order.
func indexByName(operations []*model.Operation) map[string]*model.Operation {
	index := map[string]*model.Operation{}
	for _, getName := range []func(*model.Operation) string{
		project.GetOperationName,
		func(op *model.Operation) string { return op.Name },
		func(op *model.Operation) string { return op.Method + " " + op.Path },
	} {
		for _, op := range operations {
			name := getName(op)
			index[name] = cmp.Or(index[name], op)
		}
	}
	return index
}

// FindOperation returns the operation whose id, Go name or "POST /path" is name.
func (d *Document) FindOperation(name string) (*model.Operation, error) {
	if op := d.operationsByName[name]; op != nil {
		return op, nil
	}
	return nil, fmt.Errorf("no operation is named %q; use its id, its Go method name or \"POST /path\", as `outguard inspect` lists them", name)
}

// route is an operation with its precomputed matching data and cached responses.
type route struct {
	*model.Operation
	name       string
	prefix     string // the path up to its first parameter
	rank       []int  // per segment: a literal outranks a mixed segment, which outranks a parameter
	getPattern func() *regexp.Regexp

	template     string // the path with "{}" for each parameter, and no trailing slash
	getShape     func() *shape
	getRelations func() relations

	cacheMu sync.RWMutex
	cache   map[responseCacheKey]*encodedResponse // the default success responses
}

var placeholderPattern = regexp.MustCompile(`\{([^{}]*)\}`)

func newRoute(op *model.Operation) *route {
	const literal = math.MaxInt
	r := &route{Operation: op, name: project.GetOperationName(op), cache: map[responseCacheKey]*encodedResponse{}}
	r.prefix, _, _ = strings.Cut(op.Path, "{")
	r.prefix = canonicalizePath(r.prefix)
	for segment := range strings.SplitSeq(op.Path, "/") {
		rank := len(placeholderPattern.ReplaceAllString(segment, ""))
		if rank == len(segment) {
			rank = literal
		}
		r.rank = append(r.rank, rank)
	}
	r.template = strings.TrimSuffix(placeholderPattern.ReplaceAllString(op.Path, "{}"), "/")
	r.getShape = sync.OnceValue(func() *shape { return inferShape(op) })
	r.getPattern = sync.OnceValue(r.compilePattern)
	return r
}

func (r *route) compilePattern() *regexp.Regexp {
	literals := placeholderPattern.Split(r.Path, -1)
	parts := []string{"(?s)^", regexp.QuoteMeta(canonicalizePath(literals[0]))}
	for i, p := range r.listPathParams() {
		group := "([^/]+)"
		if p != nil && p.AllowReserved {
			group = "(.+)"
		}
		parts = append(parts, group, regexp.QuoteMeta(canonicalizePath(literals[i+1])))
	}
	return regexp.MustCompile(strings.Join(parts, "") + "$")
}

// listPathParams returns the parameter for each placeholder in the path, in order.
// An undeclared parameter is nil.
func (r *route) listPathParams() []*model.Param {
	var params []*model.Param
	for _, m := range placeholderPattern.FindAllStringSubmatch(r.Path, -1) {
		var param *model.Param
		if i := slices.IndexFunc(r.PathParams, func(p *model.Param) bool { return p.WireName == m[1] }); i >= 0 {
			param = r.PathParams[i]
		}
		params = append(params, param)
	}
	return params
}

var segmentEscaper = strings.NewReplacer("%", "%25", "/", "%2F")

// canonicalizePath decodes every escape in path except %25 and %2F, which affect its structure.
func canonicalizePath(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if unescaped, err := url.PathUnescape(segment); err == nil {
			segment = unescaped
		}
		segments[i] = segmentEscaper.Replace(strings.ToValidUTF8(segment, "\uFFFD"))
	}
	return strings.Join(segments, "/")
}

// routeMatch is a route that matches a request, with the values of its path parameters.
type routeMatch struct {
	*route
	pathValues []string
}

// findRoute returns the route for a request, whose path may start with a server's base
// path. If no route matches, allowed lists the methods that are declared for the path.
func (d *Document) findRoute(method string, u *url.URL) (found routeMatch, allowed []string) {
	path := canonicalizePath(u.EscapedPath())
	for _, base := range d.basePaths {
		if rest, ok := strings.CutPrefix(path, base); ok {
			for _, r := range d.routes {
				if r.Method != method {
					continue
				}
				if m, ok := r.matchPath(rest, u); ok && m.validatePathParams() == nil {
					return m, nil
				} else if ok && found.route == nil {
					found = m
				}
			}
		}
	}
	if found.route != nil {
		return found, nil
	}
	for _, r := range d.routes {
		if _, ok := r.matchPath(path, u); ok && !slices.Contains(allowed, r.Method) {
			allowed = append(allowed, r.Method)
		}
	}
	return routeMatch{}, allowed
}

func (r *route) matchPath(path string, u *url.URL) (routeMatch, bool) {
	if !strings.HasPrefix(path, r.prefix) {
		return routeMatch{}, false
	}
	groups := r.getPattern().FindStringSubmatch(path)
	if groups == nil {
		return routeMatch{}, false
	}
	requiredQuery, _ := url.ParseQuery(r.FixedQuery)
	for name, pathValues := range requiredQuery {
		if !slices.Contains(u.Query()[name], pathValues[0]) {
			return routeMatch{}, false
		}
	}
	return routeMatch{r, groups[1:]}, true
}
