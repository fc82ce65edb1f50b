package profile

import (
	"fmt"
	"regexp"
)

var (
	tokenPattern  = regexp.MustCompile("^[-!#$%&'*+.^_`|~0-9A-Za-z]+$") // RFC 9110, section 5.6.2
	methodPattern = regexp.MustCompile(`^(?i:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|TRACE|QUERY)$`)
)

// CheckValues calls report for each invalid value of a user-defined profile. key is a
// path such as "no_retry[0].status". problem continues the sentence that starts
// with key, and never contains the value.
func (p Profile) CheckValues(report func(key, problem string)) {
	checkLocation("", p.Header, p.Member, report)
	for i, m := range p.Methods {
		if !methodPattern.MatchString(m) {
			report(fmt.Sprintf("methods[%d]", i), "must be one HTTP method, such as POST")
		}
	}
	if p.Methods != nil && len(p.Methods) == 0 {
		report("methods", "must not be an empty list; omit it if the provider supports the key on every write")
	}
	if p.MaxLength < 0 {
		report("max_length", "must be above 0")
	}
	if p.Lifetime < 0 {
		report("lifetime", "must be above 0")
	}
	for _, list := range []struct {
		key           string
		signals       []Signal
		allowsSuccess bool
	}{
		{"still_running", p.StillRunning, true}, {"no_retry", p.NoRetry, false}, {"duplicate", p.Duplicate, false},
		{"conclusive", p.Conclusive, false}, {"throttled", p.Throttled, true}, {"retry", p.Retry, false},
	} {
		for i, s := range list.signals {
			s.checkFields(fmt.Sprintf("%s[%d]", list.key, i), list.allowsSuccess, report)
		}
	}
	checkLocations("error_code", p.ErrorCode, report)
	checkLocations("request_id", p.RequestID, report)
}

func checkLocations(key string, locations []Location, report func(key, problem string)) {
	for i, location := range locations {
		itemKey := fmt.Sprintf("%s[%d]", key, i)
		if checkLocation(itemKey+".", location.Header, location.Member, report); location == (Location{}) {
			report(itemKey, "needs a header or a member")
		}
	}
}

func (s Signal) checkFields(key string, allowsSuccess bool, report func(key, problem string)) {
	checkLocation(key+".", s.Header, s.Member, report)
	hasComparison := s.Header != "" || s.Member != ""
	switch {
	case s.Status != 0 && (s.Status < 400 || s.Status > 599) && (!allowsSuccess || s.Status/100 != 2):
		report(key+".status", "must be from 400 to 599, or a 2xx in still_running or throttled; classify a response with any other status in the adapter")
	case hasComparison && s.Value == "":
		report(key, "needs a value when header or member is set")
	case !hasComparison && (s.Value != "" || s.Not):
		report(key, "needs a header or a member when value or not is set")
	case s == Signal{}:
		report(key, "would match every error response; set status, header or member")
	}
}

func checkLocation(prefix, header, member string, report func(key, problem string)) {
	if header != "" && !tokenPattern.MatchString(header) {
		report(prefix+"header", "must be a header's name, such as Idempotency-Key")
	}
	if header != "" && member != "" {
		report(prefix+"member", "cannot be set together with header; remove one of them")
	}
}
