package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	redeclaredPattern = regexp.MustCompile(`(\w+) redeclared in this block`)
	referencePattern  = regexp.MustCompile(`#/components/schemas/([\w.-]+)`)
	separatorPattern  = regexp.MustCompile(`[_.-]`)
)

// renameCollidingSchemas copies document to patched, and adds a suffix to each schema whose Go
// name compilerOutput reports as redeclared. It returns the number of renamed schemas.
func renameCollidingSchemas(document, patched, compilerOutput string) (int, error) {
	text, err := os.ReadFile(document)
	if err != nil {
		return 0, err
	}
	normalizeName := func(name string) string { return strings.ToLower(separatorPattern.ReplaceAllString(name, "")) }
	isRedeclared := map[string]bool{}
	for _, m := range redeclaredPattern.FindAllStringSubmatch(compilerOutput, -1) {
		isRedeclared[normalizeName(m[1])] = true
	}
	var names []string
	for _, m := range referencePattern.FindAllSubmatch(text, -1) {
		if name := regexp.QuoteMeta(string(m[1])); isRedeclared[normalizeName(string(m[1]))] && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return 0, nil
	}
	// Matches a schema name as a key or at the end of a reference.
	namePattern := regexp.MustCompile(`(?m)((?:^\s*|["']|#/components/schemas/)(?:` + strings.Join(names, "|") + `))(["':]|\s*$)`)
	return len(names), os.WriteFile(patched, namePattern.ReplaceAll(text, []byte("${1}_schema$2")), 0o644)
}
