package implement

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// unit is the unit of an amount of money.
type unit uint8

const (
	unitUnknown unit = iota
	unitMinor        // an integer number of the currency's minor units
	unitMajor        // a decimal number, such as "19.90"
)

var (
	amountPattern       = regexp.MustCompile(`\b(amount|price|total|fee|balance|sum|money|cents|minor( units)?)$|^amount\b`)
	minorUnitPattern    = regexp.MustCompile(`(?i)\bminor\b|\bcents\b|\bpence\b|\bkope[ck]+s\b|(smallest|lowest) (\w+ )?(unit|denomination)|копейк`)
	majorUnitPattern    = regexp.MustCompile(`(?i)\bmajor\b|\bwhole (\w+ )?(units|dollars|euros)\b`)
	decimalPattern      = regexp.MustCompile(`(?i)\bdecimals?\b|\d\.\d\d\b|дробн`)
	currencyCodePattern = regexp.MustCompile(`^[A-Za-z]{3}$`)
	capturedPattern     = regexp.MustCompile(`^(amount (received|captured)|captured amount)$`)
	lowerCasePattern    = regexp.MustCompile(`(?i)lower[- ]?case`)
)

func (n *node) isCurrency() bool {
	return (n.kind == kindString || n.kind == kindEnum) && strings.HasSuffix(canonicalizeName(n.words), "currency")
}

// isMoney reports whether n is a struct of an amount and its currency.
func (n *node) isMoney() bool {
	if n == nil || n.kind != kindRecord {
		return false
	}
	scalars := filterNodes(n.getChildren(), func(child *node) bool { return child.kind != kindRecord })
	return len(scalars) == 2 && slices.ContainsFunc(scalars, (*node).isCurrency) && slices.ContainsFunc(scalars, (*node).isAmount)
}

func (n *node) isAmount() bool {
	if !slices.Contains([]kind{kindInteger, kindFloat, kindNumber, kindString, kindText}, n.kind) || n.isCurrency() {
		return false
	}
	return amountPattern.MatchString(n.words) || (n.words == "value" || n.words == "units") && n.findSibling((*node).isCurrency) != nil
}

// getUnit returns the unit that the name, the type or the description of an amount states.
func (n *node) getUnit() unit {
	evidence := n.words + " " + n.getTypeWords() + " " + n.doc
	if n.parent.isMoney() && !minorUnitPattern.MatchString(evidence) {
		evidence += " " + n.parent.doc
	}
	isMinor, isMajor := minorUnitPattern.MatchString(evidence), majorUnitPattern.MatchString(evidence)
	switch {
	case n.kind == kindInteger && isMinor && !isMajor:
		return unitMinor
	case n.kind == kindInteger, n.kind == kindFloat, isMinor:
		return unitUnknown
	case isMajor, decimalPattern.MatchString(fmt.Sprint(evidence, " ", n.example)), strings.Contains(n.getScalar().Pattern, `\.`), strings.Contains(n.getScalar().Pattern, `[.]`):
		return unitMajor
	default:
		return unitUnknown
	}
}

// moneyConversion describes how an amount is converted.
type moneyConversion struct {
	from, to   unit
	currency   *node  // the source's currency, or nil
	assumption string // what the user should verify, if the amount is copied with an unknown unit
}

// planMoneyConversion returns the conversion of an amount, or else the reason why there is none.
func (f *function) planMoneyConversion(source, target *node) (c moneyConversion, obstacle string) {
	getUnit := func(n *node) unit {
		if u := n.getUnit(); u != unitUnknown || n.goType != nil || n.kind != kindInteger || !f.usesMinorUnits {
			return u
		}
		return unitMinor
	}
	c = moneyConversion{from: getUnit(source), to: getUnit(target), currency: source.findSibling((*node).isCurrency)}
	if source.parent == nil {
		c.currency = findNode(f.sources, (*node).isCurrency)
	}
	domain, _ := f.orderPair(source, target)
	hasSameForm := source.words == target.words && (source.kind == kindInteger) == (target.kind == kindInteger)
	switch {
	case domain.kind == kindFloat:
		return c, "a float cannot hold an amount exactly"
	case c.from != unitUnknown && c.to != unitUnknown:
		if c.from != c.to && (c.currency == nil || c.currency.basic != "string") {
			return c, "the scale depends on the currency code"
		}
	case !hasSameForm || majorUnitPattern.MatchString(source.doc) != majorUnitPattern.MatchString(target.doc) || minorUnitPattern.MatchString(source.doc+target.doc) && source.kind != kindInteger:
		return c, "the unit is not certain"
	default:
		c.assumption = fmt.Sprintf("%s is copied to %s; check that they have the same unit", source.formatSelector(), target.formatSelector())
		c.from, c.to = unitUnknown, unitUnknown
	}
	return c, ""
}

