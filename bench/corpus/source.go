package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// object is a JSON object. Numbers within it are [json.Number].
type object = map[string]any

var versionKey = regexp.MustCompile(`(?m)(^|[{,]\s*|\x{feff})["']?(openapi|swagger)["']?\s*:\s*["']?[23]\.`)

// findDocuments returns the files under dir that declare an OpenAPI version. In a
// multi-file document, only the root file does.
func findDocuments(dir string, nameFilter *regexp.Regexp) (names []string, err error) {
	fsys := os.DirFS(dir)
	err = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !nameFilter.MatchString(name) || !slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(path.Ext(name))) {
			return err
		}
		data, err := fs.ReadFile(fsys, name)
		if versionKey.Match(data) {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return names, nil
}

// source is a document as plain JSON values. It shares no code with Outguard's
// parser, and reads only files under the corpus directory.
type source struct {
	path       string
	fsys       fs.FS
	rootFile   string
	files      map[string]any
	root       object
	operations []sourceOperation
}

type sourceOperation struct {
	method, path string
	node, item   object
}

var httpMethods = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}

func openSource(dir, name string) (s *source, err error) {
	s = &source{fsys: os.DirFS(dir), rootFile: name, files: map[string]any{}}
	if s.path, err = filepath.Abs(filepath.Join(dir, name)); err != nil {
		return nil, err
	}
	root, err := s.loadFile(name)
	if err != nil {
		return nil, err
	}
	s.root = s.resolveObject(root)
	for _, section := range []string{"paths", "x-ms-paths"} {
		paths := s.resolveObject(s.root[section])
		for _, key := range sortKeys(paths) {
			if !strings.HasPrefix(key, "x-") {
				s.addOperations(key, s.resolveObject(paths[key]))
			}
		}
	}
	return s, nil
}

func (s *source) addOperations(path string, item object) {
	for _, method := range sortKeys(item) {
		if slices.Contains(httpMethods, strings.ToLower(method)) {
			s.operations = append(s.operations, sourceOperation{strings.ToUpper(method), path, s.resolveObject(item[method]), item})
		}
	}
	additionalOperations := s.resolveObject(item["additionalOperations"])
	for _, method := range sortKeys(additionalOperations) {
		s.operations = append(s.operations, sourceOperation{method, path, s.resolveObject(additionalOperations[method]), item})
	}
}

func (s *source) isSwagger() bool { return s.root["swagger"] != nil }

func (s *source) loadFile(name string) (any, error) {
	if value, ok := s.files[name]; ok {
		return value, nil
	}
	data, err := fs.ReadFile(s.fsys, name)
	if err != nil {
		return nil, err
	}
	value, err := parseJSON(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil {
		var node yaml.Node
		if err := yaml.Unmarshal(data, &node); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		value = convertYAML(&node)
	}
	s.rebaseReferences(value, name)
	s.files[name] = value
	return value, nil
}

// rebaseReferences makes the references in value, the content of file, relative to the corpus
// directory. References to the root file have no file name.
func (s *source) rebaseReferences(value any, file string) {
	rebaseReference := func(ref string) string {
		target, pointer, _ := strings.Cut(ref, "#")
		if target = path.Join(path.Dir(file), target); strings.HasPrefix(ref, "#") {
			target = file
		}
		if target == s.rootFile {
			target = ""
		}
		return target + "#" + pointer
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			s.rebaseReferences(item, file)
		}
	case object:
		if ref, ok := value["$ref"].(string); ok {
			value["$ref"] = rebaseReference(ref)
		}
		discriminator, _ := value["discriminator"].(object)
		mapping, _ := discriminator["mapping"].(object)
		for tag, ref := range mapping {
			if mapping[tag] = rebaseReference(formatValue(ref)); !strings.ContainsAny(formatValue(ref), "#/") && path.Ext(formatValue(ref)) == "" {
				mapping[tag] = "#/components/schemas/" + formatValue(ref)
			}
		}
		for _, property := range value {
			s.rebaseReferences(property, file)
		}
	}
}

// lookUpReference returns the target of ref, or nil.
func (s *source) lookUpReference(ref string) any {
	name, pointer, _ := strings.Cut(ref, "#")
	if name == "" {
		name = s.rootFile
	}
	value, _ := s.loadFile(name)
	for step := range strings.SplitSeq(pointer, "/") {
		if plain, err := url.PathUnescape(step); err == nil {
			step = plain
		}
		if step != "" {
			value = getChild(value, strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		}
	}
	return value
}

// followReferences returns the final target of a chain of references.
func (s *source) followReferences(value any) any {
	for range 32 {
		ref, ok := getChild(value, "$ref").(string)
		if !ok {
			return value
		}
		value = s.lookUpReference(ref)
	}
	return nil
}

func (s *source) resolveObject(value any) object {
	o, _ := s.followReferences(value).(object)
	return o
}

func (s *source) resolveList(value any) []any {
	items, _ := s.followReferences(value).([]any)
	return items
}

// getChild returns the property or array item of value that step names, or nil.
func getChild(value any, step string) any {
	switch value := value.(type) {
	case object:
		return value[step]
	case []any:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(value) {
			return value[i]
		}
	}
	return nil
}

// formatValue formats a string without quotes, null as "", and any other value as JSON.
func formatValue(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		return string(encodeJSON(value))
	}
}

func sortKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func encodeJSON(value any) []byte {
	data, _ := json.Marshal(value) // value was decoded from JSON, so it can be encoded
	return data
}

func parseJSON(data []byte) (value any, err error) {
	if !json.Valid(data) {
		return nil, fmt.Errorf("%.80q is not JSON", data)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return value, decoder.Decode(&value)
}

// convertYAML converts n to JSON values. It preserves the digits of numbers, and keeps dates as strings.
func convertYAML(n *yaml.Node) any {
	switch n.Kind {
	case yaml.DocumentNode:
		return convertYAML(n.Content[0])
	case yaml.AliasNode:
		return convertYAML(n.Alias)
	case yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			items[i] = convertYAML(item)
		}
		return items
	case yaml.MappingNode:
		properties := object{}
		for pair := range slices.Chunk(n.Content, 2) {
			value := convertYAML(pair[1])
			if merged, ok := value.(object); ok && pair[0].ShortTag() == "!!merge" {
				maps.Copy(merged, properties)
				properties = merged
			} else {
				properties[pair[0].Value] = value
			}
		}
		return properties
	}
	switch n.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(n.Value, "true")
	case "!!int", "!!float":
		if json.Valid([]byte(n.Value)) {
			return json.Number(n.Value)
		}
	}
	return n.Value
}
