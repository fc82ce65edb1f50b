//go:build !unix

package measure

import "time"

// getCPUTime returns 0 on this platform, so the CPU ratios print as NaN.
func getCPUTime() time.Duration { return 0 }