// convertAmount returns the expression that converts an amount.
func (f *function) convertAmount(source, target *node) string {
	c, _ := f.planMoneyConversion(source, target)
	if c.assumption != "" {
		f.addNote(c.assumption)
	}
	if c.currency == nil || c.currency.basic != "string" || c.from == unitUnknown {
		return f.convertScalar(source, target)
	}
	currency := f.formatString(c.currency)
	if clientUnit := map[bool]unit{true: c.to, false: c.from}[f.isRequest]; clientUnit == unitMinor && len(f.options.NonISOCurrencies) > 0 {
		f.writeLine("if err := %s(%s); err != nil {\n%s\n}", f.options.RequireHelper("checkCurrencyScale"), currency, f.formatReturn(f.formatInvalidValue(c.currency)))
	}
	switch c.from {
	case c.to:
		return f.convertScalar(source, target)
	case unitMinor:
		units := f.convertInteger(source, source.formatValue(), source.typeName, source.basic, &node{typeName: "int64", basic: "int64"})
		return f.convertFromString(source, f.writeCheckedCall(source, "decimal", "wire.FormatMinorUnits("+units+", "+currency+")"), target)
	default:
		units := f.writeCheckedCall(source, "units", "wire.ParseMinorUnits("+f.formatString(source)+", "+currency+")")
		return f.convertInteger(source, units, "int64", "int64", target)
	}
}

// findCapturedAmount returns the response's property that has the captured part of amount, or nil
// if there is none or one of pairs maps it.
func findCapturedAmount(amount *node, pairs []pair) *node {
	if amount.parent.isMoney() {
		amount = amount.parent
	}
	if canonicalizeName(amount.words) != "amount" {
		return nil
	}
	return amount.findSibling(func(n *node) bool {
		return capturedPattern.MatchString(n.words) && !slices.ContainsFunc(pairs, func(p pair) bool { return slices.Contains(p.client.listPath(), n) })
	})
}

// writePartialCaptureMarker lets the user decide whether target is the requested or the captured amount.
func (f *function) writePartialCaptureMarker(target *node, a assignment) {
	captured := a.capturedAmount
	conditions := captured.listNilChecks()
	if captured.kind == kindInteger {
		conditions = append(conditions, captured.formatValue()+" > 0")
	}
	f.writeIf(conditions, func() {
		f.writeLine("%s = %s // a partial capture takes less than %s%s", target.formatSelector(), Marker, a.source.formatSelector(),
			formatCandidateNames([]string{captured.formatValue(), a.source.formatValue()}))
	})
}

// convertCurrency returns the expression that converts a currency code to the letter case of target.
func (f *function) convertCurrency(source, target *node) string {
	code := f.formatString(source)
	switch {
	case target.isLowerCase() && !source.isLowerCase():
		code = "strings.ToLower(" + code + ")"
	case source.isLowerCase() && !target.isLowerCase():
		code = "strings.ToUpper(" + code + ")"
	}
	return f.convertFromString(source, code, target)
}

func (n *node) isLowerCase() bool {
	if len(n.values) > 0 {
		return n.values[0].text == strings.ToLower(n.values[0].text)
	}
	return lowerCasePattern.MatchString(n.doc)
}

// needsCurrency reports whether the conversion of an amount reads its currency.
func (f *function) needsCurrency(source, target *node) bool {
	c, _ := f.planMoneyConversion(source, target)
	return c.from != c.to || c.from != unitUnknown && len(f.options.NonISOCurrencies) > 0
}

// isInMinorUnits reports whether the schema t documents an integer amount as minor units.
func (g *generator) isInMinorUnits(t model.Type) bool {
	root := g.newClientNode(nil, "in", t, g.formatter.FormatType(t), false)
	return slices.ContainsFunc(listNodes([]*node{root}), func(n *node) bool { return n.getDepth() <= 2 && n.isAmount() && n.getUnit() == unitMinor })
}
