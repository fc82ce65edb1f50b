package yamlfile

import (
	"cmp"
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/yamlfile/mergekey"
)

// decodeValue decodes n, the value of key, into v. It replaces the YAML library's
// struct decoder, which discards positions and quotes values in its errors.
func (f *File) decodeValue(path string, key, n *yaml.Node, v reflect.Value) {
	f.positions[path] = entryPosition{f.getNodePosition(key), f.getNodePosition(n)}
	n = resolveAlias(n)
	zeroAllowed := !f.opts.RejectZero || v.Kind() == reflect.Pointer
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	_, isTextUnmarshaler := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr())
	switch kind := v.Kind(); {
	case kind != reflect.Struct && kind != reflect.Map && kind != reflect.Slice, isTextUnmarshaler && n.Kind == yaml.ScalarNode:
		if err := f.decodeScalar(n, v, zeroAllowed); err != nil {
			f.ReportProblem(path, err.Error())
		}
	case isNull(n):
	case kind == reflect.Slice:
		f.decodeSlice(path, n, v)
	case n.Kind != yaml.MappingNode:
		suggestedFix := "write one indented `name: value` pair per line"
		if kind == reflect.Struct {
			suggestedFix = describeValidKeys(getFieldsByKey(v))
		}
		f.ReportProblem(path, "must be a mapping of keys to values; "+suggestedFix)
	case kind == reflect.Map:
		f.decodeMap(path, n, v)
	default:
		f.decodeStruct(path, n, v)
	}
}

func (f *File) decodeSlice(path string, n *yaml.Node, v reflect.Value) {
	if n.Kind != yaml.SequenceNode {
		f.ReportProblem(path, "must be a list; write it as [a, b], or one `- item` per line")
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		f.decodeValue(fmt.Sprintf("%s[%d]", path, i), item, item, v.Index(i))
	}
}

func (f *File) decodeMap(path string, n *yaml.Node, v reflect.Value) {
	v.Set(reflect.MakeMap(v.Type()))
	for key, value := range mergekey.IterateEntries(f.listEntries(n)) {
		item := reflect.New(v.Type().Elem()).Elem()
		f.decodeValue(joinPath(path, key.Value), key, value, item)
		v.SetMapIndex(reflect.ValueOf(key.Value).Convert(v.Type().Key()), item)
	}
}

func (f *File) decodeStruct(path string, n *yaml.Node, v reflect.Value) {
	fields := getFieldsByKey(v)
	for key, value := range mergekey.IterateEntries(f.listEntries(n)) {
		name := key.Value
		if field, ok := fields[name]; ok {
			f.decodeValue(joinPath(path, name), key, value, field)
			continue
		}
		suggestedFix := diag.SuggestName(name, slices.Sorted(maps.Keys(fields)), describeValidKeys(fields))
		if prefix, _, hasColon := strings.Cut(name, ":"); hasColon {
			name, suggestedFix = prefix+":...", "put a space after the colon"
		}
		f.problems.AddProblem(f.getNodePosition(key), fmt.Sprintf("unknown key %q in %s", name, cmp.Or(path, "the file")), suggestedFix)
	}
}

// listEntries returns the keys and values of mapping, alternating, with its merge
// key expanded. It reports and omits a duplicate key and a key that is not a scalar.
func (f *File) listEntries(mapping *yaml.Node) []*yaml.Node {
	var content, mergeValues []*yaml.Node
	seenKeys := map[string]*yaml.Node{}
	for key, value := range mergekey.IterateEntries(mapping.Content) {
		key = resolveAlias(key)
		switch previous := seenKeys[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			f.problems.AddProblem(f.getNodePosition(key), "a key must be a string", "put it in quotes")
		case previous != nil:
			f.problems.AddProblem(f.getNodePosition(key), fmt.Sprintf("key %q is already on line %d", key.Value, previous.Line), "keep one of them")
		case key.ShortTag() == mergekey.Tag:
			mergeValues = append(mergeValues, resolveAlias(value))
		default:
			content = append(content, key, value)
		}
		seenKeys[key.Value] = key
	}
	return mergekey.ExpandMapping(content, mergeValues, mergeTree{f})
}

// mergeTree implements [mergekey.Tree]. It reports a merge source that is not a mapping.
type mergeTree struct{ file *File }

func (mergeTree) GetKeyText(key *yaml.Node) string { return key.Value }

func (mergeTree) GetSequenceItems(n *yaml.Node) ([]*yaml.Node, bool) {
	return n.Content, n.Kind == yaml.SequenceNode
}

func (t mergeTree) GetMappingContent(source *yaml.Node) []*yaml.Node {
	mapping := resolveAlias(source)
	if mapping.Kind != yaml.MappingNode {
		t.file.problems.AddProblem(t.file.getNodePosition(source), "<< merges only mappings", "give it the alias of a mapping, as in `<<: *name`")
		return nil
	}
	return t.file.listEntries(mapping)
}

// getFieldsByKey returns the fields of the struct v by YAML key. A direct field
// shadows an inlined field that has the same key.
func getFieldsByKey(v reflect.Value) map[string]reflect.Value {
	fields, directFields := map[string]reflect.Value{}, map[string]reflect.Value{}
	for field, value := range v.Fields() {
		name, flags, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if flags == "inline" {
			maps.Copy(fields, getFieldsByKey(value))
		} else if name != "" && name != "-" {
			directFields[name] = value
		}
	}
	maps.Copy(fields, directFields)
	return fields
}

func describeValidKeys(fields map[string]reflect.Value) string {
	return "the keys here are " + strings.Join(slices.Sorted(maps.Keys(fields)), ", ")
}

func resolveAlias(n *yaml.Node) *yaml.Node { return cmp.Or(n.Alias, n) }

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func joinPath(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
