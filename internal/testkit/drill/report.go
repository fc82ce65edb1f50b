package drill

import (
	"fmt"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

type violation struct {
	rule        *rule
	description string
}

func (f *fixture) addViolation(violated *rule, format string, args ...any) {
	f.violations = append(f.violations, violation{violated, fmt.Sprintf(format, args...)})
}

// reportViolations fails t for each violation. One bug in an adapter fails many
// scenarios, so only the first of them prints the timeline, the rule and the suggested fix.
func (f *fixture) reportViolations(t T, scenario string) {
	for _, found := range f.violations {
		text := found.description
		if first, isReported := f.firstScenarios[found.rule]; isReported {
			text += fmt.Sprintf(" (see %q)", first)
		} else {
			f.firstScenarios[found.rule] = scenario
			text += fmt.Sprintf("\n%srule: %s\nsuggested fix: %s", f.formatTimeline(), found.rule.text, found.rule.suggestedFix)
		}
		t.ReportFailure(f.redactSecrets(text))
	}
}

func (f *fixture) redactSecrets(text string) string {
	_, secrets := f.collectSecrets()
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, "[a credential]")
	}
	return text
}

// formatTimeline lists the latest calls and their requests.
func (f *fixture) formatTimeline() string {
	const maxCalls, maxRequests = 2, 12
	var b strings.Builder
	calls := f.calls[max(len(f.calls)-maxCalls, 0):]
	writeLine := func(timestamp time.Time, text string) {
		fmt.Fprintf(&b, "%7.1fms  %s\n", timestamp.Sub(calls[0].start).Seconds()*1000, text)
	}
	for i, call := range calls {
		text := f.name + " is called"
		if i > 0 && call.note == "" {
			text += " again"
		}
		if i > 0 && call.isAfterRestart {
			text += " on a new adapter"
		}
		writeLine(call.start, text+call.note)
		skipped := max(len(call.exchanges)-maxRequests, 0)
		if skipped > 0 {
			writeLine(call.start, fmt.Sprintf("  (%d earlier requests)", skipped))
		}
		for _, exchange := range call.exchanges[skipped:] {
			writeLine(exchange.Time, "  "+exchange.String())
		}
		writeLine(call.end, fmt.Sprintf("%s %.400s", f.name, f.redactSecrets(call.describeResult())))
	}
	return b.String()
}

func (c *callRecord) describeResult() string {
	switch {
	case c.timedOut:
		return "has not returned"
	case c.panic != "":
		return "panics"
	case c.err != nil:
		return fmt.Sprintf("fails (%v, %v): %v", fault.KindOf(c.err), fault.OutcomeOf(c.err), c.err)
	case c.fallbackCause != nil:
		return fmt.Sprintf("returns, from a fallback, %+v", c.result)
	case c.result == nil:
		return "returns no error"
	}
	return fmt.Sprintf("returns %+v", c.result)
}
