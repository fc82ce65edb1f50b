package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

var (
	errNotRepeatable = errors.New("the request's body cannot be read again")
	errBodyChanged   = newMisuseError("the streamed body differs from the first attempt's")
)

// readGracePeriod is how long the end of an attempt waits for a pending Read of the
// caller's stream.
const readGracePeriod = 100 * time.Millisecond

// readerState tracks one of the caller's readers across attempts.
type readerState struct {
	startOffset int64
	isSeekable  bool
	attempt     *Attempt  // the last one that used the reader
	uploads     []*upload // of that attempt
}

// RewindReader must be called on each of the caller's readers before it becomes part
// of Request.Stream. If an earlier attempt has read from reader, it seeks back to the
// offset at which the call first saw it, or fails if that is not possible.
func (s *System) RewindReader(ctx context.Context, reader io.Reader) error {
	a := s.findAttempt(ctx)
	if a == nil {
		return s.newOutsideVerbError("")
	}
	if !reflect.ValueOf(reader).Comparable() {
		return nil // it cannot be a map key; a write's digest still verifies its bytes
	}
	seeker, _ := reader.(io.Seeker)
	// Any enclosing call may rerun this one, so the outermost call keeps the state.
	root := a
	for root.call.outer != nil && !root.call.outer.ended.Load() {
		root = root.call.outer
	}
	c := root.call
	c.mu.Lock()
	state := c.record.readers[reader]
	if state == nil {
		state = &readerState{attempt: a}
		if seeker != nil {
			offset, err := seeker.Seek(0, io.SeekCurrent)
			state.startOffset, state.isSeekable = offset, err == nil
		}
		if c.record.readers == nil {
			c.record.readers = map[io.Reader]*readerState{}
		}
		c.record.readers[reader] = state
		c.mu.Unlock()
		return nil
	}
	previousAttempt, uploads := state.attempt, state.uploads
	state.attempt, state.uploads = a, nil
	c.mu.Unlock()

	if previousAttempt == a {
		return nil // one attempt sends consecutive parts of the reader
	}
	if state.isSeekable && !slices.ContainsFunc(uploads, (*upload).isReading) {
		if _, err := seeker.Seek(state.startOffset, io.SeekStart); err == nil {
			return nil
		}
	}
	if !state.isSeekable && !slices.ContainsFunc(uploads, (*upload).hasStarted) {
		return nil
	}
	return a.call.newError(eventUnexpected, "", errNotRepeatable)
}

// upload is the streamed body of one send. It is copied through a pipe, so that a
// blocked reader cannot keep the request open past its deadline.
type upload struct {
	request   *request
	pipe      *io.PipeReader
	startCopy func()
	startOnce sync.Once // runs startCopy, unless cancelStart is first
	started   atomic.Bool
	done      chan struct{}
	err       atomic.Pointer[error] // of the caller's reader, or errBodyChanged
}

func (r *request) newUpload() *upload {
	pipeReader, pipeWriter := io.Pipe()
	u := &upload{request: r, pipe: pipeReader, done: make(chan struct{})}
	stream := r.stream
	u.startCopy = func() {
		u.started.Store(true)
		go u.copyStream(pipeWriter, stream)
	}
	context.AfterFunc(r.ctx, func() { _ = pipeReader.Close() })
	a := r.attempt
	a.closeAtEnd(closerFunc(u.stopCopy))

	a.call.mu.Lock()
	defer a.call.mu.Unlock()
	for outer := a; outer != nil; outer = outer.call.outer {
		for _, state := range outer.call.record.readers {
			if state.attempt == a {
				state.uploads = append(state.uploads, u)
			}
		}
	}
	return u
}

func (u *upload) Read(p []byte) (int, error) {
	u.startOnce.Do(u.startCopy)
	return u.pipe.Read(p)
}

func (u *upload) Close() error { return u.pipe.Close() }

func (u *upload) copyStream(w *io.PipeWriter, stream io.Reader) {
	defer close(u.done)
	if r := u.request; r.write != nil && r.attempt.call.verb == VerbKeyed {
		stream = newVerifyingReader(r, stream)
	}
	_, err := io.Copy(w, readerOnly{stream})
	if err != nil && !errors.Is(err, io.ErrClosedPipe) {
		u.err.Store(new(fmt.Errorf("reading the request's body: %w", err)))
	}
	_ = w.CloseWithError(err)
}

// readerOnly hides a reader's WriteTo method from io.Copy.
type readerOnly struct{ io.Reader }

func (u *upload) stopCopy() {
	_ = u.pipe.Close()
	if !u.cancelStart() && u.isReading() {
		select {
		case <-u.done:
		case <-time.After(readGracePeriod):
		}
	}
}

// cancelStart reports whether u has not read the caller's stream, and then ensures that it
// never will: HTTP/2 may read a body after its round trip has failed, which would take
// bytes from the next send. u may be nil.
func (u *upload) cancelStart() bool {
	if u != nil {
		u.startOnce.Do(func() { _ = u.pipe.Close() })
	}
	return !u.hasStarted()
}

func (u *upload) hasStarted() bool { return u != nil && u.started.Load() }

func (u *upload) isReading() bool {
	select {
	case <-u.done:
		return false
	default:
		return u.hasStarted()
	}
}

func (u *upload) getError() error {
	if u != nil {
		if err := u.err.Load(); err != nil {
			return *err
		}
	}
	return nil
}

// streamDigest identifies the bytes of a streamed body that have been sent so far.
type streamDigest struct {
	length     int64
	sum        [sha256.Size]byte
	isComplete bool
}

// verifyingReader reads a keyed write's stream, and fails before its end if it
// differs from what an earlier send transmitted.
type verifyingReader struct {
	stream           io.Reader
	request          *request
	hash             hash.Hash
	expected, actual streamDigest
}

func newVerifyingReader(r *request, stream io.Reader) *verifyingReader {
	r.attempt.call.mu.Lock()
	defer r.attempt.call.mu.Unlock()
	return &verifyingReader{stream: stream, request: r, hash: sha256.New(), expected: r.write.streamDigest}
}

func (v *verifyingReader) Read(p []byte) (int, error) {
	remaining := v.expected.length - v.actual.length
	if remaining > 0 && int64(len(p)) > remaining {
		p = p[:remaining]
	}
	n, err := v.stream.Read(p)
	v.hash.Write(p[:n])
	v.hash.Sum(v.actual.sum[:0])
	v.actual.length += int64(n)
	v.actual.isComplete = err == io.EOF

	switch excess := v.actual.length - v.expected.length; {
	case excess < 0 && v.actual.isComplete, excess > 0 && v.expected.isComplete, excess == 0 && remaining > 0 && v.actual.sum != v.expected.sum:
		return 0, errBodyChanged
	case excess >= 0:
		r := v.request
		r.attempt.call.mu.Lock()
		if recorded := &r.write.streamDigest; !recorded.isComplete && v.actual.length >= recorded.length {
			*recorded = v.actual
		}
		r.attempt.call.mu.Unlock()
	}
	return n, err
}
