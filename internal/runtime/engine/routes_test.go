package engine

import (
	"strings"
	"testing"
)

func TestRoutesMatchWholePaths(t *testing.T) {
	var routes Routes
	for _, text := range []string{"post /search", "POST /orders/{id}/quote", "POST /v1/{name}:find", "GET /", "GET /caf%C3%A9"} {
		route, err := ParseRoute(text)
		if err != nil {
			t.Fatal(err)
		}
		routes = append(routes, route)
	}
	for request, expected := range map[string]string{
		"POST /search":              "/search",
		"POST /se%61rch":            "/search",
		"PUT /search":               "",
		"POST /search/":             "",
		"POST /search/charge":       "",
		"POST /v1/search":           "",
		"POST /orders/a%2Fb/quote":  "/orders/{id}/quote",
		"POST /orders/a/b/quote":    "",
		"POST /orders//quote":       "",
		"POST /orders/%2e%2e/quote": "",
		"POST /orders/1":            "",
		"POST /v1/7:find":           "/v1/{name}:find",
		"POST /v1/7:charge":         "",
		"GET ":                      "/",
		"GET /caf%c3%a9":            "/caf%C3%A9",
	} {
		method, path, _ := strings.Cut(request, " ")
		if actual, ok := routes.matchRequest(method, path); actual != expected || ok != (expected != "") {
			t.Errorf("%s: actual %q, %v; expected %q", request, actual, ok, expected)
		}
	}
}

func TestParseRouteRejectsInvalidSyntax(t *testing.T) {
	for _, text := range []string{"", "/a", "POST", "POST a", "PSOT /a", "POST /a?b=c", "POST /a/*", "POST /{a", "POST /{}", "POST /{a...}", "POST /%zz"} {
		if _, err := ParseRoute(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
