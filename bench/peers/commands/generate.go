package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/outguard-dev/outguard/bench/internal/measure"
)

// generator returns the command that writes a document's client into the directory out.
type generator func(document, out string) step

var (
	errGenerate = errors.New("generation fails")
	errCompile  = errors.New("compilation fails")
)

type peer struct {
	name     string
	generate generator
}

// compareGenerators compares the cost of generating and compiling each document's client.
func (b *bench) compareGenerators(documentDir string, vendors []string) error {
	printHeaderOnce := sync.OnceFunc(func() { printHeader("Generate and compile", "Document / baseline") })
	documents, skipped := []string{"calls/shop.openapi.yaml"}, []string{}
	for _, vendor := range vendors {
		if paths, _ := filepath.Glob(filepath.Join(documentDir, vendor+"*.*")); documentDir != "" && len(paths) > 0 {
			documents = append(documents, paths[0])
		} else {
			skipped = append(skipped, vendor)
		}
	}
	for _, document := range documents {
		if !b.Rows.MatchString("generate " + filepath.Base(document)) {
			continue
		}
		printHeaderOnce()
		if err := b.compareOnDocument(document); err != nil {
			return fmt.Errorf("%s: %w", document, err)
		}
	}
	if len(skipped) > 0 && b.Rows.MatchString("generate") {
		fmt.Printf("\nSkipped because no document was found: %s. Pass their directory with `make bench DIR=directory`.\n", strings.Join(skipped, ", "))
	}
	return nil
}

func findPeers() ([]peer, error) {
	oapi, _, err := runCommand(".", "go", "tool", "-n", "oapi-codegen")
	if err != nil {
		return nil, err
	}
	ogen, _, err := runCommand(".", "go", "tool", "-n", "ogen")
	return []peer{
		{"oapi-codegen", func(document, out string) step {
			return newCommandStep(".", string(bytes.TrimSpace(oapi)), "-config", "oapi-codegen.yaml", "-o", filepath.Join(out, "client.go"), document)
		}},
		{"ogen", func(document, out string) step {
			return newCommandStep(".", string(bytes.TrimSpace(ogen)), "-config", "ogen.yaml", "-target", out, document)
		}},
	}, err
}

func (b *bench) compareOnDocument(document string) error {
	peers, err := findPeers()
	if err != nil {
		return err
	}
	actual := &measurement{step: b.newBuildStep(document, func(document, out string) step {
		return newCommandStep(".", b.outguardPath, "generate", "--spec", document, "--out", out)
	})}
	measurements, notes, failures := []*measurement{actual}, make([]string, len(peers)), make([]error, len(peers))
	baselines := make([]*measurement, len(peers))
	for i, p := range peers {
		baselines[i], notes[i], failures[i] = b.runFirstRound(p, document)
		if failures[i] == nil {
			measurements = append(measurements, baselines[i])
		}
	}
	if err := b.runAlternately(measurements...); err != nil {
		return err
	}
	for i, p := range peers {
		name := filepath.Base(document) + " / " + p.name + notes[i]
		switch err := failures[i]; {
		case err == nil:
			printRow(name, actual, baselines[i])
		case errors.Is(err, errGenerate), errors.Is(err, errCompile):
			reason, _, _ := strings.Cut(err.Error(), ":")
			measure.WriteRow(os.Stdout, name+": "+reason, fmt.Sprint(len(actual.cpu), " / 0"), fmt.Sprintf("%.2f", actual.cpu.GetMedian()),
				fmt.Sprintf("%.0f", actual.peakMiB.GetMedian()), "", "")
		default:
			return err
		}
	}
	return nil
}

// runFirstRound measures a peer's first round. If Go names collide, it retries with a patched document.
func (b *bench) runFirstRound(p peer, document string) (m *measurement, note string, err error) {
	m = &measurement{step: b.newBuildStep(document, p.generate)}
	if err = m.runRound(); errors.Is(err, errCompile) {
		patched := filepath.Join(b.workDir, filepath.Base(document))
		renamedCount, patchErr := renameCollidingSchemas(document, patched, err.Error())
		if patchErr != nil {
			return nil, "", patchErr
		}
		if renamedCount > 0 {
			m, note = &measurement{step: b.newBuildStep(patched, p.generate)}, fmt.Sprintf(", %d names patched", renamedCount)
			err = m.runRound()
		}
	}
	return m, note, err
}

// newBuildStep returns a step that generates a package from scratch and compiles it.
func (b *bench) newBuildStep(document string, generate generator) step {
	out := filepath.Join(b.workDir, "api")
	return func() (cost, error) {
		if err := errors.Join(os.RemoveAll(out), os.Mkdir(out, 0o755)); err != nil {
			return cost{}, err
		}
		generated, err := generate(document, out)()
		if err != nil {
			return cost{}, fmt.Errorf("%w: %w", errGenerate, err)
		}
		compiler, err := b.newCompileStep(out)
		if err != nil {
			return cost{}, err
		}
		compiled, err := compiler()
		if err != nil {
			return cost{}, fmt.Errorf("%w: %w", errCompile, err)
		}
		return generated.addCost(compiled), nil
	}
}

// newCompileStep builds the imports of the package in dir, and returns the compiler command that
// go build would then run. The measurement thus excludes the build cache and the dependencies.
func (b *bench) newCompileStep(dir string) (step, error) {
	listOutput, _, err := runCommand(dir, "go", "list", "-f", `{{join .GoFiles " "}}:{{join .Imports " "}}`)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errCompile, err)
	}
	files, imports, _ := strings.Cut(string(listOutput), ":")
	archives, _, err := runCommand(".", "go", append([]string{"list", "-export", "-f", "packagefile {{.ImportPath}}={{.Export}}"}, strings.Fields(imports)...)...)
	if err != nil {
		return nil, err
	}
	program, _, err := runCommand(".", "go", "tool", "-n", "compile")
	if err != nil {
		return nil, err
	}
	args := []string{"-e", "-p", "api", "-complete", "-c", strconv.Itoa(runtime.GOMAXPROCS(0)), "-importcfg", "importcfg", "-pack", "-o", "api.a"}
	return newCommandStep(dir, string(bytes.TrimSpace(program)), append(args, strings.Fields(files)...)...),
		os.WriteFile(filepath.Join(dir, "importcfg"), archives, 0o644)
}
