package diag

import "testing"

func TestSuggestName(t *testing.T) {
	knownNames := []string{"count", "max_wait", "listOrders", "listOrder", "id"}
	for unknownName, expected := range map[string]string{
		"cuont":       `did you mean "count"?`,
		"maxWait":     `did you mean "max_wait"?`,
		"list_order":  `did you mean "listOrder"?`,
		"lisstOrders": `did you mean "listOrders"?`,
		"ip":          "none",
		"colour":      "none",
		"":            "none",
	} {
		if actual := SuggestName(unknownName, knownNames, "none"); actual != expected {
			t.Errorf("SuggestName(%q) = %s, expected %s", unknownName, actual, expected)
		}
	}
}
