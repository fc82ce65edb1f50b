package configschema_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/internal/codegen/configschema"
	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/profile"
)

type schema struct {
	Ref                     string `json:"$ref"`
	Description             string
	Type                    any
	Enum                    []string
	AllOf, AnyOf            []*schema
	Items                   *schema
	AdditionalProperties    json.RawMessage
	Properties, Definitions map[string]*schema
}

// schemaChecker compares a schema with a file's loader. It writes an invalid key or
// value at each position of the file, and inspects the loader's error.
type schemaChecker struct {
	*testing.T
	root *schema
	load func(dir string) error
	file string
}

func TestSchemasMatchTheLoaders(t *testing.T) {
	for _, tt := range []struct {
		file, schema string
		load         func(dir string) error
	}{
		{"policies.yaml", configschema.Policies, func(dir string) error {
			_, err := outguard.LoadConfig(filepath.Join(dir, "policies.yaml"))
			return err
		}},
		{"outguard.yaml", configschema.Outguard, func(dir string) error {
			_, err := project.LoadClient(dir)
			return err
		}},
	} {
		checker := schemaChecker{T: t, load: tt.load, file: filepath.Join(t.TempDir(), tt.file)}
		if err := json.Unmarshal([]byte(tt.schema), &checker.root); err != nil {
			t.Fatal(err)
		}
		checker.checkSchema(checker.root, "%s")
		if actual := checker.resolveSchema(checker.root.Definitions["provider"]).Enum; !slices.Equal(actual, profile.ListNames()) {
			t.Errorf("%s: the schema has the providers %v, expected %v", tt.file, actual, profile.ListNames())
		}
	}
}

// resolveSchema follows $ref, and returns the first alternative of allOf or anyOf.
func (checker schemaChecker) resolveSchema(s *schema) *schema {
	if alternatives := slices.Concat(s.AllOf, s.AnyOf); len(alternatives) > 0 {
		return checker.resolveSchema(alternatives[0])
	}
	if s.Ref != "" {
		return checker.resolveSchema(checker.root.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")])
	}
	return s
}

// getLoadError returns the loader's error text for template with value in place of its %s.
func (checker schemaChecker) getLoadError(template, value string) string {
	if err := os.WriteFile(checker.file, fmt.Appendf(nil, template, value), 0o600); err != nil {
		checker.Fatal(err)
	}
	return fmt.Sprint(checker.load(filepath.Dir(checker.file)))
}

var (
	knownKeys = regexp.MustCompile(`unknown key "zzzzzzzz".*; the keys here are (.*)`)
	wrongType = regexp.MustCompile(`must be (a whole number|a number|true or false|a duration|a list|a mapping)`)
)

func (checker schemaChecker) checkSchema(s *schema, template string) {
	if s = checker.resolveSchema(s); s.Properties != nil {
		checker.checkKeys(s, template)
		return
	}
	expected := map[string]string{"integer": "a whole number", "number": "a number", "boolean": "true or false", "array": "a list"}[fmt.Sprint(s.Type)]
	var values schema
	switch {
	case s == checker.resolveSchema(checker.root.Definitions["duration"]):
		expected = "a duration"
	case s.Items != nil:
		checker.checkSchema(s.Items, fmt.Sprintf(template, "[%s]"))
	case json.Unmarshal(s.AdditionalProperties, &values) == nil:
		expected = "a mapping"
		checker.checkSchema(&values, fmt.Sprintf(template, "{name: %s}"))
	}
	if actual := strings.TrimPrefix(wrongType.FindString(checker.getLoadError(template, "word")), "must be "); actual != expected {
		checker.Errorf("%s: the loader requires %s, but the schema requires %s", template, cmp.Or(actual, "text"), cmp.Or(expected, "text"))
	}
}

func (checker schemaChecker) checkKeys(s *schema, template string) {
	listed := knownKeys.FindStringSubmatch(checker.getLoadError(template, "{zzzzzzzz: 1}"))
	if listed == nil {
		checker.Fatalf("%s: the loader accepts no keys at this position", template)
	}
	keys := slices.DeleteFunc(strings.Split(listed[1], ", "), func(key string) bool {
		return strings.Contains(checker.getLoadError(template, "{"+key+": }"), "is specific to one provider") ||
			strings.Contains(checker.getLoadError(template, "{"+key+": word}"), "is specific to one provider")
	})
	if actual := slices.Sorted(maps.Keys(s.Properties)); !slices.Equal(actual, keys) {
		checker.Errorf("%s, at %s:\nthe schema has     %v\nthe loader accepts %v", filepath.Base(checker.file), template, actual, keys)
	}
	for key, value := range s.Properties {
		if value.Description == "" && checker.resolveSchema(value).Description == "" {
			checker.Errorf("%s: %s has no description", template, key)
		}
		checker.checkSchema(value, fmt.Sprintf(template, "{"+key+": %s}"))
	}
}
