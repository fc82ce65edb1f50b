package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
	"uuid"

	"github.com/outguard-dev/outguard/fault"
)

// defaultMaxKeyLength applies where the provider's limit is not known.
const defaultMaxKeyLength = 255

var errLifetimeUnknown = fmt.Errorf("%w: set idempotency.lifetime if the provider stores keys for longer than timeout.call", fault.ErrKeyExpired)

// GetKeyExpiry returns the time by which a repeat of a keyed write must have ended.
// If firstSent was read from a store, 5% of lifetime is reserved for clock skew
// between processes and for queueing delay.
func GetKeyExpiry(firstSent time.Time, lifetime time.Duration, isStored bool) time.Time {
	if isStored {
		lifetime -= lifetime / 20
	}
	return firstSent.Add(lifetime)
}

// GetKey returns the idempotency key for a generated client's keyed write: the
// verb's key or, under Once, a random one. It rejects a key that is longer than a
// positive maxLength.
func (s *System) GetKey(ctx context.Context, maxLength int) (string, error) {
	a := s.findAttempt(ctx)
	if a == nil {
		return "", s.newOutsideVerbError("")
	}
	c := a.call
	if c.verb != VerbKeyed {
		return generateKey(min(cmp.Or(maxLength, defaultMaxKeyLength), cmp.Or(c.policies.Profile.MaxLength, defaultMaxKeyLength))), nil
	}
	if maxLength > 0 && len(c.key) > maxLength {
		return "", c.newError(eventUnexpected, "", validateKey(c.key, maxLength))
	}
	return c.key, nil
}

// generateKey returns a random UUID, which every provider accepts, or random
// characters if a UUID is longer than maxLength.
func generateKey(maxLength int) string {
	if key := uuid.NewV4().String(); len(key) <= maxLength {
		return key
	}
	text := rand.Text()
	return text[:min(len(text), maxLength)]
}

func validateKey(key string, maxLength int) error {
	if maxLength <= 0 {
		maxLength = defaultMaxKeyLength
	}
	switch {
	case key == "":
		return newMisuseError("the idempotency key is empty; pass the key that identifies this action in the caller's command")
	case len(key) > maxLength:
		return newMisuseError("the idempotency key has %d bytes, and the provider accepts at most %d", len(key), maxLength)
	case key != strings.TrimSpace(key) || strings.ContainsFunc(key, unicode.IsControl) || !utf8.ValidString(key):
		return newMisuseError("the idempotency key has a control character, leading or trailing whitespace, or invalid UTF-8, and would not arrive unchanged")
	}
	return nil
}
