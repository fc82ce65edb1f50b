package parser

import (
	"slices"
	"testing"
)

func TestRangeDoesNotMakeMovedWriteSuccessful(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "api.yaml", []byte(`
openapi: 3.0.3
info: {title: Exports, version: "1"}
servers: [{url: "https://api.example.com"}]
paths:
  /exports:
    get: {responses: {3XX: {description: The export}}}
    post: {responses: {3XX: {description: The export}}}
    put: {responses: {"301": {description: The export}}}
`))
	loaded, err := LoadDocument("api.yaml", Options{})
	requireNoError(t, err)
	expected := map[string][]int{"GET": {301, 302, 303, 307, 308}, "POST": {302, 303}, "PUT": {301}}
	if actual := len(loaded.API.Operations); actual != len(expected) {
		t.Fatalf("actual %d operations, expected %d", actual, len(expected))
	}
	for _, op := range loaded.API.Operations {
		if !slices.Equal(op.SuccessRedirects, expected[op.Method]) {
			t.Errorf("%s: actual %v, expected %v", op.Method, op.SuccessRedirects, expected[op.Method])
		}
	}
}
