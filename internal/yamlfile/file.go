// Package yamlfile decodes a user's YAML file strictly into a struct, and records
// the position of each value so that later validation can report it.
//
//	f := yamlfile.LoadFile("outguard.yaml", &settings, yamlfile.Options{})
//	if settings.Document == "" {
//		f.ReportProblem("document", "is missing; name the OpenAPI document")
//	}
//	return f.GetError()
//
// A field needs a yaml tag, or ",inline". It may be a struct, a map with string
// keys, a slice, a pointer, a string, a bool, a signed number or a duration. A
// type with an UnmarshalText method accepts a scalar; if it is a struct with
// tagged fields, it also accepts a mapping.
//
// A path identifies a value, as in "systems.sber.reads[0]". Error messages never include a value.
package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/outguard-dev/outguard/internal/diag"
)

const (
	maxBytes = 1 << 20
	maxDepth = 100
	maxNodes = 250_000 // keys and values, after alias expansion
)

// Options configure decoding.
type Options struct {
	// LookupEnv, if set, resolves the variables that values reference as ${VAR} or
	// ${VAR:-default}. $${ is the escape for a literal ${.
	LookupEnv func(name string) (string, bool)
	// RejectZero rejects 0 or an empty string in a non-pointer field, where the
	// zero value is indistinguishable from an omitted key.
	RejectZero bool
	// OpenFile, if set, replaces [os.Open].
	OpenFile func(path string) (io.ReadCloser, error)
}

// File is a decoded file, with the problems found so far.
type File struct {
	name         string
	opts         Options
	positions    map[string]entryPosition
	invalidPaths map[string]bool // the paths that have a problem
	problems     diag.List
	readErr      error // why the file could not be read
}

type entryPosition struct{ key, value diag.Pos }

// LoadFile decodes the file at path into the struct that destination points to. It
// decodes every valid value; [File.GetError] returns the problems. If the file cannot
// be read, that error wraps the cause, such as [fs.ErrNotExist].
func LoadFile(path string, destination any, opts Options) *File {
	if opts.OpenFile == nil {
		opts.OpenFile = func(path string) (io.ReadCloser, error) { return os.Open(path) }
	}
	file, err := opts.OpenFile(path)
	var data []byte
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, maxBytes+1))
	}
	f := DecodeBytes(path, data, destination, opts)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		f.readErr, f.invalidPaths[""] = fmt.Errorf("%s: %w; give the path of a readable YAML file", path, pathErr.Err), true
	}
	return f
}

// DecodeBytes is like [LoadFile] for data, the contents of the file called name.
func DecodeBytes(name string, data []byte, destination any, opts Options) *File {
	f := &File{name: name, opts: opts, positions: map[string]entryPosition{}, invalidPaths: map[string]bool{}}
	root, problem := parseRoot(data)
	if problem != nil {
		problem.Pos.File = name
		f.problems, f.invalidPaths[""] = diag.List{*problem}, true
	} else if root != nil {
		f.decodeValue("", root, root, reflect.ValueOf(destination).Elem())
	}
	return f
}

// parseRoot returns the root of the single YAML document in data, or nil if there is none.
func parseRoot(data []byte) (*yaml.Node, *diag.Problem) {
	if len(data) > maxBytes {
		return nil, &diag.Problem{Cause: "the file is larger than 1 MiB", SuggestedFix: "check that it is the settings file"}
	}
	var docs []yaml.Node
	err := yaml.Load(data, &docs, yaml.WithAllDocuments(), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(maxDepth))))
	if err != nil {
		return nil, newSyntaxProblem(err, data)
	}
	var root *yaml.Node
	for _, doc := range docs {
		if len(doc.Content) == 0 || isNull(doc.Content[0]) {
			continue
		}
		if root != nil {
			return nil, &diag.Problem{Pos: diag.Pos{Line: doc.Line}, Cause: "a second document starts here", SuggestedFix: "remove the --- line"}
		}
		root = doc.Content[0]
	}
	if root != nil && subtractNodeCount(root, maxNodes) < 0 {
		return nil, &diag.Problem{
			Cause:        fmt.Sprintf("the file contains more than %d keys and values after alias expansion", maxNodes),
			SuggestedFix: "use fewer aliases, and none inside its own anchor",
		}
	}
	return root, nil
}

