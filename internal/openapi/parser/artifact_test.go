package parser

import (
	"strings"
	"testing"
)

func TestPasteArtifactIsNamed(t *testing.T) {
	for text, expected := range map[string]string{
		"```yaml\nopenapi: 3.0.3\n```\n":                                        "api.yaml:1:1: the document is inside a Markdown code fence",
		"openapi: 3.0.3\npaths:\n\u00a0\u00a0/a: {}\n":                          "api.yaml:3:1: the document is indented or spaced with a no-break space",
		"openapi:\u00a03.0.3\npaths: {}\n":                                      "api.yaml:1:9: the document is indented or spaced with a no-break space",
		"{\n\u00a0\"openapi\": \"3.0.3\"}":                                      "api.yaml:2:1: the document is indented or spaced with a no-break space",
		"{\"openapi\": \"3.0.3\", \"x-url\": \"a://b\", // all\n\"paths\": {}}": "api.yaml:1:40: the document has a comment",
		"{\"openapi\": \"3.0.3\", /* all */ \"paths\": {}}":                     "api.yaml:1:22: the document has a comment",
		"// all\n{\"openapi\": \"3.0.3\"}":                                      "api.yaml:1:1: the document has a comment",
		"openapi: 3.0.3\ninfo:\n  description: |\n    ```\n    \u00a0a // b\n":  "has no callable operations",
	} {
		t.Chdir(t.TempDir())
		writeFile(t, "api.yaml", []byte(text))
		if actual := loadAsText(t, Options{}); !strings.Contains(actual, expected) {
			t.Errorf("%q: actual %q, expected %q", text, actual, expected)
		}
	}
}

func TestCountMayHaveZeroFraction(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "api.yaml", []byte("openapi: 3.1.0\npaths: {/a: {post: {parameters: [{name: Idempotency-Key, in: header, schema: {type: string, maxLength: 64.0}}]}}}"))
	if actual := loadAsText(t, Options{}); !strings.Contains(actual, "max 64") {
		t.Errorf("actual %q, expected a key of at most 64 bytes", actual)
	}
}
