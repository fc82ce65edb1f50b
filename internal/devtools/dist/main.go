// Command dist builds the release archives and their checksums. The same tree,
// version and Go toolchain always produce the same bytes.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// commandPackages are the packages of the binaries in each archive.
var commandPackages = []string{"./cmd/outguard", "./durable/cmd/outguard-jobs"}

func main() {
	version := flag.String("version", "", "the version, such as v1.2.0 (default from git)")
	targets := flag.String("targets", "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64", "the GOOS/GOARCH pairs to build for")
	outputDirectory := flag.String("out", "dist", "the output directory for the archives")
	flag.Parse()
	log.SetFlags(0)
	if err := writeRelease(context.Background(), *version, strings.Fields(*targets), *outputDirectory); err != nil {
		log.Fatal(err)
	}
}

func writeRelease(ctx context.Context, version string, targets []string, outputDirectory string) error {
	var err error
	if version == "" {
		if version, err = readVersionFromGit(ctx); err != nil {
			return fmt.Errorf("%w\nthe version cannot be read from git; specify it, as in `make dist VERSION=v1.2.0`", err)
		}
	}
	if semver.Canonical(version) != version {
		return fmt.Errorf("%q is not a canonical module version, such as v1.2.0", version)
	}
	shared, err := collectSharedFiles(ctx, ".")
	if err := errors.Join(err, os.MkdirAll(outputDirectory, 0o777)); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, target := range targets {
		name, archive, err := buildArchive(ctx, version, target, shared)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(outputDirectory, name), archive, 0o666); err != nil {
			return err
		}
		fmt.Println(filepath.Join(outputDirectory, name))
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return os.WriteFile(filepath.Join(outputDirectory, "SHA256SUMS"), sums.Bytes(), 0o666)
}

// buildArchive returns the archive for a target such as linux/amd64.
func buildArchive(ctx context.Context, version, target string, shared contents) (name string, archive []byte, err error) {
	goos, goarch, _ := strings.Cut(target, "/")
	dir, err := os.MkdirTemp("", "outguard-dist")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(dir)
	binarySuffix, extension, pack := "", ".tar.gz", contents.packTarGz
	if goos == "windows" {
		binarySuffix, extension, pack = ".exe", ".zip", contents.packZip
	}
	env := []string{"GOOS=" + goos, "GOARCH=" + goarch, "GOAMD64=v1", "GOARM64=v8.0", "CGO_ENABLED=0", "GOFLAGS=-mod=readonly", "GOWORK=off"}
	files := maps.Clone(shared)
	for _, pkg := range commandPackages {
		binary := filepath.Base(pkg) + binarySuffix
		if _, err := runCommand(ctx, ".", env, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -X main.version="+version, "-o", filepath.Join(dir, binary), pkg); err != nil {
			return "", nil, err
		}
		if err := files.addFile(binary, filepath.Join(dir, binary)); err != nil {
			return "", nil, err
		}
	}
	if err := files.addLicenses(ctx, env); err != nil {
		return "", nil, err
	}
	rootDirectory := strings.Join([]string{"outguard", version, goos, goarch}, "_")
	archive, err = pack(files, rootDirectory)
	return rootDirectory + extension, archive, err
}

// readVersionFromGit returns the tag of HEAD or, if it has none, a pseudo-version.
func readVersionFromGit(ctx context.Context) (string, error) {
	commit, err := runCommand(ctx, ".", nil, "git", "log", "-1", "--no-show-signature", "--format=%ct %H")
	if err != nil {
		return "", err
	}
	version, err := runCommand(ctx, ".", nil, "git", "describe", "--tags", "--exact-match", "--match=v[0-9]*")
	if err != nil {
		seconds, hash, _ := strings.Cut(commit, " ")
		unix, _ := strconv.ParseInt(seconds, 10, 64)
		previousTag, _ := runCommand(ctx, ".", nil, "git", "describe", "--tags", "--abbrev=0", "--match=v[0-9]*")
		version = module.PseudoVersion(semver.Major(previousTag), previousTag, time.Unix(unix, 0), hash[:12])
	}
	changes, err := runCommand(ctx, ".", nil, "git", "status", "--porcelain")
	if changes != "" {
		version += "-dirty"
	}
	return version, err
}

func runCommand(ctx context.Context, dir string, env []string, name string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s%s %s: %w", &stderr, name, args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}
