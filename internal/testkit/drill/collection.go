package drill

import (
	"context"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// checkOtherCollection stores a resource with the write's values in the unrelated collection that lookup reads,
// and loses the write's request. The lookup must not take that resource for the write.
func (f *fixture) checkOtherCollection(lookup step, write fake.Exchange, ownList string) {
	if !f.provider.StoreSimilarResource(lookup.exchange, write) {
		return
	}
	if lookup.triggerRule != nil {
		f.injectRules(fake.Rule{Fault: fake.ResetBefore, Operation: write.Operation})
	}
	call := f.callMethod(context.Background())
	readsOwnCollection := slices.ContainsFunc(call.sent, func(exchange fake.Exchange) bool { return exchange.ReadsCollectionOf(write) })
	if f.isUnmarkedSuccess(call) && !f.isDeclinedResult(call) && len(call.writes) == 0 && !readsOwnCollection {
		f.addViolation(ruleLookup, "the call succeeded because %s found a resource of another collection with the same values; %s lists what %s creates",
			lookup.operation, ownList, write.Operation)
	}
}

// checkLookupFilter repeats an applied command. If the lookup that precedes the write filters the write's
// collection by an identifier, that must be the value that the write sent.
func (f *fixture) checkLookupFilter(lookup step, write fake.Exchange) {
	f.callMethod(context.Background())
	f.restartAdapter()
	repeated := f.callMethod(context.Background())
	i := slices.IndexFunc(repeated.sent, matchOperation(lookup.operation))
	j := slices.IndexFunc(repeated.sent, func(exchange fake.Exchange) bool { return exchange.Applied && exchange.Op == write.Op })
	if i < 0 || j < i {
		return
	}
	if name, filter, sent := repeated.sent[i].FindConflictingFilter(repeated.sent[j]); name != "" {
		f.addViolation(ruleLookup, "%s was applied again, because %s searched for %s %q, but the write has %q", write.Operation, lookup.operation, name, filter, sent)
	}
}

// checkLaterPage repeats an applied command. If the lookup that precedes the write prevents a duplicate, it must also read the next page.
func (f *fixture) checkLaterPage(lookup step) {
	if _, isDeduplicated := f.repeatAppliedCommand(lookup); !isDeduplicated {
		return
	}
	f.restartAdapter()
	f.injectRules(fake.Rule{Fault: fake.FirstPage, Operation: lookup.operation, Times: 1})
	call := f.callMethod(context.Background())
	reads := slices.DeleteFunc(slices.Clone(call.sent), isWrite)
	if len(reads) > 0 && reads[len(reads)-1].Fault == fake.FirstPage && f.countKeyedWrites(call.writes) > 0 {
		f.addViolation(rulePaging, "%s was applied again, because the call read only the first page of %s", call.writes[0].Operation, lookup.operation)
	}
}

// checkPendingWrite repeats an applied command. If the lookup that precedes the write prevents a duplicate, it must do so for a pending write too.
func (f *fixture) checkPendingWrite(lookup step, write fake.Exchange) {
	last, isDeduplicated := f.repeatAppliedCommand(lookup)
	property, _ := last.GetState()
	if !isDeduplicated || property == nil || !property.IsUnique || f.repeatable[write.Operation] {
		return
	}
	isPending := func(state string) bool { return fake.ClassifyState(state) == fake.PendingState }
	i := slices.IndexFunc(property.Values, isPending)
	if i < 0 {
		return
	}
	mayReturnPending := func(exchange fake.Exchange) bool {
		filter := strings.Split(strings.Join(exchange.Query[property.Name], ","), ",")
		return isRead(exchange) && slices.ContainsFunc(filter, func(state string) bool { return isPending(state) || !slices.Contains(property.Values, state) })
	}
	if !slices.ContainsFunc(f.baseline.sent, mayReturnPending) {
		f.addViolation(rulePendingLookup, "%s filters by %s, so it does not find an earlier write that is still %q", lookup.operation, property.Name, property.Values[i])
		return
	}
	f.restartAdapter()
	f.injectRules(fake.Rule{Fault: fake.SetState, Operation: lookup.operation, State: property.Values[i]})
	ctx, cancel := context.WithTimeout(context.Background(), pollTimeout)
	defer cancel()
	// An additional write may cancel the pending one.
	if call := f.callMethod(ctx); f.countKeyedWrites(call.writes) > 0 && !slices.ContainsFunc(call.sent, f.isAdditionalWrite) {
		f.addViolation(rulePendingLookup, "%s was applied again, although %s found an earlier write that is still %q", write.Operation, lookup.operation, property.Values[i])
	}
}
