package usage

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/diag"
)

// buildConfig is a build configuration. The zero value is the user's own.
type buildConfig struct {
	file      string // the file that the default configuration excludes
	env, tags []string
	isScript  bool // file is built alone, with `go run`
}

func (c *buildConfig) listFlags() []string {
	if len(c.tags) == 0 {
		return nil
	}
	return []string{"-tags=" + strings.Join(c.tags, ",")}
}

func (c *buildConfig) getPattern() string {
	if c.isScript {
		return c.file
	}
	return "./..."
}

func (c *buildConfig) String() string {
	if settings := slices.Concat(c.env, c.listFlags()); len(settings) > 0 {
		return "under " + strings.Join(settings, " ")
	}
	return ""
}

// platforms has each operating system and each architecture in at least one port.
var platforms = strings.Fields(`linux/amd64 linux/arm64 darwin/arm64 darwin/amd64 windows/amd64 windows/arm64 windows/386
	linux/386 linux/arm linux/loong64 linux/mips linux/mipsle linux/mips64 linux/mips64le linux/ppc64 linux/ppc64le linux/riscv64
	linux/s390x aix/ppc64 android/arm64 dragonfly/amd64 freebsd/amd64 freebsd/arm64 illumos/amd64 ios/arm64 js/wasm netbsd/amd64
	openbsd/amd64 plan9/amd64 solaris/amd64 wasip1/wasm`)

var (
	tagPattern         = regexp.MustCompile(`[\w.]+`)
	implicitTagPattern = regexp.MustCompile(`^(unix|cgo|gc|gccgo|go1\..*|` + strings.ReplaceAll(strings.Join(platforms, "|"), "/", "|") + `)$`)
)

// maxTagCount limits the search for the tags that satisfy one constraint.
const maxTagCount = 10

// findBuildConfig returns a configuration that includes the file at path, or nil if the
// file cannot use the client, whose package is clientName.
func findBuildConfig(path, clientName string) (*buildConfig, error) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	tags := listTags(file)
	importsClient := slices.ContainsFunc(file.Imports, func(i *ast.ImportSpec) bool { return strings.HasSuffix(i.Path.Value, "/internal/"+clientName+`"`) })
	hasCode := slices.ContainsFunc(file.Decls, func(decl ast.Decl) bool {
		general, ok := decl.(*ast.GenDecl)
		return !ok || general.Tok != token.IMPORT
	})
	if isScript := slices.Contains(tags, "ignore"); !hasCode || isScript && !importsClient {
		return nil, nil
	} else if isScript {
		return &buildConfig{file: path, isScript: true}, nil
	}
	for _, platform := range slices.Concat([]string{build.Default.GOOS + "/" + build.Default.GOARCH}, platforms) {
		context := build.Default
		context.GOOS, context.GOARCH, _ = strings.Cut(platform, "/")
		for _, cgoEnabled := range []string{"0", "1"} {
			for subset := range 1 << min(len(tags), maxTagCount) {
				context.CgoEnabled, context.BuildTags = cgoEnabled == "1", nil
				for i, tag := range tags {
					if subset>>i&1 != 0 {
						context.BuildTags = append(context.BuildTags, tag)
					}
				}
				isCgoFile := slices.ContainsFunc(file.Imports, func(i *ast.ImportSpec) bool { return i.Path.Value == `"C"` })
				if isMatch, _ := context.MatchFile(filepath.Split(path)); isMatch && (context.CgoEnabled || !isCgoFile) {
					return &buildConfig{file: path, tags: context.BuildTags, env: []string{"GOOS=" + context.GOOS, "GOARCH=" + context.GOARCH, "CGO_ENABLED=" + cgoEnabled}}, nil
				}
			}
		}
	}
	return nil, diag.Problem{
		Pos: diag.Pos{File: toDisplayPath(path)}, Cause: "no build configuration includes this file, so its use of the client is unknown",
		SuggestedFix: "correct its build constraint, or remove the file",
	}
}

// listTags returns the tags in file's build constraint that the flag -tags can set.
func listTags(file *ast.File) (tags []string) {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if comment.Pos() < file.Package && constraint.IsGoBuild(comment.Text) {
				tags = tagPattern.FindAllString(strings.TrimPrefix(comment.Text, "//go:build"), -1)
			}
		}
	}
	return slices.DeleteFunc(tags, implicitTagPattern.MatchString)
}

// listGoFiles returns the Go files under root that the pattern ./... can match.
func listGoFiles(root string) (paths []string, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		switch {
		case entry.IsDir() && project.IsIgnoredDir(path):
			return filepath.SkipDir
		case !entry.IsDir() && filepath.Ext(path) == ".go" && !strings.ContainsAny(entry.Name()[:1], "._"):
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}
