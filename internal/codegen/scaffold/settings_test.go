package scaffold

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

func TestAddPolicyPreservesExistingText(t *testing.T) {
	const url = "${BANK_URL:-https://bank.invalid}"
	const entry = "  bank:\n    base_url: " + url + "\n"
	for before, expected := range map[string]string{
		"defaults: {}":                     "defaults: {}\nsystems:\n" + entry,
		"# comment\n":                      "# comment\nsystems:\n" + entry,
		"systems:\n":                       "systems:\n" + entry,
		"systems: {} # none yet\n":         "systems: # none yet\n" + entry,
		"systems:\n  bank: {} # comment\n": "systems:\n  bank: {} # comment\n",
		"systems: {é: {}}\n":               `systems: {bank: {base_url: "` + url + `"}, é: {}}` + "\n",
		"\ufeffsystems:\r\n  a: {}\r\n":    "\ufeffsystems:\r\n  a: {}\r\n  bank:\r\n    base_url: " + url + "\r\n",
		"systems:\n    a: {}\n    # a\n":   "systems:\n    a: {}\n    # a\n    bank:\n        base_url: " + url + "\n",

		"systems:\n  a:   {}\n\n# all\ndefaults: {}\n": "systems:\n  a:   {}\n" + entry + "\n# all\ndefaults: {}\n",
	} {
		p := &Plan{Root: t.TempDir()}
		if err := os.WriteFile(filepath.Join(p.Root, PoliciesFile), []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		err := p.addPolicy("bank", &model.API{Server: "https://bank.invalid"})
		actual := before
		for _, c := range p.changes {
			actual = string(c.Content)
		}
		if err != nil || actual != expected {
			t.Errorf("%q:\nactual   %q, %v\nexpected %q", before, actual, err, expected)
		}
	}
}

func TestAddPolicyOmitsBaseURLForSeveralServers(t *testing.T) {
	p := &Plan{Root: t.TempDir()}
	api := &model.API{Server: "https://bank.invalid", Operations: []*model.Operation{{}, {Server: "https://files.invalid"}}}
	if err := p.addPolicy("bank", api); err != nil {
		t.Fatal(err)
	}
	if actual, expected := string(p.changes[0].Content), policiesHeader+"systems:\n  bank: {}\n"; actual != expected {
		t.Errorf("policies.yaml = %q, expected %q", actual, expected)
	}
}
