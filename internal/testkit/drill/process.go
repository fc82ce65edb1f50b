package drill

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// A hash hides the clock or the process in a key, so the drill has to change both. It runs its
// test again in a child process, where it also repeats each command in a synctest bubble. That
// cannot be done in the test's own process: a channel that an adapter shares with the outside
// of a bubble is a fatal error. If the child fails, its missing reports violate no rule.

const (
	processScenario = "another process"

	childHostname       = "guardtest-child"
	childTestVariable   = "GUARDTEST_CHILD_TEST"
	childReportVariable = "GUARDTEST_CHILD_REPORT"
)

// isChildProcess reports whether a drill started this process.
func isChildProcess() bool { return os.Getenv(childTestVariable) != "" }

// childReport is one observation that the child process made of a command.
type childReport struct {
	CommandID string
	Key       string // of the first keyed write
	// Digest is that of the same write, if its body contains the id of the process or the name of its pod.
	Digest string
	// Repeat describes the request that differed when the command was repeated on another date.
	Repeat    string
	HasNewKey bool
}

// getStableCommand returns the command of m if it has a keyed write and the drill controls its arguments, or nil.
func (m *method) getStableCommand() *command {
	if len(m.repeatable) == 0 || !m.hasPortMethod {
		return nil
	}
	if c := m.getCommand(); c != nil && c.id != "" && m.findKeyedWrite(c.call).Key != "" {
		return c
	}
	return nil
}

// findKeyedWrite returns the call's first write that has the command's key, or the zero Write.
func (m *method) findKeyedWrite(call *callRecord) fake.Write {
	if i := slices.IndexFunc(call.writes, func(w fake.Write) bool { return m.repeatable[w.Operation] && w.Key != "" }); i >= 0 {
		return call.writes[i]
	}
	return fake.Write{}
}

// runProcessScenario checks that each keyed command is the same write in another process and on another date.
func (d *Drill) runProcessScenario(t T, methods []*method) {
	methods = slices.DeleteFunc(slices.Clone(methods), func(m *method) bool { return !m.ensureSteps(t) || m.getStableCommand() == nil })
	if len(methods) == 0 {
		return
	}
	reports, err := runChildProcess(d.TestName)
	if err != nil {
		t.LogMessage("this scenario is incomplete: " + err.Error())
	}
	for _, m := range methods {
		m.runScenario(t, m.name, nil, func(f *fixture) { f.checkChildReports(m.getStableCommand(), reports) })
	}
}

func (f *fixture) checkChildReports(c *command, reports []childReport) {
	write := f.findKeyedWrite(f.runCall(context.Background(), c.bindOverrides(nil)))
	var childKeys, childDigests []string // one for each drill of the test that has this command
	for _, report := range reports {
		switch {
		case report.CommandID != c.id:
		case report.Key != "":
			childKeys, childDigests = append(childKeys, report.Key), append(childDigests, report.Digest)
		case report.HasNewKey:
			f.addViolation(ruleClock, "the key depends on the clock: on another date, a repeat of the command was a second write, %s", report.Repeat)
			return
		default:
			f.addViolation(ruleSamePayload, "the payload depends on the clock: on another date, a repeat of the command sent %s", report.Repeat)
			return
		}
	}
	// A key that differs between two providers is stored in the adapter's database, which the child does not have.
	if write.Key == f.findKeyedWrite(c.call).Key && len(childKeys) > 0 && !slices.Contains(childKeys, write.Key) {
		f.addViolation(ruleProcess, "the key of %s depends on the process: another process sent %.80q for the same command", write.Operation, childKeys[0])
	} else if len(childDigests) > 0 && !slices.Contains(childDigests, "") && !slices.Contains(childDigests, write.Digest) {
		f.addViolation(ruleSamePayload, "the payload of %s contains the process id or the pod name, so another process sent the same key with a different payload", write.Operation)
	}
}

