//go:build unix

package measure

import (
	"syscall"
	"time"
)

// getCPUTime returns the processor time that the process has used.
func getCPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for an invalid argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
