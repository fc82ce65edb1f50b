// Package guardtest tests an adapter against a fake provider that drops responses,
// fails after applying a write, and becomes unavailable.
//
// [Serve] starts a fake provider from the adapter's OpenAPI document. [Drill] injects
// every fault into every request that each method of a port sends, and checks the
// adapter's results against the provider's ledger of applied writes.
package guardtest
