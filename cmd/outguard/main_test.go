package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"golang.org/x/mod/modfile"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"outguard": main, "curl": runCurl}) }

func TestScripts(t *testing.T) { runScripts(t, "testdata/script") }

func runScripts(t *testing.T, dir string) {
	t.Parallel()
	caches, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	buildCache, moduleCache, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"replace": replaceInFile, "wait_for_server": waitForServer},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "GOCACHE="+buildCache, "GOMODCACHE="+moduleCache, "CHECKOUT="+checkout,
				"GOPROXY=off", "GOSUMDB=off", "GOFLAGS=-buildvcs=false", "GOTOOLCHAIN=local")
			return os.CopyFS(filepath.Join(env.WorkDir, "documents"), os.DirFS("testdata/documents"))
		},
	})
}

// replaceInFile implements `replace FILE OLD NEW`. In OLD and NEW, \n is a newline and \t a tab.
func replaceInFile(ts *testscript.TestScript, _ bool, args []string) {
	unescape := strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace
	old, edited := unescape(args[1]), unescape(args[2])
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not contain %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, old, edited, 1)), 0o600))
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for commands := []*cobra.Command{newRootCommand()}; len(commands) > 0; commands = commands[1:] {
		cmd := commands[0]
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("the help of %s has no example", cmd.CommandPath())
		}
		commands = append(commands, cmd.Commands()...)
	}
}

func TestProgressShowsOnlyLongWork(t *testing.T) {
	for duration, expected := range map[time.Duration]string{
		900 * time.Millisecond:  "",
		2500 * time.Millisecond: "\rreading... 1s\rreading... 2s\r             \r",
	} {
		synctest.Test(t, func(t *testing.T) {
			var actual strings.Builder
			done := showProgress(&actual, "reading")
			time.Sleep(duration)
			if done(); actual.String() != expected {
				t.Errorf("after %v: output %q, expected %q", duration, &actual, expected)
			}
		})
	}
}

// The go command cannot install a module that has a replace or an exclude directive.
func TestModuleCanBeInstalled(t *testing.T) {
	data, err := os.ReadFile("../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	file, err := modfile.Parse("go.mod", data, nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(file.Replace)+len(file.Exclude) > 0 {
		t.Error("go.mod has a replace or an exclude directive")
	}
}
