package fake

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// Rule selects the requests that receive a fault. With only Fault set, it matches
// every request. If several rules match, the one injected first applies.
type Rule struct {
	Fault Fault
	// Operation is an id, a Go method name or "POST /path". It must be empty for
	// Refuse, because a connection is refused before its operation is known.
	Operation string
	// After is the number of requests to skip: 1 matches the second attempt.
	After int
	// Times is the maximum number of matches. Zero means no limit.
	Times int
	// Rate is the fraction of requests that match, drawn from the seed. Zero means all.
	Rate float64
	// For is the duration after which the rule expires. Zero means never.
	For time.Duration
	// Delay is the duration of Hang (default 1h) and of SlowBody (5s), and the
	// Retry-After of Throttle (1s).
	Delay time.Duration
	// Status replaces the status of ErrorBefore, ErrorAfter (500) and HTMLPage (502).
	Status int
	// State is the value that SetState puts in the response's state property.
	State string
}

// ParseRule parses a rule such as "reset-after,operation=createCharge,times=1".
func ParseRule(text string) (Rule, error) {
	parts := strings.Split(text, ",")
	rule := Rule{Fault: Fault(strings.ToLower(strings.TrimSpace(parts[0])))}
	for _, part := range parts[1:] {
		name, value, _ := strings.Cut(part, "=")
		name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
		var err error
		switch name {
		case "operation":
			rule.Operation = value
		case "after":
			rule.After, err = strconv.Atoi(value)
		case "times":
			rule.Times, err = strconv.Atoi(value)
		case "rate":
			rule.Rate, err = strconv.ParseFloat(value, 64)
		case "for":
			rule.For, err = time.ParseDuration(value)
		case "delay":
			rule.Delay, err = time.ParseDuration(value)
		case "status":
			rule.Status, err = strconv.Atoi(value)
		case "state":
			rule.State = value
		default:
			return Rule{}, fmt.Errorf("%q is not a setting of a fault; use operation, after, times, rate, for, delay, status or state", name)
		}
		isZero := name == "times" && rule.Times == 0 || name == "rate" && rule.Rate == 0 || name == "for" && rule.For == 0
		if err != nil || value == "" || isZero {
			return Rule{}, fmt.Errorf("%s cannot be %q; valid settings look like operation=pay,after=1,times=2,rate=0.1,for=30s,delay=2s", name, value)
		}
	}
	if rule.Fault == Refuse && !rule.closesPort() {
		return Rule{}, errors.New("refuse closes the port, so it requires the setting for and accepts no other, as in refuse,for=10s")
	}
	return rule, rule.validateFields()
}

func (r Rule) validateFields() error {
	switch {
	case !slices.Contains(Faults, r.Fault) && r.Fault != SetState && r.Fault != UnlistedDecline && r.Fault != FirstPage:
		return fmt.Errorf("%q is not a fault; use one of %s %s", r.Fault, strings.Trim(fmt.Sprint(Faults), "[]"), SetState)
	case (r.Fault == SetState) != (r.State != ""):
		return errors.New("the fault set-state requires the setting state, and no other fault accepts it")
	case r.Status != 0 && (r.Status < 300 || r.Status > 599 || r.Fault != ErrorBefore && r.Fault != ErrorAfter && r.Fault != HTMLPage):
		return errors.New("a rule's status must be from 300 to 599, and only the faults error-before, error-after and html-page accept it")
	case r.After < 0 || r.Times < 0 || r.For < 0 || r.Delay < 0:
		return errors.New("a rule's after, times, for and delay cannot be negative")
	case !(r.Rate >= 0 && r.Rate <= 1):
		return errors.New("a rule's rate must be a fraction from 0 to 1")
	case r.Fault == Refuse && r.Operation != "":
		return errors.New("the fault refuse accepts no operation: a connection is refused before its operation is known")
	}
	return nil
}

func (r Rule) closesPort() bool { return r.For > 0 && r == Rule{Fault: Refuse, For: r.For} }

type activeRule struct {
	Rule
	op                       *model.Operation
	expiresAt                time.Time // zero if the rule never expires
	requestCount, matchCount int
}

// Inject adds all the rules or, if one is invalid, none. A Refuse rule with only For
// closes the port; any other Refuse rule takes effect through a [Dialer].
func (p *Provider) Inject(rules ...Rule) error {
	var active []*activeRule
	for _, rule := range rules {
		candidate := &activeRule{Rule: rule}
		err := rule.validateFields()
		if err == nil && rule.Operation != "" {
			candidate.op, err = p.doc.FindOperation(rule.Operation)
		}
		if err != nil {
			return err
		}
		if rule.For > 0 {
			candidate.expiresAt = p.readClock().Add(rule.For)
		}
		active = append(active, candidate)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, candidate := range active {
		if candidate.closesPort() && p.closePort != nil {
			p.closePort(candidate.For)
		} else {
			p.rules = append(p.rules, candidate)
		}
	}
	return nil
}

// ClearFaults removes every rule.
func (p *Provider) ClearFaults() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = nil
}

// shouldRefuseConnection reports whether a rule matches the connection that a Dialer is
// about to open. A refused connection is logged as a request with no operation.
func (p *Provider) shouldRefuseConnection() bool {
	if p.matchRule(nil).Fault == "" {
		return false
	}
	p.recordExchange(&Exchange{Time: p.readClock(), Fault: Refuse})
	return true
}

// hasRefuseRule reports whether a Refuse rule is active, in which case connections must not be kept alive.
func (p *Provider) hasRefuseRule() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.rules, func(r *activeRule) bool { return r.Fault == Refuse })
}

// matchRule counts a request to op, or a connection if op is nil, and returns the
// rule that matches it, or the zero Rule.
func (p *Provider) matchRule(op *model.Operation) Rule {
	now := p.readClock()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = slices.DeleteFunc(p.rules, func(r *activeRule) bool {
		return r.Times > 0 && r.matchCount == r.Times || !r.expiresAt.IsZero() && !now.Before(r.expiresAt)
	})
	var matched Rule
	for _, r := range p.rules {
		if r.op != nil && r.op != op {
			continue
		}
		if matched.Fault == "" && (r.Fault == Refuse) == (op == nil) && r.requestCount >= r.After && (r.Rate == 0 || p.rand.Float64() < r.Rate) {
			matched = r.Rule
			r.matchCount++
		}
		if op != nil {
			r.requestCount++
		}
	}
	return matched
}
