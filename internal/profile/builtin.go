package profile

import (
	"net/http"
	"slices"
	"time"
)

// builtIn contains only what a provider's documentation or SDK states, and the safer
// value where sources differ. docs/providers.md lists the sources.
var builtIn = map[string]Profile{
	"adyen": {
		Header:       "Idempotency-Key",
		Methods:      []string{http.MethodPost},
		MaxLength:    64,
		Lifetime:     7 * 24 * time.Hour,
		StillRunning: matchProperty("errorCode", "704"),
		NoRetry:      []Signal{{Header: "Transient-Error", Value: "true", Not: true, Has: "errorCode"}},
		ErrorCode:    []Location{{Member: "errorCode"}},
		RequestID:    []Location{{Member: "pspReference"}, {Header: "pspReference"}},
	},
	"github": {
		Throttled: []Signal{
			{Status: http.StatusForbidden, Header: "X-Ratelimit-Remaining", Value: "0"},
			{Status: http.StatusForbidden, Header: "Retry-After", Value: "*"},
		},
		ErrorCode: []Location{{Member: "errors.code"}},
		RequestID: []Location{{Header: "X-GitHub-Request-Id"}},
	},
	"mollie": {
		Header:     "Idempotency-Key",
		Methods:    []string{http.MethodPost},
		Lifetime:   time.Hour,
		Conclusive: []Signal{{Header: "Idempotent-Replayed", Value: "true"}},
	},
	"paypal": {
		Header:       "PayPal-Request-Id",
		Methods:      []string{http.MethodPost},
		DeclaredOnly: true,
		MaxLength:    38,
		Lifetime:     3 * time.Hour,
		StillRunning: matchProperty("details.issue", "PREVIOUS_REQUEST_IN_PROGRESS", "ORDER_COMPLETION_IN_PROGRESS"),
		Duplicate: append(matchProperty("details.issue",
			"ORDER_ALREADY_CAPTURED", "ORDER_ALREADY_AUTHORIZED", "ORDER_ALREADY_COMPLETED", "PAYMENT_ALREADY_APPROVED", "DUPLICATE_INVOICE_ID",
			"AUTHORIZATION_ALREADY_CAPTURED", "PREVIOUSLY_CAPTURED", "PREVIOUSLY_VOIDED", "CAPTURE_FULLY_REFUNDED",
		), matchProperty("name", "DUPLICATE_REQUEST_ID")...),
		ErrorCode: []Location{{Member: "details.issue"}, {Member: "name"}},
		RequestID: []Location{{Header: "PayPal-Debug-Id"}, {Member: "debug_id"}},
	},
	"square": {
		Member:       "idempotency_key",
		DeclaredOnly: true,
		MaxLength:    45,
		Duplicate:    matchProperty("errors.code", "IDEMPOTENCY_KEY_REUSED", "CARD_TOKEN_USED", "SOURCE_USED", "REFUND_ALREADY_PENDING"),
		ErrorCode:    []Location{{Member: "errors.code"}},
	},
	"stripe": {
		Header:    "Idempotency-Key",
		Methods:   []string{http.MethodPost},
		MaxLength: 255,
		Lifetime:  24 * time.Hour,
		NoRetry:   []Signal{{Header: "Stripe-Should-Retry", Value: "false"}},
		Duplicate: slices.Concat(
			matchProperty("error.code", "charge_already_captured", "charge_already_refunded", "resource_already_exists", "token_already_used", "token_in_use"),
			matchProperty("error.type", "idempotency_error"),
			// A second confirmation or capture has only the general code payment_intent_unexpected_state.
			matchProperty("error.payment_intent.status", "succeeded", "processing"),
		),
		Conclusive: []Signal{{Status: http.StatusPaymentRequired}, {Header: "Idempotent-Replayed", Value: "true"}},
		Retry:      []Signal{{Header: "Stripe-Should-Retry", Value: "true"}},
		ErrorCode:  []Location{{Member: "error.code"}, {Member: "error.type"}},
		RequestID:  []Location{{Header: "Request-Id"}},
	},
	"yookassa": {
		Header:       "Idempotence-Key",
		Methods:      []string{http.MethodPost},
		MaxLength:    64,
		Lifetime:     24 * time.Hour,
		StillRunning: []Signal{{Status: http.StatusAccepted}},
		ErrorCode:    []Location{{Member: "code"}},
		RequestID:    []Location{{Member: "id"}},
	},
}

// matchProperty returns a signal for each of the values of the JSON property at path.
func matchProperty(path string, values ...string) []Signal {
	signals := make([]Signal, len(values))
	for i, value := range values {
		signals[i] = Signal{Member: path, Value: value}
	}
	return signals
}
