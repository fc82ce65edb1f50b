package durable

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

var (
	// volatileHeaderPattern matches the lower-case names of the headers that may differ between
	// sends: signatures and their inputs, trace context, and descriptions of the client.
	volatileHeaderPattern = regexp.MustCompile(`signature|hmac|nonce|timestamp|trace|correlation|request-?id|invocation|telemetry|` +
		`user-agent|retry|timeout|deadline|library|client-(?:info|version)|^x-(?:b3|datadog|stainless)-|` +
		`(?:^|-)(?:sign|digest|date|time|span|baggage|b3|newrelic|attempt|sdk|dpop|accept)(?:-|$)|^content-length$`)
	// credentialHeaderPattern matches the lower-case names of the headers that hold a credential.
	credentialHeaderPattern = regexp.MustCompile(`auth|cookie|token|secret|passw|key$`)
	// signedValuePattern matches an Authorization value that is a signature of the request.
	signedValuePattern = regexp.MustCompile(`(?i)^(?:digest|\S*hmac\S*) |signature=`)
	// signerPattern matches the parameter of such a value that names the signing key or the account.
	signerPattern = regexp.MustCompile(`(?i)(?:credential|keyid|consumer_key|oauth_token|username|mchid)="?[^/",\s]+`)
)

// fingerprintSize is in bytes. A change is missed once in 16 million times, and even with
// the hash key, a fingerprint matches as many guesses of a secret.
const fingerprintSize = 3

// computeFingerprint returns the hashes of what selects the account and the idempotency scope of w,
// besides its URL and body. It is part of the stored format. hashKey is stored outside the row.
func computeFingerprint(w *engine.WriteInfo, hashKey []byte) store.Fingerprint {
	var headers, credentials []string
	for name, values := range w.Header {
		name = strings.ToLower(name)
		for _, value := range values {
			switch {
			case w.Key != "" && strings.Trim(value, `"`) == w.Key:
				headers = append(headers, name+":"+value)
			case volatileHeaderPattern.MatchString(name):
			case !credentialHeaderPattern.MatchString(name):
				headers = append(headers, name+":"+value)
			case name == "authorization" && w.HasOAuthToken:
				credentials = append(credentials, "oauth:"+w.OAuthClientID+getJWTSubject(value))
			default:
				credentials = append(credentials, name+":"+getPrincipal(value))
			}
		}
	}
	for _, text := range [][]byte{[]byte(w.URL), w.Body} {
		for _, secret := range findSecrets(text) {
			credentials = append(credentials, string(secret))
		}
	}
	if w.Tenant != "" {
		credentials = []string{w.Tenant} // the tenant identifies the account, so its credentials may be rotated
	}
	computeHash := func(parts []string) string {
		slices.Sort(parts)
		mac := hmac.New(sha256.New, hashKey)
		_, _ = fmt.Fprintf(mac, "%q", parts)
		return hex.EncodeToString(mac.Sum(nil)[:fingerprintSize])
	}
	return store.Fingerprint{Headers: computeHash(headers), Credentials: computeHash(credentials)}
}

// getPrincipal returns the part of a credential that stays equal for one account: the signer of a
// signature, the issuer and the subject of a JWT, or else the whole value.
func getPrincipal(credential string) string {
	if signedValuePattern.MatchString(credential) {
		return strings.Join(signerPattern.FindAllString(credential, -1), ",")
	}
	return cmp.Or(getJWTSubject(credential), credential)
}

// getJWTSubject returns the issuer and the subject of token, or "" if it is not a JWT with a subject.
func getJWTSubject(token string) string {
	if segments := strings.Split(token, "."); len(segments) == 3 {
		var claims struct{ Iss, Sub string }
		payload, err := base64.RawURLEncoding.DecodeString(segments[1])
		if err == nil && json.Unmarshal(payload, &claims) == nil && claims.Sub != "" {
			return fmt.Sprintf("%q", claims)
		}
	}
	return ""
}
