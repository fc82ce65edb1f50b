package main

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestArchiveContainsCompleteModule(t *testing.T) {
	files, err := collectSharedFiles(t.Context(), "../../..")
	if err != nil {
		t.Fatal(err)
	}
	archive, err := files.packZip("top")
	if err != nil {
		t.Fatal(err)
	}
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, reader); err != nil {
		t.Fatal(err)
	}
	for _, goos := range []string{"linux", "darwin", "windows"} {
		args := append([]string{"list", "-deps", ".", "./guardtest"}, commandPackages...)
		if _, err := runCommand(t.Context(), filepath.Join(dir, "top", "source"), []string{"GOOS=" + goos, "GOWORK=off"}, "go", args...); err != nil {
			t.Errorf("%s: %v", goos, err)
		}
	}
}

func TestOnlyBinariesAreExecutable(t *testing.T) {
	for name, expected := range map[string]os.FileMode{"outguard": 0o755, "outguard-jobs": 0o755, "outguard-jobs.exe": 0o755, "LICENSE": 0o644} {
		if actual := getFileMode(name); actual != expected {
			t.Errorf("the mode of %s is %v, expected %v", name, actual, expected)
		}
	}
}

func TestArchivesAreReproducible(t *testing.T) {
	files := contents{"outguard": []byte("binary"), "LICENSE": []byte("terms"), "docs/a.md": nil, "docs/b.md": nil}
	for name, pack := range map[string]func(string) ([]byte, error){"tar": files.packTarGz, "zip": files.packZip} {
		first, _ := pack("top")
		for range 10 {
			if again, err := pack("top"); err != nil || !bytes.Equal(first, again) {
				t.Fatalf("%s: the bytes differ: %v", name, err)
			}
		}
	}
}
