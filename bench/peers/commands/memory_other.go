//go:build !unix

package main

import "os"

// getPeakMiB returns 0 on this platform, so the memory ratios print as NaN.
func getPeakMiB(*os.ProcessState) float64 { return 0 }
