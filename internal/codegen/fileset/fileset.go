// Package fileset applies a set of file changes as a unit: all of them or none.
package fileset

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Change is the new state of one file.
type Change struct {
	Path    string
	Content []byte
	Remove  bool
}

// ApplyChanges applies every change, or rolls all of them back if one fails. Calling
// undo restores the files' previous content, which also discards any later edit.
func ApplyChanges(changes []Change) (undo func() error, err error) {
	var log undoLog
	defer func() {
		if err != nil {
			err = errors.Join(err, log.rollBack())
		}
	}()
	// Stage every change first, so that the likely failures, a full disk or a
	// read-only directory, occur before any file is modified.
	commits := make([]func() error, len(changes))
	for i, c := range changes {
		if commits[i], err = log.stageChange(c); err != nil {
			return nil, err
		}
	}
	for _, commit := range commits {
		if err := commit(); err != nil {
			return nil, err
		}
	}
	return log.rollBack, nil
}

// undoLog is the list of steps that revert the changes made so far.
type undoLog []func() error

func (log *undoLog) rollBack() error {
	var errs []error
	for _, step := range slices.Backward(*log) {
		if err := step(); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	*log = nil
	return errors.Join(errs...)
}

func (log *undoLog) stageChange(c Change) (commit func() error, err error) {
	path := c.Path
	if target, err := filepath.EvalSymlinks(path); err == nil && !c.Remove {
		path = target
	}
	restore, mode := func() error { return os.Remove(path) }, fs.FileMode(0o666)
	if info, err := os.Stat(path); err == nil {
		old, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		mode = info.Mode().Perm()
		restore = func() error { return os.WriteFile(path, old, mode) }
	}

	applyChange := func() error { return os.Remove(path) }
	if !c.Remove {
		if err := log.mkdirAll(filepath.Dir(path)); err != nil {
			return nil, err
		}
		// The go command ignores a name that starts with a dot.
		temp := filepath.Join(filepath.Dir(path), ".outguard-"+rand.Text())
		*log = append(*log, func() error { return os.Remove(temp) })
		if err := os.WriteFile(temp, c.Content, mode); err != nil {
			return nil, err
		}
		applyChange = func() error { return os.Rename(temp, path) }
	}
	return func() error {
		if err := applyChange(); err != nil {
			return err
		}
		*log = append(*log, restore)
		return nil
	}, nil
}

func (log *undoLog) mkdirAll(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := log.mkdirAll(parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	*log = append(*log, func() error { return os.Remove(dir) })
	return nil
}
