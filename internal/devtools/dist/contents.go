package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// contents maps the name of each file in an archive to its data.
type contents map[string][]byte

// epoch is the modification time of every file: the earliest that the zip format supports.
var epoch = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)

func (c contents) addFile(name, file string) (err error) {
	c[name], err = os.ReadFile(file)
	return err
}

// collectSharedFiles returns the files that every archive contains: the manual and, under source,
// the module without its tests and development tools, for users who cannot fetch it.
func collectSharedFiles(ctx context.Context, root string) (contents, error) {
	packages, err := runCommand(ctx, root, nil, "go", "list", "./...")
	if err != nil {
		return nil, err
	}
	public := slices.DeleteFunc(strings.Fields(packages), func(pkg string) bool { return strings.Contains(pkg, "/internal/") })
	const format = `{{if and .Module .Module.Main}}{{$dir := slice .ImportPath (len .Module.Path)}}
{{range .GoFiles}}.{{$dir}}/{{.}} {{end}}{{range .IgnoredGoFiles}}.{{$dir}}/{{.}} {{end}}{{range .EmbedFiles}}.{{$dir}}/{{.}} {{end}}{{end}}`
	sources, err := runCommand(ctx, root, nil, "go", append([]string{"list", "-deps", "-f", format}, public...)...)
	if err != nil {
		return nil, err
	}
	c := contents{}
	var errs []error
	for _, name := range append(strings.Fields(sources), "go.mod", "go.sum", "LICENSE") {
		if !strings.HasSuffix(name, "_test.go") {
			errs = append(errs, c.addFile(path.Join("source", name), filepath.Join(root, name)))
		}
	}
	for _, pattern := range []string{"LICENSE", "*.md", "docs/*.*"} {
		names, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are valid
		for _, name := range names {
			errs = append(errs, c.addFile(name, filepath.Join(root, name)))
		}
	}
	return c, errors.Join(errs...)
}

// addLicenses adds the licenses of the modules that the binaries link.
func (c contents) addLicenses(ctx context.Context, env []string) error {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}"
	modules, err := runCommand(ctx, ".", env, "go", append([]string{"list", "-deps", "-f", format}, commandPackages...)...)
	errs := []error{err}
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(modules, "\n"))) {
		modulePath, dir, _ := strings.Cut(line, " ")
		for _, pattern := range []string{"[Ll][Ii][Cc][Ee][Nn]*", "NOTICE*", "COPYING*"} {
			names, _ := fs.Glob(os.DirFS(dir), pattern)
			for _, name := range names {
				errs = append(errs, c.addFile(path.Join("licenses", modulePath, name), filepath.Join(dir, name)))
			}
		}
	}
	return errors.Join(errs...)
}

func getFileMode(name string) fs.FileMode {
	if slices.ContainsFunc(commandPackages, func(pkg string) bool { return path.Base(pkg) == strings.TrimSuffix(name, ".exe") }) {
		return 0o755
	}
	return 0o644
}

func (c contents) packTarGz(rootDirectory string) ([]byte, error) {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	w := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if err := w.WriteHeader(&tar.Header{Name: path.Join(rootDirectory, name), Mode: int64(getFileMode(name)), Size: int64(len(c[name])), ModTime: epoch}); err != nil {
			return nil, err
		}
		if _, err := w.Write(c[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), compressed.Close())
	return archive.Bytes(), err
}

func (c contents) packZip(rootDirectory string) ([]byte, error) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(c)) {
		header := &zip.FileHeader{Name: path.Join(rootDirectory, name), Method: zip.Deflate, Modified: epoch}
		header.SetMode(getFileMode(name))
		file, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := file.Write(c[name]); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}
