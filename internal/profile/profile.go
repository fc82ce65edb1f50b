// Package profile describes how each provider handles idempotency keys.
package profile

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Profile describes how a provider handles idempotency keys. A zero field means
// that the value is unknown.
type Profile struct {
	// Header is the name of the request header that carries the key, such as
	// "Idempotency-Key". Set either Header or Member, not both.
	Header string `yaml:"header"`
	// Member is the name of the top-level property of the request body that
	// carries the key, such as "idempotency_key".
	Member string `yaml:"member"`
	// Methods lists the HTTP methods on which the provider supports the key. Nil
	// means every write method. An empty, non-nil slice is invalid.
	Methods []string `yaml:"methods"`
	// DeclaredOnly means that the provider supports the key only on the operations
	// that declare it in the OpenAPI document.
	DeclaredOnly bool `yaml:"declared_only"`
	// MaxLength is the maximum length of a key, in bytes. A call with a longer key
	// fails with fault.ErrMisuse before the write is sent.
	MaxLength int `yaml:"max_length"`
	// Lifetime is the minimum time for which the provider stores a key. A write is
	// not sent again once its key may have expired.
	Lifetime time.Duration `yaml:"lifetime"`
	// Replays means that the provider responds to a repeated key with the first
	// request's response, even if that was a rejection. A rejected retry then
	// resolves a write in doubt as not applied.
	Replays bool `yaml:"replays"`
	// StillRunning matches the responses which mean that the first request with
	// the key is still in progress. Status 409 always has that meaning.
	StillRunning []Signal `yaml:"still_running"`
	// NoRetry matches the responses with which the provider forbids a retry.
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

// ResolveProfile merges overrides into the built-in profile called name, which is
// case-insensitive. An empty name selects no built-in profile. Resolve returns an
// error if name is unknown or overrides is invalid.
func ResolveProfile(name string, overrides Profile) (Profile, error) {
	base, ok := builtIn[strings.ToLower(name)]
	if !ok && name != "" {
		return Profile{}, errors.New("provider is not one of " + strings.Join(ListNames(), ", ") +
			"; describe any other provider under idempotency")
	}
	var errs []error
	overrides.CheckValues(func(key, problem string) { errs = append(errs, errors.New("idempotency."+key+" "+problem)) })
	if len(errs) > 0 {
		return Profile{}, errors.Join(errs...)
	}
	return base.ApplyOverrides(overrides), nil
}

// ListNames returns the names of the built-in profiles, sorted.
func ListNames() []string { return slices.Sorted(maps.Keys(builtIn)) }

// ApplyOverrides returns a deep copy of p with the non-zero fields of overrides applied. The
// key has one location, so a Header or Member in overrides replaces both fields.
func (p Profile) ApplyOverrides(overrides Profile) Profile {
	if overrides.Header != "" || overrides.Member != "" {
		p.Header, p.Member = overrides.Header, overrides.Member
	}
	p.Methods = cloneOverride(p.Methods, overrides.Methods)
	p.DeclaredOnly = p.DeclaredOnly || overrides.DeclaredOnly
	p.MaxLength = cmp.Or(overrides.MaxLength, p.MaxLength)
	p.Lifetime = cmp.Or(overrides.Lifetime, p.Lifetime)
	p.Replays = p.Replays || overrides.Replays
	p.StillRunning = cloneOverride(p.StillRunning, overrides.StillRunning)
	p.NoRetry = cloneOverride(p.NoRetry, overrides.NoRetry)
	p.Duplicate = cloneOverride(p.Duplicate, overrides.Duplicate)
	p.Conclusive = cloneOverride(p.Conclusive, overrides.Conclusive)
	p.Throttled = cloneOverride(p.Throttled, overrides.Throttled)
	p.Retry = cloneOverride(p.Retry, overrides.Retry)
	p.ErrorCode = cloneOverride(p.ErrorCode, overrides.ErrorCode)
	p.RequestID = cloneOverride(p.RequestID, overrides.RequestID)
	return p
}

func cloneOverride[T any](base, overrides []T) []T {
	if overrides != nil {
		base = overrides
	}
	return slices.Clone(base)
}

// SupportsMethod reports whether the provider supports a key on a write with this HTTP method.
func (p Profile) SupportsMethod(method string) bool {
	return len(p.Methods) == 0 || slices.ContainsFunc(p.Methods, func(m string) bool { return strings.EqualFold(m, method) })
}

// IsStillRunning reports whether a response to a keyed write may mean that an earlier
// request with the key is still in progress. It is true for every 409.
func (p Profile) IsStillRunning(status int, header http.Header, body []byte) bool {
	return status == http.StatusConflict || MatchesAnySignal(p.StillRunning, status, header, body)
}

// ForbidsRetry reports whether a response matches a signal in NoRetry.
func (p Profile) ForbidsRetry(status int, header http.Header, body []byte) bool {
	return MatchesAnySignal(p.NoRetry, status, header, body)
}
