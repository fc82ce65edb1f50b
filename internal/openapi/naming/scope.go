package naming

import (
	"go/token"
	"go/types"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// Scope allocates unique identifiers.
type Scope struct {
	allocated    map[string]bool
	lastSuffixes map[string]int // the last number that was appended to a name
	isLocal      bool
}

// NewScope returns a scope in which the reserved names are already allocated.
func NewScope(reserved ...string) *Scope {
	s := &Scope{allocated: map[string]bool{}, lastSuffixes: map[string]int{}}
	for _, name := range reserved {
		s.allocated[name] = true
	}
	return s
}

// NewLocalScope is like [NewScope] for unexported names: it also reserves Go's
// keywords and predeclared identifiers.
func NewLocalScope(reserved ...string) *Scope {
	s := NewScope(reserved...)
	s.isLocal = true
	return s
}

// IsAvailable reports whether name can be allocated.
func (s *Scope) IsAvailable(name string) bool {
	isBuiltin := s.isLocal && (token.IsKeyword(name) || types.Universe.Lookup(name) != nil)
	return name != "" && !s.allocated[name] && !isBuiltin
}

// AllocateName allocates the first available candidate. If none is available, it
// appends a number to the first non-empty candidate.
func (s *Scope) AllocateName(candidates ...string) string {
	baseName := ""
	for _, name := range candidates {
		if s.IsAvailable(name) {
			s.allocated[name] = true
			return name
		}
		if baseName == "" {
			baseName = name
		}
	}
	if last, _ := utf8.DecodeLastRuneInString(baseName); unicode.IsDigit(last) {
		baseName += "_"
	}
	for {
		s.lastSuffixes[baseName] = max(s.lastSuffixes[baseName], 1) + 1
		if name := baseName + strconv.Itoa(s.lastSuffixes[baseName]); s.IsAvailable(name) {
			s.allocated[name] = true
			return name
		}
	}
}

// AllocateNames allocates one name for each list in candidates. It allocates all first
// candidates before any fallback, so a fallback never takes another list's first candidate.
func (s *Scope) AllocateNames(candidates [][]string) []string {
	names := make([]string, len(candidates))
	for i, alternatives := range candidates {
		if s.IsAvailable(alternatives[0]) {
			names[i] = s.AllocateName(alternatives[0])
		}
	}
	for i, alternatives := range candidates {
		if names[i] == "" {
			names[i] = s.AllocateName(alternatives...)
		}
	}
	return names
}

// ListCandidates returns the exported name of each text, as input for [Scope.AllocateNames].
// If two names collide, symbols are written as words: id becomes ID, and @id becomes AtID.
func ListCandidates(texts []string) [][]string {
	candidates := make([][]string, len(texts))
	countByName := map[string]int{}
	for i, text := range texts {
		candidates[i] = []string{FormatExportedName(text)}
		countByName[candidates[i][0]]++
	}
	for i, text := range texts {
		if countByName[candidates[i][0]] > 1 {
			candidates[i][0] = ensureExported(FormatWithSymbolNames(text))
		}
	}
	return candidates
}
