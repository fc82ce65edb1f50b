// Package server runs a real server on loopback for the duration of a test.
package server

import (
	"bytes"
	"context"
	"net"
	"os/exec"
	"testing"
	"time"
)

const timeout = time.Minute

// FindFreeAddress returns a loopback address on which nothing listens.
func FindFreeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// StartProcess runs program until the test ends, and waits until it listens on address.
// The end of its output is logged if the test fails.
func StartProcess(t *testing.T, address, program string, args ...string) {
	t.Helper()
	var output bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; run .ci/install-interop", err)
	}
	running, markExited := context.WithCancel(context.Background())
	go func() {
		_ = cmd.Wait() // the end of the test's context kills it
		markExited()
	}()
	t.Cleanup(func() {
		<-running.Done()
		if t.Failed() {
			t.Logf("the output of %s ends with:\n%s", program, output.Bytes()[max(0, output.Len()-2000):])
		}
	})
	WaitUntil(t, program+" listens on "+address, func() bool {
		if running.Err() != nil {
			t.Fatalf("%s exited", program)
		}
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// WaitUntil polls isTrue, and fails the test if it stays false. condition describes it.
func WaitUntil(t *testing.T, condition string, isTrue func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeout); !isTrue(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out after %v waiting until %s", timeout, condition)
		}
	}
}
