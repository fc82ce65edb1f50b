package document

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pb33f/go-yaml"

	"github.com/outguard-dev/outguard/internal/diag"
)

// Document is an entry file and the files that it references.
type Document struct {
	Root     Node     // the entry file's content, overlays applied
	Files    []string // the entry first
	Warnings diag.List

	opener           Opener // nil for the file system
	rootDirectory    string // absolute; referenced files must be inside it
	files            map[string]*file
	componentTables  map[section]map[string]Node
	recursiveTargets map[Node]Node // the target schema of each $recursiveRef

	byteCount, valueCount, aliasedValueCount, aliasedByteCount int
}

// Opener opens a file. The caller closes each file before it opens the next.
type Opener func(path string) (io.ReadCloser, error)

// OpenFile opens the file at path; a nil Opener uses [os.Open].
func (o Opener) OpenFile(path string) (io.ReadCloser, error) {
	if o == nil {
		return os.Open(path)
	}
	return o(path)
}

type file struct {
	path    string // as shown in diagnostics
	root    *yaml.Node
	err     error
	anchors map[string]Node // by $id, and by "#" and $anchor
	targets map[string]Target
}

// OpenDocument reads the document at path and applies overlays to its entry file.
// Referenced files must be inside rootDirectory, which defaults to the root of the Go
// module that contains the document, or else to the document's directory. Files are
// read through opener, or from the file system if it is nil. The error is a [diag.List].
func OpenDocument(path, rootDirectory string, overlays []string, opener Opener) (*Document, error) {
	d := &Document{opener: opener, files: map[string]*file{}, componentTables: map[section]map[string]Node{}, recursiveTargets: map[Node]Node{}}
	if err := d.loadEntryFile(path, rootDirectory, overlays); err != nil {
		problem, ok := errors.AsType[diag.Problem](err)
		if !ok {
			problem = newReadProblem(path, err)
		}
		return nil, diag.List{problem}
	}
	return d, nil
}

func (d *Document) loadEntryFile(path, rootDirectory string, overlays []string) error {
	absolutePath, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if d.rootDirectory, err = filepath.Abs(cmp.Or(rootDirectory, findModuleRoot(filepath.Dir(absolutePath)))); err != nil {
		return err
	}
	tree, err := d.parseFile(path)
	if err != nil {
		return err
	}
	for _, overlay := range overlays {
		if tree, err = d.applyOverlay(tree, path, overlay); err != nil {
			return err
		}
	}
	entry := &file{path: path, root: tree}
	d.Root = Node{tree, entry}
	d.registerFile(absolutePath, entry)
	return nil
}

// GetValueCount returns the number of values in the document.
func (d *Document) GetValueCount() int { return d.valueCount }

// findModuleRoot returns the root of the Go module that contains dir, or else dir.
func findModuleRoot(dir string) string {
	for ancestor := dir; ; ancestor = filepath.Dir(ancestor) {
		if _, err := os.Stat(filepath.Join(ancestor, "go.mod")); err == nil {
			return ancestor
		}
		if ancestor == filepath.Dir(ancestor) {
			return dir
		}
	}
}

// readFile reads a file that the user specified, which may be outside the root directory.
func (d *Document) readFile(path string) ([]byte, error) {
	f, err := d.opener.OpenFile(path)
	if err != nil {
		return nil, newReadProblem(path, err)
	}
	defer f.Close()
	return d.readText(f, path)
}

func (d *Document) parseFile(path string) (*yaml.Node, error) {
	data, err := d.readFile(path)
	if err != nil {
		return nil, err
	}
	return d.parseText(data, path)
}

func newReadProblem(path string, err error) diag.Problem {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return diag.Problem{Pos: diag.Pos{File: path}, Cause: "cannot read the file: " + err.Error(), SuggestedFix: "give the path of a local YAML or JSON file"}
}

// registerFile indexes the anchors of the parsed file f and loads the files that it references.
func (d *Document) registerFile(absolutePath string, f *file) {
	f.anchors, f.targets = map[string]Node{}, map[string]Target{}
	d.files[absolutePath] = f
	d.Files = append(d.Files, f.path)

	var addresses []string
	var scanNode func(n, recursiveAnchor Node)
	scanNode = func(n, recursiveAnchor Node) {
		if n.GetChild("$recursiveAnchor").IsTrue() {
			recursiveAnchor = n
		}
		for key, value := range n.IterateEntries() {
			switch key {
			case "$id":
				f.anchors[value.GetText()] = n
			case "$anchor", "$dynamicAnchor":
				f.anchors["#"+value.GetText()] = n
			case "$recursiveRef":
				if recursiveAnchor.IsPresent() {
					d.recursiveTargets[value] = recursiveAnchor
				}
			case "$ref":
				if address, _ := splitRef(value.GetText()); address != "" {
					addresses = append(addresses, address)
				}
			}
			scanNode(value, recursiveAnchor)
		}
		for _, item := range n.ListItems() {
			scanNode(item, recursiveAnchor)
		}
	}
	scanNode(Node{f.root, f}, Node{})
	for _, address := range addresses {
		d.loadFile(f, address) // ResolveRef reports a failure if the reference is used
	}
}
