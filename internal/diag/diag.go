// Package diag describes a problem in a user's file: its position, its cause and a suggested fix.
package diag

import (
	"strconv"
	"strings"
	"unicode"
)

// Pos is a position in a file. Line and Column start at 1; 0 means unknown.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string {
	text := p.File
	if p.Line > 0 {
		text += ":" + strconv.Itoa(p.Line)
		if p.Column > 0 {
			text += ":" + strconv.Itoa(p.Column)
		}
	}
	return text
}

// Problem is one error or warning.
type Problem struct {
	Pos          Pos
	Cause        string
	SuggestedFix string // for a warning: how the input was interpreted
}

func (p Problem) Error() string {
	message := p.Cause
	if pos := p.Pos.String(); pos != "" {
		message = pos + ": " + message
	}
	if p.SuggestedFix != "" {
		message += "; " + p.SuggestedFix
	}
	return message
}

// List collects problems so that they are reported together.
type List []Problem

// AddProblem appends a problem to l.
func (l *List) AddProblem(pos Pos, cause, suggestedFix string) {
	*l = append(*l, Problem{pos, cause, suggestedFix})
}

// GetError returns l as an error, or nil if l is empty.
func (l List) GetError() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, p := range l {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}

// ReplaceUnprintable replaces each unprintable rune of text with a space, so that
// a document cannot inject line breaks or terminal escape sequences.
func ReplaceUnprintable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
