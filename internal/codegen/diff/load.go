package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

// Versions specifies the two versions to compare.
type Versions struct {
	// Old is a document, an adapter's directory, a git revision, or REVISION:PATH.
	Old string
	// New is a document or an adapter's directory.
	New string
	// Adapter is the directory whose outguard.yaml applies to a document. If it is "",
	// Load searches for one from the documents' paths.
	Adapter string
	// Operations and Provider, where set, replace those of outguard.yaml.
	Operations []parser.Name
	Provider   string
}

// Loaded holds the two parsed versions.
type Loaded struct {
	Old, New *parser.Result
	Adapter  string // the directory whose outguard.yaml applied, or ""

	// IsPruned restricts the comparison to Properties, the entries of both versions' outguard.yaml.
	IsPruned   bool
	Properties []parser.Name
}

// Load reads the two versions.
func (v Versions) Load(ctx context.Context) (*Loaded, error) {
	if _, err := os.Stat(v.New); errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Problem{Pos: diag.Pos{File: v.New}, Cause: "no such file or directory", SuggestedFix: "NEW is a document or an adapter's directory"}
	}
	if v.Adapter != "" && isAdapter(trimConfigName(v.New)) && !isSameFile(trimConfigName(v.Adapter), trimConfigName(v.New)) {
		return nil, diag.Problem{Pos: diag.Pos{File: v.New}, Cause: "NEW is an adapter, and --adapter names a different one", SuggestedFix: "leave out --adapter"}
	}
	adapter := trimConfigName(cmp.Or(v.Adapter, findAdapter(v.New), findAdapter(v.Old)))
	after, err := openClient(v.New, adapter)
	if err != nil {
		return nil, err
	}
	loaded := &Loaded{Adapter: adapter, IsPruned: after.IsPruned}
	parseOld := func(before project.Client) (err error) {
		loaded.Properties = slices.Concat(before.Properties, after.Properties)
		loaded.Old, err = v.parseDocument(before)
		return err
	}
	if err := v.openOld(ctx, adapter, after, parseOld); err != nil {
		return nil, err
	}
	loaded.New, err = v.parseDocument(after)
	return loaded, err
}

func (v Versions) parseDocument(client project.Client) (*parser.Result, error) {
	client.Options.Lenient, client.Options.Provider = true, cmp.Or(v.Provider, client.Options.Provider)
	if len(v.Operations) > 0 {
		client.Options.Operations = v.Operations
	}
	return parser.LoadDocument(client.Document, client.Options)
}

// openOld calls parse with the old version's client, while its files can be read.
func (v Versions) openOld(ctx context.Context, adapter string, after project.Client, parse func(project.Client) error) error {
	if info, err := os.Stat(v.Old); err == nil && (!info.IsDir() || isAdapter(v.Old)) {
		before, err := openClient(v.Old, adapter)
		if err != nil {
			return err
		}
		return parse(before)
	}
	name, document, _ := strings.Cut(v.Old, ":")
	rev, err := openRevision(ctx, cmp.Or(adapter, filepath.Dir(after.Document)), name)
	if err != nil {
		return diag.Problem{
			Cause:        fmt.Sprintf("%q is not a document, an adapter's directory or a git revision: %v", v.Old, err),
			SuggestedFix: "check the name; a shallow clone must fetch the revision first",
		}
	}
	defer rev.closeProcess()
	before, err := openClientAtRevision(rev, adapter, after)
	if err == nil {
		before.Document = cmp.Or(document, before.Document)
		err = parse(before)
	}
	if err != nil {
		return fmt.Errorf("at the revision %q:\n%w", name, err)
	}
	return nil
}

// openClientAtRevision returns the client as of rev. If rev has no outguard.yaml,
// the current settings apply to its files.
func openClientAtRevision(rev *revision, adapter string, after project.Client) (project.Client, error) {
	if adapter != "" {
		if before, err := project.LoadClientFrom(rev.openFile, adapter); !errors.Is(err, fs.ErrNotExist) {
			return before, err
		}
	}
	after.Options.OpenFile = rev.openFile
	return after, nil
}

// openClient returns the client of the adapter directory path or, if path is a document, of that document with adapter's settings.
func openClient(path, adapter string) (project.Client, error) {
	if info, err := os.Stat(trimConfigName(path)); err == nil && info.IsDir() {
		return project.LoadClient(trimConfigName(path))
	}
	if adapter == "" {
		return project.Client{Document: path}, nil
	}
	client, err := project.LoadClient(adapter)
	client.Document = path
	return client, err
}

// trimConfigName returns the directory of path if path names an outguard.yaml, and otherwise path.
func trimConfigName(path string) string {
	if filepath.Base(path) == project.FileName {
		return filepath.Dir(path)
	}
	return path
}

func isAdapter(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, project.FileName))
	return err == nil
}

// findAdapter returns the adapter directory that is path, directly contains it, or uses it as its document; or "".
func findAdapter(path string) string {
	info, err := os.Stat(path)
	switch {
	case err != nil, info.IsDir() && !isAdapter(path):
		return ""
	case info.IsDir():
		return path
	case isAdapter(filepath.Dir(path)):
		return filepath.Dir(path)
	}
	for dir := filepath.Dir(path); ; {
		parent := filepath.Join(dir, "..")
		if isSameFile(parent, dir) || !isSameFile(parent, parent) { // the root, or an unreadable directory
			return ""
		}
		if dir = parent; isAdapter(dir) {
			if client, _ := project.LoadClient(dir); isSameFile(client.Document, path) {
				return dir
			}
		}
	}
}

func isSameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}
