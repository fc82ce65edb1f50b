// Package engine runs the calls of package outguard. A call goes one way:
//
//  1. Admission (call.go): the breaker, the rate limiter and the bulkhead issue permits.
//  2. Attempt (attempt.go): the verb's function runs under a timeout.
//  3. Send (request.go): each write is authorized and recorded, then sent.
//  4. Classification (classify.go): the function's error is mapped to an event.
//  5. Retry decision (decision.go): the event gives the kind, the retry and the breaker sample.
package engine
