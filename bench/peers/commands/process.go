package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/outguard-dev/outguard/bench/internal/measure"
)

// cost is the resource usage of a process and its children.
type cost struct {
	cpu     time.Duration
	peakMiB float64 // peak resident memory
}

func getProcessCost(p *os.ProcessState) cost {
	return cost{p.UserTime() + p.SystemTime(), getPeakMiB(p)}
}

func (c cost) addCost(next cost) cost { return cost{c.cpu + next.cpu, max(c.peakMiB, next.peakMiB)} }

// runCommand returns a command's standard output and cost. The error contains all its output.
func runCommand(dir, name string, args ...string) ([]byte, cost, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, cost{}, fmt.Errorf("%s %s: %w\n%s%s", filepath.Base(name), args[0], err, out, &stderr)
	}
	return out, getProcessCost(cmd.ProcessState), nil
}

// step is work whose cost is measured.
type step func() (cost, error)

func newCommandStep(dir, name string, args ...string) step {
	return func() (cost, error) {
		_, usage, err := runCommand(dir, name, args...)
		return usage, err
	}
}

// measurement contains one implementation's cost in each round.
type measurement struct {
	step         step
	cpu, peakMiB measure.Series
	elapsed      time.Duration
}

func (m *measurement) runRound() error {
	start := time.Now()
	usage, err := m.step()
	m.cpu, m.peakMiB = append(m.cpu, usage.cpu.Seconds()), append(m.peakMiB, usage.peakMiB)
	m.elapsed += time.Since(start)
	return err
}

// runAlternately runs the measurements in alternation until each reaches the round limit or the time limit.
func (b *bench) runAlternately(measurements ...*measurement) error {
	const maxRounds, timeLimit = 5, 6 * time.Second
	for range maxRounds {
		for _, m := range measurements {
			if len(m.cpu) >= min(maxRounds, b.Rounds) || m.elapsed > timeLimit {
				continue
			}
			if err := m.runRound(); err != nil {
				return err
			}
		}
	}
	return nil
}

// printRow prints the cost of actual and of baseline, and their ratios.
func printRow(name string, actual, baseline *measurement) {
	cpu, mib := actual.cpu.DivideBy(baseline.cpu), actual.peakMiB.DivideBy(baseline.peakMiB)
	measure.WriteRow(os.Stdout, name, fmt.Sprintf("%d / %d", len(actual.cpu), len(baseline.cpu)),
		measure.FormatPair(actual.cpu.GetMedian(), baseline.cpu.GetMedian()), measure.FormatPair(actual.peakMiB.GetMedian(), baseline.peakMiB.GetMedian()),
		cpu.FormatQuartiles(), mib.FormatQuartiles())
}

func printHeader(title, firstColumn string) {
	measure.PrintHeading(title)
	measure.WriteHeader(os.Stdout, firstColumn, "Rounds", "CPU s", "Peak MiB", "CPU ratio (quartiles)", "Memory ratio (quartiles)")
}
