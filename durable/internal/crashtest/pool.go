package main

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// submitStatus is the progress or result of a Submit. A worker prints it before the reference.
type submitStatus string

const (
	submitting submitStatus = "submitting"
	succeeded  submitStatus = "succeeded"
	rejected   submitStatus = "rejected"
	pending    submitStatus = "pending"
)

// workerPool holds the worker processes and the results that they have reported.
type workerPool struct {
	database      string
	bank          *bank
	webhooks      *webhookSource
	running       []*process
	startedCount  int
	handlerStarts chan *process // unbuffered; receives a worker that has entered HandleEvent

	mu       sync.Mutex
	reported map[string]submitStatus
}

type process struct {
	id           string
	cmd          *exec.Cmd
	stdin        io.Writer
	inFlight     map[string]bool // references with no result yet; guarded by workerPool.mu
	outputClosed chan struct{}   // closed when its output has ended

	activeHandlerCount int // calls of HandleEvent that have not returned
}

func (pool *workerPool) startWorkers(n int) error {
	for range n {
		if err := pool.spawnWorker(nil); err != nil {
			return err
		}
	}
	return nil
}

// spawnWorker starts a worker, which first resubmits retryReferences, as a client
// that received no response would.
func (pool *workerPool) spawnWorker(retryReferences []string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	pool.startedCount++
	p := &process{id: strconv.Itoa(pool.startedCount), inFlight: map[string]bool{}, outputClosed: make(chan struct{})}
	p.cmd = exec.Command(executable, append([]string{fmt.Sprint("-defaults=", *defaults)}, retryReferences...)...)
	p.cmd.Env = append(os.Environ(), envWorker+"="+p.id, envDatabase+"="+pool.database, envBank+"=http://"+pool.bank.server.Addr())
	p.cmd.Stderr, p.cmd.ExtraFiles = os.Stderr, []*os.File{pool.webhooks.listener}
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return err
	}
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := p.cmd.Start(); err != nil {
		return err
	}
	pool.running = append(pool.running, p)
	go pool.readOutput(p, stdout)
	return nil
}

func (pool *workerPool) readOutput(p *process, stdout io.Reader) {
	defer close(p.outputClosed)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		status, reference, _ := strings.Cut(lines.Text(), " ")
		pool.mu.Lock()
		switch status {
		case handlerStarted:
			p.activeHandlerCount++
			select {
			case pool.handlerStarts <- p:
			default:
			}
		case handlerEnded:
			p.activeHandlerCount--
		case string(submitting):
			p.inFlight[reference] = true
		default:
			delete(p.inFlight, reference)
			pool.reported[reference] = submitStatus(status)
		}
		pool.mu.Unlock()
	}
}

// selectWorker returns the index of a random worker or, one time in three, of the next that enters HandleEvent.
func (pool *workerPool) selectWorker() int {
	if rand.N(3) == 0 {
		select {
		case p := <-pool.handlerStarts:
			return slices.Index(pool.running, p)
		case <-time.After(500 * time.Millisecond):
		}
	}
	return rand.N(len(pool.running))
}

// replaceRandomWorker kills a worker and starts another. Half of the time, the new one resubmits the submissions in flight.
func (pool *workerPool) replaceRandomWorker() (*process, error) {
	i := pool.selectWorker()
	p := pool.running[i]
	pool.running = slices.Delete(pool.running, i, i+1)
	if p.killAndWait(); p.cmd.ProcessState.Exited() {
		return nil, fmt.Errorf("worker %s exited before it was killed: %v", p.id, p.cmd.ProcessState)
	}
	if rand.N(2) == 0 {
		return p, pool.spawnWorker(nil)
	}
	return p, pool.spawnWorker(slices.Collect(maps.Keys(p.inFlight)))
}

func (p *process) killAndWait() {
	_ = p.cmd.Process.Kill()
	<-p.outputClosed
	_ = p.cmd.Wait() // it reports the signal
}

func (pool *workerPool) stopSubmissions() {
	for _, p := range pool.running {
		_, _ = fmt.Fprintln(p.stdin) // an error means that the worker has exited
	}
}

func (pool *workerPool) hasSubmissionsInFlight() bool {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	return slices.ContainsFunc(pool.running, func(p *process) bool { return len(p.inFlight) > 0 })
}

func (pool *workerPool) killWorkers() {
	for _, p := range pool.running {
		p.killAndWait()
	}
	pool.running = nil
}
