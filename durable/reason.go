package durable

import (
	"cmp"

	"github.com/outguard-dev/outguard/durable/internal/store"
)

// The reasons that a write is not sent again. These values are stored in
// store.Sent and compared when a row is read, so they must not change.
const (
	reasonUnkeyed           = "the provider does not deduplicate it"
	reasonStreamed          = "its body was a stream, which cannot be compared"
	reasonMultipleRequests  = "it is made of several requests"
	reasonNotIntercepted    = "it was sent outside a verb, or without the method's context"
	reasonApplied           = "it was applied, but its result is not known"
	reasonRequestChanged    = "its request differs from the one that was sent"
	reasonKeyExpired        = "the provider may have forgotten its key"
	reasonUnknownLifetime   = "the lifetime of its key is not known; set idempotency.lifetime"
	reasonRetryForbidden    = "the provider forbade a retry"
	reasonRetriesRejected   = "the provider refuses its repeats, which says nothing of the first"
	reasonUnexpectedError   = "its method failed unexpectedly"
	reasonDeadlineExceeded  = "its time is up"
	reasonMethodRejected    = "its method now refuses it"
	reasonHeadersChanged    = "headers changed"
	reasonCredentialChanged = "credential changed"
	reasonRouteUnknown      = "route unknown"
)

var stopReasonMessages = map[string]string{
	reasonUnkeyed:           "the provider does not deduplicate the write",
	reasonStreamed:          "the request body was a stream, which cannot be compared with the body of a retry",
	reasonMultipleRequests:  "Spec.Method sent more than one write request, and a durable operation can retry only one",
	reasonNotIntercepted:    "a request was sent outside a verb, without the context of Spec.Method, or by an earlier call with the same key",
	reasonApplied:           "the write was applied, but its result is unknown",
	reasonRequestChanged:    "the request differs from the one that was sent before",
	reasonKeyExpired:        "the idempotency key may have expired at the provider",
	reasonUnknownLifetime:   "the lifetime of the idempotency key is unknown; set idempotency.lifetime",
	reasonRetryForbidden:    "the provider's response forbids a retry",
	reasonRetriesRejected:   "the provider rejected the retries, which does not prove that the first request was not applied",
	reasonUnexpectedError:   "Spec.Method failed with an unexpected error",
	reasonDeadlineExceeded:  "Config.GiveUpAfter has elapsed",
	reasonMethodRejected:    "Spec.Method now rejects the command before it sends a request",
	reasonHeadersChanged:    "a header differs from the request that was sent before, and may select another account or idempotency key",
	reasonCredentialChanged: "the credential or tenant differs from the request that was sent before, and may belong to another account",
	reasonRouteUnknown:      "the route on which the write may have been sent is not recorded",
	store.ReasonRestored:    "the database was restored, moved or promoted, and may lack the record of a request",
}

// describeStopReason returns the message for a stored reason. A reason that has no
// entry in stopReasonMessages is its own message.
func describeStopReason(reason string) string { return cmp.Or(stopReasonMessages[reason], reason) }
