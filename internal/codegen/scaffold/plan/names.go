package plan

import (
	"cmp"
	"go/token"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

// maxNameWords is the length above which a vendor's type name is not used in the domain.
const maxNameWords = 3

var httpMethodPattern = regexp.MustCompile(`^(Get|Post|Put|Patch|Delete)[A-Z]`)

var genericNamePattern = regexp.MustCompile(`^(type|kind|status|state|reason|code|data|details|item|value|mode|method|result|action)$`)

// listTypeNames returns the names for the domain type of t, best first. An inline type is
// named after its property, since its generated name spells out the whole path to it.
func (w walker) listTypeNames(t model.Named) []string {
	decl := t.GetDecl()
	vendorName := strings.Join(slices.Compact(naming.SplitWords(shortenName(decl.Name))), "") // not CaptureStatusStatus
	if !token.IsExported(vendorName) || !token.IsIdentifier(vendorName) {
		vendorName = decl.Name
	}
	isShort := func(name string) bool { return len(naming.SplitWords(name)) <= maxNameWords }
	own := cmp.Or(w.variant, naming.FormatSuffix(w.property))
	switch {
	case isShort(vendorName) && (decl.ComponentName != "" || !httpMethodPattern.MatchString(vendorName)), decl.ComponentName != "" && own == "":
		return []string{vendorName, decl.Name}
	case own == "":
		return []string{w.owner + "Result", decl.Name}
	}
	if own = naming.FormatExportedName(own); own == "String" { // a variant that is named after its JSON type
		own = naming.FormatSuffix(w.property) + own
	}
	if qualified := strings.TrimSuffix(w.owner, "Result") + own; genericNamePattern.MatchString(FormatWords(own)) && isShort(qualified) {
		return []string{qualified, own, vendorName}
	} else if isShort(qualified) {
		return []string{own, qualified, vendorName}
	} else if own == "Type" && !httpMethodPattern.MatchString(vendorName) {
		return []string{vendorName, decl.Name}
	}
	return []string{own, vendorName}
}

// SuggestMethodName returns the name of the port's method for op. It is the operation's own,
// unless that only spells out the path: POST /payments/{id}/cancel gives CancelPayment, and
// GET /payments/{id} gives GetPayment.
func SuggestMethodName(op *model.Operation) string {
	segments := strings.Split(strings.Trim(op.Path, "/"), "/")
	last := segments[len(segments)-1]
	isParam := func(segment string) bool { return strings.HasPrefix(segment, "{") }
	if op.Method == http.MethodGet && len(segments) >= 2 && isParam(last) {
		collection := segments[len(segments)-2]
		rest, ok := strings.CutPrefix(op.Name, "Get"+naming.FormatSuffix(collection))
		if ok && strings.TrimPrefix(rest, "By") == naming.FormatSuffix(last) {
			return "Get" + naming.FormatSuffix(ToSingular(collection))
		}
	}
	switch isPlural := ToSingular(last) != last; {
	case op.Method != http.MethodPost || !strings.HasPrefix(op.Name, "Post") || isParam(last) || !strings.HasSuffix(op.Name, naming.FormatSuffix(last)):
		return op.Name
	case isPlural:
		return "Create" + naming.FormatSuffix(ToSingular(last))
	case len(segments) >= 3 && isParam(segments[len(segments)-2]) && !isParam(segments[len(segments)-3]):
		return naming.FormatExportedName(last) + naming.FormatSuffix(ToSingular(segments[len(segments)-3]))
	default:
		return op.Name
	}
}

// ToSingular returns words with a regular English plural at its end made singular.
func ToSingular(words string) string {
	switch stem, endsInIes := strings.CutSuffix(words, "ies"); {
	case endsInIes:
		return stem + "y"
	case strings.HasSuffix(words, "sses"), strings.HasSuffix(words, "ches"), strings.HasSuffix(words, "xes"):
		return strings.TrimSuffix(words, "es")
	case strings.HasSuffix(words, "ss"), strings.HasSuffix(words, "us"):
		return words
	default:
		return strings.TrimSuffix(words, "s")
	}
}

// FormatWords returns name as lower-case words separated by spaces.
func FormatWords(name string) string {
	return strings.ToLower(strings.Join(naming.SplitWords(name), " "))
}

var directionWordPattern = regexp.MustCompile(`^(.+?)(?:Request|Response)([A-Z].*)$`)

// shortenName removes the words Request and Response from a generated name: PaymentResponse
// becomes PaymentResult, and PaymentRequestPaymentMethod becomes PaymentMethod.
func shortenName(name string) string {
	if stem, ok := strings.CutSuffix(name, "Response"); ok {
		return stem + "Result"
	}
	parts := directionWordPattern.FindStringSubmatch(name)
	switch {
	case parts == nil:
		return name
	case strings.HasPrefix(parts[2], parts[1]):
		return parts[2]
	default:
		return parts[1] + parts[2]
	}
}
