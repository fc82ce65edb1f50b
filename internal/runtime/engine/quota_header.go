package engine

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// quotaHeaders are the canonical names of the headers that give the remaining quota and
// its reset time. The first reset header that is present applies.
var quotaHeaders = [...]struct {
	remaining string
	resets    []string
}{
	{"X-Ratelimit-Remaining", []string{"X-Ratelimit-Reset-After", "X-Ratelimit-Reset"}},
	{"X-Rate-Limit-Remaining", []string{"X-Rate-Limit-Reset"}},
	{"Ratelimit-Remaining", []string{"Ratelimit-Reset"}},
	{"X-Ratelimit-Remaining-Requests", []string{"X-Ratelimit-Reset-Requests"}},
	{"X-Ratelimit-Remaining-Tokens", []string{"X-Ratelimit-Reset-Tokens"}},
}

// getFirstValue is http.Header.Get for a name that is already canonical.
func getFirstValue(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// parseRetryAfter returns the delay in Retry-After-Ms or Retry-After, or 0 if neither is valid.
func parseRetryAfter(header http.Header) time.Duration {
	if millis, ok := parseDecimal(getFirstValue(header, "Retry-After-Ms")); ok {
		return convertSeconds(millis / 1000)
	}
	value := getFirstValue(header, "Retry-After")
	if seconds, ok := parseDecimal(value); ok {
		return convertSeconds(seconds)
	}
	if date, err := http.ParseTime(value); err == nil {
		return computeDelayUntil(date, header)
	}
	return 0
}

// parseQuotaReset returns the time until every exhausted quota in header is reset, or 0.
// If isThrottled, a quota whose remainder is not given counts as exhausted.
func parseQuotaReset(header http.Header, isThrottled bool) (delay time.Duration) {
	for _, names := range quotaHeaders {
		if !isExhausted(getFirstValue(header, names.remaining), isThrottled) {
			continue
		}
		var reset string
		for _, name := range names.resets {
			reset = cmp.Or(reset, getFirstValue(header, name))
		}
		delay = max(delay, parseResetTime(reset, header))
	}
	// The IETF draft's RateLimit is a list of items such as "name";r=0;t=30.
	for _, line := range header["Ratelimit"] {
		for item := range strings.SplitSeq(line, ",") {
			parameters := map[string]string{}
			for parameter := range strings.SplitSeq(item, ";") {
				name, value, _ := strings.Cut(strings.TrimSpace(parameter), "=")
				parameters[name] = value
			}
			if isExhausted(parameters["r"], false) {
				delay = max(delay, parseResetTime(parameters["t"], header))
			}
		}
	}
	return delay
}

func isExhausted(remaining string, isThrottled bool) bool {
	if remaining == "" {
		return isThrottled
	}
	count, ok := parseDecimal(remaining)
	return ok && count < 1
}

// parseResetTime parses a number of seconds, a Unix time in seconds or milliseconds, a
// duration such as 6m0s, or an RFC 3339 time. It returns 0 for any other value.
func parseResetTime(value string, header http.Header) time.Duration {
	const minUnixSeconds, minUnixMillis = 9e8, 9e11 // in 1998
	switch number, isNumber := parseDecimal(value); {
	case isNumber && number >= minUnixMillis:
		return computeDelayUntil(time.UnixMilli(int64(min(number, 1e15))), header)
	case isNumber && number >= minUnixSeconds:
		return computeDelayUntil(time.UnixMilli(int64(number*1000)), header)
	case isNumber:
		return convertSeconds(number)
	}
	if duration, err := time.ParseDuration(value); err == nil {
		return max(duration, 0)
	}
	if date, err := time.Parse(time.RFC3339, value); err == nil {
		return computeDelayUntil(date, header)
	}
	return 0
}

// computeDelayUntil returns the time until date. It uses the provider's clock, in the
// Date header, if the local clock differs by more than that header's precision explains.
func computeDelayUntil(date time.Time, header http.Header) time.Duration {
	const maxClockSkew = 2 * time.Second
	now := time.Now()
	if providerTime, err := http.ParseTime(getFirstValue(header, "Date")); err == nil && now.Sub(providerTime).Abs() > maxClockSkew {
		now = providerTime
	}
	return min(max(date.Sub(now), 0), math.MaxInt32*time.Second)
}

// parseDecimal parses digits with an optional fraction. A number that is too large is +Inf.
func parseDecimal(text string) (float64, bool) {
	if text == "" || strings.Trim(text, "0123456789.") != "" {
		return 0, false
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil || math.IsInf(number, 1)
}

func convertSeconds(seconds float64) time.Duration {
	return time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))
}
