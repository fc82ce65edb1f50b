// Command demo shows how the service behaves when its banks fail.
package main

import (
	"fmt"
	"log/slog"
	"os"

	"example.com/checkout/internal/demo"
)

func main() {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // the service's log would interleave with the transcript
	if err := demo.Run(os.Stdout, "policies.yaml"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Print(`To keep the service running, with customers and an outage every two minutes:
   make demo-live    (in examples/checkout: go run ./cmd/checkout -simulate -traffic)
Then open http://127.0.0.1:8081/status and http://127.0.0.1:8081/metrics.
`)
}
