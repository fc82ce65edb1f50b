package plan

import "regexp"

// A property's weight is computed from its name and from the vendor's examples. An
// adapter is likely to need a property whose weight is at least minRelevantWeight.
const minRelevantWeight = 50

// A property whose name has at least minEssentialWeight is selected however many others are.
const minEssentialWeight = 70

// weightTable assigns weights to names. Patterns are matched against the name as
// lower-case words separated by spaces, and the first match is used.
type weightTable []struct {
	pattern *regexp.Regexp
	weight  int
}

var (
	requestWeights = weightTable{
		{regexp.MustCompile(`^(amount|amount money|amount to capture|currency|currency code)$`), 100},
		{regexp.MustCompile(`^(payment (method|method id|method data|source|token)|source|card|confirmation|token|(vault|stored payment method) id)$`), 80},
		{regexp.MustCompile(`^encrypted (card number|expiry month|expiry year|security code)$`), 80},
		{regexp.MustCompile(`^(confirm|capture|capture method|capture delay hours|autocomplete|(payment|charge|capture|transaction) id|payment intent|charge)$`), 80},
		{regexp.MustCompile(`^((return|cancel|success) url|off session|setup future usage|payment method types|automatic payment methods|verification token)$`), 70},
		{regexp.MustCompile(`^(receipt|line items|price|quantity|mode|payout (token|destination data)|delivery method data|final capture|capture psp reference|(invoice|custom) id)$`), 70},
		{regexp.MustCompile(`^(description|name|title|text|email|phone|state or province|customer|metadata|payment (mode|subject)|(cancellation |merchant refund )?reason|(shopper )?reference|(reference|order|customer) id)$`), 50},
		{regexp.MustCompile(`(^| )(id|number|token|expiry|code|status|reason|url)( |$)`), 20},
	}
	queryWeights = weightTable{
		{regexp.MustCompile(`^(q|query|search|limit|page|per page|page size|offset|cursor|starting after|id|status)$`), 50},
	}
	responseWeights = weightTable{
		{regexp.MustCompile(`^(id|uuid|sid|(payment )?status|state|result code|success|ok)$`), 100},
		{regexp.MustCompile(`^(amount|amount money|value|currency|currency code)$|reference$|^(payment id|payment intent)$`), 90},
		{regexp.MustCompile(`^((authorisation |confirmation )?token|(payment|confirmation|native redirect|qr code|sdk|session) data|client secret|version token)$`), 80},
		{regexp.MustCompile(`^(action|next action|confirmation|links|href|rel|url|(confirmation|redirect|form|payment) url|redirect to url)$`), 80},
		{regexp.MustCompile(`^(refusal|decline|failure|cancellation|error) (reason|code|message|details)$|^(reason|errors?|status details|last payment error|refusal reason code|processor response|response code|party)$`), 70},
		{regexp.MustCompile(`^(amount (received|captured|capturable|refunded|total)|(captured|refunded|approved|total) (amount|money)|paid|captured|refunded)$`), 70},
		{regexp.MustCompile(`^((latest )?charge|payment details|delivery method|(order|invoice|custom) id|expires at|expiration time|delayed until|livemode|test)$`), 70},
		{regexp.MustCompile(`^(iban|bic|beneficiary|(account|routing|collection institution) number|(sort|bank|branch) code|entity|instructions url|reference id)$`), 70},
		{regexp.MustCompile(`^(data|items|results?|next cursor|cursor|has more)$`), 60},
		{regexp.MustCompile(`^(name|title|total|price|code|type|subtype|method|message|created|created at|create time)$`), 50},
	}
	variantWeights = weightTable{
		{regexp.MustCompile(`^(bank |credit )?card( details| data)?$|(^| )redirect( action)?$`), 100},
		{regexp.MustCompile(`(^| )card( |$)`), 20},
	}
)

func (v weightTable) getWeight(name string) int {
	words := FormatWords(name)
	for _, entry := range v {
		if entry.pattern.MatchString(words) {
			return entry.weight
		}
	}
	return 0
}
