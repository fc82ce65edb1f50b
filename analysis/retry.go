package analysis

import (
	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var retryAnalyzer = newAnalyzer("retry", "report a loop, a recursion, a retry library, a goroutine, a timer or a channel that repeats a verb", func(c *check) {
	for _, fn := range c.Funcs {
		for _, r := range c.FindRepetitions(fn) {
			calleeName := r.Call.String()
			if r.By == calleeName {
				calleeName = "its callback"
			}
			duplicateWrite := newDuplicateWriteFinding(r.By, calleeName)
			if !r.AfterFailure {
				c.reportIfMatched(r.Effects, verbCondition{AnyOf: flow.SameWrite}, r.Call.Pos(), duplicateWrite)
				continue
			}
			c.reportIfMatched(r.Effects, verbCondition{AnyOf: flow.Once}, r.Call.Pos(), duplicateWrite)
			retryCondition := verbCondition{AnyOf: flow.AnyVerb, NoneOf: flow.Once}
			if r.MayBePoll {
				retryCondition.AnyOf = flow.Keyed // a read that repeats until a resource or a page exists is a poll
			}
			c.reportIfMatched(r.Effects, retryCondition, r.Call.Pos(), newRetryFinding(r.By, calleeName))
		}
		for _, r := range c.FindResends(fn) {
			c.reportIfMatched(c.GetEffects(r.Call), verbCondition{AnyOf: flow.SameWrite}, r.Pos, newDuplicateWriteFinding(r.By, r.Call.String()))
			if r.IsRetry {
				c.reportIfMatched(c.GetEffects(r.Call), verbCondition{AnyOf: flow.AnyVerb, NoneOf: flow.Once}, r.Pos, newRetryFinding(r.By, r.Call.String()))
			}
		}
	}
})

func newRetryFinding(repeatedBy, calleeName string) rules.Finding {
	return newFinding(rules.RetryByKind, repeatedBy+" retries "+calleeName+" outside the verb's retry budget, and discards an earlier attempt's unknown outcome",
		"let the verb retry and set retry.attempts, or repeat a write later under outguard.Resumed")
}

func newDuplicateWriteFinding(repeatedBy, calleeName string) rules.Finding {
	return newFinding(rules.SentOnce, repeatedBy+" repeats "+calleeName+", whose write has no key and may be applied twice",
		"send the write once, and look up its result after an unknown outcome")
}
