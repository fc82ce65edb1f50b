package files

import (
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/outguard-dev/outguard/internal/vet/rules"
)

// checkGit reports nothing outside a repository or if git is not installed.
func (f *findingList) checkGit(adapterDir, clientDir string, inputs []string) {
	var absolutePaths []string
	for _, input := range inputs {
		if abs, err := filepath.Abs(input); err == nil {
			absolutePaths = append(absolutePaths, abs)
		}
	}
	// check-ignore omits tracked files, even if they match an ignore pattern.
	for _, ignored := range listGitPaths(adapterDir, strings.Join(absolutePaths, "\x00"), "check-ignore", "-z", "--stdin") {
		f.addFinding(rules.CommittedDocument, ignored, "git ignores this file, so a fresh clone cannot generate the client",
			"remove it from .gitignore and commit it")
	}
	if tracked := listGitPaths(clientDir, "", "ls-files", "-z", "--", "*.go"); len(tracked) > 0 {
		f.addFinding(rules.CommittedDocument, filepath.Join(clientDir, tracked[0]), "git tracks the generated client",
			"run `git rm -r --cached` on its directory, and add the directory to .gitignore")
	}
}

// listGitPaths runs git with args in dir, and returns the NUL-separated paths that it prints.
func listGitPaths(dir, stdin string, args ...string) []string {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
	out, _ := cmd.Output() // check-ignore exits with status 1 if no path is ignored
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
