package fake

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// TokenPath issues OAuth 2 tokens, as do the paths of the document's token URLs.
const TokenPath = ControlPath + "token"

const accessToken = "fake-access-token-5f3a9c"

// checkCredentials appends the request's credentials to exchange.Secrets. It accepts
// any value with the correct location and format. Otherwise it describes the missing credentials.
func checkCredentials(exchange *Exchange, r *http.Request, alternatives [][]*model.Scheme) (missing string) {
	satisfied := len(alternatives) == 0
	var missingByAlternative []string
	for _, schemes := range alternatives {
		var missingLocations []string
		for _, scheme := range schemes {
			secrets, location := extractCredential(r, scheme)
			if exchange.Secrets = append(exchange.Secrets, secrets...); location != "" && cmp.Or(secrets...) == "" {
				missingLocations = append(missingLocations, location)
			}
		}
		satisfied = satisfied || missingLocations == nil
		missingByAlternative = append(missingByAlternative, strings.Join(missingLocations, " and "))
	}
	if satisfied {
		return ""
	}
	return strings.Join(slices.Compact(missingByAlternative), ", or ")
}

// extractCredential returns the values that r carries for scheme, and a description of their expected location.
func extractCredential(r *http.Request, scheme *model.Scheme) (secrets []string, location string) {
	authorization := r.Header.Get("Authorization")
	kind, token, _ := strings.Cut(authorization, " ")
	switch scheme.Kind {
	case model.MutualTLS:
		return nil, ""
	case model.Basic:
		if user, password, _ := r.BasicAuth(); user != "" || password != "" {
			secrets = []string{token, cmp.Or(password, user)}
		}
		return secrets, "the header Authorization: Basic"
	case model.Bearer, model.OAuth2:
		if strings.EqualFold(kind, "Bearer") {
			secrets = []string{token}
		}
		return secrets, "the header Authorization: Bearer"
	case model.OtherHTTP:
		return []string{authorization, token}, "the header Authorization"
	}
	switch scheme.In {
	case model.InQuery:
		return []string{r.URL.Query().Get(scheme.WireName)}, "the query parameter " + scheme.WireName
	case model.InCookie:
		if cookie, err := r.Cookie(scheme.WireName); err == nil {
			secrets = []string{cookie.Value}
		}
		return secrets, "the cookie " + scheme.WireName
	}
	return []string{r.Header.Get(scheme.WireName)}, "the header " + scheme.WireName
}

// isTokenRequest reports whether r targets a token URL. If that URL is also an
// operation, only client credentials grants count as token requests.
func (d *Document) isTokenRequest(r *http.Request, body []byte) bool {
	if r.URL.Path == TokenPath {
		return true
	}
	return r.Method == http.MethodPost && slices.ContainsFunc(d.Schemes, func(scheme *model.Scheme) bool {
		u, err := url.Parse(scheme.TokenURL)
		if err != nil || scheme.TokenURL == "" {
			return false
		}
		path := "/" + strings.TrimLeft(u.Path, "./")
		if !slices.ContainsFunc(d.basePaths, func(base string) bool { return base+r.URL.Path == path || r.URL.Path == base+path }) {
			return false
		}
		matched, _ := d.findRoute(r.Method, r.URL)
		return matched.route == nil || strings.Contains(string(body), "grant_type=client_credentials")
	})
}

// issueToken returns a token response as specified in RFC 6749, section 5.
func issueToken(exchange *Exchange, r *http.Request) *encodedResponse {
	exchange.Operation = "OAuth token"
	form, _ := url.ParseQuery(string(exchange.Body))
	user, password, _ := r.BasicAuth()
	exchange.Secrets = []string{accessToken, password, form.Get("client_secret")}
	newTokenError := func(status int, code, reason string) *encodedResponse {
		response := newJSONResponse(status, map[string]any{"error": code, "error_description": reason})
		response.reason = reason
		return response
	}
	switch {
	case r.Method != http.MethodPost || form.Get("grant_type") == "":
		return newTokenError(http.StatusBadRequest, "invalid_request", "a token request must be a POST with the form parameter grant_type")
	case cmp.Or(user, form.Get("client_id")) == "":
		return newTokenError(http.StatusUnauthorized, "invalid_client", "the request has no client_id and no Basic user name")
	}
	return newJSONResponse(http.StatusOK, map[string]any{"access_token": accessToken, "token_type": "Bearer", "expires_in": 3600})
}
