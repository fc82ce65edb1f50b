package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// pinningMutations switch route pinning off: a write fails over whatever its outcome, and
// the next route treats it as new. Each maps a file of package durable to a replacement in it.
var pinningMutations = map[string][2]string{
	"route.go": {`return r.Outcome == fault.NotApplied && r.System == "" && `, `return `},
	"task.go":  {"t.computeRetryAfter(&r, err)", "r.Outcome, r.Sent = fault.NotApplied, store.Sent{}"},
}

// runWithoutPinning builds this program with pinningMutations as an overlay, so that the
// library needs no switch. It returns an error unless that program finds a violation.
func runWithoutPinning(ctx context.Context, directory string) error {
	const durablePackage = "github.com/outguard-dev/outguard/durable"
	output, err := exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}", durablePackage).Output()
	if err != nil {
		return fmt.Errorf("locating package durable: %w", err)
	}
	overlay := map[string]string{}
	for name, mutation := range pinningMutations {
		path := filepath.Join(strings.TrimSpace(string(output)), name)
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if bytes.Count(source, []byte(mutation[0])) != 1 {
			return fmt.Errorf("%s must contain %q once; update pinningMutations", path, mutation[0])
		}
		overlay[path] = filepath.Join(directory, name)
		if err := os.WriteFile(overlay[path], bytes.Replace(source, []byte(mutation[0]), []byte(mutation[1]), 1), 0o600); err != nil {
			return err
		}
	}
	data, _ := json.Marshal(map[string]map[string]string{"Replace": overlay}) // strings always encode
	overlayPath, executable := filepath.Join(directory, "overlay.json"), filepath.Join(directory, "ordersoak")
	if err := os.WriteFile(overlayPath, data, 0o600); err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, "go", "build", "-overlay", overlayPath, "-o", executable, durablePackage+"/internal/ordersoak").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	cmd := exec.CommandContext(ctx, executable, append(os.Args[1:], "-without-pinning=false")...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != exitViolation {
		return errors.Join(errors.New("without route pinning, the soak found no violation"), err)
	}
	fmt.Println("without route pinning the soak fails, as it must")
	return nil
}
