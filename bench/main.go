// Bench compares the cost of a guarded call with that of other libraries. The
// benchmarks that need another code generator are in the module bench/peers.
package main

import "github.com/outguard-dev/outguard/bench/internal/measure"

//go:generate go -C .. run ./cmd/outguard generate --spec bench/payments.openapi.yaml --out bench/internal/payapi

type operation = measure.Operation

var rows = []measure.Row{
	{Name: "empty call / failsafe-go", Actual: setUpEmptyOutguardCall, Baseline: setUpEmptyFailsafeCall},
	{Name: "empty call / failsafe-go, parallel", Actual: setUpEmptyOutguardCall, Baseline: setUpEmptyFailsafeCall, Parallel: true},
	{Name: "empty call / handwritten", Actual: setUpEmptyOutguardCall, Baseline: setUpEmptyHandwrittenCall},
	{Name: "empty call / handwritten, parallel", Actual: setUpEmptyOutguardCall, Baseline: setUpEmptyHandwrittenCall, Parallel: true},
	{Name: "empty call, SDK on / otelhttp", Actual: setUpEmptyTracedCall, Baseline: setUpEmptyOtelhttpCall},
	{Name: "POST, SDK on / otelhttp", Actual: setUpTracedPost, Baseline: setUpOtelhttpPost},
	{Name: "POST, HTTPClient / net/http", Actual: setUpHTTPClientPost, Baseline: setUpPlainPost},
	{Name: "POST, generated client / net/http", Actual: setUpGeneratedPost, Baseline: setUpPlainPost},
}

func main() { measure.RunBenchmarks(measure.Table{Title: "The cost of a call", Rows: rows}) }
