package project

import (
	"errors"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
)

// FileName is the name of the settings file that marks a directory as an adapter.
const FileName = "outguard.yaml"

// NewAdapterClient returns the client of the adapter with that name in directory dir.
func NewAdapterClient(dir, name string) Client {
	pkg := ToPackageName(name + "api")
	return Client{Dir: filepath.Join(dir, "internal", pkg), Package: pkg, System: name}
}

// ToPackageName converts name to a valid name for an importable Go package.
func ToPackageName(name string) string {
	pkg := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_' {
			return r
		}
		return -1
	}, strings.ToLower(name))
	pkg = strings.TrimLeft(pkg, "_")
	if !token.IsIdentifier(pkg) || pkg == "main" || pkg == "init" {
		return "api" + pkg
	}
	return pkg
}

// FindAdapters returns the adapter directories that match patterns. As for the go
// command, a pattern is a directory, optionally followed by "/..." to include its
// subdirectories in the same module.
func FindAdapters(patterns ...string) ([]string, error) {
	var dirs []string
	var problems diag.List
	for _, pattern := range patterns {
		found, err := matchPattern(pattern)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			problems.AddProblem(diag.Pos{File: pattern}, "no such directory", "pass an adapter's directory, or ./... for all adapters")
		case err != nil:
			return nil, err
		case len(found) == 0:
			problems.AddProblem(diag.Pos{File: pattern}, "no "+FileName+" found",
				"create an adapter with `outguard add`, or generate a standalone client with --spec and --out")
		}
		dirs = append(dirs, found...)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs), problems.GetError()
}

func matchPattern(pattern string) ([]string, error) {
	root, recursive := strings.CutSuffix(pattern, "...")
	if filepath.Base(root) == FileName {
		root = filepath.Dir(root)
	}
	root = filepath.Clean(root)
	var dirs []string
	// The trailing separator makes WalkDir follow a root that is a symbolic link.
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() {
			return err
		}
		if path = filepath.Clean(path); path != root && (!recursive || IsIgnoredDir(path)) {
			return filepath.SkipDir
		}
		if pathExists(filepath.Join(path, FileName)) {
			dirs = append(dirs, path)
		}
		return nil
	})
	return dirs, err
}

// IsIgnoredDir reports whether the pattern ./... skips dir.
func IsIgnoredDir(dir string) bool {
	name := filepath.Base(dir)
	return name[0] == '.' || name[0] == '_' || name == "testdata" || name == "vendor" || pathExists(filepath.Join(dir, "go.mod"))
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
