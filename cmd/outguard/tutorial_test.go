package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// codeBlockPattern matches a fenced code block, and the file name that ends the preceding sentence.
var codeBlockPattern = regexp.MustCompile("(?s)(?:`([\\w./]+)`:\n\n)?```(\\w+)\n(.*?)```\n")

// TestTutorial runs the tutorial's steps and expects the output that the tutorial
// shows. It skips only the sh block, which installs outguard.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	addr := listener.Addr().String()
	listener.Close()

	var script, files strings.Builder
	for i, m := range codeBlockPattern.FindAllStringSubmatch(strings.ReplaceAll(string(page), "127.0.0.1:4010", addr), -1) {
		switch file, language, text := m[1], m[2], m[3]; {
		case language == "sh":
		case language == "console":
			script.WriteString(convertSession(text, addr))
		case file == "":
			t.Fatalf("no file is named for this block:\n%s", text)
		case language == "diff":
			fmt.Fprintln(&script, "replace", file, extractDiffSide(text, '+'), extractDiffSide(text, '-'))
		default:
			fmt.Fprintf(&script, "cp $WORK/%d %s\n", i, file)
			fmt.Fprintf(&files, "-- %d --\n%s", i, text)
		}
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "tutorial.txtar"), []byte(script.String()+files.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	runScripts(t, dir)
}

// convertSession converts a shell session to a test script. Each line of output must
// match in full, except that "..." matches any text.
func convertSession(session, addr string) string {
	var b strings.Builder
	for _, step := range strings.Split("\n"+strings.TrimSpace(session), "\n$ ")[1:] {
		command, output, _ := strings.Cut(step, "\n")
		switch name, args, _ := strings.Cut(command, " "); {
		case name == "cd", name == "mkdir":
			fmt.Fprintln(&b, strings.Replace(command, "mkdir -p", "mkdir", 1)) // the script's mkdir creates parents
		case name == "export":
			fmt.Fprintln(&b, "env", args)
		case name == "kill":
			fmt.Fprintln(&b, "kill -INT\nwait")
		case strings.HasSuffix(command, "&"):
			fmt.Fprintf(&b, "exec %s\nwait_for_server %s\n", command, addr)
		case strings.Contains(output, "FAIL"):
			fmt.Fprintln(&b, "! exec", command)
		default:
			fmt.Fprintln(&b, "exec", command)
		}
		for line := range strings.Lines(output) {
			pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(line), " ")), " ", `\s+`)
			fmt.Fprintln(&b, "stdout", quoteArgument(`^\s*`+strings.ReplaceAll(pattern, `\.\.\.`, ".*")+"$"))
		}
	}
	return b.String()
}

// extractDiffSide returns diff without the lines that start with mark, as an argument of replace.
func extractDiffSide(diff string, mark byte) string {
	var b strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] != mark {
			b.WriteString(line[1:])
		}
	}
	return quoteArgument(strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(b.String()))
}

func quoteArgument(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// waitForServer implements `wait_for_server ADDRESS`, which waits up to 30s for a listener.
func waitForServer(ts *testscript.TestScript, _ bool, args []string) {
	for range 600 {
		if conn, err := net.Dial("tcp", args[0]); err == nil {
			conn.Close()
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	ts.Fatalf("nothing listens at %s", args[0])
}

// runCurl implements `curl URL`, so that the tests need only Go.
func runCurl() {
	resp, err := http.Get(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	_, _ = io.Copy(os.Stdout, resp.Body)
}
