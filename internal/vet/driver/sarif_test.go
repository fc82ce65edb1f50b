package driver

import (
	"bytes"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

func TestSARIFLocations(t *testing.T) {
	const goLine = `	_ = "é😀"; send()`
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{
		".git":               {},
		"service/my app.go":  {Data: []byte("package app\r\n" + goLine + "\r\n")},
		"service/api.yaml":   {Data: []byte("é😀: value\n")},
		"service/core/ok.go": {Data: []byte("package core\n")},
	}); err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(root, "service")
	t.Chdir(dir)
	goPos := diag.Pos{File: filepath.Join(dir, "my app.go"), Line: 2, Column: strings.Index(goLine, "send") + 1}
	for _, tc := range []struct {
		pos    diag.Pos
		uri    string
		region sarifRegion
	}{
		{pos: goPos, uri: "service/my%20app.go", region: sarifRegion{2, 13, 2, 19}},
		{pos: diag.Pos{File: "api.yaml", Line: 1, Column: 5}, uri: "service/api.yaml", region: sarifRegion{1, 6, 1, 11}},
		{pos: diag.Pos{File: "missing.yaml"}, uri: "service/missing.yaml", region: sarifRegion{1, 1, 1, 1}},
		{pos: diag.Pos{File: "core/ok.go", Line: 1}, uri: "service/core/ok.go", region: sarifRegion{1, 1, 1, 13}},
	} {
		var out bytes.Buffer
		if err := printSARIF(&out, []Finding{{Rule: rules.SentOnce, Pos: tc.pos}}); err != nil {
			t.Fatal(err)
		}
		var log struct {
			Runs []sarifRun `json:"runs"`
		}
		if err := json.Unmarshal(out.Bytes(), &log); err != nil {
			t.Fatal(err)
		}
		result := log.Runs[0].Results[0]
		if actual := result.Locations[0].Physical; actual.Artifact.URI != tc.uri || actual.Region != tc.region {
			t.Errorf("%v: actual %+v, expected %s %+v", tc.pos, actual, tc.uri, tc.region)
		}
		if rule := log.Runs[0].Tool.Driver.Rules[result.RuleIndex]; rule.ID != rules.SentOnce || rule.Help.Text == "" || rule.FullDescription.Text == "" {
			t.Errorf("ruleIndex selects %+v, expected %s with its help", rule, rules.SentOnce)
		}
	}
}

func TestLineHashIgnoresPositionAndIndentation(t *testing.T) {
	before := computeLineHashes([]string{"a()", "b()", ""})
	after := computeLineHashes([]string{"added()", "\ta( )", "b()", ""})
	if before[0] != after[1] || before[0] == before[1] {
		t.Errorf("actual %q and %q, expected the same hash only for the same text", before, after)
	}
}
