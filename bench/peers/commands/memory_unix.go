//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func getPeakMiB(p *os.ProcessState) float64 {
	peak := float64(p.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak / (1 << 20)
	}
	return peak / (1 << 10)
}