func newSyntaxProblem(err error, data []byte) *diag.Problem {
	problem := &diag.Problem{Cause: err.Error(), SuggestedFix: "check the indentation (spaces, not tabs), brackets and quotes"}
	if loadErr, ok := errors.AsType[*yaml.LoadError](err); ok {
		problem.Pos, problem.Cause = diag.Pos{Line: loadErr.Mark.Line, Column: loadErr.Mark.Column}, loadErr.Message
		switch {
		case loadErr.Stage == yaml.ReaderStage:
			problem.SuggestedFix = "save the file as UTF-8"
		case bytes.Contains(data, []byte("\u00a0")):
			problem.SuggestedFix = "replace the file's no-break spaces (U+00A0) with ASCII spaces"
		case bytes.Contains(data, []byte("```")):
			problem.SuggestedFix = "remove the ``` lines"
		case strings.Contains(loadErr.ContextMsg, "flow") && bytes.Contains(data, []byte("${")):
			problem.SuggestedFix = `close each bracket, and inside {...} or [...] put a variable in quotes: "${VAR}"`
		}
	}
	problem.Cause = "not valid YAML: " + problem.Cause
	return problem
}

// subtractNodeCount returns budget minus the number of nodes in the tree at n,
// following aliases. It stops counting once the result is negative.
func subtractNodeCount(n *yaml.Node, budget int) int {
	budget--
	for _, child := range resolveAlias(n).Content {
		if budget < 0 {
			break
		}
		budget = subtractNodeCount(child, budget)
	}
	return budget
}

// HasPath reports whether the file sets the value at path.
func (f *File) HasPath(path string) bool {
	_, ok := f.positions[path]
	return ok
}

// GetKeyPosition returns the position of the key at path or, if that key is
// absent, of its nearest ancestor.
func (f *File) GetKeyPosition(path string) diag.Pos {
	for ; path != ""; path = getParentPath(path) {
		if position, ok := f.positions[path]; ok {
			return position.key
		}
	}
	return diag.Pos{File: f.name}
}

// GetValuePosition returns the position of the value at path. If the value is
// absent, it returns the result of [File.GetKeyPosition].
func (f *File) GetValuePosition(path string) diag.Pos {
	if position, ok := f.positions[path]; ok {
		return position.value
	}
	return f.GetKeyPosition(path)
}

// ReportProblem records a problem with the value at path. message has the form
// "cause; suggested fix" and is printed after path. The problem is dropped if path or
// an ancestor already has one, because it may be a consequence of that problem.
func (f *File) ReportProblem(path, message string) {
	for ancestor := path; !f.invalidPaths[ancestor]; ancestor = getParentPath(ancestor) {
		if ancestor == "" {
			cause, suggestedFix, _ := strings.Cut(message, "; ")
			f.addProblem(path, f.GetValuePosition(path), cmp.Or(path, "the file")+" "+cause, suggestedFix)
			return
		}
	}
}

// GetError returns the problems as a [diag.List] sorted by position, or nil.
func (f *File) GetError() error {
	if f.readErr != nil {
		return f.readErr
	}
	slices.SortStableFunc(f.problems, func(a, b diag.Problem) int {
		return cmp.Or(cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Pos.Column, b.Pos.Column))
	})
	return f.problems.GetError()
}

func (f *File) addProblem(path string, pos diag.Pos, cause, suggestedFix string) {
	f.invalidPaths[path] = true
	f.problems.AddProblem(pos, cause, suggestedFix)
}

func (f *File) getNodePosition(n *yaml.Node) diag.Pos {
	return diag.Pos{File: f.name, Line: n.Line, Column: n.Column}
}

func getParentPath(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }
