package implement

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

var (
	successPattern      = regexp.MustCompile(`^(succeeded|success|successful|ok|completed|complete|paid|captured)$`)
	authorizedPattern   = regexp.MustCompile(`^(authorized|requires capture|waiting for capture)$`)
	pendingPattern      = regexp.MustCompile(`^(pending|processing|in progress)$`)
	failurePattern      = regexp.MustCompile(`^(declined|refused|rejected|denied|failed|failure)$`)
	unknownValuePattern = regexp.MustCompile(`^(unknown|unspecified|other|invalid|undefined)$`)
)

// valueSynonyms are groups of status values. A response's value is translated to a domain
// constant of its group only if the domain has exactly one.
var valueSynonyms = []*regexp.Regexp{
	regexp.MustCompile(`^(succeeded|success|successful)$`),
	regexp.MustCompile(`^(succeeded|completed|complete|paid|captured)$`),
	authorizedPattern,
	pendingPattern,
	regexp.MustCompile(`^(requires action|action required|payer action required|(redirect|challenge|identify|present to) shopper)$`),
	regexp.MustCompile(`^(declined|refused|rejected|denied)$`),
	failurePattern,
	regexp.MustCompile(`^(canceled|voided)$`),
}

// matchEnumValue returns the target that certainly means the same as v.
func matchEnumValue(v enumValue, targets []enumValue) (enumValue, bool) {
	normalize := func(words string) string { return strings.ReplaceAll(canonicalizeName(words), " ", "") }
	matchers := []func(enumValue) bool{
		func(target enumValue) bool { return normalize(target.words) == normalize(v.words) },
		func(target enumValue) bool { // integers of different enums are unrelated
			_, err := strconv.Atoi(v.text)
			return err != nil && normalize(plan.FormatWords(target.text)) == normalize(plan.FormatWords(v.text))
		},
	}
	for _, group := range valueSynonyms {
		if group.MatchString(canonicalizeName(v.words)) {
			matchers = append(matchers, func(target enumValue) bool { return group.MatchString(canonicalizeName(target.words)) })
		}
	}
	for _, match := range matchers {
		if found := filterValues(targets, match); len(found) > 0 {
			return found[0], len(found) == 1
		}
	}
	return enumValue{}, false
}

func filterValues(values []enumValue, match func(enumValue) bool) []enumValue {
	return slices.DeleteFunc(slices.Clone(values), func(v enumValue) bool { return !match(v) })
}

func listCodes(values []enumValue) (codes []string) {
	for _, v := range values {
		codes = append(codes, v.code)
	}
	return codes
}

// listClientValues returns the values of client. For a string with no documented values,
// those are the domain's own.
func listClientValues(domain, client *node) []enumValue {
	if values := client.listEnumValues(); len(values) > 0 && (client.kind == kindEnum || !domain.isCurrency()) {
		return values
	}
	values := slices.Clone(domain.values)
	for i, v := range values {
		if domain.basic != "string" { // a currency, whose constant is named after its code
			if v.text = strings.ToUpper(v.words); client.isLowerCase() {
				v.text = v.words
			}
		}
		values[i].text, values[i].code = v.text, strconv.Quote(v.text)
	}
	return filterValues(values, func(v enumValue) bool { return v.text != "" && !unknownValuePattern.MatchString(v.words) })
}

// decidesResult reports whether an unlisted value of the enum n makes the result meaningless.
func (n *node) decidesResult() bool {
	return n.isCurrency() || statusPattern.MatchString(canonicalizeName(n.getOwnWords())) || strings.HasSuffix(canonicalizeName(n.getTypeWords()), "status")
}

var statusPattern = regexp.MustCompile(`\b(status|outcome|result)$`)

