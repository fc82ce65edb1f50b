package parser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

func TestNameWithAnotherPurposeIsNotTheKey(t *testing.T) {
	formatBody := func(properties string) string {
		return "requestBody: {content: {application/json: {schema: {properties: {" + properties + "}}}}}"
	}
	describeProperty := func(name, description string) string {
		return formatBody(fmt.Sprintf("note: {type: string}, %s: {type: string, description: %q}", name, description))
	}
	formatHeader := func(keywords string) string {
		return "parameters: [{name: Idempotency-Key, in: header, schema: {type: string}, " + keywords + "}]"
	}
	const reference, filter, credential, ignored, isKey = "identifies another request", "is a search filter", "is a credential", "is deprecated or ignored", ""
	for _, test := range []struct{ provider, id, operation, expected string }{
		{"square", "CancelOrderByIdempotencyKey", describeProperty("idempotency_key", ""), reference},
		{"square", "stop", describeProperty("idempotency_key", "Selects the transfer to be cancelled."), reference},
		{"", "stop", describeProperty("idempotency_key", "The key of the original transfer."), reference},
		{"", "voidTransfer", formatBody("idempotency_key: {type: string}"), reference},
		{"", "searchTransfers", describeProperty("idempotency_key", ""), filter},
		{"", "report", describeProperty("idempotency_key", "Only return transfers with this key."), filter},
		{"", "pay", describeProperty("ClientToken", "A unique token that identifies your application."), credential},
		{"", "pay", formatBody("ClientToken: {type: string}, AccessToken: {type: string}"), credential},
		{"", "pay", formatHeader("deprecated: true"), ignored},
		{"stripe", "pay", formatHeader("description: Accepted but ignored."), ignored},
		{"", "pay", formatHeader("description: This header is currently not supported."), ignored},

		{"", "pay", formatHeader("description: A second request with this key is ignored."), isKey},
		{"", "searchTransfers", formatHeader("required: true"), isKey},
		{"square", "cancelTransfer", describeProperty("idempotency_key", "A unique key identifying the request."), isKey},
		{"", "cancelAll", formatBody("idempotency_key: {type: string, description: Makes the request idempotent.}"), isKey},
		{"", "pay", describeProperty("ClientToken", "A unique string for this request."), isKey},
	} {
		t.Chdir(t.TempDir())
		writeFile(t, "api.yaml", fmt.Appendf(nil, "openapi: 3.0.3\npaths: {/transfers: {post: {operationId: %s, %s}}}", test.id, test.operation))
		loaded, err := LoadDocument("api.yaml", Options{Provider: test.provider})
		requireNoError(t, err)
		op := loaded.API.Operations[0]
		if (op.Class == model.Keyed) != (test.expected == isKey) || !strings.HasSuffix(op.ClassReason, test.expected) || op.SuggestedKey != nil {
			t.Errorf("%s, %s: actual %s (%s), suggested key %v; expected %q", test.id, test.operation, op.Class, op.ClassReason, op.SuggestedKey, test.expected)
		}
	}
}
