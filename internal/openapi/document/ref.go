package document

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pb33f/libopenapi/index"

	"github.com/outguard-dev/outguard/internal/diag"
)

// Target is the result of resolving a reference.
type Target struct {
	Node
	// Name is the name of the component, definition or file that is the target.
	// It is "" if the target is nested inside one of those.
	Name string
}

var (
	errRemote      = errors.New("is a URL, and remote references are not fetched")
	errMissingFile = errors.New("names a file that does not exist")
	errUnresolved  = errors.New("cannot be resolved")
	errOutsideRoot = errors.New("is outside the root directory")

	remoteURLPattern    = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+:|//)`)
	namedPointerPattern = regexp.MustCompile(`^(?:|/components/[^/]+|.*/definitions|.*/\$defs)/([^/]+)$`)
)

// ResolveRef returns the target of ref, the value of a $ref. If ref cannot be resolved,
// the target is absent and r gets a warning with interpretation, or an error if that
// is "". A file outside the root directory, unreadable or malformed is always an error.
func (d *Document) ResolveRef(ref Node, r *Report, interpretation string) Target {
	if schema, ok := d.recursiveTargets[ref]; ok {
		return Target{Node: schema}
	}
	text := ref.GetText()
	if target, ok := ref.file.targets[text]; ok {
		return target
	}
	target, err := d.findTarget(ref.file, text)
	switch problem, isProblem := errors.AsType[diag.Problem](err); {
	case err == nil:
		ref.file.targets[text] = target
	case isProblem:
		r.Errors = append(r.Errors, problem)
	case errors.Is(err, errOutsideRoot):
		r.AddError(ref, fmt.Sprintf("the reference %q points outside the Go module, or outside the document's directory if there is no module", text),
			"copy that file to the document's directory and reference the copy")
	default:
		r.addBrokenRef(ref, fmt.Sprintf("the reference %q %v", text, err), interpretation)
	}
	return target
}

func (r *Report) addBrokenRef(ref Node, cause, interpretation string) {
	if interpretation == "" {
		r.AddError(ref, cause, "add the target, or remove the reference with an overlay")
		return
	}
	r.AddWarning(ref, cause, interpretation)
}

// FollowRefs returns the last target in the chain of references that starts at n, or
// n if it is not a reference. It reports failures as [Document.ResolveRef] does.
func (d *Document) FollowRefs(n Node, r *Report, interpretation string) Node {
	for hopCount := 0; n.GetChild("$ref").GetKind() == String; hopCount++ {
		ref := n.GetChild("$ref")
		if hopCount == maxDepth {
			r.addBrokenRef(ref, fmt.Sprintf("the reference %q resolves only to other references", ref.GetText()), interpretation)
			return Node{}
		}
		n = d.ResolveRef(ref, r, interpretation).Node
	}
	return n
}

func splitRef(ref string) (address, fragment string) {
	address, fragment, _ = strings.Cut(strings.TrimSpace(ref), "#")
	return address, fragment
}

func unescapePath(text string) string {
	if unescaped, err := url.PathUnescape(text); err == nil {
		return unescaped
	}
	return text
}

func (d *Document) findTarget(referrer *file, ref string) (Target, error) {
	address, fragment := splitRef(ref)
	base := Node{referrer.root, referrer}
	if identified, ok := referrer.anchors[address]; ok && address != "" {
		base = identified
	} else if address != "" && address != d.Root.GetChild("$self").GetText() {
		f := d.loadFile(referrer, address)
		if f.err != nil {
			return Target{}, f.err
		}
		base = Node{f.root, f}
	}

	if fragment == "" || fragment == "/" {
		if base == d.Root {
			return Target{}, errUnresolved
		}
		name := filepath.Base(unescapePath(address))
		return Target{base, strings.TrimSuffix(name, filepath.Ext(name))}, nil
	}
	if anchored, ok := base.file.anchors["#"+fragment]; ok {
		return Target{anchored, fragment}, nil
	}
	pointer := "/" + strings.TrimPrefix(unescapePath(fragment), "/")
	target := Target{Node: d.lookUpPointer(base, pointer)}
	if !target.IsPresent() {
		return Target{}, errUnresolved
	}
	if match := namedPointerPattern.FindStringSubmatch(pointer); match != nil {
		target.Name = index.DecodeJSONPointerToken(match[1])
	}
	return target, nil
}

// section identifies an object that contains components.
type section struct {
	base    Node
	pointer string
}

// lookUpPointer returns the value at the JSON pointer, relative to base. libopenapi
// scans an object linearly on each lookup, so components are indexed in a map.
func (d *Document) lookUpPointer(base Node, pointer string) Node {
	if pointer == "" {
		return base
	}
	if match := namedPointerPattern.FindStringSubmatch(pointer); match != nil {
		sectionKey := section{base, strings.TrimSuffix(pointer, "/"+match[1])}
		if d.componentTables[sectionKey] == nil {
			d.componentTables[sectionKey] = maps.Collect(d.lookUpPointer(base, sectionKey.pointer).IterateEntries())
		}
		return d.componentTables[sectionKey][index.DecodeJSONPointerToken(match[1])]
	}
	found := index.FindComponent(context.Background(), base.yaml, "#"+strings.ReplaceAll(pointer, "%", "%25"), "", nil)
	if found == nil {
		return Node{}
	}
	return Node{found.Node, base.file}
}

// loadFile returns the file at address, relative to referrer. Each file is read at most once.
func (d *Document) loadFile(referrer *file, address string) *file {
	if remoteURLPattern.MatchString(address) {
		return &file{err: errRemote}
	}
	f := &file{path: filepath.FromSlash(unescapePath(address))}
	if !filepath.IsAbs(f.path) {
		f.path = filepath.Join(filepath.Dir(referrer.path), f.path)
	}
	absolutePath, err := filepath.Abs(f.path)
	if err != nil {
		return &file{err: newReadProblem(f.path, err)}
	}
	if cached, ok := d.files[absolutePath]; ok {
		return cached
	}
	d.files[absolutePath] = f
	var data []byte
	if data, f.err = d.readFileInRoot(absolutePath, f.path); f.err != nil {
		return f
	}
	if f.root, f.err = d.parseText(data, f.path); f.err == nil {
		d.registerFile(absolutePath, f)
	}
	return f
}

// readFileInRoot reads a file unless its path, or a symbolic link in it, escapes the root directory.
func (d *Document) readFileInRoot(absolutePath, path string) ([]byte, error) {
	relativePath, err := filepath.Rel(d.rootDirectory, absolutePath)
	if err != nil || !filepath.IsLocal(relativePath) {
		return nil, errOutsideRoot
	}
	if d.opener != nil {
		f, err := d.opener(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, errMissingFile
		} else if err != nil {
			return nil, newReadProblem(path, err)
		}
		defer f.Close()
		return d.readText(f, path)
	}
	root, err := os.OpenRoot(d.rootDirectory)
	if err != nil {
		return nil, newReadProblem(d.rootDirectory, err)
	}
	defer root.Close()
	switch info, err := root.Stat(relativePath); {
	case errors.Is(err, fs.ErrPermission):
		return nil, newReadProblem(path, err)
	case errors.Is(err, fs.ErrNotExist), err == nil && !info.Mode().IsRegular():
		return nil, errMissingFile
	case err != nil:
		return nil, errOutsideRoot // os.Root exports no error value for a path that escapes
	}
	f, err := root.Open(relativePath)
	if err != nil {
		return nil, newReadProblem(path, err)
	}
	defer f.Close()
	return d.readText(f, path)
}
