// Package signature signs and verifies webhooks as a [profile.WebhookScheme] describes.
// Package webhook verifies with it, and the fake provider signs with it.
package signature

import (
	"cmp"
	"crypto"
	"crypto/hmac"
	_ "crypto/sha1"   // registers crypto.SHA1
	_ "crypto/sha512" // registers crypto.SHA384 and crypto.SHA512
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/internal/profile"
)

// The defaults of [profile.WebhookScheme].
const (
	DefaultMaxBodySize = 1 << 20
	defaultTolerance   = 5 * time.Minute
)

type encoding struct {
	encode func([]byte) string
	decode func(string) ([]byte, error)
}

var encodings = map[string]encoding{
	"hex":    {hex.EncodeToString, hex.DecodeString},
	"base64": {base64.StdEncoding.EncodeToString, base64.StdEncoding.Strict().DecodeString},
}

// Scheme is a validated scheme with its keys. It is safe for concurrent use.
type Scheme struct {
	profile.WebhookScheme // with its defaults applied

	content, eventID, eventType template
	signsBody                   bool
	paths                       []string     // of every property that is read
	macPools                    []*sync.Pool // one for each key, which formatting a Scheme cannot reveal
}

// NewScheme validates config and decodes secrets. It ignores empty secrets, but requires
// one that is not empty. No error contains a secret.
func NewScheme(config profile.WebhookScheme, secrets []string) (*Scheme, error) {
	config.Hash = cmp.Or(config.Hash, crypto.SHA256)
	config.Tolerance = cmp.Or(config.Tolerance, defaultTolerance)
	config.MaxBodySize = cmp.Or(config.MaxBodySize, DefaultMaxBodySize)
	config.UnsignedProperties = slices.Clone(config.UnsignedProperties)
	s := &Scheme{WebhookScheme: config}
	var contentErr, idErr, typeErr error
	s.content, contentErr = parseTemplate("SignedContent", config.SignedContent)
	s.eventID, idErr = parseTemplate("EventID", config.EventID)
	s.eventType, typeErr = parseTemplate("EventType", config.EventType)
	if err := errors.Join(contentErr, idErr, typeErr); err != nil {
		return nil, err
	}
	s.signsBody = s.content.hasSource(sourceBody)
	s.paths = slices.Concat(slices.Concat(s.content, s.eventID, s.eventType).listPaths(), s.UnsignedProperties)
	if s.SignatureProperty != "" {
		s.paths = append(s.paths, s.SignatureProperty)
	}
	if err := s.validateFields(); err != nil {
		return nil, err
	}
	for i, secret := range secrets {
		if secret == "" {
			continue
		}
		key, err := s.decodeSecret(secret)
		if err != nil {
			return nil, fmt.Errorf("secret %d %w", i+1, err)
		}
		s.macPools = append(s.macPools, &sync.Pool{New: func() any { return hmac.New(config.Hash.New, key) }})
	}
	if len(s.macPools) == 0 {
		return nil, errors.New("every secret is empty; pass the endpoint's signing secret")
	}
	return s, nil
}

func (s *Scheme) validateFields() error {
	var errs []error
	rejectIf := func(isInvalid bool, problem string) {
		if isInvalid {
			errs = append(errs, errors.New("Scheme."+problem))
		}
	}
	rejectIf(!s.signsBody && !s.content.hasSource(sourceJSON), "SignedContent must contain {body} or a {json.PATH}")
	rejectIf(!s.signsBody && s.content.hasAdjacentPlaceholders(), "SignedContent must separate its placeholders with text unless it contains {body}; otherwise a character can move between two values")
	rejectIf(!slices.Contains([]crypto.Hash{crypto.SHA1, crypto.SHA256, crypto.SHA384, crypto.SHA512}, s.Hash), "Hash must be crypto.SHA1, SHA256, SHA384 or SHA512")
	rejectIf((s.SignatureHeader == "") == (s.SignatureProperty == ""), "SignatureHeader or SignatureProperty must be set, but not both")
	rejectIf(s.signsBody && s.SignatureProperty+s.BatchProperty != "", "SignatureProperty and BatchProperty must be empty if SignedContent contains {body}")
	rejectIf(s.BatchProperty != "" && s.SignatureProperty == "", "BatchProperty requires SignatureProperty")
	rejectIf(encodings[s.SignatureEncoding].decode == nil, `SignatureEncoding must be "hex" or "base64"`)
	rejectIf(encodings[s.SecretEncoding].decode == nil && s.SecretEncoding != "", `SecretEncoding must be "hex", "base64" or empty`)
	rejectIf(s.content.hasSource(sourceTimestamp) != (s.TimestampHeader != ""), "TimestampHeader must be set if, and only if, SignedContent contains {timestamp}")
	rejectIf(s.hasTimestampElement() && (s.TimestampPrefix == "" || s.SignatureSeparator == ""), "TimestampPrefix and SignatureSeparator must be set if TimestampHeader is SignatureHeader")
	rejectIf(s.Tolerance < time.Second, "Tolerance must be at least 1s")
	rejectIf(s.MaxBodySize < 0, "MaxBodySize must not be negative")
	rejectIf(slices.ContainsFunc(s.eventID, func(p part) bool { return !s.isSigned(p) }), "EventID must name only signed values; leave it empty to use the digest of the body")
	rejectIf(slices.ContainsFunc(s.eventType, func(p part) bool { return p.source == sourceJSON && !s.isSigned(p) }), "EventType must name only signed properties")
	return errors.Join(errs...)
}

func (s *Scheme) isSigned(p part) bool {
	return p.source == sourceLiteral || p.source == sourceJSON && s.signsBody || slices.Contains(s.content, p)
}

// hasTimestampElement reports whether the timestamp is an element of the signature header.
func (s *Scheme) hasTimestampElement() bool {
	return s.TimestampHeader != "" && strings.EqualFold(s.TimestampHeader, s.SignatureHeader)
}

func (s *Scheme) decodeSecret(secret string) (key []byte, err error) {
	if strings.TrimSpace(secret) != secret {
		return nil, errors.New("starts or ends with whitespace; trim it")
	}
	secret = strings.TrimPrefix(secret, s.SecretPrefix)
	if key = []byte(secret); s.SecretEncoding != "" {
		if key, err = encodings[s.SecretEncoding].decode(secret); err != nil {
			return nil, fmt.Errorf("is not %s; copy the whole signing secret from the provider", s.SecretEncoding)
		}
	}
	// HMAC pads a key with zero bytes, so a key of only zero bytes equals the empty key.
	if strings.Trim(string(key), "\x00") == "" {
		return nil, errors.New("decodes to an empty key; copy the whole signing secret from the provider")
	}
	return key, nil
}

// computeMAC returns the HMAC of m's signed content, with the key of macPool.
func (s *Scheme) computeMAC(macPool *sync.Pool, m *message) []byte {
	mac := macPool.Get().(hash.Hash)
	defer macPool.Put(mac)
	mac.Reset()
	s.content.writeExpansion(mac, m)
	return mac.Sum(nil)
}
