package drill

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// checkNoEnvironmentValue checks a keyed write for values that are constant while the drill runs,
// but differ on another day or in another process. The command contains none of them.
func (f *fixture) checkNoEnvironmentValue(c *command) {
	for _, exchange := range f.runCall(context.Background(), c.bindOverrides(nil)).sent {
		if !f.repeatable[exchange.Operation] || exchange.Key == "" {
			continue
		}
		key := exchange.Key
		for _, in := range c.inputs {
			if len(in.text) > 1 {
				key = strings.ReplaceAll(key, in.text, " ")
			}
		}
		if source := describeEnvironmentValue(key); source != "" {
			f.addViolation(ruleStableKey, "the key of %s contains %s, so a later repeat of the command is a second write", exchange.Operation, source)
			return
		}
		if date := findDate(exchange.Query.Encode()+string(exchange.JSONBody), time.Now()); date != "" {
			f.addViolation(ruleSamePayload, "%s contains today's date, %s, so a repeat of the command on another day has a different payload", exchange.Operation, date)
			return
		}
	}
}

// findDate returns the date of now as text contains it, or "".
func findDate(text string, now time.Time) string {
	for _, layout := range []string{time.DateOnly, "20060102", "2006/01/02", "02.01.2006"} {
		for _, date := range []string{now.Format(layout), now.UTC().Format(layout)} {
			if strings.Contains(text, date) {
				return date
			}
		}
	}
	return ""
}

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// containsProcessValue reports whether body, which the child process sent, contains that process's id or pod name.
func containsProcessValue(body []byte) bool {
	return strings.Contains(string(body), childHostname) || slices.Contains(splitWords(string(body)), strconv.Itoa(os.Getpid()))
}

// describeEnvironmentValue names a value of the clock or of the process that key contains, or returns "".
func describeEnvironmentValue(key string) string {
	if findDate(key, time.Now()) != "" {
		return "today's date"
	}
	words := splitWords(key)
	const minLength = 5 // a shorter number may be a group of a UUID, and a shorter name a common word
	hostname, _ := os.Hostname()
	isDistinctive := len(hostname) >= minLength && strings.ContainsFunc(hostname, func(r rune) bool { return !unicode.IsLetter(r) })
	if isDistinctive && strings.Contains(key, hostname) || slices.Contains(words, hostname) && readsHostname() {
		return "the host name"
	}
	if pid := strconv.Itoa(os.Getpid()); len(pid) >= minLength && slices.Contains(words, pid) {
		return "the process id"
	}
	for _, word := range words {
		number, err := strconv.ParseInt(word, 10, 64)
		for _, unit := range []time.Duration{1, time.Microsecond, time.Millisecond, time.Second, time.Minute, 5 * time.Minute, 10 * time.Minute, time.Hour, 24 * time.Hour} {
			now, tolerance := time.Now().UnixNano()/int64(unit), int64(24*time.Hour/unit)
			if err == nil && number <= now && now-number <= tolerance {
				return "the current time"
			}
		}
	}
	return ""
}

// readsHostname reports whether a Go file of the package under test calls os.Hostname.
func readsHostname() bool {
	paths, _ := filepath.Glob("*.go") // fails only for an invalid pattern
	return slices.ContainsFunc(paths, func(path string) bool {
		source, err := os.ReadFile(path)
		return err == nil && strings.Contains(string(source), "os.Hostname()")
	})
}
