package durabletest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// failureRules are the faults that leave a read with no information.
var failureRules = []guardtest.Rule{
	{Fault: guardtest.Refuse}, {Fault: guardtest.ResetBefore}, {Fault: guardtest.ErrorBefore}, {Fault: guardtest.Outage},
	{Fault: guardtest.Unauthorized}, {Fault: guardtest.CutBody}, {Fault: guardtest.Malformed},
	{Fault: guardtest.HTMLPage, Status: http.StatusBadRequest}, {Fault: guardtest.HTMLPage, Status: http.StatusForbidden},
	{Fault: guardtest.HTMLPage, Status: http.StatusTooManyRequests}, {Fault: guardtest.HTMLPage, Status: http.StatusGatewayTimeout},
	{Fault: guardtest.Hang},
}

// lookupRules are the responses to a lookup that are no evidence that a write was not applied.
var lookupRules = slices.Concat(failureRules, []guardtest.Rule{
	{Fault: guardtest.UnlistedEnum}, {Fault: fake.FirstPage, Times: 1},
	{Fault: guardtest.SetState, State: "pending"}, {Fault: guardtest.SetState, State: "processing"}, {Fault: guardtest.SetState, State: fake.UnlistedState},
})

// readTimeout ends a function that polls.
const readTimeout = 3 * time.Second

// getTimeout returns the timeout of a read that receives the faults of rules.
func getTimeout(rules ...guardtest.Rule) time.Duration {
	if slices.Contains(rules, guardtest.Rule{Fault: guardtest.Hang}) {
		return 25 * time.Millisecond
	}
	return readTimeout
}

func formatRule(rule guardtest.Rule) string {
	if rule.Status != 0 {
		return fmt.Sprint("status ", rule.Status)
	}
	return strings.TrimSpace(string(rule.Fault) + " " + rule.State)
}

// drillLookUp checks that a lookup which fails does not report an applied write as not applied.
func (d *operationDrill[C, R]) drillLookUp(t *testing.T, routeIndex int) {
	info := d.routes[routeIndex]
	for _, rule := range lookupRules {
		t.Run(formatRule(rule), func(t *testing.T) {
			f := d.newFixture(t)
			if _, err := f.routes[routeIndex].Method(t.Context(), d.command); err != nil {
				t.Fatalf("durabletest: Method failed with no injected fault: %v", err)
			}
			ctx, cancel := context.WithTimeout(t.Context(), getTimeout(rule))
			defer cancel()
			p := f.providers[info.providerIndex]
			p.Inject(rule)
			if _, err := f.restarted[routeIndex].LookUp(ctx, d.command); !errors.Is(err, durable.ErrNotApplied) {
				return
			}
			if requests := p.Requests(); rule.Fault != fake.FirstPage {
				f.reportFailure(t, fmt.Sprintf("LookUp returned ErrNotApplied, but the ledger contains %s", info.getLastOperation()),
					"return ErrNotApplied only if the provider reports that it has no such write, or that it declined it; return any other error unchanged")
			} else if requests[len(requests)-1].Fault == fake.FirstPage {
				f.reportFailure(t, "LookUp returned ErrNotApplied after the first page of a list", "filter the list by the command's reference, or read every page")
			}
		})
	}
}
