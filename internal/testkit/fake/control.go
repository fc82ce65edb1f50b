package fake

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// ControlPath is the path prefix of the endpoints that control and inspect a provider.
const ControlPath = "/_outguard/"

func (p *Provider) newControlHandler() http.Handler {
	mux := http.NewServeMux()
	handleQuery := func(name string, getEntries func(afterSeq int) any) {
		mux.HandleFunc("GET "+ControlPath+name, func(w http.ResponseWriter, r *http.Request) {
			afterSeq, err := strconv.Atoi(cmp.Or(r.FormValue("after"), "0"))
			if err != nil {
				http.Error(w, "the query parameter after must be an integer: the seq of an entry", http.StatusBadRequest)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(getEntries(afterSeq)) // fails only if the client has disconnected
		})
	}
	handleCommand := func(method, name string, runCommand func(text string) error) {
		mux.HandleFunc(method+" "+ControlPath+name, func(w http.ResponseWriter, r *http.Request) {
			text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<10))
			if err == nil {
				err = runCommand(strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")))
			}
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			w.WriteHeader(http.StatusNoContent)
		})
	}
	handleQuery("ledger", func(afterSeq int) any { return p.GetLedger(afterSeq) })
	handleQuery("requests", func(afterSeq int) any { return p.ListExchanges(afterSeq) })
	handleCommand(http.MethodPost, "faults", p.injectRuleLines)
	handleCommand(http.MethodDelete, "faults", func(string) error { p.ClearFaults(); return nil })
	handleCommand(http.MethodPost, "reset", func(string) error { p.Reset(); return nil })
	handleCommand(http.MethodPost, "clock", func(text string) error {
		duration, err := time.ParseDuration(text)
		if err != nil || duration < 0 {
			return errors.New("the body must be a non-negative duration to advance the clock by, such as 25h")
		}
		p.AdvanceClock(duration)
		return nil
	})
	mux.HandleFunc("POST "+ControlPath+"webhooks", p.serveWebhookCommand)
	// The fault Redirect points here, so a client that follows the redirect receives an error.
	mux.HandleFunc(ControlPath+"moved", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the provider is under maintenance", http.StatusServiceUnavailable)
	})
	return http.NewCrossOriginProtection().Handler(mux)
}

// injectRuleLines parses each line of text as a rule and injects the rules.
func (p *Provider) injectRuleLines(text string) error {
	var rules []Rule
	for line := range strings.SplitSeq(text, "\n") {
		if strings.TrimSpace(line) == "" && text != "" {
			continue
		}
		rule, err := ParseRule(line)
		if err != nil {
			return err
		}
		rules = append(rules, rule)
	}
	return p.Inject(rules...)
}
