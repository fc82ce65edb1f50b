package usage

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBuildConfigIncludesFile(t *testing.T) {
	const code = "\n\npackage bank\n\nvar _ = 0\n"
	for _, tc := range []struct{ name, source, expected string }{
		{"a.go", "//go:build live && !mock" + code, " -tags=live"},
		{"a_plan9.go", code, "GOOS=plan9 GOARCH=amd64 CGO_ENABLED=0"},
		{"a.go", "//go:build live && s390x" + code, "GOOS=linux GOARCH=s390x CGO_ENABLED=0 -tags=live"},
		{"a.go", "//go:build live && !live" + code, "correct its build constraint, or remove the file"},
	} {
		path := filepath.Join(t.TempDir(), tc.name)
		if err := os.WriteFile(path, []byte(tc.source), 0o600); err != nil {
			t.Fatal(err)
		}
		var actual string
		if config, err := findBuildConfig(path, "bankapi"); err != nil {
			actual = err.Error()
		} else {
			actual = config.String()
		}
		if !strings.HasSuffix(actual, tc.expected) {
			t.Errorf("%s with %q: actual %q, expected the suffix %q", tc.name, tc.source, actual, tc.expected)
		}
	}
}
