package sample

import (
	"regexp/syntax"
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

// generateMatch returns a string of approximately length characters that satisfies t and its pattern.
func (s *sampler) generateMatch(t *model.Scalar, length int) (string, bool) {
	re := validate.CompilePattern(t.Pattern)
	if re == nil {
		return "", false
	}
	tree, err := syntax.Parse(re.String(), syntax.Perl)
	if err != nil {
		return "", false
	}
	const maxAttempts = 40
	for attempt := range maxAttempts {
		shortest := patternWriter{sampler: s}
		shortest.writeMatch(tree)
		w := patternWriter{sampler: s, extraLength: length - len(shortest.text)}
		if attempt%2 == 1 {
			w.extraLength = s.rand.IntN(length + 1)
		}
		w.writeMatch(tree)
		text := string(w.text)
		padding := s.generateLetters(length - len(w.text)) // for a pattern that lacks an anchor
		for _, candidate := range []string{text, text + padding, padding + text} {
			if (candidate != "" || attempt == maxAttempts-1) && s.rules.CheckValue(t, candidate) == nil {
				return candidate, true
			}
		}
	}
	return "", false
}

// patternWriter generates a string that a regular expression matches.
type patternWriter struct {
	*sampler
	text        []rune
	extraLength int // the number of characters that repetitions may add beyond their minimum counts
}

func (w *patternWriter) writeMatch(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		w.text = append(w.text, re.Rune...)
	case syntax.OpCharClass:
		w.text = append(w.text, w.pickRune(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		w.text = append(w.text, w.pickRune([]rune{'a', 'z'}))
	case syntax.OpCapture, syntax.OpConcat:
		for _, sub := range re.Sub {
			w.writeMatch(sub)
		}
	case syntax.OpAlternate:
		w.writeMatch(re.Sub[w.rand.IntN(len(re.Sub))])
	case syntax.OpQuest:
		w.writeRepetition(re.Sub[0], 0, w.rand.IntN(2))
	case syntax.OpStar:
		w.writeRepetition(re.Sub[0], 0, -1)
	case syntax.OpPlus:
		w.writeRepetition(re.Sub[0], 1, -1)
	case syntax.OpRepeat:
		w.writeRepetition(re.Sub[0], re.Min, re.Max)
	}
}

func (w *patternWriter) writeRepetition(re *syntax.Regexp, minCount, maxCount int) {
	for range minCount {
		w.writeMatch(re)
	}
	for n := minCount; n != maxCount && w.extraLength > 0; n++ {
		length, extraLength := len(w.text), w.extraLength
		w.writeMatch(re)
		w.extraLength = extraLength - max(len(w.text)-length, 1)
	}
}

// pickRune returns a character of the class whose ranges are the pairs in bounds. It
// prefers a letter or a digit, then any printable ASCII character.
func (w *patternWriter) pickRune(bounds []rune) rune {
	for _, preferredRanges := range [][]rune{{'a', 'z', 'A', 'Z', '1', '9'}, {'!', '~'}} {
		var chars []rune
		for preferredRange := range slices.Chunk(preferredRanges, 2) {
			for classRange := range slices.Chunk(bounds, 2) {
				for c := max(preferredRange[0], classRange[0]); c <= min(preferredRange[1], classRange[1]); c++ {
					chars = append(chars, c)
				}
			}
		}
		if len(chars) > 0 {
			return chars[w.rand.IntN(len(chars))]
		}
	}
	if len(bounds) == 0 {
		return 'a'
	}
	return bounds[len(bounds)-2]
}
