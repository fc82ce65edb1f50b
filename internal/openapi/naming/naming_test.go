package naming

import (
	"go/token"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFormatNames(t *testing.T) {
	for _, testCase := range []struct{ text, exported, unexported string }{
		{"payment_id", "PaymentID", "paymentID"},
		{"id", "ID", "id"},
		{"userIDs", "UserIDs", "userIDs"},
		{"api-url", "APIURL", "apiURL"},
		{"HTTPServer", "HTTPServer", "httpServer"},
		{"threeDS2Data", "ThreeDS2Data", "threeDS2Data"},
		{"NOT_FOUND", "NotFound", "notFound"},
		{"EUR", "EUR", "eur"},
		{"orders/get-user's", "OrdersGetUsers", "ordersGetUsers"},
		{"v1.10", "V1_10", "v1_10"},
		{"3ds", "N3ds", "n3ds"},
		{"+1", "Plus1", "plus1"},
		{"*", "Star", "star"},
		{"", "Empty", "empty"},
		{"номер_заказа", "НомерЗаказа", "номерЗаказа"},
		{"支付", "X支付", "x支付"},
	} {
		if actual := FormatExportedName(testCase.text); actual != testCase.exported {
			t.Errorf("FormatExportedName(%q) = %q, expected %q", testCase.text, actual, testCase.exported)
		}
		if actual := FormatUnexportedName(testCase.text); actual != testCase.unexported {
			t.Errorf("FormatUnexportedName(%q) = %q, expected %q", testCase.text, actual, testCase.unexported)
		}
	}
}

func TestAnyTextYieldsUniqueIdentifier(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	letters := []rune("aifIDZ09_-+. '\"\n²٣ßǅϒİ名🙂\u0301\ufffd")
	packageScope, localScope, seen := NewScope(), NewLocalScope(), map[string]bool{}
	for range 20000 {
		text := make([]rune, r.IntN(5))
		for i := range text {
			text[i] = letters[r.IntN(len(letters))]
		}
		exportedName, localName := packageScope.AllocateName(FormatExportedName(string(text))), localScope.AllocateName(FormatUnexportedName(string(text)))
		if !token.IsIdentifier(exportedName) || !token.IsIdentifier(localName) || !token.IsExported(exportedName) || token.IsExported(localName) || seen[exportedName] || seen[localName] {
			t.Fatalf("text %q yields %q and %q, expected unique exported and unexported identifiers", string(text), exportedName, localName)
		}
		seen[exportedName], seen[localName] = true, true
	}
}

func TestFirstCandidatesHavePriority(t *testing.T) {
	actual := NewScope("New").AllocateNames(ListCandidates([]string{"@id", "id", "a_b", "aB", "a_b_2", "new", "v1", "V1"}))
	if expected := []string{"AtID", "ID", "AB", "AB3", "AB2", "New2", "V1", "V1_2"}; !slices.Equal(actual, expected) {
		t.Errorf("names = %q, expected %q", actual, expected)
	}
}

func TestLocalScopeAvoidsReservedNames(t *testing.T) {
	for _, name := range []string{"type", "len", "nil", "ctx"} {
		if actual := NewLocalScope("ctx").AllocateName(name, name+"Param"); actual != name+"Param" {
			t.Errorf("reserved name %s yields %s, expected the suffix Param", name, actual)
		}
	}
}
