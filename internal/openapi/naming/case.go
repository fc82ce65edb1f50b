// Package naming converts a document's names to idiomatic, unique Go identifiers.
package naming

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// initialisms maps a lower-case word to its form in an identifier.
var initialisms = func() map[string]string {
	byLowerCase := map[string]string{}
	for word := range strings.FieldsSeq(`ACH ACL API APIs ASCII BIC CPU CSS CSV CVC CVV DNS EOF GUID HTML
		HTTP HTTPS IBAN ID IDs IP IPs JSON JWT MMS OK PDF QR RAM RPC SDK SEPA SKU SLA SMS SMTP SQL SSH SSL
		SSO TCP TLS TTL UDP UI UID URI URIs URL URLs UUID UUIDs VAT VM VPC XML`) {
		byLowerCase[strings.ToLower(word)] = word
	}
	return byLowerCase
}()

var apostropheRemover = strings.NewReplacer("'", "", "’", "")

// SplitWords splits text at punctuation and at changes of letter case.
func SplitWords(text string) []string {
	var words []string
	text = apostropheRemover.Replace(text)
	for segment := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		letters, start := []rune(segment), 0
		for i := 1; i < len(letters); i++ {
			if isWordStart(letters, i) {
				words, start = append(words, string(letters[start:i])), i
			}
		}
		words = append(words, string(letters[start:]))
	}
	return words
}

func isWordStart(letters []rune, i int) bool {
	isLowerAt := func(i int) bool { return i < len(letters) && unicode.IsLower(letters[i]) }
	switch {
	case !unicode.IsUpper(letters[i]):
		return false
	case !unicode.IsUpper(letters[i-1]):
		return isLowerAt(i-1) || isLowerAt(i+1) || !unicode.IsDigit(letters[i-1])
	}
	isPlural := isLowerAt(i+1) && letters[i+1] == 's' && !isLowerAt(i+2) // the "s" of "IDs"
	return isLowerAt(i+1) && !isPlural
}

// FormatSuffix returns text in Go's mixed case, to be appended to an identifier.
// The result may be empty, or start with a digit.
func FormatSuffix(text string) string {
	isAllUpperCase := text == strings.ToUpper(text)
	var b strings.Builder
	for _, word := range SplitWords(text) {
		lower := strings.ToLower(word)
		stem := strings.TrimRight(lower, "0123456789")
		if initialism, ok := initialisms[stem]; ok {
			b.WriteString(initialism + lower[len(stem):])
			continue
		}
		if isAllUpperCase && word != text || isAllUpperCase && len(word) > 3 { // NOT_FOUND and PENDING, but not EUR
			word = lower
		}
		first, size := utf8.DecodeRuneInString(word)
		if last, _ := utf8.DecodeLastRuneInString(b.String()); unicode.IsDigit(first) && unicode.IsDigit(last) {
			b.WriteByte('_') // distinguishes 1.10 from 11.0
		}
		b.WriteRune(unicode.ToUpper(first))
		b.WriteString(word[size:])
	}
	return b.String()
}

// FormatExportedName returns text as an exported identifier.
func FormatExportedName(text string) string {
	name := FormatSuffix(text)
	if name == "" || strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-") {
		name = FormatWithSymbolNames(text)
	}
	return ensureExported(name)
}

// ensureExported prefixes name with an upper-case letter unless it starts with one.
func ensureExported(name string) string {
	switch first, _ := utf8.DecodeRuneInString(name); {
	case unicode.IsUpper(first):
		return name
	case unicode.IsDigit(first):
		return "N" + name
	}
	return "X" + name // a script without letter case
}

// FormatUnexportedName returns text as an unexported identifier. The result may be
// a Go keyword; see [NewLocalScope].
func FormatUnexportedName(text string) string {
	name := FormatExportedName(text)
	firstWord := SplitWords(name)[0]
	// SplitWords returns adjacent initialisms as one word; split it so that APIURL becomes apiURL.
	for n := len(firstWord) - 1; n > 1 && initialisms[strings.ToLower(firstWord)] == ""; n-- {
		if initialisms[strings.ToLower(firstWord[:n])] == firstWord[:n] {
			firstWord = firstWord[:n]
		}
	}
	lower := strings.ToLower(firstWord)
	if first, _ := utf8.DecodeRuneInString(lower); unicode.IsUpper(first) {
		lower = "x" + lower
	}
	return lower + name[len(firstWord):]
}

var symbolNames = map[rune]string{
	'+': "Plus", '-': "Minus", '*': "Star", '/': "Slash", '<': "Less", '>': "Greater", '=': "Equal",
	'!': "Not", '~': "Tilde", '@': "At", '$': "Dollar", '#': "Hash", '%': "Percent", '&': "And",
	'|': "Or", '^': "Caret", '.': "Dot", ',': "Comma", ':': "Colon", ';': "Semicolon", '?': "Question",
	'_': "Underscore",
}

// FormatWithSymbolNames is like [FormatSuffix] but replaces leading and trailing symbols
// with their names, to distinguish "-date" from "date". The result is never empty.
func FormatWithSymbolNames(text string) string {
	isSymbol := func(r rune) bool { return symbolNames[r] != "" }
	formatSymbols := func(symbols string) string {
		var b strings.Builder
		for _, r := range symbols {
			b.WriteString(symbolNames[r])
		}
		return b.String()
	}
	rest := strings.TrimLeftFunc(text, isSymbol)
	middle := strings.TrimRightFunc(rest, isSymbol)
	if name := formatSymbols(text[:len(text)-len(rest)]) + FormatSuffix(middle) + formatSymbols(rest[len(middle):]); name != "" {
		return name
	}
	if text == "" {
		return "Empty"
	}
	return "Symbol"
}
