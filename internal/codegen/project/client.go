// Package project finds a module's adapters, reads their outguard.yaml, and keeps
// their generated clients up to date with their documents.
package project

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/codegen/fileset"
	"github.com/outguard-dev/outguard/internal/codegen/prune"
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

// Client is the input and the output location of one generated client.
type Client struct {
	Document string
	Options  parser.Options
	Dir      string // the generated package's directory
	Package  string
	System   string

	// IsPruned restricts the client to Properties, and to what package prune adds to them.
	IsPruned   bool
	Properties []parser.Name
}

// NewStandaloneClient returns a client that has no outguard.yaml. Its package and
// its system are named after dir.
func NewStandaloneClient(document, dir string, opts parser.Options) (Client, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return Client{}, err
	}
	name := filepath.Base(abs)
	return Client{Document: document, Options: opts, Dir: dir, Package: ToPackageName(name), System: name}, nil
}

// Output is a generated client that has not been written to disk.
type Output struct {
	*parser.Result // the full model, even if the client is pruned
	// Declared is the part of the model that Sources declare.
	Declared *model.API
	Dir      string
	Sources  []emit.File
}

// BuildOutput reads the document and generates the client. It writes nothing.
func (c Client) BuildOutput() (*Output, error) {
	result, err := parser.LoadDocument(c.Document, c.Options)
	if err != nil {
		return nil, err
	}
	return c.GenerateOutput(result)
}

// GenerateOutput is like [Client.BuildOutput] for a document that is already read.
func (c Client) GenerateOutput(result *parser.Result) (*Output, error) {
	api := result.API
	if c.IsPruned {
		var problems diag.List
		if api, problems = prune.FilterAPI(api, c.Properties); len(problems) > 0 {
			return nil, problems
		}
	}
	sources, err := emit.GenerateClient(api, emit.Options{Package: c.Package, System: c.System})
	if err != nil {
		return nil, err
	}
	return &Output{Result: result, Declared: api, Dir: c.Dir, Sources: sources}, nil
}

// CountLines returns the number of lines in o.Sources.
func (o *Output) CountLines() int {
	count := 0
	for _, f := range o.Sources {
		count += bytes.Count(f.Content, []byte("\n"))
	}
	return count
}

// State is the way in which a file on disk differs from the generator's output.
type State string

// The states.
const (
	Missing  State = "missing"
	Differs  State = "differs from the generator's output"
	Obsolete State = "no longer generated"
)

// Difference is a generated file that is out of date, with the change that updates it.
type Difference struct {
	fileset.Change
	State State
}

// CompareFiles returns the differences between o.Sources and the files in o.Dir. It
// fails if a change would overwrite a file that outguard did not generate.
func (o *Output) CompareFiles() ([]Difference, error) {
	existingNames, err := listGoFiles(o.Dir)
	if err != nil {
		return nil, err
	}
	var diffs []Difference
	var problems diag.List
	for _, f := range o.Sources {
		change := fileset.Change{Path: filepath.Join(o.Dir, f.Name), Content: f.Content}
		// Read the file instead of searching the directory listing, so that a
		// case-insensitive file system also finds the name in another letter case.
		old, err := os.ReadFile(change.Path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			diffs = append(diffs, Difference{change, Missing})
		case err != nil:
			return nil, err
		case !IsGenerated(old):
			problems.AddProblem(diag.Pos{File: change.Path}, "outguard did not generate this file and will not overwrite it",
				"move the file, or generate into another directory")
		case !bytes.Equal(old, f.Content) && !bytes.Equal(normalizeSource(old), f.Content):
			diffs = append(diffs, Difference{change, Differs})
		}
		existingNames = slices.DeleteFunc(existingNames, func(name string) bool { return strings.EqualFold(name, f.Name) })
	}
	for _, name := range existingNames {
		path := filepath.Join(o.Dir, name)
		old, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if IsGenerated(old) {
			diffs = append(diffs, Difference{fileset.Change{Path: path, Remove: true}, Obsolete})
		}
	}
	return diffs, problems.GetError()
}

// CollectChanges returns the file change of each of diffs.
func CollectChanges(diffs []Difference) []fileset.Change {
	changes := make([]fileset.Change, len(diffs))
	for i, d := range diffs {
		changes[i] = d.Change
	}
	return changes
}

// IsGenerated reports whether outguard generated the Go source.
func IsGenerated(source []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(source, bom), []byte("// Code generated by outguard"))
}

var bom = []byte("\ufeff")

// normalizeSource removes the BOM and the CRs that an editor, or git on Windows, may add.
func normalizeSource(source []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(source, bom), []byte("\r\n"), []byte("\n"))
}

func listGoFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, e := range entries {
		if !e.IsDir() && filepath.Ext(e.Name()) == ".go" {
			names = append(names, e.Name())
		}
	}
	return names, nil
}
