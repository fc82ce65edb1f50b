package parser

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// These patterns match a description in lower case. A false match only makes an operation
// Once, whereas a missed one overwrites the caller's value or retries an unprotected write.
var (
	deduplicationPattern = regexp.MustCompile(`idempotent|ensures? (the )?\[?idempoten|duplicat|retry|retrie[sd]`)
	tokenKeyPattern      = regexp.MustCompile(`^$|idempoten|unique|duplicat|retry|retrie[sd]`)
	ignoredPattern       = regexp.MustCompile(`(^|\. )\W*(currently )?(deprecated|obsolete|ignored|unused|not (yet |currently )?(used|supported|implemented)|reserved for future)` +
		`|(\bit|(this|the) (header|field|parameter|property|value)) (is|will be) (currently )?(deprecated|ignored|unused|not (yet |currently )?(used|supported|implemented|enforced))(\.|,|;|$| by| and| for now)` +
		`|\bbut (is )?(currently )?(ignored|not (used|enforced))|no longer (used|supported|honou?red)|(^|(\bit|header|field|parameter|property|but|and|currently) )has no effect`)
	filterPattern    = regexp.MustCompile(`\bfilter|\bsearch(es)? (by|for)\b|\bonly (return|list|include)|\b(returns?|lists?) only\b`)
	referencePattern = regexp.MustCompile(`\bto (be )?(cancel|void|revers|look(ed)?.up|find|retriev)` +
		`|\b(key|token)\W* (of|from|used (for|in|by)) (the|an?) (original|previous|earlier|prior|existing)\b|\b(was|were|you) (used|sent|supplied|provided) (to|when|with|in)\b|\bused to create\b`)
	credentialPattern = regexp.MustCompile(`credential|authenticat|\bapi.key|\bsecret\b|\bissued\b|identif\w+ (of |for )?(the |your |an? )?(calling |api )?(app|application|client|caller|integration)\b`)
)

var (
	searchVerbs    = []string{"search", "list", "find", "lookup", "query", "filter", "get", "retrieve"}
	referenceVerbs = []string{"cancel", "void", "reverse", "refund", "delete", "status", "check"}
)

// findOtherPurpose returns why the parameter or property that op declares at key is not op's
// idempotency key despite its name, as a phrase such as "is deprecated". Otherwise it returns "".
func findOtherPurpose(op *operation, key model.Key) string {
	declaredType := getDeclaredKeyType(op, key)
	if declaredType == nil {
		return ""
	}
	description, isDeprecated := getKeyDescription(op, key)
	description = strings.Join(strings.Fields(strings.ToLower(description)), " ")
	firstSentence, _, _ := strings.Cut(description, ". ")
	isInferable := key.In != model.InHeader && !deduplicationPattern.MatchString(description)
	scalar, _ := declaredType.(*model.Scalar)
	switch {
	case isDeprecated || ignoredPattern.MatchString(description):
		return "is deprecated or ignored"
	case scalar != nil && scalar.Format == "password",
		isInferable && strings.HasSuffix(key.WireName, "Token") && isCredentialToken(op, description):
		return "is a credential"
	case filterPattern.MatchString(firstSentence), isInferable && hasVerb(op, searchVerbs):
		return "is a search filter"
	case referencePattern.MatchString(firstSentence) && !deduplicationPattern.MatchString(firstSentence),
		key.In != model.InHeader && strings.Contains(diag.NormalizeName(op.ID+op.Path), "by"+diag.NormalizeName(key.WireName)),
		isInferable && hasSingleInput(op) && (op.Method == http.MethodDelete || hasVerb(op, referenceVerbs)):
		return "identifies another request"
	}
	return ""
}

// getKeyDescription returns the description of the declared parameter or property at key,
// and whether it is deprecated.
func getKeyDescription(op *operation, key model.Key) (description string, isDeprecated bool) {
	if i := slices.IndexFunc(op.Params, newKeyMatcher(key)); i >= 0 {
		return op.Params[i].Doc, op.Params[i].Deprecated
	}
	f := findField(getBodyStruct(op), key.WireName)
	return f.Doc, f.Deprecated
}

// isCredentialToken reports whether a ClientToken with this description authenticates the caller.
func isCredentialToken(op *operation, description string) bool {
	if description == "" {
		return slices.ContainsFunc(listKeyCandidates(op), func(other model.Key) bool {
			return slices.Contains([]string{"accesstoken", "clientsecret"}, diag.NormalizeName(other.WireName))
		})
	}
	return credentialPattern.MatchString(description) || !tokenKeyPattern.MatchString(description)
}

// hasVerb reports whether op's ID starts with one of verbs, or its path ends with one.
func hasVerb(op *operation, verbs []string) bool {
	idWords := naming.SplitWords(op.ID)
	lastSegment := op.Path[strings.LastIndexAny(op.Path, "/:.")+1:]
	return len(idWords) > 0 && slices.Contains(verbs, strings.ToLower(idWords[0])) || slices.Contains(verbs, strings.ToLower(lastSegment))
}

// hasSingleInput reports whether op has exactly one path parameter, query parameter or body
// property, which must then identify the resource that op acts on.
func hasSingleInput(op *operation) bool {
	inputCount := len(op.PathParams)
	for _, key := range listKeyCandidates(op) {
		if key.In != model.InHeader {
			inputCount++
		}
	}
	if op.Body == nil {
		return inputCount == 1
	}
	body, isStruct := schema.UnwrapNullable(op.Body.Type).(*model.Struct)
	return inputCount == 1 && isStruct && len(body.Choices) == 0
}
