package outguard

import (
	"time"

	"github.com/outguard-dev/outguard/internal/profile"
)

// Idempotency is a provider's profile: how it treats idempotency keys, and what its
// responses mean. It is the idempotency section of policies.yaml. A zero field
// means that the fact is not known.
type Idempotency struct {
	// Header is the request header that carries the key.
	Header string `yaml:"header"`
	// Member is the top-level property of the request body that carries the key.
	Member string `yaml:"member"`
	// Methods are the HTTP methods on which the key is honoured. Empty means every write.
	Methods []string `yaml:"methods"`
	// DeclaredOnly means that only the operations that declare the key honour it.
	DeclaredOnly bool `yaml:"declared_only"`
	// MaxLength is the longest key that the provider accepts, in bytes.
	MaxLength int `yaml:"max_length"`
	// Lifetime is the minimum time for which the provider stores a key.
	Lifetime time.Duration `yaml:"lifetime"`
	// Replays means that a repeat receives the first request's response, even a rejection.
	Replays bool `yaml:"replays"`
	// StillRunning matches the responses, besides any 409, that mean that the first
	// request with the key has not finished.
	StillRunning []Signal `yaml:"still_running"`
	// NoRetry matches the responses that forbid a retry.
	NoRetry []Signal `yaml:"no_retry"`
	// Duplicate matches the responses which mean that the key or the action was already
	// used. The call's outcome is Unknown, and its error is fault.ErrDuplicate.
	Duplicate []Signal `yaml:"duplicate"`
	// Conclusive matches the rejections which prove that the provider checked the key.
	// One of them resolves an earlier send in doubt as not applied.
	Conclusive []Signal `yaml:"conclusive"`
	// Throttled matches the responses that are throttling whatever their status.
	Throttled []Signal `yaml:"throttled"`
	// Retry matches the responses with which the provider allows a retry.
	Retry []Signal `yaml:"retry"`
	// ErrorCode lists where an error response may have its code. The first match is used.
	ErrorCode []Location `yaml:"error_code"`
	// RequestID lists where a response may have the provider's identifier for the request.
	RequestID []Location `yaml:"request_id"`
}

// With returns a copy of i in which the non-zero fields of overrides replace its own.
func (i Idempotency) With(overrides Idempotency) Idempotency {
	return Idempotency(profile.Profile(i).ApplyOverrides(profile.Profile(overrides)))
}

// Signal matches a response that meets all of the conditions that are set:
//
//	Status int    // the status; zero means any from 400 up
//	Header string // the header to compare with Value
//	Member string // the dotted path of the JSON property to compare with Value
//	Value  string // the expected text, in any letter case; "*" is any value
//	Not    bool   // negates the comparison
//	Has    string // the dotted path of a JSON property that must be present
type Signal = profile.Signal

// Location names a value in a response, by one of its two fields:
//
//	Header string // the name of a header
//	Member string // the dotted path of a JSON property
type Location = profile.Location
