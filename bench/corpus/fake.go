package main

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
)

var loopbackURL = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// checkFake calls every operation of a running outguard mock.
func (s *session) checkFake(tools *toolchain, ops []operation) error {
	cmd := exec.Command(tools.getOutguardPath(), "mock", s.path, "--quiet", "--listen", "127.0.0.1:0")
	stdout, err := cmd.StdoutPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		return err
	}
	defer func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // Wait returns an error for the kill signal
	}()
	startupLine, _ := bufio.NewReader(stdout).ReadString('\n')
	baseURL := loopbackURL.FindString(startupLine)
	if baseURL == "" {
		return fmt.Errorf("outguard mock did not start: its first output line is %q", startupLine)
	}
	// Deletions come last, because the fake returns 404 for a read of a deleted resource.
	var deletions, others []operation
	for _, op := range ops {
		if op.Method == http.MethodDelete {
			deletions = append(deletions, op)
		} else {
			others = append(others, op)
		}
	}
	for _, op := range slices.Concat(others, deletions) {
		args := op.buildArguments(false)
		var result checkResult
		switch callResult := s.callMethod(baseURL, args.buildCall(op)); {
		case callResult.Err == "":
		case slices.ContainsFunc(ops, op.hasSameRoute):
			result = newVendorError("several operations have the same method and path", callResult.Err)
		case callResult.Status == 0:
			result = newDefect("the client cannot decode the fake's response", callResult.Err)
		case args.result.category != passed:
			result = newUncheckedResult("the fake rejects a sample that the validator rejects too", args.result.reason+": "+args.result.detail)
		default:
			result = newDefect("the fake rejects a valid request", callResult.Err+": "+callResult.ErrorBody)
		}
		s.row.addResult(stageFake, op.String(), result)
	}
	return nil
}

// hasSameRoute reports whether other is a different operation with the same method, path and query as op.
func (op operation) hasSameRoute(other operation) bool {
	formatRoute := func(op operation) string {
		return op.Method + pathVariable.ReplaceAllString(op.Path, "{}") + "?" + op.FixedQuery
	}
	return op.Operation != other.Operation && formatRoute(op) == formatRoute(other)
}
