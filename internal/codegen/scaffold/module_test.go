package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
)

func TestAddRequirements(t *testing.T) {
	const checkout = "../../.."
	bundle := t.TempDir()
	if err := os.WriteFile(filepath.Join(bundle, "go.mod"), []byte("module "+runtimePath), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, tt := range map[string]struct {
		goMod               string
		origin              Origin
		expected, forbidden string
	}{
		"already required":      {"require " + runtimePath + " v0.1.0", Origin{"v0.2.0", true, checkout, ""}, "outguard v0.1.0", "replace"},
		"already replaced":      {"replace " + runtimePath + " => ../fork", Origin{"", false, checkout, ""}, "=> ../fork", checkout},
		"published":             {"", Origin{"v0.2.0", true, checkout, ""}, "outguard v0.2.0", "replace"},
		"checkout":              {"", Origin{"v0.2.0+dirty", false, checkout, ""}, "=> " + checkout, "dirty"},
		"checkout deleted":      {"", Origin{"v0.2.0", false, t.TempDir(), ""}, "outguard v0.2.0", "replace"},
		"archive":               {"", Origin{"v0.2.0", true, "", bundle}, "=> ./third_party/outguard", bundle},
		"binary without source": {"", Origin{"v0.2.0", true, "", t.TempDir()}, "outguard v0.2.0", "replace"},
		"no source":             {"", Origin{"(devel)", false, "", ""}, "go get -tool", "module example"},
	} {
		file, err := modfile.Parse("go.mod", []byte("module example.com/shop\n"+tt.goMod), nil)
		if err != nil {
			t.Fatal(err)
		}
		var actual string
		if changes, _, err := (&goModule{t.TempDir(), file}).addRequirements(tt.origin); err != nil {
			actual = err.Error()
		} else {
			actual = string(changes[0].Content)
		}
		if !strings.Contains(actual, tt.expected) || strings.Contains(actual, tt.forbidden) {
			t.Errorf("%s: actual:\n%s\nexpected to contain %q and not %q", name, actual, tt.expected, tt.forbidden)
		}
	}
}
