package driver

import (
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/outguard-dev/outguard/analysis"
	"github.com/outguard-dev/outguard/internal/vet/files"
)

// codeOnlyEnvVar is set for the go vet process that [CheckPackages] starts, because
// CheckPackages checks the adapters' files itself.
const codeOnlyEnvVar = "OUTGUARD_VET_CODE_ONLY"

// IsVetToolInvocation reports whether args are the arguments that `go vet -vettool` passes.
func IsVetToolInvocation(args []string) bool {
	if len(args) == 0 {
		return false
	}
	lastArg := args[len(args)-1]
	return slices.Equal(args, []string{"-V=full"}) || slices.Equal(args, []string{"-flags"}) ||
		strings.HasSuffix(lastArg, "vet.cfg") && (len(args) == 1 || strings.HasPrefix(args[0], "-"))
}

// RunVetTool implements the vettool protocol. It returns only after -V=full or with an error.
func RunVetTool(args []string) error {
	analyzers, digest := analysis.All(), files.ComputeDigest
	if os.Getenv(codeOnlyEnvVar) != "" {
		analyzers, digest = analysis.Code(), func() string { return "" }
	}
	switch lastArg := args[len(args)-1]; lastArg {
	case "-V=full":
		return printVersion(digest())
	case "-flags":
	default:
		if slices.Contains(args, "-fix") {
			break // -fix may modify only the packages named on the command line
		}
		if err := forceDiagnostics(lastArg); err != nil {
			return err
		}
	}
	unitchecker.Main(analyzers...)
	return nil
}

// printVersion prints the build ID that the go command uses as its cache key. The ID
// includes digest, so a change in the findings on adapter files invalidates the cache.
func printVersion(digest string) error {
	path, err := os.Executable()
	if err != nil {
		return err
	}
	binary, err := os.Open(path)
	if err != nil {
		return err
	}
	defer binary.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, binary); err != nil {
		return err
	}
	_, err = fmt.Printf("outguard version devel buildID=%x%s\n", hash.Sum(nil), digest)
	return err
}

// forceDiagnostics edits the vet config at configPath so that a user's package is
// checked even when it is only a dependency. Otherwise the go command caches the empty
// result of that run, and reuses it when the package itself is vetted.
func forceDiagnostics(configPath string) error {
	text, err := os.ReadFile(configPath)
	if err != nil {
		return err
	}
	var cfg unitchecker.Config
	if err := json.Unmarshal(text, &cfg); err != nil {
		return err
	}
	if !cfg.VetxOnly || cfg.ModulePath == "" || cfg.ModuleVersion != "" || cfg.Standard[cfg.ImportPath] {
		return nil
	}
	cfg.VetxOnly = false
	if text, err = json.Marshal(cfg); err != nil {
		return err
	}
	return os.WriteFile(configPath, text, 0o666)
}
