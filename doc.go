// Package outguard calls a third-party HTTP API so that a write is never applied
// twice, and the caller is told when its outcome is unknown.
//
// A [System] holds one provider's connections, breaker, bulkhead, rate limiter
// and retry budget. Every request to it is sent inside one of three verbs:
//
//   - [Read] sends reads, and is retried.
//   - [Keyed] also sends one write that the provider deduplicates, and is retried
//     with the same key and the same bytes.
//   - [Once] sends any request, and is never rerun.
//
// A generated client's methods take the context type of the most restrictive verb
// that allows them, so the compiler enforces these rules. [System.HTTPClient]
// enforces them at run time for any other client.
//
// Package [github.com/outguard-dev/outguard/fault] reports an error's kind, and
// whether the failed call changed the provider.
package outguard
