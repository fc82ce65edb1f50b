package drill

import (
	"context"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// checkDistinctAmounts checks that the amount and the currency of a command reach the provider without loss.
func (f *fixture) checkDistinctAmounts(c *command) {
	isCurrency := func(in input) bool { return in.name == "currency" && !in.isNumber }
	for _, in := range c.inputs {
		var pairs [][2]string
		isSameKind := input.isAmount
		switch {
		case isCurrency(in) && f.acceptsProperty("currency"):
			pairs, isSameKind = [][2]string{{"EUR", "USD"}, {"eur", "usd"}}, isCurrency
		case !in.isAmount() || !f.acceptsProperty("amount"):
			continue
		case strings.Contains(in.text, "."):
			pairs = [][2]string{{"25.00", "50.00"}, {"19.98", "19.99"}}
		default: // omission, truncation of a fraction, float32 and int32
			pairs = [][2]string{{"2500", "5000"}, {"1998", "1999"}, {"16777216", "16777217"}, {"1999", "4294969295"}}
		}
		for i, pair := range pairs {
			first, second := f.callWithInput(c, in, pair[0]), f.callWithInput(c, in, pair[1])
			if !f.isComplete(first) || !f.isComplete(second) || getDigests(first) != getDigests(second) || !slices.EqualFunc(first.sent, second.sent, hasSameDigest) {
				continue
			}
			// A command may have further amounts, such as a fee, that the provider does not need.
			isUnused := (i == 0 || isCurrency(in)) && countMatches(c.inputs, isSameKind) > 1 && !mainAmountPattern.MatchString(in.path)
			// A read may give the adapter a limit, such as the amount that is left to refund.
			mayBeLimited := !isCurrency(in) && isRead(first.sent[0]) && pair[1] != "1999" && pair[1] != "19.99"
			if !isUnused && (!mayBeLimited || !f.isSentBelowLimit(c, in)) {
				f.addViolation(ruleAmount, "%s was sent with the same payload for %s and %s as %s", first.writes[0].Operation, pair[0], pair[1], in.path)
				return
			}
			break
		}
	}
}

// isSentBelowLimit reports whether two very small amounts make different writes, unlike those of the latest calls.
func (f *fixture) isSentBelowLimit(c *command, in input) bool {
	calls := f.calls
	defer func() { f.calls = calls }()
	return getDigests(f.callWithInput(c, in, "1")) != getDigests(f.callWithInput(c, in, "2"))
}

func hasSameDigest(a, b fake.Exchange) bool { return a.Digest == b.Digest }

// acceptsProperty reports whether the body of one of the method's writes declares a property with the normalized name.
func (m *method) acceptsProperty(name string) bool {
	var hasProperty func(t model.Type, maxDepth int) bool
	hasProperty = func(t model.Type, maxDepth int) bool {
		s, isStruct := t.(*model.Struct)
		return isStruct && slices.ContainsFunc(s.Fields, func(field *model.Field) bool {
			isMoney := amountNamePattern.MatchString(diag.NormalizeName(field.WireName))
			return diag.NormalizeName(field.WireName) == name || name == "amount" && isMoney || maxDepth > 0 && isMoney && hasProperty(field.Type, maxDepth-1)
		})
	}
	return slices.ContainsFunc(m.baseline.sent, func(exchange fake.Exchange) bool {
		return isWrite(exchange) && exchange.Op.Body != nil && hasProperty(exchange.Op.Body.Type, 1)
	})
}

var (
	mainAmountPattern = regexp.MustCompile(`^argument \d+\.(Amount|Currency)\w*(\.\w+)?$`)
	moneyPattern      = regexp.MustCompile(`amount|total|price|(^|/)(sum|value)$`)
	surchargePattern  = regexp.MustCompile(`fee|tax|tip|vat|commission|discount|split`)
	minorUnitsPattern = regexp.MustCompile(`(minor|minorunits|cents)$`)
	decimalPattern    = regexp.MustCompile(`^\d+(\.\d+)?$`)
)

// hasHundredths reports whether currency is a common one with two decimal places.
func hasHundredths(currency string) bool {
	return slices.Contains([]string{"EUR", "USD", "GBP"}, strings.ToUpper(currency))
}

// collectAmounts adds the text of each amount of money in node to amounts, by its normalized path.
func collectAmounts(amounts map[string]string, path string, node any) {
	if properties, isObject := node.(map[string]any); isObject {
		for name, property := range properties {
			collectAmounts(amounts, path+"/"+diag.NormalizeName(name), property)
		}
	} else if text := fmt.Sprint(node); decimalPattern.MatchString(text) && moneyPattern.MatchString(path) && !surchargePattern.MatchString(path) {
		amounts[path] = text
	}
}

// sendAmount calls a new adapter with overrides, and returns the amounts in its writes, or nil if it did not succeed.
func (f *fixture) sendAmount(c *command, overrides map[string]string) map[string]string {
	f.replaceProvider()
	call := f.runCall(context.Background(), c.bindOverrides(overrides))
	for _, path := range slices.Sorted(maps.Keys(overrides)) {
		call.note += fmt.Sprintf(" with %s = %q", path, overrides[path])
	}
	if !f.isComplete(call) {
		return nil
	}
	amounts := map[string]string{}
	for i, write := range call.writes {
		body, _ := validate.ParseJSON(write.Body)
		collectAmounts(amounts, fmt.Sprint(i), body)
	}
	return amounts
}

// computeScale returns sent / given, or "" unless both are decimals.
func computeScale(sent, given string) string {
	numerator, isValid := new(big.Rat).SetString(sent)
	denominator, isGivenValid := new(big.Rat).SetString(given)
	if !isValid || !isGivenValid {
		return ""
	}
	return numerator.Quo(numerator, denominator).RatString()
}

// findAmountProperty returns the one property of the writes that is in times a power of ten, and that scale.
func (f *fixture) findAmountProperty(c *command, in input) (path, scale, sent string) {
	firstAmount, secondAmount := "2500", "5000" // both convert exactly through a float
	if strings.Contains(in.text, ".") {
		firstAmount, secondAmount = "25.00", "50.00"
	}
	first, second := f.sendAmount(c, map[string]string{in.path: firstAmount}), f.sendAmount(c, map[string]string{in.path: secondAmount})
	for _, candidate := range slices.Sorted(maps.Keys(second)) {
		candidateScale := computeScale(second[candidate], secondAmount)
		isPowerOfTen := strings.TrimRight(strings.TrimPrefix(candidateScale, "1/"), "0") == "1"
		if !isPowerOfTen || candidateScale != computeScale(first[candidate], firstAmount) {
			continue
		}
		if path != "" && candidateScale != scale {
			return "", "", ""
		}
		path, scale, sent = candidate, candidateScale, second[candidate]
	}
	return path, scale, sent
}

// checkAmountConversions checks that an adapter which converts round amounts by a power of ten converts every amount by it.
func (f *fixture) checkAmountConversions(c *command) {
	for _, in := range c.inputs {
		isCandidate := in.isAmount() || in.isArgument && in.isNumber || moneyPattern.MatchString(in.name) && decimalPattern.MatchString(in.text)
		if !isCandidate || len(f.violations) > 0 {
			continue
		}
		path, scale, sent := f.findAmountProperty(c, in)
		if path == "" {
			continue
		}
		var amounts []string
		switch {
		case in.isInteger:
			amounts = []string{"1999", "1905", "29"}
			if isWrite(c.call.sent[0]) { // a read may give the adapter a limit
				amounts = append(amounts, "16777217", "4294969295")
			}
		case strings.Contains(in.text, ".") || strings.HasPrefix(scale, "100"):
			amounts = []string{"19.99", "19.05", "19.5", "0.29"}
		}
		for _, amount := range amounts {
			if actual := f.sendAmount(c, map[string]string{in.path: amount})[path]; actual != "" && computeScale(actual, amount) != scale {
				f.addViolation(ruleAmount, "%s was sent as %s for %s, although round amounts are multiplied by %s", amount, actual, in.path, scale)
				return
			}
		}
		if in.isInteger {
			f.checkScale(c, in, path, scale, sent)
		}
	}
}

// checkScale checks the scale by which the integer in becomes the property at path, which had the value sent.
func (f *fixture) checkScale(c *command, in input, path, scale, sent string) {
	i := slices.IndexFunc(c.inputs, func(other input) bool { return other.name == "currency" && hasHundredths(other.text) })
	if i < 0 {
		return
	}
	isDecimal := strings.Contains(sent, ".")
	if minorUnitsPattern.MatchString(in.name) && (scale == "100" || scale == "1" && isDecimal) {
		f.sendAmount(c, map[string]string{in.path: "5000"})
		f.addViolation(ruleAmount, "%s is in minor units, but 5000 was sent as %s", in.path, sent)
		return
	}
	currency := c.inputs[i]
	if scale != "1/100" || currency.isNamedType { // a named type may have no value for these currencies
		return
	}
	for _, other := range []struct{ code, decimalCount string }{{"JPY", "no"}, {"KWD", "three"}} {
		code := other.code
		if currency.text == strings.ToLower(currency.text) {
			code = strings.ToLower(code)
		}
		if actual := f.sendAmount(c, map[string]string{in.path: "1999", currency.path: code})[path]; computeScale(actual, "1999") == scale {
			f.addViolation(ruleAmount, "1999 %s was sent as %s, but that currency has %s decimal places", other.code, actual, other.decimalCount)
			return
		}
	}
}

// checkResultAmounts makes each response repeat the amount of its request. A field of the
// result that then equals the command's amount if that is round must equal it for any amount.
func (f *fixture) checkResultAmounts(c *command) {
	i := slices.IndexFunc(c.inputs, func(in input) bool { return in.isAmount() && in.isInteger })
	if i < 0 {
		return
	}
	f.echoesRequests = true
	getResultFields := func(amount string) map[string]string {
		sent := f.sendAmount(c, map[string]string{c.inputs[i].path: amount})
		call := f.calls[len(f.calls)-1]
		if len(sent) == 0 || !isWrite(call.sent[len(call.sent)-1]) {
			return nil
		}
		received := map[string]string{}
		body, _ := validate.ParseJSON(call.sent[len(call.sent)-1].GetResponseBody())
		collectAmounts(received, fmt.Sprint(len(call.writes)-1), body)
		for path, text := range sent {
			if received[path] != text {
				return nil
			}
		}
		return flattenResult(call.result)
	}
	first, second := getResultFields("2500"), getResultFields("5000")
	for _, path := range slices.Sorted(maps.Keys(first)) {
		if first[path] != "2500" || second[path] != "5000" {
			continue
		}
		for _, amount := range []string{"1999", "1905", "1950", "29"} {
			if actual := getResultFields(amount)[path]; actual != "" && actual != amount {
				f.addViolation(ruleResultAmount, "the provider confirmed the amount %s, but the result has %s in %s", amount, actual, strings.TrimPrefix(path, "/"))
				return
			}
		}
	}
}
