package scaffold

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	goversion "go/version"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/outguard-dev/outguard/internal/codegen/fileset"
	"github.com/outguard-dev/outguard/internal/diag"
)

const (
	runtimePath  = "github.com/outguard-dev/outguard"
	toolPath     = runtimePath + "/cmd/outguard"
	minGoVersion = "1.27.0"
)

// goModule is the module to which the adapter is added.
type goModule struct {
	root string
	*modfile.File
}

// findModule returns the module that contains dir.
func findModule(dir string) (*goModule, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for {
		m, err := readModule(dir)
		if !errors.Is(err, fs.ErrNotExist) {
			return m, err
		}
		if dir == filepath.Dir(dir) {
			return nil, diag.Problem{Cause: "there is no go.mod in this directory or any parent directory", SuggestedFix: "run `go mod init example.com/shop` first"}
		}
		dir = filepath.Dir(dir)
	}
}

func readModule(root string) (*goModule, error) {
	path := filepath.Join(root, "go.mod")
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := modfile.Parse(path, data, nil)
	if err != nil {
		return nil, err
	}
	if file.Module == nil {
		return nil, diag.Problem{Pos: diag.Pos{File: path}, Cause: "the module directive is missing", SuggestedFix: "add one, as in `module example.com/shop`"}
	}
	return &goModule{root, file}, nil
}

// addRequirements makes the module depend on the runtime and on the tool. It
// returns the file changes and the notes to print for the user.
func (m *goModule) addRequirements(origin Origin) (changes []fileset.Change, notes []string, err error) {
	if !slices.ContainsFunc(m.Require, func(r *modfile.Require) bool { return r.Mod.Path == runtimePath }) {
		source, err := m.selectSource(origin)
		if err != nil {
			return nil, nil, err
		}
		m.AddNewRequire(runtimePath, source.version, false)
		if source.replace != "" {
			if err := m.AddReplace(runtimePath, "", source.replace, ""); err != nil {
				return nil, nil, err
			}
			changes, notes = source.files, []string{source.note}
		}
	}
	if m.Go == nil || goversion.Compare("go"+m.Go.Version, "go"+minGoVersion) < 0 {
		notes = append(notes, "go.mod now requires go "+minGoVersion+", the minimum version for outguard.")
		err = m.AddGoStmt(minGoVersion)
	}
	if pathExists(filepath.Join(m.root, "vendor", "modules.txt")) {
		notes = append(notes, "The module vendors its dependencies: run `go mod vendor`.")
	}
	if err := errors.Join(err, m.AddTool(toolPath)); err != nil {
		return nil, nil, err
	}
	m.Cleanup()

	// go.sum is among the changes so that a rollback removes what resolveDependencies adds.
	sumPath := filepath.Join(m.root, "go.sum")
	sums, err := readIfPresent(sumPath)
	return append([]fileset.Change{
		{Path: filepath.Join(m.root, "go.mod"), Content: modfile.Format(m.Syntax)},
		{Path: sumPath, Content: sums},
	}, changes...), notes, err
}

// resolveDependencies completes go.mod and go.sum for pkg and for the tool. Unlike
// `go mod tidy`, it does not change the module's other requirements.
func (m *goModule) resolveDependencies(ctx context.Context, pkg string) error {
	args := []string{"-mod=mod", "-deps", toolPath, pkg}
	if err := m.runGoList(ctx, []string{"GOWORK=off"}, args...); err != nil {
		return fmt.Errorf("%w\nthe go command could not resolve outguard's modules; nothing was added: fix the error above and run the command again", err)
	}
	// On Windows the tool needs one more module, which a clone on Windows must find
	// in go.sum. The error is ignored because other platforms build without it.
	_ = m.runGoList(ctx, []string{"GOWORK=off", "GOOS=windows", "GOARCH=amd64"}, args...)
	return nil
}

// compilePackage checks that pkg and its tests compile. It runs no test.
func (m *goModule) compilePackage(ctx context.Context, pkg string) error {
	if err := m.runGoList(ctx, nil, "-export", "-test", pkg); err != nil {
		return fmt.Errorf("%w\nthe adapter would not compile; nothing was added: fix the error above and run the command again", err)
	}
	return nil
}

func (m *goModule) runGoList(ctx context.Context, env []string, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", append([]string{"list", "-buildvcs=false"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = m.root, append(os.Environ(), env...), &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%sgo list: %w", &stderr, err)
	}
	return nil
}

func readIfPresent(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func pathExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
