package engine

import (
	"net/http/httptrace"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

func TestKeyMemoryIsBoundedAndKeepsUnknownWrites(t *testing.T) {
	var memory keyMemory
	recordWrite := func(keyHash, operationHash uint64, outcome fault.Outcome) {
		memory.addOutcome(keyHash, operationHash, time.Time{}, outcome)
	}
	recordWrite(0, 1, fault.Applied)
	recordWrite(0, 2, fault.Unknown)
	recordWrite(0, 3, fault.NotApplied)
	const appliedCount = maxRememberedKeys + 10
	for keyHash := range uint64(appliedCount) {
		recordWrite(keyHash+1, 1, fault.Applied)
	}
	if expected := maxRememberedKeys + 1; len(memory.byKey) != expected {
		t.Errorf("actual %d keys, expected %d", len(memory.byKey), expected)
	}
	for hashes, expected := range map[[2]uint64]bool{{0, 1}: false, {0, 2}: true, {0, 3}: false, {10, 1}: false, {11, 1}: true, {appliedCount, 1}: true} {
		if _, actual := memory.findFirstSent(hashes[0], hashes[1]); actual != expected {
			t.Errorf("key %d on operation %d: remembered is %v, expected %v", hashes[0], hashes[1], actual, expected)
		}
	}
}

func TestSuccessOnOtherClientIsRememberedOnceAsApplied(t *testing.T) {
	c := newCall(t.Context(), new(System), VerbKeyed, "k")
	a := &Attempt{Context: c.ctx, call: c}
	_ = a.runFunction(func(a *Attempt) error {
		httptrace.ContextClientTrace(a).GotConn(httptrace.GotConnInfo{})
		return nil
	})
	c.releaseKeys()
	if keys := &c.system.keys; keys.applied.Len() != 1 || keys.unknown.Len() != 0 {
		t.Errorf("actual %d applied and %d unknown writes, expected 1 and 0", keys.applied.Len(), keys.unknown.Len())
	}
}
