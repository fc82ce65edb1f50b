package scaffold

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/outguard-dev/outguard/internal/codegen/fileset"
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/yamlfile"
)

// PoliciesFile is the file with the runtime settings of a module's adapters.
const PoliciesFile = "policies.yaml"

var policiesHeader = formatModeline("policies", "./") + `# Runtime settings for outguard.LoadConfig. Every omitted setting has a safe default.
#
# defaults:
#   timeout: {connect: 2s, attempt: 10s, call: 30s}
#   retry: {attempts: 3, wait: 200ms}
#   breaker: {failure_rate: 0.5, open_for: 30s}
#   bulkhead: {max_concurrent: 100}

`

// editFile adds the result of change to the plan. It preserves the file's BOM and line endings.
func (p *Plan) editFile(name string, change func(text string) (string, error)) error {
	data, err := readIfPresent(p.joinPath(name))
	if err != nil {
		return err
	}
	old, hasBOM := strings.CutPrefix(string(data), "\ufeff")
	crlf := strings.Contains(old, "\r\n")
	if old = strings.ReplaceAll(old, "\r\n", "\n"); old != "" && !strings.HasSuffix(old, "\n") {
		old += "\n"
	}
	text, err := change(old)
	if err != nil || text == old {
		return err
	}
	if crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if hasBOM {
		text = "\ufeff" + text
	}
	p.changes = append(p.changes, fileset.Change{Path: p.joinPath(name), Content: []byte(text)})
	return nil
}

func (p *Plan) addGitignoreEntry(dir string) error {
	return p.editFile(".gitignore", func(text string) (string, error) {
		line := "/" + dir + "/\n"
		if strings.Contains("\n"+text, "\n"+line) {
			return text, nil
		}
		return text + line, nil
	})
}

func (p *Plan) addPolicy(name string, api *model.API) error {
	variable := strings.ToUpper(name) + "_URL"
	hasOwnServer := func(op *model.Operation) bool { return op.Server != "" }
	baseURL := ""
	switch {
	case slices.ContainsFunc(api.Operations, hasOwnServer) && !slices.ContainsFunc(api.Operations, func(op *model.Operation) bool {
		return !isUsableServer(op.Server) && (hasOwnServer(op) || !isUsableServer(api.Server))
	}): // a single base_url would override every operation's own server
	case isUsableServer(api.Server):
		baseURL = "${" + variable + ":-" + api.Server + "}"
	default:
		baseURL = "${" + variable + "}"
		p.Notes = append(p.Notes, fmt.Sprintf("The document declares no usable server URL: set %s, or set base_url in %s.", variable, PoliciesFile))
	}
	return p.editFile(PoliciesFile, func(text string) (string, error) { return insertSystem(text, name, baseURL) })
}

func isUsableServer(server string) bool {
	u, err := url.Parse(server)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && !strings.ContainsAny(server, "{}?# \"\\")
}

// insertSystem returns text, the content of a policies.yaml, with an entry for the
// system name. The rest of the text is unchanged.
func insertSystem(text, name, baseURL string) (string, error) {
	if text == "" {
		text = policiesHeader
	}
	root, key, systems, err := parseYAML(PoliciesFile, text, "systems")
	if err != nil || findValue(systems, name) != nil {
		return text, err
	}
	formatEntry := func(indent string) string {
		if baseURL == "" {
			return indent + name + ": {}\n"
		}
		return indent + name + ":\n" + indent + indent + "base_url: " + baseURL + "\n"
	}

	lines := slices.Collect(strings.Lines(text))
	switch {
	case systems == nil:
		lines = append(lines, "systems:\n"+formatEntry("  "))
	case len(systems.Content) == 0:
		lines[key.Line-1] = emptyValuePattern.ReplaceAllString(lines[key.Line-1], ":$2\n") + formatEntry("  ")
	case systems.Style == yaml.FlowStyle:
		flow := name + ": {}, "
		if baseURL != "" {
			flow = fmt.Sprintf("%s: {base_url: %q}, ", name, baseURL)
		}
		insertBefore(lines, systems.Content[0], flow)
	default:
		end := len(lines)
		if next := slices.Index(root.Content, key) + 2; next < len(root.Content) {
			end = root.Content[next].Line - 1
		}
		for end > key.Line && (strings.TrimSpace(lines[end-1]) == "" || lines[end-1][0] == '#') {
			end--
		}
		lines = slices.Insert(lines, end, formatEntry(strings.Repeat(" ", systems.Content[0].Column-1)))
	}

	text = strings.Join(lines, "")
	if _, _, systems, err := parseYAML(PoliciesFile, text, "systems"); err != nil || findValue(systems, name) == nil {
		return "", diag.Problem{
			Pos: diag.Pos{File: PoliciesFile}, Cause: "cannot insert a system with the file's current formatting",
			SuggestedFix: fmt.Sprintf("add `%s: {}` under systems manually, and run the command again", name),
		}
	}
	return text, nil
}

// emptyValuePattern matches the end of a line whose key has an empty or null value.
var emptyValuePattern = regexp.MustCompile(`: *(\{ *\}|~|null)?( +#.*)? *\n`)

func insertBefore(lines []string, n *yaml.Node, text string) {
	lines[n.Line-1] = string(slices.Insert([]rune(lines[n.Line-1]), n.Column-1, []rune(text)...))
}

// parseYAML returns the root mapping of text, and the key and value nodes of the entry name.
func parseYAML(file, text, name string) (root, key, value *yaml.Node, err error) {
	var docs []yaml.Node
	if err := yaml.Load([]byte(text), &docs, yaml.WithAllDocuments()); err != nil {
		var settings struct{}
		return nil, nil, nil, yamlfile.DecodeBytes(file, []byte(text), &settings, yamlfile.Options{}).GetError()
	}
	if len(docs) == 0 || len(docs[0].Content) == 0 {
		return nil, nil, nil, nil
	}
	root = docs[0].Content[0]
	if value = findValue(root, name); value != nil {
		key = root.Content[slices.Index(root.Content, value)-1]
	}
	return root, key, value, nil
}

func findValue(mapping *yaml.Node, key string) *yaml.Node {
	if mapping != nil && mapping.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if pair[0].Value == key {
				return pair[1]
			}
		}
	}
	return nil
}
