package main

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const benchModule = "github.com/outguard-dev/outguard/bench"

// toolchain runs the outguard and go commands.
type toolchain struct {
	moduleDir string // the directory of the bench module
	binDir    string // a temporary directory for executables
}

func newToolchain() (*toolchain, error) {
	module, err := runCommand(".", "go", "list", "-m", "-f", "{{.Dir}}", benchModule)
	if err != nil {
		return nil, err
	}
	t := &toolchain{moduleDir: strings.TrimSpace(module)}
	if t.binDir, err = os.MkdirTemp("", "corpus"); err != nil {
		return nil, err
	}
	if _, err := runCommand(filepath.Dir(t.moduleDir), "go", "build", "-o", t.getOutguardPath(), "./cmd/outguard"); err != nil {
		t.removeBinaries()
		return nil, err
	}
	return t, nil
}

func (t *toolchain) getOutguardPath() string { return filepath.Join(t.binDir, "outguard") }

func (t *toolchain) removeBinaries() { _ = os.RemoveAll(t.binDir) }

func runCommand(dir, name string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return string(out), fmt.Errorf("%s %s: %w: %s", filepath.Base(name), args[0], err, &stderr)
	}
	return string(out), nil
}

// clientPackage is a generated client, in the subdirectory api of dir.
type clientPackage struct {
	tools           *toolchain
	dir, importPath string // the import path of dir
}

// generateClient writes a document's client into the bench module. The output directory
// depends only on the document's path, so a second run hits Go's build cache.
func (t *toolchain) generateClient(document string) (clientPackage, error) {
	relativeDir := fmt.Sprintf("corpus/_clients/%.8x", sha256.Sum256([]byte(document)))
	g := clientPackage{t, filepath.Join(t.moduleDir, relativeDir), benchModule + "/" + relativeDir}
	_, err := runCommand(t.moduleDir, t.getOutguardPath(), "generate", "--spec", document, "--out", filepath.Join(g.dir, "api"))
	return g, err
}

func (g clientPackage) removeFiles() {
	_ = os.RemoveAll(g.dir)
	_ = os.Remove(filepath.Dir(g.dir)) // fails while another run has files in it
}

func (g clientPackage) buildAndVet() error {
	if _, err := runCommand(g.dir, "go", "build", "./api"); err != nil {
		return err
	}
	_, err := runCommand(g.dir, "go", "vet", "./api")
	return err
}

// countMethods counts the methods whose doc comment starts with "<Name> sends". That excludes
// an operation's second method, for pagination or streaming.
func (g clientPackage) countMethods() (int, error) {
	paths, err := filepath.Glob(filepath.Join(g.dir, "api", "operations*.go"))
	if err != nil {
		return 0, err
	}
	methodCount := 0
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return 0, err
		}
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Recv != nil {
				if words := strings.Fields(f.Doc.Text()); len(words) > 1 && words[1] == "sends" {
					methodCount++
				}
			}
		}
	}
	return methodCount, nil
}

const driverMain = `package main

import (
	%q
	%q
)

func main() { driver.ServeCalls(api.New) }
`

// linkDriver builds the program that calls the client's methods, and returns its path.
func (g clientPackage) linkDriver() (string, error) {
	source := fmt.Appendf(nil, driverMain, g.importPath+"/api", benchModule+"/corpus/driver")
	if err := os.WriteFile(filepath.Join(g.dir, "main.go"), source, 0o644); err != nil {
		return "", err
	}
	program := filepath.Join(g.tools.binDir, "driver")
	_, err := runCommand(g.dir, "go", "build", "-ldflags=-s -w", "-o", program, ".")
	return program, err
}
