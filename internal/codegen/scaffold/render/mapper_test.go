package render

import "testing"

func TestRequireHelperReusesLegacyFunctions(t *testing.T) {
	m := newMapper("payment", "bankapi")
	m.signatures = map[string]string{"unlisted": "(any) error", "optionalValue": "(string) *string", "orZero": "(*T) T"}
	for defaultName, expected := range map[string]string{
		"newUnlistedValueError": "unlisted", "omitEmptyString": "optionalValue", "getValueOrZero": "orZero",
	} {
		if actual := m.requireHelper(defaultName); actual != expected {
			t.Errorf("requireHelper(%q) = %q, expected %q", defaultName, actual, expected)
		}
	}
	if len(m.Helpers) > 0 {
		t.Errorf("Helpers = %v, expected no new function", m.Helpers)
	}
}