// runChildProcess runs the test named testName in a new process, and returns the reports of its drills.
func runChildProcess(testName string) (reports []childReport, err error) {
	if hasTestMain() {
		return nil, errors.New("the package has a TestMain, which may not be safe to run in two processes at once")
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	directory, err := os.MkdirTemp("", "guardtest")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(directory)) }()
	reportPath := filepath.Join(directory, "reports.jsonl")
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(testName), "/", "$/^") + "$"
	child := exec.CommandContext(ctx, executable, "-test.run="+pattern, "-test.timeout=1m")
	child.Env = append(os.Environ(), childTestVariable+"="+testName, childReportVariable+"="+reportPath,
		"TMPDIR="+directory, "GORACE=atexit_sleep_ms=0", "HOSTNAME="+childHostname, "POD_NAME="+childHostname)
	if err = child.Run(); err != nil {
		err = fmt.Errorf("the child process failed: %w", err)
	}
	data, readErr := os.ReadFile(reportPath)
	for line := range bytes.Lines(data) {
		var report childReport
		if json.Unmarshal(line, &report) == nil { // a crash may truncate the last line
			reports = append(reports, report)
		}
	}
	return reports, errors.Join(err, readErr)
}

var testMainPattern = regexp.MustCompile(`\.TestMain\+0x`)

func hasTestMain() bool {
	var profile bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // writing to a bytes.Buffer cannot fail
	return testMainPattern.Match(profile.Bytes())
}

// runAsChild appends the reports on each keyed command to the file that the parent process reads.
func (d *Drill) runAsChild(t T, methods []*method) {
	if d.TestName != os.Getenv(childTestVariable) { // a drill in a parent of that test
		return
	}
	file, err := os.OpenFile(os.Getenv(childReportVariable), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.ReportFailure(err.Error())
		return
	}
	writeReport := func(report childReport) {
		line, marshalErr := json.Marshal(report)
		_, writeErr := file.Write(append(line, '\n'))
		err = errors.Join(err, marshalErr, writeErr)
	}
	methods = slices.DeleteFunc(methods, func(m *method) bool { return !m.ensureSteps(t) || m.getStableCommand() == nil })
	for _, m := range methods {
		c := m.getStableCommand()
		write := m.findKeyedWrite(c.call)
		report := childReport{CommandID: c.id, Key: write.Key}
		if containsProcessValue(write.Body) {
			report.Digest = write.Digest
		}
		writeReport(report)
	}
	for _, m := range methods {
		c := m.getStableCommand()
		f, buildErr := m.newFixture(nil)
		if err = errors.Join(err, buildErr); buildErr != nil {
			continue
		}
		if changed, found := f.findChangeOnAnotherDate(c); found {
			writeReport(childReport{CommandID: c.id, Repeat: changed.String(), HasNewKey: changed.Applied})
		}
		f.closeProvider()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		t.ReportFailure(err.Error())
	}
}

// findChangeOnAnotherDate applies c, and repeats it on a new adapter under a fake clock. It returns a request with a new key or payload.
func (f *fixture) findChangeOnAnotherDate(c *command) (changed fake.Exchange, found bool) {
	isKeyedWrite := func(exchange fake.Exchange) bool { return f.repeatable[exchange.Operation] && exchange.Key != "" }
	isChanged := func(exchange fake.Exchange) bool {
		return isKeyedWrite(exchange) && (exchange.Applied || exchange.PayloadChanged)
	}
	first := f.runCall(context.Background(), c.bindOverrides(nil))
	f.restartAdapter()
	if !f.isComplete(first) || slices.ContainsFunc(f.runCall(context.Background(), c.bindOverrides(nil)).sent, isChanged) {
		return changed, false
	}
	requestCount := len(f.provider.ListExchanges(0))
	done, never := make(chan struct{}), make(chan struct{})
	go func() {
		defer func() { _ = recover() }() // a bubble panics if its goroutines wait for one that is outside it
		f.RunWithFakeClock(func() {
			if adapter, err := f.buildAdapter(); err == nil {
				new(callResult).captureResult(f.guard.attachToContext(context.Background()), adapter, c.bindOverrides(nil))
			}
			close(done)
			<-never // a bubble must not end before the adapter's goroutines
		})
	}()
	// The fake clock stands still, so a call that sleeps never returns.
	for timeout := time.After(time.Second); ; {
		isOver := true
		select {
		case <-done:
		case <-timeout:
		case <-time.After(5 * time.Millisecond):
			isOver = false
		}
		sent := f.provider.ListExchanges(requestCount)
		if i := slices.IndexFunc(sent, isChanged); i >= 0 {
			return sent[i], true
		}
		if isOver || countMatches(sent, isKeyedWrite) >= countMatches(first.sent, isKeyedWrite) {
			return changed, false
		}
	}
}
