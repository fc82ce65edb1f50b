package drill

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// callConcurrently sends two variants of c at once, and records them as one call.
func (f *fixture) callConcurrently(c *command, first, second map[string]string) *callRecord {
	return f.runCall(context.Background(), func(ctx context.Context, adapter Adapter) (any, error) {
		var group sync.WaitGroup
		var results [2]callResult
		for i, overrides := range []map[string]string{first, second} {
			group.Go(func() { results[i].captureResult(ctx, adapter, c.bindOverrides(overrides)) })
		}
		group.Wait()
		// An adapter may mark or decline one of two concurrent commands, instead of returning an error.
		for _, r := range results {
			if call := (&callRecord{callResult: r}); r.err == nil && (f.isResultMarked(call) || ClassifyResult(r.result) != ClassifyResult(c.call.result)) {
				return r.result, errOtherResult
			}
		}
		return results[0].result, errors.Join(results[0].err, results[1].err)
	})
}

var errOtherResult = errors.New("a concurrent command has another result than a single one")

// checkConcurrentKeys sends two commands at once, with a lost response, so that their attempts interleave.
func (f *fixture) checkConcurrentKeys(c *command, key input) {
	f.replaceProvider()
	for operation := range f.repeatable {
		f.injectRules(fake.Rule{Fault: fake.ResetAfter, Operation: operation, Times: 1})
	}
	call := f.callConcurrently(c, map[string]string{key.path: key.text}, map[string]string{key.path: replaceLastCharacter(key.text)})
	call.note = " twice concurrently, with different keys"
	if expected := 2 * f.countKeyedWrites(f.baseline.writes); f.isUnmarkedSuccess(call) && !slices.ContainsFunc(call.sent, isRead) && f.countKeyedWrites(call.writes) < expected {
		f.calls = []*callRecord{call}
		f.addViolation(ruleDistinctKeys, "two concurrent commands that differ only in %s made %d writes, expected %d", key.path, len(call.writes), expected)
	}
}

// checkConcurrentAmounts sends two commands that differ in their identifiers and amounts, such as two partial refunds of
// one payment. If each makes its write when they are sequential, one must not receive the other's result when they overlap.
func (f *fixture) checkConcurrentAmounts(c *command) {
	i := slices.IndexFunc(c.inputs, input.isAmount)
	if i < 0 || len(f.baseline.writes) != 1 || f.countKeyedWrites(f.baseline.writes) != 1 {
		return
	}
	first, second := c.buildSimilarOverrides()
	second[c.inputs[i].path] = replaceLastCharacter(c.inputs[i].text)
	var digests []string
	for _, overrides := range []map[string]string{first, second} {
		call := f.runCall(context.Background(), c.bindOverrides(overrides))
		if !f.isComplete(call) {
			return
		}
		digests = append(digests, getDigests(call))
	}
	f.replaceProvider()
	operation := f.baseline.writes[0].Operation
	f.injectRules(fake.Rule{Fault: fake.SlowBody, Operation: operation, Times: 1, Delay: 30 * time.Millisecond})
	call := f.callConcurrently(c, first, second)
	call.note = " twice concurrently, with different identifiers and amounts"
	// A write with another digest may be a batch of both commands.
	if f.isComplete(call) && digests[0] != digests[1] && slices.Contains(digests, getDigests(call)) {
		f.calls = []*callRecord{call}
		f.addViolation(ruleConcurrent, "two concurrent commands with different values of %s both succeeded, but %s was applied once", c.inputs[i].path, operation)
	}
}