// requireEnumFunction returns the name of the function that translates an enum, and writes it if it is new.
func (f *function) requireEnumFunction(source, target *node) string {
	domain, client := f.orderPair(source, target)
	sources, targets := listClientValues(domain, client), domain.values
	isResponseStatus := !f.isRequest && domain.decidesResult() && !domain.isCurrency()
	doubt := ""
	if f.isRequest {
		sources, targets = targets, sources
	} else if isResponseStatus {
		doubt = f.statusDoubt
	}
	key := fmt.Sprint(source.typeName, target.typeName, sources, targets, doubt)
	if name := f.functionNames[key]; name != "" {
		return name
	}
	name := f.allocateFunctionName(source, target, f.isRequest)
	f.functionNames[key] = name

	var b strings.Builder
	var unmatched []enumValue
	for _, v := range sources {
		match, isMatched := matchEnumValue(v, targets)
		if !isMatched && isResponseStatus {
			match, isMatched = matchWaitingStatus(v, sources, targets)
		}
		switch {
		case isMatched && (doubt == "" || !successPattern.MatchString(v.words)):
			fmt.Fprintf(&b, "case %s:\nreturn %s, nil\n", v.code, match.code)
		case isMatched:
			fmt.Fprintf(&b, "case %s:\nreturn %s, nil // %s%s\n", v.code, Marker, doubt, formatCandidateNames([]string{match.code}))
		default:
			unmatched = append(unmatched, v)
		}
	}
	fallback := f.formatEnumFallback(domain, client, target)
	const maxMarkedValues = 12
	if rejected := filterValues(unmatched, func(v enumValue) bool {
		return domain.isCurrency() || f.isRequest && unknownValuePattern.MatchString(v.words)
	}); len(rejected) > 0 {
		fmt.Fprintf(&b, "case %s:\n%s\n", strings.Join(listCodes(rejected), ",\n"), fallback)
		unmatched = filterValues(unmatched, func(v enumValue) bool { return !slices.Contains(rejected, v) })
	}
	groupSize := 1
	if len(unmatched) > maxMarkedValues {
		groupSize = len(unmatched)
	}
	candidates := formatCandidateNames(listCodes(targets[:min(len(targets), 8)]))
	for group := range slices.Chunk(unmatched, groupSize) {
		fmt.Fprintf(&b, "case %s:\nreturn %s, nil // no constant matches %q%s\n", strings.Join(listCodes(group), ",\n"), Marker, group[0].text, candidates)
	}
	f.code.Functions = append(f.code.Functions, fmt.Sprintf("func %s(in %s) (%s, error) {\nswitch in {\n%sdefault:\n%s\n}\n}\n", name, source.typeName, target.typeName, &b, fallback))
	return name
}

// formatEnumError returns the expression for the error of the enum source's translation. In a
// response, it includes the id of the object that has source.
func (f *function) formatEnumError(source *node) string {
	id := source.findSibling((*node).isStringID)
	if f.isRequest || id == nil {
		return "err"
	}
	return plan.FormatErrorWithID(f.formatStringOrEmpty(id), "err")
}

func (n *node) isStringID() bool { return n.typeName == "string" && canonicalizeName(n.words) == "id" }

// formatEnumFallback returns the statement for a value that has no translation.
func (f *function) formatEnumFallback(domain, client, target *node) string {
	zero := (&node{basic: target.basic}).formatZero()
	switch unknown := filterValues(domain.values, func(v enumValue) bool { return unknownValuePattern.MatchString(v.words) }); {
	case f.isRequest:
		return fmt.Sprintf("return %s, fault.Invalid(%q, \"is not one of the provider's values\")", zero, domain.formatLabel())
	case len(unknown) > 0 && !domain.decidesResult():
		return "return " + unknown[0].code + ", nil"
	case !domain.decidesResult() && domain.basic == "string":
		prefix := "// "
		if client.kind == kindEnum {
			prefix = castExemption
		}
		return fmt.Sprintf("%san unlisted value is kept, and does not fail the call\nreturn %s(fmt.Sprint(in)), nil", prefix, domain.typeName)
	case !domain.decidesResult() && !slices.ContainsFunc(domain.values, func(v enumValue) bool { return v.text == "0" }):
		return "return 0, nil // an unlisted value has no constant, and does not fail the call"
	default:
		return fmt.Sprintf("return %s, %s(in)", zero, f.options.RequireHelper("newUnlistedValueError"))
	}
}

// allocateFunctionName returns an unused name for the function that converts source to target.
func (g *generator) allocateFunctionName(source, target *node, isRequest bool) string {
	getName := func(n *node) string {
		return naming.FormatSuffix(cmp.Or(n.getTypeWords(), n.getOwnWords(), "result"))
	}
	name := "to" + getName(target)
	if isRequest {
		name = "toAPI" + getName(target)
	}
	return g.options.Names.AllocateName(name, name+"From"+getName(source))
}
