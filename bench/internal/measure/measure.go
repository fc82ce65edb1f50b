// Package measure runs Outguard and a baseline alternately, and prints the ratios as Markdown.
//
// A machine's speed drifts, so the two implementations of a row alternate in short rounds.
// Each round gives a ratio, and the table shows the median and quartiles. On a loaded
// machine, the CPU time ratio is more stable than the wall time ratio.
package measure

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"
)

// SetupFunc prepares the operation to measure. It releases its resources when ctx is done.
type SetupFunc func(ctx context.Context) (Operation, error)

// Operation runs the workload once, and checks its result.
type Operation func(context.Context) error

// Row compares two implementations.
type Row struct {
	Name             string
	Actual, Baseline SetupFunc
	Parallel         bool
}

// Table is a group of rows with a title.
type Table struct {
	Title string
	Rows  []Row
}

// measurement is one implementation's cost per operation, in each round.
type measurement struct {
	op                          Operation
	batchSize                   int // operations per goroutine in a round
	wallNanos, cpuNanos, allocs Series
}

func (r Row) runRounds(maxRounds int, batchDuration time.Duration) (measurements [2]measurement, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	goroutineCount := 1
	if r.Parallel {
		goroutineCount = runtime.GOMAXPROCS(0)
	}
	for i, setUp := range []SetupFunc{r.Actual, r.Baseline} {
		m := &measurements[i]
		if m.op, err = setUp(ctx); err != nil {
			return measurements, err
		}
		// Calibrating the batch size to batchDuration also warms up the implementation.
		for start := time.Now(); time.Since(start) < 5*batchDuration && err == nil; m.batchSize++ {
			err = m.op(context.Background())
		}
		// A batch of one operation would mostly measure collection of the other implementation's garbage.
		m.batchSize = max(m.batchSize/5+1, 4)
		if err != nil {
			return measurements, err
		}
	}
	// If one operation takes longer than batchDuration, the row runs fewer rounds.
	const minRounds = 11
	deadline := time.Now().Add(3 * batchDuration * time.Duration(maxRounds))
	for round := 0; round < maxRounds && (round < minRounds || time.Now().Before(deadline)); round++ {
		if err := errors.Join(measurements[round%2].runBatch(goroutineCount), measurements[1-round%2].runBatch(goroutineCount)); err != nil {
			return measurements, err
		}
	}
	return measurements, nil
}

func (m *measurement) runBatch(goroutineCount int) error {
	var before, after runtime.MemStats
	var wg sync.WaitGroup
	errs := make([]error, goroutineCount)
	runtime.ReadMemStats(&before)
	start, startCPU := time.Now(), getCPUTime()
	for i := range errs {
		wg.Go(func() {
			for range m.batchSize {
				if err := m.op(context.Background()); err != nil {
					errs[i] = err
					return
				}
			}
		})
	}
	wg.Wait()
	elapsed, cpuTime := time.Since(start), getCPUTime()-startCPU
	runtime.ReadMemStats(&after)
	operationCount := float64(m.batchSize * goroutineCount)
	m.wallNanos = append(m.wallNanos, float64(elapsed)/operationCount)
	m.cpuNanos = append(m.cpuNanos, float64(cpuTime)/operationCount)
	m.allocs = append(m.allocs, float64(after.Mallocs-before.Mallocs)/operationCount)
	return errors.Join(errs...)
}
