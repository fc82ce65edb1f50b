package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// The 1× input: a document of 100 resources, each with two operations, and an
// adapter for 3 of them.
const (
	baseResourceCount = 100
	baseAdaptedCount  = 3
)

// project is a document and an adapter of one size.
type project struct {
	outguardPath, dir string
	scale             int
	getAdapterModule  func() (string, error) // returns the directory of a module that contains the adapter
}

// measureScaling runs each command on the 1× input and on the 10× input.
func (b *bench) measureScaling() error {
	printHeaderOnce := sync.OnceFunc(func() { printHeader("Scaling to 10× input", "Command, 10× / 1× input") })
	large, errLarge := b.newProject(10)
	base, err := b.newProject(1)
	if err := cmp.Or(errLarge, err); err != nil {
		return err
	}
	for _, row := range []struct {
		name string
		step func(*project) (cost, error)
	}{
		{"generate, 2,000 / 200 operations", (*project).measureGenerate},
		{"add, 2,000 / 200 operations", (*project).measureAdd},
		{"inspect, 2,000 / 200 operations", (*project).measureInspect},
		{"diff, 2,000 / 200 operations, all changed", (*project).measureDiff},
		{"mock, 2,000 / 200 operations, each called", (*project).measureMock},
		{"vet, 60 / 6 methods", (*project).measureVet},
		{"drill, 60 / 6 methods", (*project).measureDrill},
	} {
		if !b.Rows.MatchString(row.name) {
			continue
		}
		printHeaderOnce()
		largeMeasurement, baseMeasurement := &measurement{step: func() (cost, error) { return row.step(large) }}, &measurement{step: func() (cost, error) { return row.step(base) }}
		if err := b.runAlternately(largeMeasurement, baseMeasurement); err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		printRow(row.name, largeMeasurement, baseMeasurement)
	}
	return nil
}

func (b *bench) newProject(scale int) (*project, error) {
	p := &project{outguardPath: b.outguardPath, dir: filepath.Join(b.workDir, fmt.Sprint("x", scale)), scale: scale}
	p.getAdapterModule = sync.OnceValues(p.newAdapter)
	return p, errors.Join(os.Mkdir(p.dir, 0o755),
		os.WriteFile(filepath.Join(p.dir, "v1.yaml"), buildDocument(scale*baseResourceCount, ""), 0o644),
		os.WriteFile(filepath.Join(p.dir, "v2.yaml"), buildDocument(scale*baseResourceCount, ", memo: {type: string}"), 0o644))
}

func (p *project) measureGenerate() (cost, error) {
	if err := os.RemoveAll(filepath.Join(p.dir, "api")); err != nil {
		return cost{}, err
	}
	return newCommandStep(p.dir, p.outguardPath, "generate", "--spec", "v1.yaml", "--out", "api")()
}

func (p *project) measureInspect() (cost, error) {
	return newCommandStep(p.dir, p.outguardPath, "inspect", "v1.yaml")()
}

func (p *project) measureDiff() (cost, error) {
	return newCommandStep(p.dir, p.outguardPath, "diff", "v1.yaml", "v2.yaml")()
}

func (p *project) measureAdd() (cost, error) { return p.addAdapter(filepath.Join(p.dir, "whole")) }

// addAdapter creates an empty module, and adds an adapter to it.
func (p *project) addAdapter(module string, flags ...string) (cost, error) {
	if err := errors.Join(os.RemoveAll(module), os.Mkdir(module, 0o755)); err != nil {
		return cost{}, err
	}
	if _, _, err := runCommand(module, "go", "mod", "init", "example.com/shop"); err != nil {
		return cost{}, err
	}
	return newCommandStep(module, p.outguardPath, append([]string{"add", "bank", "../v1.yaml"}, flags...)...)()
}

// newAdapter also builds the drill and runs vet once, so that their dependencies are in the build cache.
func (p *project) newAdapter() (string, error) {
	var operations []string
	for i := range p.scale * baseAdaptedCount {
		operations = append(operations, fmt.Sprintf("createItem%d,getItem%[1]d", i))
	}
	module := filepath.Join(p.dir, "some")
	if _, err := p.addAdapter(module, "--operations", strings.Join(operations, ",")); err != nil {
		return "", err
	}
	if _, _, err := runCommand(module, "go", "test", "-c", "-o", "drill.test", "./internal/adapter/bank"); err != nil {
		return "", err
	}
	_, _, err := runCommand(module, p.outguardPath, "vet")
	return module, err
}

func (p *project) measureVet() (cost, error) {
	module, err := p.getAdapterModule()
	if err != nil {
		return cost{}, err
	}
	return newCommandStep(module, p.outguardPath, "vet", "./...")()
}

func (p *project) measureDrill() (cost, error) {
	module, err := p.getAdapterModule()
	if err != nil {
		return cost{}, err
	}
	return newCommandStep(filepath.Join(module, "internal/adapter/bank"), filepath.Join(module, "drill.test"), "-test.run=Drill")()
}

// measureMock measures outguard mock from process start to exit.
func (p *project) measureMock() (cost, error) {
	cmd := exec.Command(p.outguardPath, "mock", "v1.yaml", "--quiet", "--listen", "127.0.0.1:0")
	cmd.Dir, cmd.Stderr = p.dir, os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return cost{}, err
	}
	startupLine, err := bufio.NewReader(stdout).ReadString('\n')
	_, url, _ := strings.Cut(strings.TrimSpace(startupLine), " at ")
	for i := 0; err == nil && i < p.scale*baseResourceCount; i++ {
		itemsURL := fmt.Sprint(url, "/items", i)
		err = errors.Join(sendRequest(http.MethodPost, itemsURL, `{"amount":1999,"currency":"EUR"}`), sendRequest(http.MethodGet, itemsURL+"/1", ""))
	}
	_ = cmd.Process.Kill() // the process may have exited already
	_ = cmd.Wait()         // Wait returns an error for the kill signal
	return getProcessCost(cmd.ProcessState), err
}

func sendRequest(method, url, body string) error {
	req, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Idempotency-Key", url)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	responseBody, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s: %s", method, url, resp.Status, responseBody)
	}
	return err
}
