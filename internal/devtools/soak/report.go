package soak

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

const (
	// minReached is the fraction of calls that must reach the provider. The others are
	// cancelled or lose their connection first.
	minReached = 0.9
	// heapTolerance is the number of bytes that the systems and the Go runtime's caches may retain.
	heapTolerance = 2 << 20
	// rememberedKeySize bounds the bytes that a system retains for each key that it remembers.
	// Half of the calls are keyed.
	rememberedKeySize = 200
	maxExamples       = 10
)

// Counts holds the number of calls in each category.
type Counts struct {
	Calls, Reached, RejectedLocally         int
	Successes, NotApplied, Applied, Unknown int // as reported to the caller
	UnknownApplied                          int
	Duplicated, Misreported                 int
}

func (t *Counts) addEntry(e entry) {
	incrementIf := func(n *int, condition bool) {
		if condition {
			*n++
		}
	}
	t.Calls++
	incrementIf(&t.Reached, e.requests > 0)
	incrementIf(&t.RejectedLocally, e.rejectedLocally)
	incrementIf(&t.Successes, e.result == resultSuccess)
	incrementIf(&t.NotApplied, e.result == resultNotApplied)
	incrementIf(&t.Applied, e.result == resultApplied)
	incrementIf(&t.Unknown, e.result == resultUnknown)
	incrementIf(&t.UnknownApplied, e.result == resultUnknown && e.applied > 0)
	incrementIf(&t.Duplicated, e.applied > 1)
	incrementIf(&t.Misreported, e.isMisreported())
}

// Report is the result of a run, according to the ledger.
type Report struct {
	Config  Config
	Elapsed time.Duration
	Total   Counts
	// ByFault groups the calls by the fault assigned to their first request.
	ByFault           map[string]*Counts
	Requests, Faulted int
	Examples          []string // of calls that were applied twice or misreported

	Before, After Usage
	Load          []Usage
}

func (r *Report) auditLedger(l *ledger) {
	r.ByFault = map[string]*Counts{}
	for _, injected := range injectedFaults {
		r.ByFault[injected.name] = new(Counts)
	}
	for id, e := range l.entries {
		if e.result == resultNone {
			continue
		}
		o := newOrder(r.Config.Seed, id)
		first := o.getFault(1)
		r.Total.addEntry(e)
		r.ByFault[first.name].addEntry(e)
		r.Requests += int(e.requests)
		if first != noFault {
			r.Faulted++
		}
		if (e.applied > 1 || e.isMisreported()) && len(r.Examples) < maxExamples {
			r.Examples = append(r.Examples, fmt.Sprintf("%v with fault %q: %d requests, applied %d times, reported as %v",
				o, first.name, e.requests, e.applied, e.result))
		}
	}
}

// Err returns an error that lists each failed check, or nil.
func (r *Report) Err() error {
	var errs []error
	check := func(failed bool, format string, args ...any) {
		if failed {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	t := r.Total
	check(t.Duplicated > 0, "%d writes were applied twice", t.Duplicated)
	check(t.Misreported > 0, "%d calls were misreported", t.Misreported)
	check(t.Calls < r.Config.Calls, "stopped after %d of %d calls", t.Calls, r.Config.Calls)
	check(t.RejectedLocally > 0, "%d calls were rejected by the breaker or the bulkhead", t.RejectedLocally)
	check(float64(t.Reached) < minReached*float64(t.Calls), "only %d of %d calls reached the provider", t.Reached, t.Calls)
	return errors.Join(append(errs, r.checkLeaks())...)
}

func (r *Report) checkLeaks() error {
	if leaked := r.After.Goroutines - r.Before.Goroutines; leaked > 0 {
		return fmt.Errorf("%d goroutines leaked", leaked)
	}
	if leaked := r.After.Heap - r.Before.Heap; leaked > heapTolerance+r.Config.Calls/2*rememberedKeySize && r.Config.HeapTimeout > 0 {
		return fmt.Errorf("%d bytes of heap leaked", leaked)
	}
	return nil
}

func (r *Report) String() string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "first fault\tcalls\tsuccesses\tnot applied\tapplied\tunknown\tdoubled\tmisreported")
	for _, injected := range injectedFaults {
		t := r.ByFault[injected.name]
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\n", injected.name, t.Calls, t.Successes, t.NotApplied, t.Applied, t.Unknown, t.Duplicated, t.Misreported)
	}

	progress, heap, goroutines := "", "heap, MiB", "goroutines"
	for i := range r.Load {
		progress += fmt.Sprintf("\t%d%%", (2*i+1)*50/len(r.Load))
	}
	for _, u := range slices.Concat([]Usage{r.Before}, r.Load, []Usage{r.After}) {
		heap += fmt.Sprintf("\t%.1f", float64(u.Heap)/(1<<20))
		goroutines += fmt.Sprintf("\t%d", u.Goroutines)
	}
	fmt.Fprintf(w, "\n\tbefore%s\tafter\n%s\n%s\n\n", progress, heap, goroutines)

	t := r.Total
	fmt.Fprintf(w, "calls\t%d in %v, seed %d; %d were given a fault\n", t.Calls, r.Elapsed.Round(time.Second), r.Config.Seed, r.Faulted)
	fmt.Fprintf(w, "reached the provider\t%d, in %d requests; %d were rejected by the breaker or the bulkhead\n", t.Reached, r.Requests, t.RejectedLocally)
	fmt.Fprintf(w, "successes\t%d\nnot applied\t%d\napplied, then failed\t%d\n", t.Successes, t.NotApplied, t.Applied)
	fmt.Fprintf(w, "unknown\t%d, of which %d were applied\n", t.Unknown, t.UnknownApplied)
	fmt.Fprintf(w, "doubled\t%d\nmisreported\t%d\n", t.Duplicated, t.Misreported)
	for _, example := range r.Examples {
		fmt.Fprintln(w, example)
	}
	_ = w.Flush() // into memory
	return b.String()
}

func (t callResult) String() string {
	return [resultCount]string{"nothing", "success", "not applied", "applied", "unknown", "a wrong kind"}[t]
}

func (o order) String() string {
	return fmt.Sprintf("call %d (%s, %s, keyed %t, through HTTPClient %t)", o.id,
		[protocolCount]string{"HTTP/1.1", "HTTP/2"}[o.getProtocol()],
		[bodyKindCount]string{"no body", "a body", "a streamed body"}[o.body], o.keyed, o.thirdParty)
}
