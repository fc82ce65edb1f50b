package profile

import (
	"regexp"
	"strings"
)

// Conventions are the facts about a provider's API that its document does not state, and that
// apply when a client is generated.
type Conventions struct {
	// VersionHeader is the request header that selects the API version. It is sent with the
	// document's info.version if that matches VersionPattern.
	VersionHeader  string
	VersionPattern *regexp.Regexp
	// PagingRules are tried in order on each read. The first that matches its types applies.
	PagingRules []PagingRule
}

// PagingRule is a provider's way of paging.
type PagingRule struct {
	Paging
	// RequiredParam, if not "", is a parameter that only the paged reads declare.
	RequiredParam string
	// ErrorList, if not "", replaces Items: the items are the response's only list besides this one.
	ErrorList string
}

// Paging declares how a read is paged. Paths are dotted wire names.
type Paging struct {
	Items string // the path to the page's list; "" if the response is the list
	More  string // the path to a boolean that is false on the last page

	Cursor   string // the parameter that takes the cursor
	Next     string // the path to the next cursor in the response
	LastItem string // instead of Next: the path to the next cursor in the page's last item

	Offset string // the parameter that takes the offset
	Link   bool   // follow the Link header
}

var conventionsByProvider = map[string]Conventions{
	"github": {PagingRules: []PagingRule{{Link: true, RequiredParam: "per_page"}}},
	"square": {PagingRules: []PagingRule{{Cursor: "cursor", Next: "cursor", ErrorList: "errors"}}},
	"stripe": {
		VersionHeader:  "Stripe-Version",
		VersionPattern: regexp.MustCompile(`^\d{4}-\d\d-\d\d(\.[a-z]+)?$`),
		PagingRules: []PagingRule{
			{Items: "data", More: "has_more", Cursor: "starting_after", LastItem: "id"},
			{Items: "data", More: "has_more", Cursor: "page", Next: "next_page"},
		},
	},
	"yookassa": {PagingRules: []PagingRule{{Items: "items", Cursor: "cursor", Next: "next_cursor"}}},
}

// GetConventions returns the conventions of the built-in profile called name, which is case-insensitive.
func GetConventions(name string) Conventions { return conventionsByProvider[strings.ToLower(name)] }
