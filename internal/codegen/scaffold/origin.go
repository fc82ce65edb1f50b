package scaffold

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/outguard-dev/outguard/internal/codegen/fileset"
	"github.com/outguard-dev/outguard/internal/diag"
)

// bundleDir is the directory of a module into which a release archive's source is copied.
const bundleDir = "./third_party/outguard"

// Origin describes where the source of the running outguard binary is available.
type Origin struct {
	Version   string
	Published bool   // the go command is known to be able to fetch Version
	Checkout  string // the directory in which the binary was built, if known
	Bundle    string // the source directory of the binary's release archive; it may not exist
}

func (o Origin) String() string { return cmp.Or(o.Version, "(devel)") }

// runtimeSource describes how a module obtains the runtime.
type runtimeSource struct {
	version string
	replace string // the directory for a replace directive, if version cannot be fetched
	files   []fileset.Change
	note    string
}

func (m *goModule) selectSource(origin Origin) (runtimeSource, error) {
	unreleased := module.ZeroPseudoVersion("")
	replaceIndex := slices.IndexFunc(m.Replace, func(r *modfile.Replace) bool { return r.Old.Path == runtimePath })
	switch {
	case replaceIndex >= 0:
		return runtimeSource{version: cmp.Or(m.Replace[replaceIndex].Old.Version, unreleased)}, nil
	case isRuntimeModule(origin.Bundle):
		return m.copyBundledSource(origin)
	case !origin.Published && isRuntimeModule(origin.Checkout):
		return runtimeSource{version: unreleased, replace: origin.Checkout, note: fmt.Sprintf(
			"This outguard was built from a checkout, so go.mod replaces the module with\n"+
				"%s. Require a released version before others build your module.", origin.Checkout)}, nil
	case semver.IsValid(origin.Version) && semver.Build(origin.Version) == "": // not +dirty
		return runtimeSource{version: origin.Version}, nil
	}
	return runtimeSource{}, diag.Problem{
		Cause:        "this outguard binary has no version that go.mod can require, and its source directory was not found",
		SuggestedFix: "run `go get -tool " + toolPath + "`, or `go mod edit -replace " + runtimePath + "=CHECKOUT`, and run the command again",
	}
}

func isRuntimeModule(dir string) bool {
	m, err := readModule(dir)
	return dir != "" && err == nil && m.Module.Mod.Path == runtimePath
}

// copyBundledSource copies the archive's source into the module, so that every clone builds.
func (m *goModule) copyBundledSource(origin Origin) (runtimeSource, error) {
	target := filepath.Join(m.root, filepath.FromSlash(bundleDir))
	if pathExists(target) {
		return runtimeSource{}, diag.Problem{
			Pos: diag.Pos{File: bundleDir}, Cause: "the directory exists, and go.mod does not use it",
			SuggestedFix: "remove it, or run `go mod edit -replace " + runtimePath + "=" + bundleDir + "`",
		}
	}
	s := runtimeSource{version: origin.Version, replace: bundleDir, note: fmt.Sprintf(
		"Outguard's source was copied from its archive to %s; commit it too.\n"+
			"To have the go command fetch it instead, delete that directory and its replace directive in go.mod.", bundleDir)}
	bundle := os.DirFS(origin.Bundle)
	err := fs.WalkDir(bundle, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(bundle, name)
		s.files = append(s.files, fileset.Change{Path: filepath.Join(target, filepath.FromSlash(name)), Content: content})
		return err
	})
	return s, err
}
