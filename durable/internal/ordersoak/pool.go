package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
)

// workerPool is the worker processes, which accept connections from one Unix socket.
type workerPool struct {
	listener *os.File
	database string
	bankURLs []string
	workers  [3]*exec.Cmd
}

func startWorkerPool(socketPath, database string, banks []*bank) (*workerPool, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: socketPath})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	pool := &workerPool{database: database}
	for _, b := range banks {
		pool.bankURLs = append(pool.bankURLs, "http://"+b.server.Addr())
	}
	pool.listener, err = listener.File()
	for i := 0; i < len(pool.workers) && err == nil; i++ {
		err = pool.replaceWorker(i)
	}
	return pool, err
}

// replaceWorker kills the worker at index, if there is one, and starts another.
func (pool *workerPool) replaceWorker(index int) error {
	if err := pool.killWorker(index); err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(executable, append([]string{fmt.Sprint("-webhooks=", *withWebhooks)}, pool.bankURLs...)...)
	cmd.Env, cmd.Stderr, cmd.ExtraFiles = append(os.Environ(), envDatabase+"="+pool.database), os.Stderr, []*os.File{pool.listener}
	if _, err := cmd.StdinPipe(); err != nil { // the worker exits when this process does
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	pool.workers[index] = cmd
	return nil
}

func (pool *workerPool) killWorker(index int) error {
	cmd := pool.workers[index]
	if cmd == nil {
		return nil
	}
	pool.workers[index] = nil
	_ = cmd.Process.Kill()
	if _ = cmd.Wait(); cmd.ProcessState.Exited() {
		return fmt.Errorf("a worker exited before it was killed: %v", cmd.ProcessState)
	}
	return nil
}

func (pool *workerPool) killWorkers() {
	for index := range pool.workers {
		_ = pool.killWorker(index) // the run has ended
	}
}
