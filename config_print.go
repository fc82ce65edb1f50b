package outguard

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/url"
	"reflect"
	"strings"
)

// Format prints the settings without the secrets that a URL or TLS may contain.
func (s Settings) Format(f fmt.State, verb rune) {
	type plainSettings Settings // has no Format method
	redacted := plainSettings(s)
	redacted.BaseURL, redacted.Proxy = redactURL(s.BaseURL), redactURL(s.Proxy)
	if s.TLS != nil {
		redacted.TLS = new(tls.Config) // fmt follows the pointer for some verbs
	}
	fmt.Fprintf(f, fmt.FormatString(f, verb), redacted)
}

// LogValue is the text that [Settings.Format] prints.
func (s Settings) LogValue() slog.Value { return slog.StringValue(fmt.Sprintf("%+v", s)) }

// LogValue is the text of the settings, without their secrets.
func (c Config) LogValue() slog.Value { return slog.StringValue(fmt.Sprintf("%+v", c)) }

// redactURL removes the user name, which is often a token, and the password.
func redactURL(text string) string {
	u, err := url.Parse(text)
	switch {
	case text == "":
		return ""
	case err != nil || u.Host == "":
		return "(not a URL)"
	case u.User != nil:
		u.User = url.User("REDACTED")
	}
	u.RawQuery, u.Fragment = "", ""
	return u.String()
}

// buildSummary returns the non-zero settings for the status page, by their keys in policies.yaml.
func (s Settings) buildSummary() map[string]string {
	s.BaseURL, s.Proxy = formatOrigin(s.BaseURL), formatOrigin(s.Proxy)
	if s.RateLimit.PerSecond == 0 {
		s.RateLimit.Burst = 0
	}
	summary := map[string]string{}
	flattenFields(summary, "", reflect.ValueOf(s))
	if s.RateLimit.PerSecond > 0 && s.RateLimit.Store != nil {
		summary["rate_limit.store"] = fmt.Sprintf("%T", s.RateLimit.Store)
	}
	return summary
}

func flattenFields(summary map[string]string, prefix string, section reflect.Value) {
	for field, value := range section.Fields() {
		switch key := field.Tag.Get("yaml"); {
		case key == "-" || key == "" || value.IsZero():
		case value.Kind() == reflect.Struct:
			flattenFields(summary, prefix+key+".", value)
		default:
			summary[prefix+key] = fmt.Sprintf("%+v", reflect.Indirect(value))
		}
	}
}

// formatOrigin omits the user and the path of a URL, either of which may be a token.
func formatOrigin(text string) string {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Host == "":
		return ""
	case strings.Trim(u.Path, "/") != "":
		return u.Scheme + "://" + u.Host + "/…"
	default:
		return u.Scheme + "://" + u.Host
	}
}
