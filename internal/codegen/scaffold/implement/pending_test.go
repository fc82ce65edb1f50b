package implement

import (
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
)

func parseValues(names string) (values []enumValue) {
	for name := range strings.FieldsSeq(names) {
		values = append(values, enumValue{code: name, text: name, words: plan.FormatWords(name)})
	}
	return values
}

func TestMatchWaitingStatus(t *testing.T) {
	const (
		customerStatuses = "RedirectShopper ChallengeShopper IdentifyShopper PresentToShopper redirect requires_action PAYER_ACTION_REQUIRED awaiting_payment pending_customer"
		providerStatuses = "Received queued submitted"
		waitingStatuses  = customerStatuses + " " + providerStatuses
	)
	for _, test := range []struct{ statuses, otherStatuses, constants, expected string }{
		{waitingStatuses, "Authorised", "Pending Paid Declined", "Pending"},
		{waitingStatuses, "paid", "Processing RequiresCapture Failed", "Processing"},
		{customerStatuses, "paid", "Pending ActionRequired Paid", "ActionRequired"},
		{providerStatuses, "paid", "Pending ActionRequired Paid", "Pending"},
		{waitingStatuses, "paid", "Paid Declined", ""},
		{waitingStatuses, "paid", "Pending Processing Paid", ""},
		{customerStatuses, "paid", "Pending AwaitingCustomer Paid", ""},
		{customerStatuses, "paid", "Pending Needs3DS Paid", ""},
		{"RECEIVED", "PENDING OVERDUE", "Pending Paid", ""},
		{"on_hold requires_payment_method requires_confirmation requires_capture Authorised PartiallyAuthorised Error challenge_failed payment_received", "paid", "Pending Paid Declined", ""},
	} {
		for _, status := range parseValues(test.statuses) {
			actual, isMatched := matchWaitingStatus(status, parseValues(test.statuses+" "+test.otherStatuses), parseValues(test.constants))
			if actual.code != test.expected || isMatched != (test.expected != "") {
				t.Errorf("with the constants %s, %s matched %q, %t; expected %q", test.constants, status.text, actual.code, isMatched, test.expected)
			}
		}
	}
}
