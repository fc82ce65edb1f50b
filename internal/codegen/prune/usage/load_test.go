package usage

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestOtherModulesInsideTheModuleAreNotItsOwnCode(t *testing.T) {
	l := loader{moduleDir: t.TempDir()}
	if err := os.CopyFS(l.moduleDir, fstest.MapFS{"go.mod": {}, "third_party/outguard/go.mod": {}}); err != nil {
		t.Fatal(err)
	}
	for path, expected := range map[string]bool{
		"internal/adapter/bank/adapter.go":   true,
		"third_party/notes/notes.go":         true,
		"third_party/outguard":               false,
		"third_party/outguard/wire/error.go": false,
		"vendor/example.com/a/a.go":          false,
		"cache/example.com/a@v1.0.0/a.go":    false,
	} {
		if actual := l.isModuleFile(filepath.Join(l.moduleDir, path)); actual != expected {
			t.Errorf("isModuleFile(%s) is %v, expected %v", path, actual, expected)
		}
	}
}
