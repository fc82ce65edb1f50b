package diff

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// revision reads files from a git revision by their paths in the work tree.
type revision struct {
	tree   string
	dir    string // an absolute directory in the work tree
	prefix string // dir relative to the repository root

	git    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
}

// openRevision opens the revision name of the repository that contains dir.
func openRevision(ctx context.Context, dir, name string) (*revision, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	newGitCommand := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir = dir
		return cmd
	}
	out, err := newGitCommand("rev-parse", "--show-prefix", "--verify", "--quiet", "--end-of-options", name+"^{tree}").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if stderr := strings.TrimSpace(string(exit.Stderr)); stderr != "" {
			return nil, errors.New(stderr)
		}
		return nil, errors.New("git cannot resolve the revision")
	} else if err != nil {
		return nil, err
	}
	r := &revision{dir: dir, git: newGitCommand("cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks")}
	r.prefix, r.tree, _ = strings.Cut(strings.TrimSuffix(string(out), "\n"), "\n")
	if r.stdin, err = r.git.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := r.git.StdoutPipe()
	if err != nil {
		return nil, err
	}
	r.stdout = bufio.NewReader(stdout)
	return r, r.git.Start()
}

func (r *revision) closeProcess() {
	r.stdin.Close()
	_ = r.git.Wait() // any failure was already returned by a read
}

// openFile opens the revision's version of the file at the work tree path name.
func (r *revision) openFile(name string) (io.ReadCloser, error) {
	f, err := r.readBlob(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return f, nil
}

func (r *revision) readBlob(name string) (io.ReadCloser, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	relative, err := filepath.Rel(r.dir, absolute)
	inTree := path.Join(r.prefix, filepath.ToSlash(relative))
	if err != nil || !fs.ValidPath(inTree) || inTree == "." || strings.ContainsAny(inTree, "\n\r\x00") {
		return nil, fs.ErrNotExist
	}
	if _, err := fmt.Fprintf(r.stdin, "%s:%s\n", r.tree, inTree); err != nil {
		return nil, err
	}
	header, err := r.stdout.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("git cat-file stopped: %w", err)
	}
	if strings.HasSuffix(header, " missing\n") {
		return nil, fs.ErrNotExist
	}
	kind, digits, _ := strings.Cut(strings.TrimSpace(header), " ")
	size, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return nil, fs.ErrNotExist // a submodule
	}
	f := blob{&io.LimitedReader{R: r.stdout, N: size}}
	if kind != "blob" { // a directory, or a symbolic link that is dangling or leaves the repository
		f.Close()
		return nil, fs.ErrNotExist
	}
	return f, nil
}

// blob is the content of one git cat-file response.
type blob struct{ *io.LimitedReader }

// Close discards the rest of the response.
func (b blob) Close() error {
	_, err := io.CopyN(io.Discard, b.R, b.N+int64(len("\n")))
	return err
}
