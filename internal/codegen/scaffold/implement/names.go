package implement

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

func joinWords(a, b string) string { return strings.TrimSpace(a + " " + b) }

// synonyms are applied in order. Each has only names that mean the same in every API;
// names that are merely related are in relatedWords, and are never matched.
var synonyms = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`\b(psp reference|identifier)\b`), "id"},
	{regexp.MustCompile(`\bpayment intent\b`), "payment"},
	{regexp.MustCompile(`\b(state|result code)$`), "status"},
	{regexp.MustCompile(`\bcurrency code$`), "currency"},
	{regexp.MustCompile(`^(amount money|money|sum|amount to (capture|refund))\b`), "amount"},
	{regexp.MustCompile(`(.) money\b`), "$1"},
	{regexp.MustCompile(`(.) (in )?(cents|minor units|minor)$`), "$1"},
	{regexp.MustCompile(`^(cents|minor units)$`), "amount"},
	{regexp.MustCompile(`^amount currency$`), "currency"},
	{regexp.MustCompile(`\b(creat|updat)(ed|ed at|ed on|ed time|e time|ion time|ion date)$`), "${1}ed"},
	{regexp.MustCompile(`\b(expires at|expire time|expiration time)$`), "expires"},
	{regexp.MustCompile(`^(refusal|failure|cancellation details) reason$`), "decline reason"},
	{regexp.MustCompile(`^(refusal reason|failure) code$`), "decline code"},
	{regexp.MustCompile(`\bemail address$`), "email"},
	{regexp.MustCompile(`\bphone number$`), "phone"},
	{regexp.MustCompile(`\b(zip code|zip|postcode|post code)$`), "postal code"},
	{regexp.MustCompile(`\bqty$`), "quantity"},
	{regexp.MustCompile(`\buri$`), "url"},
	{regexp.MustCompile(`\b(confirmation|checkout) url$`), "redirect url"},
	{regexp.MustCompile(`^(merchant reference|reference id)$`), "reference"},
	{regexp.MustCompile(`^(page size|per page)$`), "limit"},
	{regexp.MustCompile(`\bcancelled\b`), "canceled"},
	{regexp.MustCompile(`\bauthoris`), "authoriz"},
}

// canonicalizeName replaces each synonym in words with its canonical form.
func canonicalizeName(words string) string {
	for _, s := range synonyms {
		words = s.pattern.ReplaceAllString(words, s.replacement)
	}
	return words
}

// listSpellings returns each way to write the path of n as words.
func (n *node) listSpellings() []string {
	const maxSpellings = 32
	prefixes := []string{""}
	if n.parent != nil {
		prefixes = n.parent.listSpellings()
	}
	var spellings []string
	for _, prefix := range prefixes {
		if n.parent.isMoney() && n.isAmount() { // Price.MinorUnits is the price
			spellings = append(spellings, cmp.Or(prefix, "amount"))
			continue
		}
		if n.isElidable {
			spellings = append(spellings, prefix)
		}
		for _, words := range append([]string{n.words}, n.aliases...) {
			spellings = append(spellings, joinWords(prefix, words))
		}
	}
	spellings = slices.Compact(spellings)
	return spellings[:min(len(spellings), maxSpellings)]
}

// listNames returns the canonical forms of the spellings of n.
func (n *node) listNames() []string {
	names := n.listSpellings()
	for i, spelling := range names {
		names[i] = canonicalizeName(spelling)
	}
	return names
}

var roleSuffixPattern = regexp.MustCompile(` ?\b(result|response|reply|output|info|details|view|dto)$`)

// getSubject returns the name of the resource that the type of n describes: "payment" for PaymentResult.
func (n *node) getSubject() string {
	return canonicalizeName(roleSuffixPattern.ReplaceAllString(n.getTypeWords(), ""))
}

// relatedWords has, for a word of a domain name, the names of likely properties.
var relatedWords = map[string]*regexp.Regexp{
	"token":       regexp.MustCompile(`\b(payment method|source|vault|nonce)( id)?$`),
	"order":       regexp.MustCompile(`^(reference|metadata|invoice id|custom id)$`),
	"description": regexp.MustCompile(`\b(note|statement|descriptor|memo|metadata)$`),
	"reference":   regexp.MustCompile(`^(metadata|order id)$`),
	"redirect":    regexp.MustCompile(`^(links|href)$`),
	"customer":    regexp.MustCompile(`^(shopper|buyer|payer)\b`),
	"amount":      regexp.MustCompile(`\b(total|price)$`),
	"payment":     regexp.MustCompile(`^charge$`),
	"key":         regexp.MustCompile(`^(request id|reference|order id)$`),
}

// scoreSimilarity returns a positive number if a domain value may correspond to a property.
func scoreSimilarity(domain, client *node) int {
	score := 0
	clientName := canonicalizeName(client.getOwnWords())
	domainWords, clientWords := strings.Fields(canonicalizeName(domain.getOwnWords())), strings.Fields(clientName)
	for i, word := range domainWords {
		switch related := relatedWords[word]; {
		case related != nil && related.MatchString(clientName):
			score += 16
		case !slices.Contains(clientWords, word) || word == "id":
		case i == len(domainWords)-1:
			score += 12
		default:
			score += 8
		}
	}
	if score == 0 {
		return 0
	}
	for _, step := range client.listPath()[1:] { // each optional object makes the property less likely
		switch {
		case step.isVariant && strings.HasPrefix(step.words, "card"), step.isRequired:
		case step.isVariant, step == client:
			score -= 2
		default:
			score -= 10
		}
	}
	return max(0, score-len(clientWords))
}

// getOwnWords returns the words of n or, for a scalar variant or an amount, of the field that holds it.
func (n *node) getOwnWords() string {
	if n.parent != nil && (n.words == "" || n.parent.isMoney() && n.isAmount()) {
		return cmp.Or(n.parent.getOwnWords(), n.words)
	}
	return n.words
}
