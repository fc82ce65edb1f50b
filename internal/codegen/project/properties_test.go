package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeSettings(t *testing.T, text string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, FileName), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestEditingPropertiesPreservesTheRestOfTheFile(t *testing.T) {
	const key = "properties:" + propertiesComment + "\n"
	for name, tc := range map[string]struct {
		original     string
		entries      []string
		set, removed string
	}{
		"absent":           {"document: a\n# end\n", []string{"A.*", "B.a b", "C"}, "document: a\n# end\n\n" + key + "  - A.*\n  - \"B.a b\"\n  - C\n", "document: a\n# end\n"},
		"no final newline": {"document: a", nil, "document: a\n\nproperties: []" + propertiesComment + "\n", "document: a\n"},
		"null":             {"properties:\ndocument: a\n", []string{"A.a"}, "properties:\n  - A.a\ndocument: a\n", "document: a\n"},
		"flow style":       {"properties: [A.a, # key\n  \"A. #b\"]\ndocument: a\n", []string{"A.c"}, "properties: # key\n  - A.c\ndocument: a\n", "# key\ndocument: a\n"},
		"comments": {
			"document: a\nproperties:\n# above a\n- A.a # beside a\n- A.b  # beside b\n- A.d\n\n# above the next key\nname: x\n", []string{"A.a", "A.c", "A.d"},
			"document: a\nproperties:\n# above a\n- A.a # beside a\n- A.c\n# beside b\n- A.d\n\n# above the next key\nname: x\n",
			"document: a\n# above a\n# beside a\n# beside b\n\n# above the next key\nname: x\n",
		},
	} {
		for _, encode := range []func(string) string{strings.Clone, func(text string) string { return "\ufeff# c\r\n" + strings.ReplaceAll(text, "\n", "\r\n") }} {
			change, err := SetProperties(writeSettings(t, encode(tc.original)), tc.entries)
			if err != nil || string(change.Content) != encode(tc.set) {
				t.Errorf("%s: SetProperties returned %q, %v; expected %q", name, change.Content, err, encode(tc.set))
			}
			dir := writeSettings(t, encode(tc.set))
			if change, err := SetProperties(dir, tc.entries); err != nil || string(change.Content) != encode(tc.set) {
				t.Errorf("%s: a second SetProperties returned %q, %v", name, change.Content, err)
			}
			if change, err := RemoveProperties(dir); err != nil || string(change.Content) != encode(tc.removed) {
				t.Errorf("%s: RemoveProperties returned %q, %v; expected %q", name, change.Content, err, encode(tc.removed))
			}
		}
	}
}

func TestEditingPropertiesRejectsAnEditThatChangesOtherKeys(t *testing.T) {
	for _, text := range []string{"{document: a}\n", "{document: a, properties: []}\n", "properties: &list [A.a]\noptional: *list\n"} {
		if change, err := SetProperties(writeSettings(t, text), []string{"A.b"}); err == nil || !strings.Contains(err.Error(), "cannot edit properties") {
			t.Errorf("%q: SetProperties returned %q, %v", text, change.Content, err)
		}
	}
}
