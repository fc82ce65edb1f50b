package diff

import (
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

func TestPrunedAdapterReportsOnlyWhatAffectsIt(t *testing.T) {
	type edits = []string
	const cash = `{$ref: "#/components/schemas/Wallet"}, {$ref: "#/components/schemas/Cash"}`
	for name, tc := range map[string]struct {
		edits             edits
		entries, expected string
	}{
		"unused property changes type":  {edits{"id: {type: string}\n", "id: {type: integer}\n"}, "Payment.status", ""},
		"used property changes type":    {edits{"id: {type: string}\n", "id: {type: integer}\n"}, "Payment.id", "Payment.ID type-changed"},
		"used property is removed":      {edits{"code: {", "reason: {"}, "Decline.code", "Decline.Code removed"},
		"unused property is optional":   {edits{"[id, status]", "[status]"}, "Payment.status", ""},
		"unused enum gains a value":     {edits{"paid, failed", "paid, failed, held"}, "Payment.id", ""},
		"used enum gains a value":       {edits{"paid, failed", "paid, failed, held"}, "Payment.status", "PaymentStatusHeld reply-gained-value"},
		"whole type gains a property":   {edits{"code: {", "reason: {type: string}, code: {"}, "Decline.*", "Decline.Reason added"},
		"unused union gains a variant":  {edits{`{$ref: "#/components/schemas/Wallet"}`, cash}, "Payment.id", ""},
		"used union gains a variant":    {edits{`{$ref: "#/components/schemas/Wallet"}`, cash}, "Payment.source", "PaymentSource.Cash reply-gained-variant"},
		"unused parameter changes type": {edits{"items: {type: string}", "items: {type: integer}"}, "Payment.id", ""},
		"unused limit is tightened":     {edits{"maxLength: 20", "maxLength: 10"}, "Order.amount", ""},
		"unused property is required":   {edits{"[amount]", "[amount, user_id]"}, "Order.amount", "Order.UserID request-gained-required"},
		"unused default changes":        {edits{"[slow, fast]", "[slow, fast], default: fast"}, "Order.amount", "Order.Speed default-changed"},
		"key is shortened":              {edits{"maxLength: 64", "maxLength: 32"}, "Order.amount", "Client.Pay key-shortened"},
		"renamed type gains a value": {
			edits{"schemas/Payment", "schemas/Charge", "    Payment:", "    Charge:", "paid, failed", "paid, failed, held"}, "Payment.status",
			"ChargeStatusHeld reply-gained-value, Payment renamed, PaymentStatus renamed",
		},
	} {
		loaded := &Loaded{Old: parseText(t, editDocument(t), parser.Options{}), New: parseText(t, editDocument(t, tc.edits...), parser.Options{})}
		if unfiltered, err := loaded.Compare(); err != nil || len(unfiltered) == 0 {
			t.Errorf("%s: the full client has no change: %v", name, err)
		}
		loaded.IsPruned, loaded.Properties = true, []parser.Name{{Text: tc.entries}}
		changes, err := loaded.Compare()
		var lines []string
		for _, change := range changes {
			lines = append(lines, change.Symbol+" "+string(change.Kind))
		}
		if actual := strings.Join(lines, ", "); err != nil || actual != tc.expected {
			t.Errorf("%s: actual %q, %v; expected %q", name, actual, err, tc.expected)
		}
	}
}
