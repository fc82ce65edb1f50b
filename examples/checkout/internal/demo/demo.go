// Package demo calls the running service over HTTP while injecting faults into its banks.
package demo

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"example.com/checkout/internal/banksim"
)

// Run runs each scenario on a new service, and prints the requests that the bank
// received, the responses to the caller, and the bank's final ledger.
func Run(w io.Writer, policies string) error {
	for i, scenario := range scenarios {
		s, err := runScenario(policies, scenario.bank, scenario.script)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%d. %s (%s)\n%s\n", i+1, scenario.title, s.gateway, s.formatTranscript()); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) formatTranscript() string {
	var b strings.Builder
	writeRow := func(first, second, text string) { fmt.Fprintf(&b, "   %-15s %-12s %s\n", first, second, text) }
	for _, step := range s.steps {
		label := step.label
		if step.event != "" {
			writeRow(label, "bank event", step.event)
		} else {
			for _, line := range step.formatBankRequests() {
				writeRow(label, "bank request", line)
				label = ""
			}
		}
		writeRow("", "response", step.response.String())
	}
	writeRow("ledger", "", s.formatLedger())
	return b.String()
}

// formatBankRequests returns one line per request, merging consecutive equal requests.
func (s step) formatBankRequests() []string {
	if len(s.bankRequests) == 0 {
		return []string{"none"}
	}
	var lines []string
	repeatCount := 1
	for i, r := range s.bankRequests {
		if i+1 < len(s.bankRequests) && s.bankRequests[i+1] == r {
			repeatCount++
			continue
		}
		line := r.Line
		if r.Key != "" {
			line += " [" + r.Key + "]"
		}
		line += " -> " + r.Response
		if r.Lost {
			line += ", RESPONSE LOST"
		}
		if repeatCount > 1 {
			line += fmt.Sprintf(", %d times", repeatCount)
		}
		lines, repeatCount = append(lines, line), 1
	}
	return lines
}

// String returns the status code and the properties that the transcript shows.
func (r response) String() string {
	words := []string{strconv.Itoa(r.status)}
	properties := []string{"id", "status", "refunded", "stale"}
	if r.status >= 400 || r.status == 202 {
		properties = []string{"outcome"}
	}
	for _, property := range properties {
		if value := r.getProperty(property); value != "" && value != "0" {
			words = append(words, property+"="+value)
		}
	}
	if r.retryAfter > 0 {
		words = append(words, "retry-after="+r.retryAfter.String())
	}
	text := strings.Join(words, " ")
	if r.status/100 == 4 {
		text += ": " + r.getProperty("detail")
	}
	return text
}

func (s *session) formatLedger() string {
	if s.secondBank != nil {
		return s.bank.Name + ": " + formatBankLedger(s.bank) + " | " + s.secondBank.Name + ": " + formatBankLedger(s.secondBank)
	}
	return formatBankLedger(s.bank)
}

func formatBankLedger(bank *banksim.Bank) string {
	var entries []string
	for _, e := range bank.ListLedgerEntries() {
		entries = append(entries, e.String())
	}
	return cmp.Or(strings.Join(entries, "; "), "empty")
}
