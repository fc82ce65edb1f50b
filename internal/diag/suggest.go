package diag

import (
	"fmt"
	"strings"
	"unicode"
)

// SuggestName returns a suggested fix that names the element of knownNames closest
// to unknownName. It returns defaultFix if no element is close enough.
func SuggestName(unknownName string, knownNames []string, defaultFix string) string {
	suggestedFix, minDistance := defaultFix, len(NormalizeName(unknownName))/3+1
	for _, name := range knownNames {
		if distance := ComputeEditDistance(unknownName, name); distance < minDistance {
			suggestedFix, minDistance = fmt.Sprintf("did you mean %q?", name), distance
		}
	}
	return suggestedFix
}

// NormalizeName returns the letters and digits of name, in lower case.
func NormalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// ComputeEditDistance returns the number of edits between a and b, ignoring case and
// punctuation. An edit inserts, deletes or replaces a byte, or transposes two bytes.
func ComputeEditDistance(a, b string) int {
	a, b = NormalizeName(a), NormalizeName(b)
	secondPreviousRow, previousRow, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		secondPreviousRow, previousRow, row = previousRow, row, secondPreviousRow
		row[0] = i + 1
		for j := range len(b) {
			editCount := previousRow[j]
			if a[i] != b[j] {
				editCount++
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				editCount = min(editCount, secondPreviousRow[j-1]+1)
			}
			row[j+1] = min(editCount, row[j]+1, previousRow[j+1]+1)
		}
	}
	return row[len(b)]
}
