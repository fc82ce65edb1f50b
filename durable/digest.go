package durable

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// secretNamePattern matches the suffix of the name of a field that holds a credential.
const secretNamePattern = `(?:passw(?:or)?d|passphrase|pwd|\bpass|\bpin|secret|(?:secret|api)[_-]?key|access[_-]?token)`

// secretPattern matches a credential's value, after a capture group that is kept: in a query
// or form, in JSON, in XML, in a multipart form, and in a URL's user information.
var secretPattern = regexp.MustCompile(`(?i)(` + secretNamePattern + `(?:%5D)?=)[^&"<\s]*` +
	`|(` + secretNamePattern + `"\s*:\s*)(?:"(?:[^"\\]|\\.)*"|\d+)` +
	`|(<[\w:.-]*` + secretNamePattern + `(?:\s[^<>]*)?>)[^<]*` +
	`|(` + secretNamePattern + `"\r\n\r\n)[^\r]*` +
	`|(^https?://)[^/?#]*@`)

// secretSubstrings is a fast prefilter: every match of secretPattern contains one of them.
var secretSubstrings = []string{"pass", "pwd", "pin", "secret", "key", "token", "@"}

func mayContainSecret(text []byte) bool {
	lower := string(bytes.ToLower(text))
	return slices.ContainsFunc(secretSubstrings, func(substring string) bool { return strings.Contains(lower, substring) })
}

func redactSecrets(text []byte) []byte {
	if !mayContainSecret(text) {
		return text
	}
	return secretPattern.ReplaceAll(text, []byte("$1$2$3$4$5"))
}

// findSecrets returns the fields that redactSecrets changes.
func findSecrets(text []byte) [][]byte {
	if !mayContainSecret(text) {
		return nil
	}
	return secretPattern.FindAll(text, -1)
}

// computeDigest returns the hash that identifies a write's request in its row, so it is
// part of the stored format. Credentials are removed first: a reader of the row could
// otherwise test guessed passwords against the hash.
func computeDigest(w *engine.WriteInfo) string {
	h := sha256.New()
	_, _ = fmt.Fprintf(h, "%q %q %q %q ", w.System, w.Key, w.Method, redactSecrets([]byte(w.URL)))
	h.Write(redactSecrets(w.Body))
	return hex.EncodeToString(h.Sum(nil)[:16])
}
