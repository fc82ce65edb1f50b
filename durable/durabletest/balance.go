package durabletest

import (
	"fmt"
	"regexp"
	"slices"
)

var (
	adjustmentPattern = regexp.MustCompile(`(?i)\b(?:balance|credits|funds)\w*\s*=\s*(?:\w+\.)?(?:balance|credits|funds)\w*\s*[+-]\s*'(\d+)'`)
	// storedStatePattern matches a statement whose effect may depend on what an earlier statement stored.
	storedStatePattern = regexp.MustCompile(`(?i)\b(select|from|join|case|if|iif|and)\b|status|state`)
	numberPattern      = regexp.MustCompile(`\b\d+\b`)
)

// findBalanceAdjustment returns a query that changes a balance by a number of command, identically for
// a success and for a decline, or "". A query that also runs after a failure, as the release of a hold does, is ignored.
func findBalanceAdjustment(command any, success, declined, failed *recordingConn) string {
	numbers := numberPattern.FindAllString(fmt.Sprintf("%+v", command), -1)
	for _, s := range declined.statements {
		text := s.expandArguments(s.query)
		match := adjustmentPattern.FindStringSubmatch(text)
		if match != nil && slices.Contains(numbers, match[1]) && !storedStatePattern.MatchString(s.query) &&
			slices.ContainsFunc(success.statements, func(other statement) bool { return other.expandArguments(other.query) == text }) &&
			!slices.ContainsFunc(failed.statements, func(other statement) bool { return other.query == s.query }) {
			return s.query
		}
	}
	return ""
}
