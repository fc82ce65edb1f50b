package fileset

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

// readTree returns the content of each file in dir, and "/" for each directory.
func readTree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			files[path] = "/"
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func createFixture(t *testing.T) (dir string, changes []Change) {
	t.Helper()
	dir = t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{"edited": {Data: []byte("old")}, "removed": {Data: []byte("old")}})
	if err != nil {
		t.Fatal(err)
	}
	return dir, []Change{
		{Path: filepath.Join(dir, "edited"), Content: []byte("new")},
		{Path: filepath.Join(dir, "removed"), Remove: true},
		{Path: filepath.Join(dir, "a", "b", "added"), Content: []byte("new")},
	}
}

func TestApplyAndUndo(t *testing.T) {
	dir, changes := createFixture(t)
	before := readTree(t, dir)
	undo, err := ApplyChanges(changes)
	if err != nil {
		t.Fatal(err)
	}
	expected := map[string]string{".": "/", "edited": "new", "a": "/", "a/b": "/", "a/b/added": "new"}
	if actual := readTree(t, dir); !maps.Equal(actual, expected) {
		t.Errorf("after Apply: %v, expected %v", actual, expected)
	}
	if err := undo(); err != nil {
		t.Fatal(err)
	}
	if actual := readTree(t, dir); !maps.Equal(actual, before) {
		t.Errorf("after undo: %v, expected %v", actual, before)
	}
}

func TestFailureChangesNothing(t *testing.T) {
	for name, last := range map[string]Change{
		"while staging":    {Path: "edited/child"},
		"while committing": {Path: "missing", Remove: true},
	} {
		t.Run(name, func(t *testing.T) {
			dir, changes := createFixture(t)
			before := readTree(t, dir)
			last.Path = filepath.Join(dir, last.Path)
			if _, err := ApplyChanges(append(changes, last)); err == nil {
				t.Fatal("ApplyChanges succeeded, expected an error")
			}
			if actual := readTree(t, dir); !maps.Equal(actual, before) {
				t.Errorf("files = %v, expected %v", actual, before)
			}
		})
	}
}
