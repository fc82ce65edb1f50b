// Package rules defines the rule IDs of `outguard vet`, the message format of a
// finding, and the syntax of an exemption.
package rules

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/outguard-dev/outguard/internal/diag"
)

// ID identifies a rule.
type ID string

// The rule IDs.
const (
	GuardedNetwork       ID = "R-RES-OAS-1"
	CommittedDocument    ID = "R-RES-OAS-3"
	MappedTypes          ID = "R-RES-OAS-4"
	UneditedCode         ID = "R-RES-OAS-X1"
	TypedSystem          ID = "R-RES-OAS-X2"
	HiddenGeneratedTypes ID = "R-RES-OAS-X3"
	RetryByKind          ID = "R-ERR-RETRY-1"
	StableKey            ID = "R-ERR-RETRY-3"
	SentOnce             ID = "R-RES-RE-X1"
	NoEdgeRetry          ID = "R-ERR-RETRY-X1"
	Exemption            ID = "EXEMPTION"
)

// Rule describes a rule.
type Rule struct {
	ID          ID
	Summary     string // one line
	Description string // what the rule reports, and why
	Help        string // how to fix a finding
}

// All lists the rules.
var All = []Rule{
	{
		GuardedNetwork, "An adapter accesses the network only inside a verb and through its System, and only adapters call verbs",
		"A request outside a verb, or on another HTTP client, bypasses the breaker, the bulkhead and the record of the write's outcome.",
		"Send each request in the callback of outguard.Read, Keyed or Once, with the generated client or System.HTTPClient().",
	},
	{
		CommittedDocument, "The document is committed; the generated client is ignored by git and up to date",
		"A fresh clone must generate the same client from the committed OpenAPI document and outguard.yaml.",
		"Commit the document, add the generated directory to .gitignore, and run outguard generate.",
	},
	{
		MappedTypes, "A mapper converts generated types, each field, and each value of an enum",
		"A cast, an incomplete mapping of an enum, or an unmapped field silently sends or returns a wrong value.",
		"Map each field by name, and each enum value in a switch whose default returns an error. " +
			"Give the reason for an unmapped field in a comment: `// unmapped: Field: reason`.",
	},
	{
		UneditedCode, "Generated code is not edited, and no file is added to its package",
		"Git ignores the generated directory, so an edit or an added file is lost.",
		"Change outguard.yaml or an overlay and run outguard generate, or move the code to the adapter.",
	},
	{
		TypedSystem, "A System is a typed value, never chosen by a run-time string",
		"A System that is selected by name can apply one provider's policies to another, and the compiler cannot detect it.",
		"Give each adapter its own System or generated client as a field.",
	},
	{
		HiddenGeneratedTypes, "No generated type is in a port or in an adapter's exported API",
		"An exported generated type makes the core depend on the provider's document.",
		"Use a domain type, and convert to it in the mapper.",
	},
	{
		RetryByKind, "Only a verb retries, and its error keeps its kind and outcome",
		"A retry outside the verb, or an error that is dropped, replaced or turned into a definite failure, hides a write that may have been applied.",
		"Let the verb retry, and wrap its error with %w. Report a definite failure only when fault.OutcomeOf returns NotApplied.",
	},
	{
		StableKey, "A keyed write repeats the same key and the same bytes",
		"A provider deduplicates a write only if each attempt and each repeat has the same key and the same request.",
		"Take the key from the caller's command, and build the request before the verb.",
	},
	{
		SentOnce, "A write without a key is never repeated, and no write is sent to two providers",
		"A repeated write without a key, or a hand-written failover, can be applied twice.",
		"Send the write once, and look up its result after an unknown outcome. Fail over with durable.Spec.Routes.",
	},
	{
		NoEdgeRetry, "The edge's error handler runs no verb and no retry",
		"The edge does not know which writes a failed request has already applied.",
		"Only write the response in the error handler, with problem.Write.",
	},
	{
		Exemption, "An exemption names a rule and gives a reason",
		"An exemption without a valid rule ID or without a reason has no effect.",
		"Write `//outguard:ignore RULE why this is safe`.",
	},
}

// ManualURL is the address of the page that describes the rules.
const ManualURL = "https://github.com/outguard-dev/outguard/blob/main/docs/rules.md"

// URL returns the address of the rule's section in the manual.
func (id ID) URL() string { return ManualURL + "#" + strings.ToLower(string(id)) }

// Finding is a rule violation.
type Finding struct {
	Rule ID
	diag.Problem
}

// FormatMessage returns "RULE: cause; suggested fix".
func (f Finding) FormatMessage() string {
	return string(f.Rule) + ": " + f.Cause + "; " + f.SuggestedFix
}

// ParseMessage is the inverse of [Finding.FormatMessage].
func ParseMessage(message string) Finding {
	id, text, _ := strings.Cut(message, ": ")
	cause, suggestedFix, _ := strings.Cut(text, "; ")
	return Finding{ID(id), diag.Problem{Cause: cause, SuggestedFix: suggestedFix}}
}

const directive = "outguard:ignore"

// ParseExemption parses the text of a comment without its // or #. It returns the
// exempted rules, or a finding if the exemption is invalid. It returns nil, nil for
// a comment that is not an exemption.
func ParseExemption(comment string) ([]ID, *Finding) {
	words := strings.Fields(comment)
	if len(words) == 0 || words[0] != directive {
		return nil, nil
	}
	rejectExemption := func(cause string) ([]ID, *Finding) {
		return nil, &Finding{Exemption, diag.Problem{Cause: cause, SuggestedFix: "write `" + directive + " RULE why this is safe`"}}
	}
	if len(words) == 1 {
		return rejectExemption("the exemption names no rule")
	}
	var ids []ID
	for name := range strings.SplitSeq(strings.TrimSuffix(words[1], ":"), ",") {
		id := ID(strings.ToUpper(name))
		if !slices.ContainsFunc(All, func(r Rule) bool { return r.ID == id }) {
			return rejectExemption("the exemption names " + strconv.Quote(name) + ", which is not a rule ID")
		}
		ids = append(ids, id)
	}
	if !strings.ContainsFunc(strings.Join(words[2:], ""), unicode.IsLetter) {
		return rejectExemption("the exemption gives no reason")
	}
	return ids, nil
}
