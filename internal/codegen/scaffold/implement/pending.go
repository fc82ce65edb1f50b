package implement

import (
	"regexp"
	"slices"
)

var (
	// awaitsCustomerPattern omits "requires payment method", which also follows a decline, and
	// "requires confirmation" and "requires capture", which wait for the caller.
	awaitsCustomerPattern = regexp.MustCompile(`^(` +
		`(redirect|challenge)( ` + customerWords + `)?|(identify|present to) ` + customerWords + `|` +
		`(` + customerWords + ` )?` + actionWords + ` (required|needed)|` +
		awaitWords + ` (` + customerWords + `|(` + customerWords + ` )?` + actionWords + `)|(awaiting|waiting for) payment)$`)
	awaitsProviderPattern = regexp.MustCompile(`^(received|queued|submitted|(awaiting|waiting for|pending) (processing|provider|bank))$`)

	// intermediatePattern matches a constant that may describe a waiting state more closely than the pending one.
	intermediatePattern = regexp.MustCompile(`\b(await|wait|requir|need|pending|action|redirect|challeng|authenticat|verif|three|receiv|queue|submit|accept)|3 ?ds|` + customerWords)
)

const (
	customerWords = `(customer|shopper|payer|buyer|user)`
	actionWords   = `(action|authentication|redirect|challenge)`
	awaitWords    = `(requires|needs|awaiting|waiting for|pending)`
)

// matchWaitingStatus returns the domain constant for v, one of a response's statuses, if v
// means that the provider waits for the customer or has not finished.
func matchWaitingStatus(v enumValue, statuses, targets []enumValue) (enumValue, bool) {
	words := canonicalizeName(v.words)
	awaitsCustomer := awaitsCustomerPattern.MatchString(words)
	if !awaitsCustomer && !awaitsProviderPattern.MatchString(words) {
		return enumValue{}, false
	}
	if words == "received" && !slices.ContainsFunc(statuses, func(status enumValue) bool {
		return successPattern.MatchString(status.words) || canonicalizeName(status.words) == "authorized"
	}) { // with no other successful status, it may mean that the money was received
		return enumValue{}, false
	}
	var pending, actionRequired []enumValue
	for _, target := range targets {
		switch words := canonicalizeName(target.words); {
		case pendingPattern.MatchString(words):
			pending = append(pending, target)
		case words == "action required", words == "requires action":
			actionRequired = append(actionRequired, target)
		case intermediatePattern.MatchString(words) && !authorizedPattern.MatchString(words):
			return enumValue{}, false
		}
	}
	found := pending
	if awaitsCustomer && len(actionRequired) > 0 {
		found = actionRequired
	}
	if len(found) != 1 {
		return enumValue{}, false
	}
	return found[0], true
}
