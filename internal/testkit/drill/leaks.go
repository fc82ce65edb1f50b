package drill

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime/pprof"
	"strings"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// configureLeakCheck limits the bulkhead to the number of slots that one call can need.
func (m *method) configureLeakCheck(settings *outguard.Settings) {
	settings.Bulkhead = outguard.BulkheadSettings{MaxConcurrent: len(m.baseline.sent), MaxWait: new(m.GracePeriod)}
}

// checkLeaks runs one adapter through every fault twice. A goroutine from the first
// round may be a long-lived worker; one that remains from the second is a leak. An
// inherited pprof label distinguishes these goroutines from those of other tests.
func (m *method) checkLeaks(f *fixture) {
	if f.runAllFaults(""); len(f.violations) > 0 {
		return
	}
	label := fmt.Sprintf("%p", f)
	if f.runAllFaults(label); len(f.violations) > 0 {
		return
	}
	f.dialer.CloseConnections()
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		timedOut := time.Since(start) > m.GracePeriod
		faultName, stack := findLeakedGoroutine(label)
		if faultName == "" {
			return
		}
		if timedOut {
			f.calls = nil
			f.addViolation(ruleGoroutines, "a goroutine started with the fault %q was still running %v after the call returned:\n%s", faultName, m.GracePeriod, stack)
			return
		}
	}
}

// runAllFaults calls the method with each fault at each step, and finally with no fault.
func (f *fixture) runAllFaults(label string) {
	runCall := func(faultName string, invoke func(context.Context) *callRecord) {
		if len(f.violations) > 0 {
			return
		}
		f.provider.Reset()
		f.calls = nil
		pprof.Do(context.Background(), pprof.Labels("drill", label+" "+faultName), func(ctx context.Context) {
			if call := invoke(ctx); errors.Is(call.err, fault.ErrBulkheadFull) || errors.Is(call.fallbackCause, fault.ErrBulkheadFull) {
				f.addViolation(ruleSlots, "the bulkhead was full although every earlier call had returned")
			} else {
				f.checkInvariants(call)
			}
		})
	}
	for _, target := range f.steps {
		if target.triggerRule != nil {
			continue
		}
		for _, injected := range fake.Faults {
			if !target.needsScenario(injected, 0) || injected == fake.Throttle { // that would delay the next call by a second
				continue
			}
			runCall(string(injected), func(ctx context.Context) *callRecord {
				if injected == fake.Hang {
					return f.callAndCancel(ctx, target)
				}
				f.injectRules(target.buildRules(fake.Rule{Fault: injected})...)
				return f.callMethod(ctx)
			})
		}
	}
	runCall("no fault", f.callMethod)
}

// pooledConnPattern matches the goroutines of an HTTP/1 or HTTP/2 keep-alive connection
// to a server other than the fake. A test checks these names against the standard library.
var pooledConnPattern = regexp.MustCompile(`net/http\.\(\*persistConn\)\.(readLoop|writeLoop)\b|net/http/internal/http2\.\(\*ClientConn\)\.readLoop\b`)

// findLeakedGoroutine returns the stack of a goroutine that has label, and the fault under which it was started.
func findLeakedGoroutine(label string) (faultName, stack string) {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // writing to a strings.Builder cannot fail
	for group := range strings.SplitSeq(profile.String(), "\n\n") {
		_, rest, found := strings.Cut(group, `"drill":"`+label+" ")
		if !found || pooledConnPattern.MatchString(rest) {
			continue
		}
		faultName, _, _ = strings.Cut(rest, `"`)
		for line := range strings.Lines(rest) {
			if fields := strings.Fields(line); len(fields) >= 4 && fields[0] == "#" {
				name, _, _ := strings.Cut(fields[2], "+0x")
				stack += "    " + name + " " + strings.Join(fields[3:], " ") + "\n"
			}
		}
		return faultName, strings.TrimRight(stack, "\n")
	}
	return "", ""
}
