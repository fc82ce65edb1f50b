// Package soak sends many concurrent writes to a loopback provider that injects a fault
// into 30% of them, and compares each call's reported outcome with the provider's ledger.
package soak

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// systemCount is the number of systems per protocol. Few callers share each system,
	// so that a broken HTTP/2 connection fails only a few calls.
	systemCount = 8
	// callerCount is the number of goroutines that share a system.
	callerCount = 8
	// sampleCount is the number of times that heap and goroutines are measured under load.
	sampleCount = 10
)

// Config describes a run.
type Config struct {
	Calls int
	// Seed determines each call's parameters and faults, but not how calls interleave.
	Seed uint64
	// Timeout is the attempt timeout, and also how long the provider hangs.
	Timeout time.Duration
	// HeapTimeout is how long the heap may take, after the last call, to return to its
	// initial size. Zero disables the heap check.
	HeapTimeout time.Duration
}

// Run makes config.Calls calls, or as many as start before ctx is cancelled, and returns the report.
func Run(ctx context.Context, config Config) (*Report, error) {
	return runWithClient(ctx, config, newGuardedClient)
}

func runWithClient(ctx context.Context, config Config, connect connector) (*Report, error) {
	r := &runner{Config: config, ledger: newLedger(config.Calls)}
	report := &Report{Config: config, Before: r.measureUsage()}
	started := time.Now()
	if err := r.generateLoad(ctx, connect); err != nil {
		return nil, err
	}
	report.Elapsed, report.Load = time.Since(started), r.usage[:]
	r.waitForCleanup(ctx, report)
	report.auditLedger(r.ledger)
	return report, nil
}

type runner struct {
	Config
	ledger    *ledger
	nextIndex [protocolCount]atomic.Int64
	usage     [sampleCount]Usage
	// clients remain reachable after the load, so that the memory they retain is measured.
	clients [protocolCount * systemCount]client
}

// generateLoad returns when the provider has handled every request that it received,
// so the ledger includes the writes that were applied after their calls had returned.
func (r *runner) generateLoad(ctx context.Context, connect connector) error {
	p, err := startProvider(r.Config, r.ledger)
	if err != nil {
		return err
	}
	defer p.drainRequests()

	for i := range r.clients {
		if r.clients[i], err = connect(p.endpoints[i%protocolCount], r.Timeout); err != nil {
			return err
		}
		defer r.clients[i].closeConnections()
	}
	var wg sync.WaitGroup
	for i, c := range r.clients {
		for range callerCount {
			wg.Go(func() { r.runCaller(ctx, c, protocol(i%protocolCount)) })
		}
	}
	wg.Wait()
	return nil
}

func (r *runner) runCaller(ctx context.Context, c client, proto protocol) {
	for ctx.Err() == nil {
		id := int(r.nextIndex[proto].Add(1)-1)*protocolCount + int(proto)
		if id >= r.Calls {
			return
		}
		if interval := r.Calls / sampleCount; interval > 0 && id%interval == interval/2 && id/interval < sampleCount {
			r.usage[id/interval] = r.measureUsage()
		}
		o := newOrder(r.Seed, id)
		callCtx, cancel := o.newContext()
		r.ledger.recordResult(id, c.sendPayment(callCtx, o))
		cancel()
	}
}

// waitForCleanup sets report.After to the resource usage when nothing leaks any more, or at the timeout.
func (r *runner) waitForCleanup(ctx context.Context, report *Report) {
	ctx, cancel := context.WithTimeout(ctx, max(r.HeapTimeout, 5*time.Second))
	defer cancel()
	for report.After = r.measureUsage(); report.checkLeaks() != nil && ctx.Err() == nil; report.After = r.measureUsage() {
		time.Sleep(100 * time.Millisecond)
	}
}

// Usage is the resource usage of the process: clients and provider together.
type Usage struct {
	Heap       int // live bytes, excluding the ledger
	Goroutines int
}

func (r *runner) measureUsage() Usage {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return Usage{Heap: int(stats.HeapAlloc) - r.ledger.getSize(), Goroutines: runtime.NumGoroutine()}
}
