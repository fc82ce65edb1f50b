// Package status serves the operational state of each system: an HTML page, the
// same data as JSON, and a readiness check. A service that does not import the
// package does not link it and records no call history.
package status

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// sectionTimeout prevents a slow section from blocking the page.
const sectionTimeout = 2 * time.Second

// Page is the status page's handler. It is read-only and does not authenticate.
// It shows idempotency keys and paths, so expose it only to operators.
type Page struct {
	systems []*engine.System

	mu       sync.Mutex
	sections []section
}

// Table is the content of a section. Every value is rendered as plain text.
type Table struct {
	Summary string     `json:"summary,omitempty"`
	Alert   bool       `json:"alert,omitempty"` // the section requires an operator's attention
	Columns []string   `json:"columns,omitempty"`
	Rows    [][]string `json:"rows,omitempty"`
}

type section struct {
	Title string `json:"title"`
	Table
	read func(context.Context) (Table, error)
}

func getEngine(target outguard.Target) *engine.System { return (*engine.System)(target.System()) }

// New returns the status page for targets, and starts recording their last five
// minutes of calls. Mount it at any path. It responds with JSON to ?format=json, or
// to a request that accepts application/json and not text/html.
func New(targets ...outguard.Target) *Page {
	p := new(Page)
	for _, target := range targets {
		system := getEngine(target)
		system.GetObserver().EnableHistory()
		p.systems = append(p.systems, system)
	}
	return p
}

// AddSection adds a table below the systems. read is called for each request, with
// a 2-second timeout. If read fails, the page shows a notice without the error message.
func (p *Page) AddSection(title string, read func(context.Context) (Table, error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sections = append(p.sections, section{Title: title, read: read})
}

func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !checkMethod(w, r) {
		return
	}
	w.Header().Add("Vary", "Accept")
	accept := r.Header.Get("Accept")
	if r.URL.Query().Get("format") == "json" || strings.Contains(accept, "application/json") && !strings.Contains(accept, "text/html") {
		writeJSON(w, http.StatusOK, p.buildReport(r.Context()))
	} else {
		writeHTML(w, p.buildReport(r.Context()))
	}
}

func (p *Page) buildReport(ctx context.Context) report {
	p.mu.Lock()
	r := report{Time: time.Now().UTC(), Systems: []systemReport{}, Sections: slices.Clone(p.sections)}
	p.mu.Unlock()
	for _, system := range p.systems {
		r.Systems = append(r.Systems, buildSystemReport(system))
	}
	for i := range r.Sections {
		r.Sections[i].loadTable(ctx)
	}
	return r
}

func (s *section) loadTable(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, sectionTimeout)
	defer cancel()
	var err error
	if s.Table, err = s.read(ctx); err != nil {
		s.Table = Table{Summary: "This section could not be read.", Alert: true}
	}
}

// checkMethod sets the headers common to every response. For a method other than
// GET or HEAD it responds with 405 and returns false.
func checkMethod(w http.ResponseWriter, r *http.Request) bool {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return true
	}
	w.Header().Set("Allow", "GET, HEAD")
	http.Error(w, "read-only", http.StatusMethodNotAllowed)
	return false
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has disconnected
}
