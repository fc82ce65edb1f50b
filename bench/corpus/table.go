package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// category classifies a check's result. The constants are in order of increasing severity.
type category int

const (
	passed         category = iota
	checkedByValue          // the validator accepts the value, but cannot parse it from the request
	notChecked              // a limitation of the validator or of the samples
	vendorError             // an error in the vendor's document
	defect                  // a defect in Outguard
)

var headings = [...]string{
	checkedByValue: "Checked by value: the validator accepts the sample, and the request contains the same properties",
	notChecked:     "Not checked",
	vendorError:    "Vendor errors",
	defect:         "Defects in Outguard",
}

// checkResult is the result of checking one request or response. The zero value is a pass.
type checkResult struct {
	category       category
	reason, detail string
}

func newDefect(reason, detail string) checkResult { return checkResult{defect, reason, detail} }

func newVendorError(reason, detail string) checkResult {
	return checkResult{vendorError, reason, detail}
}

func newUncheckedResult(reason, detail string) checkResult {
	return checkResult{notChecked, reason, detail}
}

// mergeResult returns the more severe of two results.
func (r checkResult) mergeResult(other checkResult) checkResult {
	if other.category > r.category {
		return other
	}
	return r
}

type stage int

const (
	stageBuild stage = iota
	stageRequest
	stageExample
	stageFake
	stagePrune
)

func (s stage) String() string { return [...]string{"build", "request", "example", "fake", "prune"}[s] }

type finding struct {
	checkResult
	stage    stage
	location string
}

// row contains the results for one document, or the totals.
type row struct {
	name                string
	operations, methods int
	built               bool
	counts              [stagePrune + 1][defect + 1]int
	findings            []finding
}

func (r *row) addResult(s stage, location string, result checkResult) {
	if r.counts[s][result.category]++; result.category != passed {
		r.findings = append(r.findings, finding{result, s, location})
	}
}

// formatPassCount formats the passed and total check counts of stage s as "passed/total".
func (r *row) formatPassCount(s stage) string {
	total := 0
	for _, n := range r.counts[s] {
		total += n
	}
	return fmt.Sprintf("%d/%d", r.counts[s][passed], total)
}

func (r *row) countResults(c category) (total int) {
	for _, counts := range r.counts {
		total += counts[c]
	}
	return total
}

// table prints each row as soon as its document is checked.
type table struct {
	options
	w                                       io.Writer
	width                                   int
	documentCount, checkedCount, builtCount int
	total                                   row
}

func newTable(w io.Writer, names []string, o options) *table {
	t := &table{options: o, w: w, documentCount: len(names), width: len("document"), total: row{name: "total"}}
	for _, name := range names {
		t.width = max(t.width, len(name))
	}
	t.printLine("", "document", "methods", "requests", "examples", "fake", "pruned", "by value", "unchecked", "vendor", "defects", "time")
	return t
}

func (t *table) printLine(progress, name string, cells ...any) {
	fmt.Fprintf(t.w, "%7s  %-*s", progress, t.width, name)
	for i, cell := range cells {
		const methodsIndex, prunedIndex = 0, 4
		if !t.buildOnly && !t.pruneOnly || t.buildOnly && i == methodsIndex || t.pruneOnly && i == prunedIndex || i >= len(cells)-2 {
			fmt.Fprintf(t.w, " %11v", cell)
		}
	}
	fmt.Fprintln(t.w)
}

func (t *table) printRow(progress string, r *row, elapsed any) {
	t.printLine(progress, r.name, fmt.Sprintf("%d/%d", r.methods, r.operations),
		r.formatPassCount(stageRequest), r.formatPassCount(stageExample), r.formatPassCount(stageFake), r.formatPassCount(stagePrune),
		r.countResults(checkedByValue), r.countResults(notChecked), r.countResults(vendorError), r.countResults(defect), elapsed)
}

func (t *table) addDocument(r *row, elapsed time.Duration) {
	if t.checkedCount++; r.built {
		t.builtCount++
	}
	t.printRow(fmt.Sprintf("%d/%d", t.checkedCount, t.documentCount), r, elapsed.Round(100*time.Millisecond))
	t.total.operations += r.operations
	t.total.methods += r.methods
	for s, counts := range r.counts {
		for c, n := range counts {
			t.total.counts[s][c] += n
		}
	}
	t.total.findings = append(t.total.findings, r.findings...)
	for _, f := range r.findings {
		if f.category == defect || t.verbose {
			label := [...]string{checkedByValue: "by value", notChecked: "unchecked", vendorError: "vendor", defect: "DEFECT"}[f.category]
			fmt.Fprintf(t.w, "\t%s: %s %s: %s: %.600s\n", label, f.stage, f.location, f.reason, strings.Join(strings.Fields(f.detail), " "))
		}
	}
}

// printSummary prints the totals, and returns an error if any check found a defect in Outguard.
func (t *table) printSummary() error {
	t.printRow("", &t.total, "")
	if !t.pruneOnly {
		fmt.Fprintf(t.w, "\n%d of %d documents compile and vet with every operation.\n", t.builtCount, t.documentCount)
	}
	for c := checkedByValue; c <= defect; c++ {
		countByReason := map[string]int{}
		for _, f := range t.total.findings {
			if f.category == c {
				countByReason[f.stage.String()+": "+f.reason]++
			}
		}
		if len(countByReason) > 0 {
			fmt.Fprintf(t.w, "\n%s\n", headings[c])
		}
		for _, reason := range slices.Sorted(maps.Keys(countByReason)) {
			fmt.Fprintf(t.w, "%7d  %s\n", countByReason[reason], reason)
		}
	}
	if n := t.total.countResults(defect); n > 0 {
		return fmt.Errorf("defects found in Outguard: %d", n)
	}
	return nil
}
