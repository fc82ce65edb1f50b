package yamlfile_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/yamlfile"
)

type inlineFields struct {
	Name string `yaml:"name"`
}

type item struct {
	Class string `yaml:"class"`
}

func (i *item) UnmarshalText(text []byte) error {
	i.Class = string(text)
	return nil
}

type sampleSettings struct {
	Shared  inlineFields              `yaml:",inline"`
	Count   int                       `yaml:"count"`
	Rate    *float64                  `yaml:"rate"`
	On      bool                      `yaml:"on"`
	MaxWait time.Duration             `yaml:"max_wait"`
	Items   []item                    `yaml:"items"`
	Named   map[string]sampleSettings `yaml:"named"`
}

func decodeSample(text string) (sampleSettings, *yamlfile.File) {
	env := map[string]string{"N": "7\n", "EMPTY": "", "YAML": "x\ncount: ${N}", "SECRET": "hunter2"}
	var settings sampleSettings
	f := yamlfile.DecodeBytes("f.yaml", []byte(text), &settings, yamlfile.Options{RejectZero: true, LookupEnv: func(name string) (string, bool) {
		v, ok := env[name]
		return v, ok
	}})
	return settings, f
}

func TestDecodeValidValues(t *testing.T) {
	for text, expected := range map[string]sampleSettings{
		"":                                     {},
		"# nothing\n":                          {},
		"---\ncount: 1\n---\n":                 {Count: 1},
		"\ufeffcount: 010\r\n\r\non: yes\r\n":  {Count: 10, On: true},
		"name: 1.10\nrate: 0\nmax_wait: 1m30s": {Shared: inlineFields{"1.10"}, Rate: new(0.0), MaxWait: 90 * time.Second},
		"items: [read, {class: once}]":         {Items: []item{{"read"}, {"once"}}},
		"named: {a: , b: {}}":                  {Named: map[string]sampleSettings{"a": {}, "b": {}}},
		"count: ${N}\nmax_wait: ${NO:-2s}":     {Count: 7, MaxWait: 2 * time.Second},
		"name: ${YAML}":                        {Shared: inlineFields{"x\ncount: ${N}"}},
		"name: a$$b $c $${N} ${EMPTY:-d}":      {Shared: inlineFields{"a$$b $c ${N} d"}},
		"named: {a: &a {count: 1, on: true}, b: {<<: *a, count: 2}, c: *a}": {
			Named: map[string]sampleSettings{"a": {Count: 1, On: true}, "b": {Count: 2, On: true}, "c": {Count: 1, On: true}},
		},
		"named: {a: &a {count: 1}, b: &b {<<: *a, on: true}, c: {<<: [{count: 3}, *b]}}": {
			Named: map[string]sampleSettings{"a": {Count: 1}, "b": {Count: 1, On: true}, "c": {Count: 3, On: true}},
		},
	} {
		actual, f := decodeSample(text)
		if diff := cmp.Diff(expected, actual); f.GetError() != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, f.GetError(), diff)
		}
	}
}

func TestDecodeReportsProblems(t *testing.T) {
	aliases := "named:\n  a0: &a0 {}\n"
	for i := range 30 {
		aliases += fmt.Sprintf("  a%d: &a%[1]d {named: {l: *a%d, r: *a%[2]d}}\n", i+1, i)
	}
	for _, testCase := range []struct{ text, expected string }{
		{"cuont: 1", `f.yaml:1:1: unknown key "cuont" in the file; did you mean "count"?`},
		{"named: {a: {maxWait: 1s}}", `f.yaml:1:13: unknown key "maxWait" in named.a; did you mean "max_wait"?`},
		{"colour: red", "the keys here are count, items, max_wait, name, named, on, rate"},
		{"{name:hunter2}", "put a space after the colon"},
		{"count: 1\ncount: 2", `f.yaml:2:1: key "count" is already on line 1; keep one of them`},
		{"max_wait: 30", "f.yaml:1:11: max_wait must be a duration with a unit"},
		{"count: 2.5", "count must be a whole number"},
		{"count: 99999999999999999999", "count is too large"},
		{"count: 0", "count must not be 0"},
		{"count:", "count has no value"},
		{"count: [1]", "count must be a single value"},
		{"rate: 50%", "rate must be a number"},
		{"on: maybe", "on must be true or false"},
		{"on: ${EMPTY}", "on (from ${EMPTY}) must be true or false"},
		{"items: read", "items must be a list"},
		{"named: [a]", "named must be a mapping"},
		{"- a", "the file must be a mapping"},
		{"count: ${SECRET}", "count (from ${SECRET}) must be a whole number"},
		{"name: ${EMPTY}", "name (from ${EMPTY}) must not be empty"},
		{"name: ${A}${B}", "name needs a variable that is not set: A, B"},
		{"name: ${A:b}", "name has a malformed variable"},
		{"name: ${A:-${N}}", "name has a malformed variable"},
		{"named: {a: {count: ${N}}}", `put a variable in quotes`},
		{"named:\n\ta: {}", "f.yaml:2:1: not valid YAML"},
		{"name: \xe9t\xe9", "save the file as UTF-8"},
		{"count: 1\n---\ncount: 2", "f.yaml:2: a second document starts here"},
		{"count:\u00a01\non: true", "no-break spaces"},
		{"```yaml\ncount: 1\n```", "remove the ``` lines"},
		{"<<: 1", "<< merges only mappings"},
		{"[a]: 1", "a key must be a string"},
		{aliases, "more than 250000 keys and values"},
		{"named: &a {b: {named: *a}}", "more than 250000 keys and values"},
		{"items: " + strings.Repeat("[", 200), "depth"},
		{strings.Repeat("#", 1<<20+1), "larger than 1 MiB"},
	} {
		_, f := decodeSample(testCase.text)
		problems, _ := errors.AsType[diag.List](f.GetError())
		if len(problems) != 1 || !strings.Contains(problems.Error(), testCase.expected) || strings.Contains(problems.Error(), "hunter2") {
			t.Errorf("%.60q:\n  actual %v\nexpected %s", testCase.text, f.GetError(), testCase.expected)
		}
	}
}

func TestProblemsAreSortedByPosition(t *testing.T) {
	_, f := decodeSample("named:\n  a:\n    items: [x, y]\ncount: many\n")
	f.ReportProblem("count", "is missing")
	f.ReportProblem("named.a.items[1]", "is invalid; correct it")
	f.ReportProblem("named.a.name", "is missing")
	expected := "f.yaml:2:3: named.a.name is missing\n" +
		"f.yaml:3:16: named.a.items[1] is invalid; correct it\n" +
		"f.yaml:4:8: count must be a whole number; write it in digits, such as 10"
	if actual := fmt.Sprint(f.GetError()); actual != expected {
		t.Errorf("actual\n%s\nexpected\n%s", actual, expected)
	}
	if !f.HasPath("named.a") || f.HasPath("named.b") {
		t.Error("HasPath: expected true for named.a and false for named.b")
	}
}

func TestLoadReportsMissingFile(t *testing.T) {
	err := yamlfile.LoadFile(filepath.Join(t.TempDir(), "no.yaml"), new(sampleSettings), yamlfile.Options{}).GetError()
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "no.yaml") {
		t.Errorf("error = %v, expected fs.ErrNotExist for no.yaml", err)
	}
}
