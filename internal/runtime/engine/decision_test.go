package engine

import (
	"testing"
	"time"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

func TestDecideRetryForEachEvent(t *testing.T) {
	const (
		notApplied, unknown, applied = fault.NotApplied, fault.Unknown, fault.Applied
		integration                  = fault.Integration
		neutral, success, failure    = policy.Neutral, policy.Success, policy.Failure
	)
	for name, test := range map[string]struct {
		input    decisionInput
		expected decision
	}{
		"bad input":                      {decisionInput{event: eventInvalid, outcome: notApplied}, decision{fault.Validation, false, neutral}},
		"4xx":                            {decisionInput{event: eventRejected, outcome: notApplied}, decision{fault.Domain, false, success}},
		"credentials":                    {decisionInput{event: eventUnauthorized, outcome: notApplied}, decision{integration, false, success}},
		"throttled":                      {decisionInput{event: eventThrottled, outcome: notApplied}, decision{integration, false, neutral}},
		"throttled, allowed":             {decisionInput{event: eventThrottled, outcome: notApplied, retryThrottled: true}, decision{integration, true, neutral}},
		"key in use":                     {decisionInput{event: eventKeyInUse, outcome: unknown}, decision{integration, false, neutral}},
		"key in use by us":               {decisionInput{event: eventKeyInUse, outcome: unknown, followsUnknown: true}, decision{integration, true, neutral}},
		"redirect":                       {decisionInput{event: eventRedirected, outcome: unknown}, decision{integration, false, success}},
		"no connection":                  {decisionInput{event: eventNotConnected, outcome: notApplied}, decision{integration, true, failure}},
		"5xx":                            {decisionInput{event: eventProviderFailed, outcome: unknown}, decision{integration, true, failure}},
		"5xx, retry forbidden":           {decisionInput{event: eventProviderFailed, outcome: unknown, retryForbidden: true}, decision{integration, false, failure}},
		"attempt timeout":                {decisionInput{event: eventAttemptTimeout, outcome: unknown}, decision{integration, true, failure}},
		"short deadline":                 {decisionInput{event: eventDeadline, outcome: unknown, elapsed: time.Second - 1}, decision{integration, false, neutral}},
		"long deadline":                  {decisionInput{event: eventDeadline, outcome: unknown, elapsed: time.Second}, decision{integration, false, failure}},
		"cancelled":                      {decisionInput{event: eventCancelled, outcome: unknown, elapsed: time.Hour}, decision{integration, false, neutral}},
		"undecodable":                    {decisionInput{event: eventMalformed, outcome: applied}, decision{integration, false, failure}},
		"rejected by a policy":           {decisionInput{event: eventUnavailable, outcome: notApplied}, decision{integration, false, neutral}},
		"technical":                      {decisionInput{event: eventTechnical, outcome: notApplied}, decision{fault.Technical, true, neutral}},
		"no kind":                        {decisionInput{event: eventUnexpected, outcome: notApplied}, decision{fault.Unexpected, false, neutral}},
		"marked in doubt":                {decisionInput{event: eventMarkedInDoubt, outcome: unknown}, decision{integration, true, neutral}},
		"4xx after an unknown outcome":   {decisionInput{event: eventRejected, outcome: unknown, followsUnknown: true}, decision{integration, false, success}},
		"rejection after a write":        {decisionInput{event: eventRejected, outcome: applied}, decision{integration, false, success}},
		"input after an unknown outcome": {decisionInput{event: eventInvalid, outcome: unknown}, decision{integration, false, neutral}},
	} {
		for _, test.input.verb = range []Verb{VerbRead, VerbKeyed} {
			if actual := decideRetry(test.input); actual != test.expected {
				t.Errorf("%s under %v: actual %+v, expected %+v", name, test.input.verb, actual, test.expected)
			}
		}
	}
}

func TestDecideRetryNeverRetriesOnceOrApplied(t *testing.T) {
	for ev := range event(len(eventTable)) {
		retryable := decisionInput{event: ev, followsUnknown: true, retryThrottled: true}
		once, applied := retryable, retryable
		once.verb, once.outcome = VerbOnce, fault.NotApplied
		applied.verb, applied.outcome = VerbKeyed, fault.Applied
		if decideRetry(once).shouldRetry || decideRetry(applied).shouldRetry {
			t.Errorf("event %d is retried under Once or after a write was applied", ev)
		}
	}
}
