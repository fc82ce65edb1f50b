package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// maxCardDepth is the number of nested required objects that are searched for card data.
const maxCardDepth = 3

var (
	cardSecretPattern = regexp.MustCompile(`^(encrypted )?((card|cc) ?(number|no)|pan|primary account number|(card )?(cv[cv] ?2?|csc|security code)|cryptogram|track ?[12]? data)$`)
	expiryPattern     = regexp.MustCompile(`^(exp|expiry|expiration)( (month|year|date))?$`)
)

// isCardSecret reports whether a property of s is a card's number or its security code.
func isCardSecret(property string, s *model.Struct) bool {
	words := FormatWords(property)
	return cardSecretPattern.MatchString(words) || words == "number" && (strings.Contains(FormatWords(s.Name), "card") ||
		slices.ContainsFunc(s.Fields, func(f *model.Field) bool {
			return expiryPattern.MatchString(FormatWords(f.WireName)) || cardSecretPattern.MatchString(FormatWords(f.WireName))
		}))
}

// isCardData reports whether a property of s is an unencrypted card secret, or the expiry that accompanies one.
func isCardData(property string, s *model.Struct) bool {
	if expiryPattern.MatchString(FormatWords(property)) {
		return slices.ContainsFunc(s.Fields, func(f *model.Field) bool { return isCardSecret(f.WireName, s) })
	}
	return isCardSecret(property, s) && !strings.HasPrefix(FormatWords(property), "encrypted")
}

// requiresCardData reports whether every value of t contains card data.
func requiresCardData(t model.Type, depth int) bool {
	s, ok := unwrapType(t).(*model.Struct)
	return ok && depth > 0 && slices.ContainsFunc(s.Fields, func(f *model.Field) bool {
		return f.Required && (isCardData(f.WireName, s) || requiresCardData(f.Type, depth-1))
	})
}

func isClientSecret(property string) bool { return FormatWords(property) == "client secret" }

// isClientID reports whether a property makes the client secret beside it an OAuth client's. Without one, a
// request's client secret is how the payer's device authenticates, and a server does not send it.
func isClientID(property string) bool { return FormatWords(property) == "client id" }

// protectSecret gives m, the binding of a property of s, a type that is not stored or printed if it is a secret.
func (w walker) protectSecret(m *Binding, s *model.Struct) {
	switch {
	case m.API != "string":
	case w.isRequest && isCardSecret(w.property, s):
		m.Kind, m.Decl = Secret, w.declareBuiltIn(Secret, "CardSecret")
	case !w.isRequest && isClientSecret(w.property):
		m.Kind, m.Decl = ClientSecret, w.declareBuiltIn(ClientSecret, "ClientSecret")
	}
}
