package profile

import (
	"net/url"
	"slices"
	"strings"
)

// serverDomains lists the domains of each built-in profile's servers.
var serverDomains = map[string][]string{
	"adyen":    {"adyen.com", "adyenpayments.com"},
	"github":   {"api.github.com"},
	"mollie":   {"mollie.com"},
	"paypal":   {"paypal.com"},
	"square":   {"squareup.com", "squareupsandbox.com"},
	"stripe":   {"stripe.com"},
	"yookassa": {"yookassa.ru"},
}

// nonISOCurrencies is the table of ListNonISOCurrencies. docs/adapters.md lists the sources.
var nonISOCurrencies = map[string][]string{
	"adyen":  {"CLP", "CVE", "IDR", "ISK"},
	"stripe": {"ISK", "MGA", "UGX"},
}

// DetectProvider returns the name of the built-in profile whose provider owns serverURL, or "".
func DetectProvider(serverURL string) string {
	u, err := url.Parse(serverURL)
	if err != nil {
		return ""
	}
	host := "." + strings.ToLower(u.Hostname())
	for name, domains := range serverDomains {
		if slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) }) {
			return name
		}
	}
	return ""
}

// ListNonISOCurrencies returns the currencies whose minor unit at the provider differs
// from ISO 4217's. name is that of a built-in profile, and is case-insensitive.
func ListNonISOCurrencies(name string) []string {
	return slices.Clone(nonISOCurrencies[strings.ToLower(name)])
}
