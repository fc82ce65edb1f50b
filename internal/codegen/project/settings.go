package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // time_zone is validated in the same way on every machine

	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
	"github.com/outguard-dev/outguard/internal/profile"
	"github.com/outguard-dev/outguard/internal/yamlfile"
)

// settings is an outguard.yaml.
type settings struct {
	Name            string              `yaml:"name"`
	Document        string              `yaml:"document"`
	Overlays        []string            `yaml:"overlays"`
	Provider        string              `yaml:"provider"`
	Idempotency     profile.Profile     `yaml:"idempotency"`
	Operations      []string            `yaml:"operations"`
	Overrides       map[string]override `yaml:"overrides"`
	Schemas         []string            `yaml:"schemas"`
	Optional        []string            `yaml:"optional"`
	Properties      []string            `yaml:"properties"`
	ServerVariables map[string]string   `yaml:"server_variables"`
	TimeZone        string              `yaml:"time_zone"`
}

// LoadClient reads the outguard.yaml of the adapter in dir.
func LoadClient(dir string) (Client, error) { return LoadClientFrom(nil, dir) }

// LoadClientFrom is like [LoadClient], but reads files from source instead of the disk.
func LoadClientFrom(source document.Opener, dir string) (Client, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return Client{}, err
	}
	var s settings
	file := yamlfile.LoadFile(filepath.Join(dir, FileName), &s, yamlfile.Options{RejectZero: true, OpenFile: source})

	c := NewAdapterClient(dir, cmp.Or(s.Name, filepath.Base(abs)))
	c.Document = resolvePath(source, file, "document", dir, s.Document)
	c.IsPruned, c.Properties = file.HasPath(propertiesKey), toParserNames(file, propertiesKey, s.Properties)
	c.Options = parser.Options{
		Operations:      toParserNames(file, "operations", s.Operations),
		Schemas:         toParserNames(file, "schemas", s.Schemas),
		Optional:        toParserNames(file, "optional", s.Optional),
		ServerVariables: s.ServerVariables,
		TimeZone:        s.TimeZone,
		OpenFile:        source,
		Provider:        s.Provider,
		Idempotency:     s.Idempotency,
	}
	for i, overlay := range s.Overlays {
		c.Options.Overlays = append(c.Options.Overlays, resolvePath(source, file, fmt.Sprintf("overlays[%d]", i), dir, overlay))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Overrides)) {
		c.Options.Overrides = append(c.Options.Overrides, s.Overrides[name].toParserOverride(file, name))
	}
	if file.HasPath("operations") && len(s.Operations) == 0 {
		file.ReportProblem("operations", "is empty; list the operations to keep, or remove the key to keep them all")
	}
	if _, err := profile.ResolveProfile(s.Provider, profile.Profile{}); err != nil {
		file.ReportProblem("provider", "is not a built-in profile; use one of "+strings.Join(profile.ListNames(), ", ")+", or describe the provider under idempotency")
	}
	if _, err := time.LoadLocation(s.TimeZone); err != nil || s.TimeZone == "Local" {
		file.ReportProblem("time_zone", "is not an IANA time zone; use a name such as UTC or Europe/Berlin")
	}
	s.Idempotency.CheckValues(func(key, problem string) { file.ReportProblem("idempotency."+key, problem) })
	return c, file.GetError()
}

// GetOperationName returns the name by which a user refers to op.
func GetOperationName(op *model.Operation) string {
	return cmp.Or(op.ID, op.Method+" "+op.Path)
}

// resolvePath returns the path of name, the value of key, relative to dir. It
// reports a name that is empty, is a URL or does not exist.
func resolvePath(source document.Opener, file *yamlfile.File, key, dir, name string) string {
	path := filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	switch {
	case name == "":
		file.ReportProblem(key, "is missing; set it to the path of the vendor's document, as in `document: bank.openapi.yaml`")
	case strings.Contains(name, "://"):
		file.ReportProblem(key, "is a URL, and outguard downloads nothing; download the file and commit it next to "+FileName)
	case isMissingFile(source, path):
		file.ReportProblem(key, "names a file that does not exist; use a path relative to the directory of "+FileName)
	}
	return path
}

func isMissingFile(source document.Opener, path string) bool {
	f, err := source.OpenFile(path)
	if err == nil {
		f.Close()
	}
	return errors.Is(err, fs.ErrNotExist)
}

func toParserNames(file *yamlfile.File, key string, texts []string) []parser.Name {
	var names []parser.Name
	for i, text := range texts {
		names = append(names, parser.Name{Text: text, Pos: file.GetValuePosition(fmt.Sprintf("%s[%d]", key, i))})
	}
	return names
}
